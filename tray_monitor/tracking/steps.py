"""Cuts long work on the app's thread into steps, so that hooks are answered in between."""

from collections.abc import AsyncIterator, Sequence
from typing import TypeVar

from tray_monitor.tracking.giving_way import give_way

_Item = TypeVar("_Item")


async def in_steps(items: Sequence[_Item], size: int = 20) -> AsyncIterator[Sequence[_Item]]:
    """Yield `size` items at a time, and give way to hooks after each step."""
    for start in range(0, len(items), size):
        yield items[start : start + size]
        await give_way()
