"""A menu as plain data, which each shell turns into its own kind."""

from msgspec import Struct

from tray_monitor.core.records import State
from tray_monitor.desktop.intents import Intent


class Item(Struct, frozen=True):
    """With neither an intent nor children it is greyed out."""

    label: str
    intent: Intent | None = None
    detail: str = ""  # A second column.
    state: State | None = None  # Drawn beside the label.
    checked: bool | None = None
    radio: bool = False
    children: tuple["Item", ...] = ()


SEPARATOR = Item("")
