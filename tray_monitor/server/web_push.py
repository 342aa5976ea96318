"""One encrypted message to one browser's push service. pywebpush is loaded with the first, since it is large."""

import importlib.util
import time
from base64 import urlsafe_b64encode
from collections.abc import Collection
from functools import cached_property
from typing import Any

from yarl import URL

from tray_monitor.alerts.retries import Undelivered
from tray_monitor.core.messages import Message, UserError
from tray_monitor.store.database import Database
from tray_monitor.store.shapes import Subscription
from tray_monitor.system.outbound import NETWORK_ERRORS, explain, is_loopback, open_session, wait_asked_s

EXPIRED = "expired"

# Chrome, Chromium, Firefox, Safari and Edge. A leading dot stands for any name below it.
_KNOWN_HOSTS = (
    "fcm.googleapis.com",
    "jmt17.google.com",
    "updates.push.services.mozilla.com",
    ".push.apple.com",
    ".notify.windows.com",
)
_KEY = "vapid_key"
_TTL_S = 4 * 3600
_SIGNATURE_LIFE_S = 12 * 3600
# Apple asks that a signature be renewed at most hourly.
_SIGN_AGAIN_S = 6 * 3600


class WebPush:
    def __init__(self, database: Database, other_hosts: Collection[str]) -> None:
        """Each of `other_hosts` is a name, with its port unless that is 443."""
        self._database = database
        self._hosts = (*_KNOWN_HOSTS, *(host.lower() for host in other_hosts))
        self._signatures: dict[tuple[str, str], tuple[float, dict[str, str]]] = {}

    @cached_property
    def public_key(self) -> str:
        key = self._vapid.public_key.public_numbers()
        return urlsafe_b64encode(b"\x04" + key.x.to_bytes(32) + key.y.to_bytes(32)).decode().rstrip("=")

    def check(self, subscription: Subscription) -> None:
        """Raises UserError unless messages can be sent to it."""
        self._address(subscription)
        self._encrypt(subscription, b"{}")

    async def send(self, subscription: Subscription, data: bytes, topic: str, *, is_urgent: bool) -> None:
        """Raises `Undelivered`. The service keeps only the newest undelivered message of a topic."""
        try:
            url, body = self._address(subscription), self._encrypt(subscription, data)
            headers = self._signature(url, subscription.contact)
            session = open_session(url, "")
        except UserError as error:
            raise Undelivered("refused", error.message) from error
        urgency = "high" if is_urgent else "normal"
        headers = headers | {"TTL": str(_TTL_S), "Topic": topic, "Urgency": urgency, "Content-Encoding": "aes128gcm"}
        # Not pywebpush's own request, which would follow a redirect to any host.
        try:
            async with session, session.post(url, data=body, headers=headers, allow_redirects=False) as response:
                status, wait_s = response.status, wait_asked_s(response.headers.get("Retry-After", ""))
        except NETWORK_ERRORS as error:
            raise Undelivered("unreachable", explain(error, url), retry_after_s=0) from error
        if status in (404, 410):
            raise Undelivered(EXPIRED, Message("push_expired"))
        if status == 429 or status >= 500:
            raise Undelivered("busy", Message("push_busy", host=url.host, status=status), retry_after_s=wait_s)
        if not 200 <= status < 300:
            raise Undelivered("refused", Message("push_refused", host=url.host, status=status))

    @cached_property
    def _vapid(self) -> Any:
        """The key is in the database, so that a backup holds it: every subscription is bound to it."""
        _require_library()
        from py_vapid import Vapid

        if stored := self._database.meta(_KEY):
            return Vapid.from_pem(str(stored).encode())
        vapid = Vapid()
        vapid.generate_keys()
        self._database.set_meta(_KEY, vapid.private_pem().decode())
        return vapid

    def _address(self, subscription: Subscription) -> URL:
        try:
            url = URL(subscription.endpoint, encoded=True)
            host = (url.raw_host or "").lower() + ("" if url.port == 443 else f":{url.port}")
        except ValueError as error:
            raise UserError("push_bad_endpoint") from error
        if url.raw_user or url.raw_password or url.scheme not in ("https", "http" if is_loopback(url) else "https"):
            raise UserError("push_not_https")
        if not any(host.endswith(each) if each.startswith(".") else host == each for each in self._hosts):
            raise UserError("push_unknown_service", host=host)
        return url

    def _encrypt(self, subscription: Subscription, data: bytes) -> bytes:
        _require_library()
        from pywebpush import WebPusher, WebPushException

        keys = {"p256dh": subscription.p256dh, "auth": subscription.auth}
        try:
            return bytes(WebPusher({"endpoint": subscription.endpoint, "keys": keys}).encode(data)["body"])
        except (ValueError, WebPushException) as error:
            raise UserError("push_bad_keys") from error

    def _signature(self, url: URL, contact: str) -> dict[str, str]:
        audience, now_s = str(url.origin()), time.time()
        signed_s, headers = self._signatures.get((audience, contact), (0, {}))
        if not 0 <= now_s - signed_s < _SIGN_AGAIN_S:
            headers = self._vapid.sign({"aud": audience, "sub": contact, "exp": int(now_s) + _SIGNATURE_LIFE_S})
            self._signatures[audience, contact] = (now_s, headers)
        return headers


def _require_library() -> None:
    """The Windows installer leaves it out."""
    if importlib.util.find_spec("pywebpush") is None:
        raise UserError("push_not_built")
