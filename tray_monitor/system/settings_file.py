"""Reads and edits settings.toml."""

import difflib
import re
import tomllib
from typing import Any

import msgspec

from tray_monitor.core.errors import UserError
from tray_monitor.core.settings import Settings
from tray_monitor.system.atomic import write_atomically
from tray_monitor.system.home import Home

_HEADER = "# Tray Monitor's settings, with their defaults. Remove the # to change one; it applies once saved.\n\n"


def read_settings(home: Home) -> Settings:
    """The defaults if there is no file. A UserError names the line at fault."""
    return _parse(home, _read_text(home))


def write_defaults(home: Home) -> None:
    """Give people a file to start from."""
    if not home.settings.exists():
        defaults = msgspec.structs.asdict(Settings())
        lines = (f"# {name} = {msgspec.json.encode(value).decode()}\n" for name, value in defaults.items())
        write_atomically(home.settings, (_HEADER + "".join(lines)).encode())


def change_settings(home: Home, values: dict[str, object]) -> None:
    """Keeps the user's comments. A file with a mistake in it is left for the user to mend."""
    import tomlkit  # Seldom needed, and slow to load.

    for name, value in values.items():
        if fault := _fault(name, value):
            raise UserError(fault)
    text = _read_text(home)
    _parse(home, text)
    document = tomlkit.parse(text)
    document.update({name: list(value) if isinstance(value, tuple) else value for name, value in values.items()})
    try:
        write_atomically(home.settings, tomlkit.dumps(document).encode())
    except OSError as error:
        raise UserError(f"Cannot save {home.settings}: {error.strerror}.") from error


def _read_text(home: Home) -> str:
    try:
        return home.settings.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise UserError(f"Cannot read {home.settings}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UserError(f"{home.settings}, line {line}: this is not UTF-8. Save the file as UTF-8.") from error


def _parse(home: Home, text: str) -> Settings:
    try:
        values = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        cause, _, place = str(error).partition(" (at ")
        line = re.search(r"line (\d+)", place)
        number = line[1] if line else len(text.rstrip().split("\n"))
        raise UserError(f"{home.settings}, line {number}: {cause}.") from error
    for name, value in values.items():
        if fault := _fault(name, value):
            raise UserError(f"{home.settings}, line {_line_of(name, text)}: {fault}")
    return msgspec.convert(values, Settings)


def _fault(name: str, value: Any) -> str | None:
    if name not in Settings.__struct_fields__:
        similar = difflib.get_close_matches(name, Settings.__struct_fields__, n=1)
        return f"there is no setting {name}." + (f" Did you mean {similar[0]}?" if similar else "")
    try:
        msgspec.convert({name: value}, Settings)
    except msgspec.ValidationError as error:
        return f"{name}: {str(error).partition(' - at ')[0].replace('`', '')}."
    return None


def _line_of(name: str, text: str) -> int:
    found = re.search(rf"""^[ \t\["']*{re.escape(name)}[ \t"']*[=.\]]""", text, re.MULTILINE)
    return text.count("\n", 0, found.start()) + 1 if found else 1
