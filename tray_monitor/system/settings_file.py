"""Reads and edits settings.toml."""

import difflib
import json
import os
import re
import stat
import tomllib
import unicodedata
from typing import Any, get_type_hints

import msgspec
from msgspec import inspect

from tray_monitor.core.errors import UserError
from tray_monitor.core.settings import Settings
from tray_monitor.system.atomic import write_atomically
from tray_monitor.system.home import Home

_HEADER = "# Tray Monitor's settings, with their defaults. Remove the # to change one; it applies once saved.\n\n"
_NOT_UTF8 = "this is not UTF-8. Save the file as UTF-8."
_BOM = "\ufeff"
_NEWLINE = re.compile(r"\r\n?|\n")
_STRING_OR_COMMENT = re.compile(r"""'[^']*'?|"[^"]*"?|#.*""")
# What a Japanese or Korean keyboard, or a web page, gives in place of a space, a digit or a sign.
_LOOKALIKE = re.compile("[\u00a0\u3000\u3001\u300c\u300d\uff01-\uff5e]")


def read_settings(home: Home) -> Settings:
    """The defaults if there is no file. A UserError names the line at fault."""
    return _parse(home, _plain(_read_text(home)))


def write_defaults(home: Home) -> None:
    """Give people a file to start from."""
    if not os.path.lexists(home.settings):
        defaults = msgspec.structs.asdict(Settings())
        lines = (f"# {name} = {msgspec.json.encode(value).decode()}\n" for name, value in defaults.items())
        write_atomically(home.settings, (_HEADER + "".join(lines)).encode())


def change_settings(home: Home, values: dict[str, object]) -> None:
    """Keeps the user's comments, line ends and BOM. A file with a mistake in it is left for the user to mend."""
    if not values:
        return
    for name, value in values.items():
        if fault := _fault(name, value):
            raise UserError(fault)
    saved = _read_text(home)
    wanted = msgspec.convert(msgspec.structs.asdict(_parse(home, _plain(saved))) | values, Settings)
    text = _edited(_plain(saved), values)
    if _parse(home, text) != wanted:
        raise UserError(f"{home.settings} could not be edited safely. Change it in an editor.")
    newline = _NEWLINE.search(saved)
    _save(home, (_BOM if saved.startswith(_BOM) else "") + text.replace("\n", newline[0] if newline else "\n"))


def _edited(text: str, values: dict[str, Any]) -> str:
    import tomlkit  # Seldom needed, and slow to load.

    def item(value: object) -> Any:
        # JSON's escapes are all TOML 1.0, which tomlkit's are not.
        return tomlkit.value(msgspec.json.encode(value).decode().replace("\x7f", r"\u007f"))

    document = tomlkit.parse(text)
    for name, value in values.items():
        if not isinstance(items := document.get(name), list):
            document[name] = item(value)
            continue
        # Item by item, since a list of several lines may have comments inside it.
        for index, wanted in enumerate(value):
            while index < len(items) and items[index] not in value:
                del items[index]
            if items[index : index + 1] != [wanted]:
                items.insert(index, item(wanted))
        while len(items) > len(value):
            items.pop()
    return tomlkit.dumps(document)


def _save(home: Home, text: str) -> None:
    try:
        # Replacing a file does not need the right to write it.
        if home.settings.exists() and not home.settings.stat().st_mode & stat.S_IWUSR:
            raise UserError(f"{home.settings} is read-only. Make it writable and try again.")
        write_atomically(home.settings, text.encode())
    except OSError as error:
        raise UserError(f"Cannot save {home.settings}: {error.strerror}.") from error


def _read_text(home: Home) -> str:
    try:
        return home.settings.read_bytes().decode()
    except FileNotFoundError as error:
        if home.settings.is_symlink():
            raise UserError(f"{home.settings} is a link to {home.settings.readlink()}, which is missing.") from error
        return ""
    except OSError as error:
        raise UserError(f"Cannot read {home.settings}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        line = len(error.object[: error.start + 1].splitlines())
        raise UserError(f"{home.settings}, line {line}: {_NOT_UTF8}") from error


def _plain(text: str) -> str:
    return _NEWLINE.sub("\n", text.removeprefix(_BOM))


def _parse(home: Home, text: str) -> Settings:
    try:
        values = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        cause, _, place = str(error).partition(" (at ")
        line = re.search(r"line (\d+)", place)
        lines = text.rstrip().split("\n")
        number = min(int(line[1]), len(lines)) if line else len(lines)
        raise UserError(f"{home.settings}, line {number}: {_syntax_fault(lines[number - 1], cause)}") from error
    except (ValueError, RecursionError) as error:
        raise UserError(f"{home.settings} has a value that is too long or too deeply nested.") from error
    for name, value in values.items():
        if fault := _fault(name, value):
            raise UserError(f"{home.settings}, line {_line_of(name, text)}: {fault}")
    return msgspec.convert(values, Settings)


def _syntax_fault(line: str, cause: str) -> str:
    if "\0" in line:  # Windows PowerShell's >> appends UTF-16.
        return f"{_NOT_UTF8} Then type this line again."
    if found := _LOOKALIKE.search(_STRING_OR_COMMENT.sub("", line)):
        if found[0].isspace():
            return "this line has a full-width or non-breaking space. Use an ordinary one."
        return f"this line has {found[0]} ({unicodedata.name(found[0])}) outside straight quotes. Type it in ASCII."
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
