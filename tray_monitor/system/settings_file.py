"""Reads and edits settings.toml."""

import difflib
import json
import re
import tomllib
from typing import Any, get_type_hints

import msgspec
from msgspec import inspect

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
        lines = text.rstrip().split("\n")
        number = min(int(line[1]), len(lines)) if line else len(lines)
        raise UserError(f"{home.settings}, line {number}: {_syntax_fault(lines[number - 1], cause)}") from error
    for name, value in values.items():
        if fault := _fault(name, value):
            raise UserError(f"{home.settings}, line {_line_of(name, text)}: {fault}")
    return msgspec.convert(values, Settings)


def _syntax_fault(line: str, cause: str) -> str:
    if re.match(r"""[^"'#]*[\u00a0\u3000]""", line):
        return "this line has a full-width or non-breaking space. Use an ordinary one."
    name, equals, _ = (part.strip() for part in line.partition("="))
    if not equals or name not in Settings.__struct_fields__:
        return f"{cause}. Each setting is a line of the form name = value."
    return f"{name} is set twice." if "overwrite" in cause else _what_it_takes(name)


def _fault(name: str, value: Any) -> str | None:
    if name not in Settings.__struct_fields__:
        similar = difflib.get_close_matches(name.lower(), Settings.__struct_fields__, n=1)
        return f"there is no setting {name}." + (f" Did you mean {similar[0]}?" if similar else "")
    try:
        msgspec.convert({name: value}, Settings)
    except msgspec.ValidationError as error:
        # Without a path to a field, the message is one of `Settings`' own.
        return _what_it_takes(name) if " - at " in str(error) else f"{name}: {error}."
    return None


def _what_it_takes(name: str) -> str:
    match inspect.type_info(get_type_hints(Settings, include_extras=True)[name]):
        case inspect.BoolType():
            return f"{name} takes true or false, in lower case and without quotes."
        case inspect.IntType(ge=least, le=most):
            return f"{name} takes a whole number from {least} to {most}."
        case inspect.LiteralType(values=values):
            return f"{name} takes one of {', '.join(map(json.dumps, values))}."
        case inspect.VarTupleType():
            return f'{name} takes a list, such as ["one", "two"].'
    return f'{name} takes text in straight quotes, "like this", with each backslash doubled.'


def _line_of(name: str, text: str) -> int:
    found = re.search(rf"""^[ \t\["']*{re.escape(name)}[ \t"']*[=.\]]""", text, re.MULTILINE)
    return text.count("\n", 0, found.start()) + 1 if found else 1
