"""Lets hooks in between the steps of a long job on the app's thread."""

import asyncio

# From accepting a connection to applying its event, asyncio and aiohttp take seven turns of the loop. A test checks it.
_TURNS_OF_A_HOOK = 8


async def give_way() -> None:
    """Pause until the hooks that have arrived are answered. After one `sleep(0)`, each would wait for several steps."""
    for _ in range(_TURNS_OF_A_HOOK):
        await asyncio.sleep(0)
