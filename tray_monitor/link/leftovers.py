"""Finds and deletes this machine's conversations that only the server still has, as after a restore or `keep_days`."""

from tray_monitor.core import sync
from tray_monitor.core.server_api import HELD_PATH, Deletions, Held
from tray_monitor.link.client import ServerClient
from tray_monitor.store import outbox
from tray_monitor.store.database import read_aside
from tray_monitor.system.home import Home

# The server does nothing else while it deletes.
_PER_REQUEST = 200


async def find_leftovers(client: ServerClient, home: Home) -> list[str]:
    # The server is asked first, so that a conversation which begins meanwhile is not taken for one.
    held = await client.request("GET", HELD_PATH, None, Held)
    return await read_aside(home, lambda database: outbox.missing(database, held.keys))


async def delete_leftovers(client: ServerClient, home: Home, now_us: int) -> None:
    deletions = [sync.DeletionRecord(key, now_us) for key in await find_leftovers(client, home)]
    for start in range(0, len(deletions), _PER_REQUEST):
        await client.request("POST", f"{HELD_PATH}/delete", Deletions(deletions[start : start + _PER_REQUEST]), dict)
