"""Requests to other hosts: through the system's certificate store and proxy, with failures explained."""

import asyncio
import ipaddress
import re
import ssl
import sys
import time
import unicodedata
import urllib.request
from email.utils import parsedate_to_datetime

import aiohttp
from yarl import URL

from tray_monitor import __version__
from tray_monitor.core.messages import UserError

NETWORK_ERRORS = (aiohttp.ClientError, OSError)
_TIMEOUT = aiohttp.ClientTimeout(total=30, sock_connect=10)


def parse_address(typed: str, *, allow_http: bool) -> URL:
    """A server's address as people type or paste it."""
    text = unicodedata.normalize("NFKC", typed).strip().strip("\"'<>")
    try:
        url = _parse(text, "https")
        if url.scheme not in ("http", "https") or " " in text or url.user:
            raise ValueError(text)
    except ValueError as error:
        raise UserError(f"{typed} is not an address such as https://monitor.example.com.") from error
    if url.scheme == "http" and not (allow_http or is_loopback(url)):
        raise UserError(f"{url} is not encrypted. Use https, or --allow-http if you trust the whole network between.")
    return url.with_path(url.path.rstrip("/"))


def parse_proxy(typed: str) -> URL:
    """Raises a UserError that holds no password."""
    unlike = UserError("The proxy's address is not like http://host:port.")
    try:
        proxy = _parse(typed.strip(), "http")
    except ValueError as error:
        raise unlike from error
    if proxy.scheme not in ("http", "https"):
        raise UserError(f"A {proxy.scheme} proxy is not supported: set `proxy` to an HTTP one.")
    if proxy.path != "/" or not proxy.port or not re.fullmatch(r"[\w.:%-]+", proxy.raw_host or "", re.ASCII):
        raise unlike
    return proxy


def is_loopback(url: URL) -> bool:
    try:
        return ipaddress.ip_address(url.host or "").is_loopback
    except ValueError:
        return url.host == "localhost"


def open_session(url: URL, proxy: str, token: str | None = None) -> aiohttp.ClientSession:
    """For requests to `url`'s host. Pass `allow_redirects=False` with each. An empty `proxy` is the system's."""
    import truststore

    async def authorize(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
        # Not among the session's headers: aiohttp shows those to the proxy, unencrypted.
        request.headers["Authorization"] = f"Bearer {token}"
        return await send(request)

    # Not `trust_env`, which would also send passwords from .netrc.
    chosen = _proxy_for(url, proxy)
    connector = aiohttp.TCPConnector(ssl=truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT))
    return aiohttp.ClientSession(
        connector=connector,
        headers={"User-Agent": f"TrayMonitor/{__version__}"},
        middlewares=[authorize] if token else [],
        timeout=_TIMEOUT,
        proxy=chosen,
        cookie_jar=aiohttp.DummyCookieJar(),
    )


async def read_at_most(response: aiohttp.ClientResponse, limit: int) -> bytes:
    try:
        return await response.content.readexactly(limit)
    except asyncio.IncompleteReadError as shorter:
        return shorter.partial


def explain(error: BaseException, url: URL) -> str:
    """One of NETWORK_ERRORS, as a cause and what to do. It holds no password."""
    match error:
        case aiohttp.ClientHttpProxyError():
            return proxy_refusal(error)
        case aiohttp.ClientProxyConnectionError():
            return f"The proxy {error.host}:{error.port} cannot be reached."
        case aiohttp.ClientConnectorCertificateError():
            cause = getattr(error.certificate_error, "verify_message", None) or error.certificate_error
            return f"The certificate of {url.host} is not trusted by this system: {cause}."
        case aiohttp.ClientSSLError():
            return f"{url.host} does not speak HTTPS on port {url.port}."
        case aiohttp.ClientConnectorDNSError():
            cause = f"The name {url.host} was not found: it may be mistyped or blocked."
        case TimeoutError():
            cause = f"{url.host} did not answer in time: it may be down or blocked."
        case aiohttp.ClientConnectorError():
            cause = f"{url.host} port {url.port} cannot be reached: it may be down or blocked."
        case _:
            cause = f"The connection to {url.host} broke off ({type(error).__name__})."
    if _has_proxy_script() and not is_loopback(url):
        return f"{cause} Windows finds its proxy by a script (PAC), which Tray Monitor cannot run: set `proxy`."
    return cause


def proxy_refusal(refusal: aiohttp.ClientResponse | aiohttp.ClientHttpProxyError) -> str:
    if refusal.status != 407:
        return f"The proxy refused the connection (HTTP {refusal.status})."
    schemes = " ".join(refusal.headers.getall("Proxy-Authenticate", [])) if refusal.headers else ""
    if "basic" in schemes.lower() or not schemes:
        return "The proxy wants a password: set `proxy` to http://user:password@host:port."
    return (
        "The proxy wants a Windows sign-in (NTLM or Kerberos), which Tray Monitor lacks: set `proxy` to a local relay."
    )


def wait_asked_s(retry_after: str) -> float:
    try:
        return (
            int(retry_after) if retry_after.isdigit() else parsedate_to_datetime(retry_after).timestamp() - time.time()
        )
    except ValueError:
        return 0


def _proxy_for(url: URL, chosen: str) -> str | None:
    if not chosen and not (is_loopback(url) or urllib.request.proxy_bypass(url.host or "")):
        chosen = urllib.request.getproxies().get(url.scheme, "")
    if not chosen:
        return None
    proxy = parse_proxy(chosen)
    # aiohttp encodes these as Latin-1, and proxies expect UTF-8.
    user, password = (part and part.encode().decode("latin-1") for part in (proxy.user, proxy.password))
    return str(proxy.with_user(user).with_password(password))


def _parse(text: str, usual_scheme: str) -> URL:
    """Raises ValueError, also for a host name that could not even be looked up."""
    url = URL(text if "://" in text else f"{usual_scheme}://{text}")
    if not (url.host and url.raw_host and url.raw_host.encode("idna")):
        raise ValueError(text)
    return url


def _has_proxy_script() -> bool:
    if sys.platform == "win32":
        import winreg

        name = r"Software\Microsoft\Windows\CurrentVersion\Internet Settings"
        try:
            with winreg.OpenKey(winreg.HKEY_CURRENT_USER, name) as key:
                return bool(winreg.QueryValueEx(key, "AutoConfigURL")[0])
        except OSError:
            pass
    return False
