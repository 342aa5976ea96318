"""Requests to other hosts: through the system's certificate store and proxy, with failures explained."""

import asyncio
import ipaddress
import re
import ssl
import time
import unicodedata
import urllib.request
from email.utils import parsedate_to_datetime

import aiohttp
from yarl import URL

from tray_monitor import __version__
from tray_monitor.core.messages import Message, UserError
from tray_monitor.system.registry import registry_value

NETWORK_ERRORS = (aiohttp.ClientError, OSError)
_TIMEOUT = aiohttp.ClientTimeout(total=30, sock_connect=10)
# By OpenSSL's X509_V_ERR numbers, and Windows' CERT_E ones.
_CERTIFICATE_FAULTS = {
    **dict.fromkeys((9, 10, 0x800B0101), "certificate_out_of_date"),
    **dict.fromkeys((2, 18, 19, 20, 21, 0x800B0109, 0x800B010A), "certificate_unknown_issuer"),
    **dict.fromkeys((62, 64, 0x800B010F), "certificate_for_another_host"),
}


def parse_address(typed: str, *, allow_http: bool) -> URL:
    """A server's address as people type or paste it."""
    text = unicodedata.normalize("NFKC", typed).strip().strip("\"'<>")
    try:
        url = _parse(text, "https")
        if url.scheme not in ("http", "https") or " " in text or url.user:
            raise ValueError(text)
    except ValueError as error:
        raise UserError("bad_address", typed=typed) from error
    if url.scheme == "http" and not (allow_http or is_loopback(url)):
        raise UserError("address_not_encrypted", url=url)
    return url.with_path(url.path.rstrip("/"))


def parse_proxy(typed: str) -> URL:
    """Raises a UserError that holds no password."""
    try:
        proxy = _parse(typed.strip(), "http")
    except ValueError as error:
        raise UserError("bad_proxy_address") from error
    if proxy.scheme not in ("http", "https"):
        raise UserError("proxy_not_http", scheme=proxy.scheme)
    if proxy.path != "/" or not proxy.port or not re.fullmatch(r"[\w.:%-]+", proxy.raw_host or "", re.ASCII):
        raise UserError("bad_proxy_address")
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


def explain(error: BaseException, url: URL) -> Message:
    """Word one of NETWORK_ERRORS as a cause and what to do. The message holds no password."""
    match error:
        case aiohttp.ClientHttpProxyError():
            return proxy_refusal(error)
        case aiohttp.ClientProxyConnectionError():
            return Message("proxy_unreachable", host=error.host, port=error.port)
        case aiohttp.ClientConnectorCertificateError():
            fault = error.certificate_error
            code = _CERTIFICATE_FAULTS.get(getattr(fault, "verify_code", 0) & 0xFFFFFFFF)
            why = Message(code) if code else getattr(fault, "verify_message", None) or fault
            return Message("certificate_not_trusted", host=url.host, cause=why)
        case aiohttp.ClientSSLError():
            return Message("host_lacks_https", host=url.host, port=url.port)
        case aiohttp.ClientConnectorDNSError():
            cause = Message("host_not_found", host=url.host)
        case TimeoutError():
            cause = Message("host_timed_out", host=url.host)
        case aiohttp.ClientConnectorError():
            cause = Message("host_unreachable", host=url.host, port=url.port)
        case _:
            cause = Message("connection_broke", host=url.host, kind=type(error).__name__)
    proxy_script = registry_value(r"Software\Microsoft\Windows\CurrentVersion\Internet Settings", "AutoConfigURL")
    return Message("proxy_is_scripted", cause=cause) if proxy_script and not is_loopback(url) else cause


def proxy_refusal(refusal: aiohttp.ClientResponse | aiohttp.ClientHttpProxyError) -> Message:
    if refusal.status != 407:
        return Message("proxy_refused", status=refusal.status)
    schemes = " ".join(refusal.headers.getall("Proxy-Authenticate", [])) if refusal.headers else ""
    takes_password = "basic" in schemes.lower() or not schemes
    return Message("proxy_wants_password" if takes_password else "proxy_wants_windows_sign_in")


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
