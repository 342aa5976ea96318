"""Pairs this machine with a server, and remembers with which."""

import asyncio
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace
from yarl import URL

from tray_monitor.core import sync
from tray_monitor.core.messages import UserError
from tray_monitor.core.server_api import DEVICES_PATH
from tray_monitor.link.client import LinkError, ServerClient
from tray_monitor.system import credentials
from tray_monitor.system.atomic import write_atomically
from tray_monitor.system.home import Home
from tray_monitor.system.outbound import parse_address
from tray_monitor.system.whereabouts import place_of
from tray_monitor.text import say

_TOKEN = "server"


class Pairing(msgspec.Struct, frozen=True):
    url: str
    token_in: credentials.Keeper
    place: str = ""  # Where the data folder was when it got the token.


class _Paired(msgspec.Struct):
    token: str


def read_pairing(home: Home) -> Pairing | None:
    try:
        return msgspec.json.decode(_file(home).read_bytes(), type=Pairing)
    except FileNotFoundError:
        return None
    except (OSError, msgspec.DecodeError) as error:
        raise UserError(f"{_file(home)} cannot be read ({error}). Pair again with: tray-monitor connect") from error


def note_place(home: Home, pairing: Pairing) -> None:
    """Version 0.1.0 did not. If this fails, the server still knows who else has the token."""
    with suppress(OSError, UserError):
        if read_pairing(home) == pairing:
            write_atomically(_file(home), msgspec.json.encode(replace(pairing, place=place_of(home))))


def is_inherited(home: Home) -> bool:
    """Whether the token came with the folder from another place, where a copy may still use it."""
    pairing = read_pairing(home)
    return pairing is not None and pairing.place not in ("", place_of(home))


async def open_client(home: Home, pairing: Pairing, proxy: str) -> ServerClient:
    token = await asyncio.to_thread(credentials.load_token, home, _TOKEN, pairing.token_in)
    if token is None:
        raise LinkError(f"This machine's token is no longer in its {pairing.token_in}.", status=401)
    return ServerClient(URL(pairing.url), proxy, token)


async def connect(home: Home, address: str, code: str, name: str, proxy: str, *, allow_http: bool) -> Pairing:
    url = parse_address(address, allow_http=allow_http)
    async with ServerClient(url, proxy) as client:
        paired = await client.request("POST", "/api/v1/pair", {"code": code, "name": name, "role": "machine"}, _Paired)
    with suppress(UserError):
        await _give_up_token(home, proxy)
    try:
        home.create()
        keeper = await asyncio.to_thread(credentials.save_token, home, _TOKEN, paired.token)
        pairing = Pairing(str(url), keeper, place_of(home))
        await asyncio.to_thread(write_atomically, _file(home), msgspec.json.encode(pairing))
    except OSError as error:
        raise UserError(f"Cannot save the pairing in {home.root}: {error.strerror}.") from error
    return pairing


async def disconnect(home: Home, proxy: str) -> str:
    """Returns what happened, fit to show."""
    if not _file(home).exists():
        return "This machine was not connected."
    try:
        outcome = "Disconnected. What was sent stays on the server."
        if not await _give_up_token(home, proxy):
            outcome += " The token stays valid for a copy of this data folder. If there is none, revoke it there."
    except UserError as error:
        outcome = f"Disconnected here, but the server was not told: {say(error)} Revoke this machine there."
    _file(home).unlink()
    await asyncio.to_thread(credentials.delete_token, home, _TOKEN)
    return outcome


def token_note(home: Home, pairing: Pairing) -> str:
    if pairing.token_in == "keyring":
        return "Its token is in the system's keyring."
    return f"There is no keyring, so its token is in {credentials.token_file(home, _TOKEN)}, which only you can read."


async def _give_up_token(home: Home, proxy: str) -> bool:
    """False if it stays valid, for the sake of a copy of this data folder."""
    if is_inherited(home):
        return False
    if pairing := read_pairing(home):
        try:
            async with await open_client(home, pairing, proxy) as client:
                path, headers = f"{DEVICES_PATH}/own", {sync.PLACE_HEADER: place_of(home)}
                return not (await client.request("DELETE", path, None, sync.GivenUp, headers=headers)).is_shared
        except LinkError as error:
            if error.status != 401:
                raise
    return True


def _file(home: Home) -> Path:
    return home.root / "server.json"
