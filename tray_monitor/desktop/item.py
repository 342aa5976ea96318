"""A menu as plain data, and its translation into pystray's menus."""

from collections.abc import Callable, Iterable
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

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


def outline(items: Iterable[Item]) -> tuple[Item, ...]:
    """The items without their words. Where two menus have the same outline, one can be relabelled as the other."""
    return tuple(
        item if item is SEPARATOR else replace(item, label="", detail="", children=outline(item.children))
        for item in items
    )


def pystray_menu(items: Iterable[Item], caption: Callable[[Item], str], perform: Callable[[Intent], None]) -> Any:
    from pystray import Menu, MenuItem  # Importing it needs a display.

    def entry(item: Item) -> Any:
        def click() -> None:
            if item.intent:
                perform(item.intent)

        action = pystray_menu(item.children, caption, perform) if item.children else click
        enabled = bool(item.intent or item.children)
        native = MenuItem(caption(item), action, checked=lambda _item: item.checked, radio=item.radio, enabled=enabled)
        native.state = item.state  # Windows draws it beside the caption.
        return native

    return Menu(*(Menu.SEPARATOR if item is SEPARATOR else entry(item) for item in items))
