"""What the wiring hands to most parts of the running app."""

from collections.abc import Callable, Iterable
from typing import Protocol

Clock = Callable[[], int]  # Microseconds.


class Changed(Protocol):
    def __call__(self, keys: Iterable[str] = ()) -> None:
        """Say that something has changed, with the keys of the conversations if it was any of them.

        Call it on the app's thread, outside a transaction.
        """
