"""Remembers the address at which a phone reaches the server, which a PC may know only as 127.0.0.1."""

import ipaddress
import socket
from contextlib import suppress

import msgspec
from yarl import URL

from tray_monitor.core.messages import UserError
from tray_monitor.store.database import Database
from tray_monitor.system.outbound import parse_address

_PHONE_ADDRESS = "phone_address"


class _Given(msgspec.Struct):
    server: str  # The address that this PC was paired with at the time.
    for_phones: str


def phone_address(database: Database, server: str) -> str | None:
    """Return the address that the user gave for phones, or else the server's own, unless no phone could use that."""
    given = database.meta_record(_PHONE_ADDRESS, _Given)
    if given and given.server == server:
        return given.for_phones
    return None if _means_this_device(URL(server)) else server.rstrip("/")


def set_phone_address(database: Database, server: str, typed: str, *, allow_http: bool) -> None:
    url = parse_address(typed, allow_http=allow_http)
    if _means_this_device(url):
        raise UserError("address_is_the_phone", host=url.host)
    database.set_meta_record(_PHONE_ADDRESS, _Given(server, str(url).rstrip("/")))


def _means_this_device(url: URL) -> bool:
    host = (url.host or "").rstrip(".")
    with suppress(OSError, ValueError):
        host = socket.inet_ntoa(socket.inet_aton(host))  # A browser also takes short forms, such as 127.1.
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rpartition(".")[2] == "localhost"
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified
