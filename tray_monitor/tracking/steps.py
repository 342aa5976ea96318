"""Cuts long work on the app's thread into steps, so that hooks are answered in between."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from typing import TypeVar

# From accepting a connection to applying its event, asyncio and aiohttp take seven turns of the loop. A test checks it.
_TURNS_OF_A_HOOK = 8

_Item = TypeVar("_Item")


async def give_way() -> None:
    """Pause until the hooks that have arrived are answered. After one `sleep(0)`, each would wait for several steps."""
    for _ in range(_TURNS_OF_A_HOOK):
        await asyncio.sleep(0)


async def in_steps(items: Sequence[_Item], size: int = 20) -> AsyncIterator[Sequence[_Item]]:
    """Yield `size` items at a time, and give way to hooks after each step."""
    for start in range(0, len(items), size):
        yield items[start : start + size]
        await give_way()
