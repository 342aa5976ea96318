"""Reads and edits settings.toml."""

import difflib
import json
import os
import re
import stat
import tomllib
import unicodedata
from contextlib import suppress
from typing import Any, get_type_hints

import msgspec
from msgspec import inspect

from tray_monitor.core.messages import UserError
from tray_monitor.core.own_prices import FIGURES, MAX_DOLLARS, OwnPrice
from tray_monitor.core.settings import Settings
from tray_monitor.system.atomic import write_atomically
from tray_monitor.system.home import Home

_HEADER = "# Tray Monitor's settings. A line that begins with # shows a default: remove the # to change it.\n\n"
_STRICTEST = {"status_only": True, "hide_text": True, "send_names": False}
_NOT_UTF8 = "this is not UTF-8. Save the file as UTF-8."
_BOM = "\ufeff"
_NEWLINE = re.compile(r"\r\n?|\n")
_STRING_OR_COMMENT = re.compile(r"""'[^']*'?|"[^"]*"?|#.*""")
# What a Japanese or Korean keyboard, or a web page, gives in place of a space, a digit or a sign.
_LOOKALIKE = re.compile("[\u00a0\u3000\u3001\u300c\u300d\uff01-\uff5e]")


class BlankSettings(UserError):
    """The file is empty or missing, as it is for a moment while an editor saves it."""


def read_written(home: Home) -> Settings:
    """What the file says. Raises BlankSettings, or a UserError that names the line at fault."""
    text = _plain(_read_text(home))
    if _is_blank(text):
        raise BlankSettings(f"{home.settings} is empty or missing, so the last good settings stay in force.")
    return _parse(home, text)


def read_settings(home: Home) -> Settings:
    """The file's, or the last good ones if it is empty or missing. A UserError names the line at fault."""
    try:
        return read_written(home)
    except BlankSettings:
        return read_last_good(home) or Settings()


def settings_in_force(home: Home) -> Settings:
    """The file's, or while it cannot be used, the last good ones."""
    try:
        return read_settings(home)
    except UserError:
        return read_last_good(home) or guess_settings(home)


def guess_settings(home: Home) -> Settings:
    """For a file that has a mistake: what each line says on its own. A mistaken privacy switch counts as strict."""
    values: dict[str, Any] = {}
    with suppress(UserError):
        for line in _plain(_read_text(home)).split("\n"):
            values |= _guess_line(line)
    return msgspec.convert(values, Settings)


def read_last_good(home: Home) -> Settings | None:
    try:
        return msgspec.json.decode(home.last_good_settings.read_bytes(), type=Settings)
    except (OSError, ValueError):
        return None


def save_last_good(home: Home, settings: Settings) -> None:
    """Raises OSError."""
    write_atomically(home.last_good_settings, msgspec.json.encode(settings))


def restore_missing_file(home: Home) -> None:
    """Give people a file to start from, with the last good settings in it."""
    if not os.path.lexists(home.settings):
        write_atomically(home.settings, _fresh_text(home).encode())


def change_settings(home: Home, values: dict[str, object]) -> None:
    """Keeps the user's comments, line ends and BOM. A file with a mistake in it is left for the user to mend."""
    if not values:
        return
    for name, value in values.items():
        if fault := _fault(name, value):
            raise UserError(fault)
    if proxy := values.get("proxy"):
        from tray_monitor.system.outbound import parse_proxy  # Loads aiohttp.

        parse_proxy(str(proxy))
    saved = _read_text(home)
    if _is_blank(_plain(saved)):
        saved = _fresh_text(home)
    wanted = with_values(_parse(home, _plain(saved)), values)
    text = _edited(_plain(saved), {name: msgspec.to_builtins(getattr(wanted, name)) for name in values})
    if _parse(home, text) != wanted:
        raise UserError(f"{home.settings} could not be edited safely. Change it in an editor.")
    newline = _NEWLINE.search(saved)
    _save(home, (_BOM if saved.startswith(_BOM) else "") + text.replace("\n", newline[0] if newline else "\n"))


def with_values(settings: Settings, values: dict[str, object]) -> Settings:
    return msgspec.convert(msgspec.structs.asdict(settings) | values, Settings)


def _guess_line(line: str) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        values = tomllib.loads(line)
        if not any(_fault(name, value) for name, value in values.items()):
            return values
    typed = re.split("[=:]", unicodedata.normalize("NFKC", line))[0].strip().lower()
    return {name: _STRICTEST[name] for name in difflib.get_close_matches(typed, _STRICTEST, n=1, cutoff=0.8)}


def _is_blank(text: str) -> bool:
    return not text.replace("\0", "").strip()  # A power cut can leave a file of zeros.


def _fresh_text(home: Home) -> str:
    defaults, last_good = (msgspec.structs.asdict(each) for each in (Settings(), read_last_good(home) or Settings()))
    lines = (f"{'# ' * (value == defaults[name])}{name} = {_as_toml(value)}\n" for name, value in last_good.items())
    return _HEADER + "".join(lines)


def _as_toml(value: object) -> str:
    if isinstance(value, OwnPrice):
        value = msgspec.to_builtins(value)
    if isinstance(value, dict):
        return "{" + ", ".join(f"{name} = {_as_toml(each)}" for name, each in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(_as_toml, value)) + "]"
    # JSON's escapes are all TOML 1.0, which tomlkit's are not.
    return msgspec.json.encode(value).decode().replace("\x7f", r"\u007f")


def _edited(text: str, values: dict[str, Any]) -> str:
    import tomlkit.items  # Seldom needed, and slow to load.

    def item(value: object) -> Any:
        return tomlkit.value(_as_toml(value))

    document = tomlkit.parse(text)
    for name, value in values.items():
        if not isinstance(items := document.get(name), list):
            document[name] = item(value)
            continue
        as_item = tomlkit.item if isinstance(items, tomlkit.items.AoT) else item  # Written as [[name]] tables.
        # Item by item, since a list of several lines may have comments inside it.
        for index, wanted in enumerate(value):
            while index < len(items) and items[index] not in value:
                del items[index]
            if items[index : index + 1] != [wanted]:
                items.insert(index, as_item(wanted))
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
        if name == "prices":
            return f"{_what_it_takes(name)} {_price_fault(str(error))}".strip()
        # Without a path to a field, the message is one of `Settings`' own.
        return _what_it_takes(name) if " - at " in str(error) else f"{name}: {error}."
    return None


def _price_fault(complaint: str) -> str:
    """Which of the prices is at fault, and how, from msgspec's complaint."""
    found = re.fullmatch(r"(.*) - at `\$\.prices\[(\d+)\]\.?(\w*)`", complaint)
    if not found:
        return ""
    cause, index, field = found[1], int(found[2]), found[3]
    if field in FIGURES:
        cause = f"{field} takes a number from 0 to {MAX_DOLLARS}, in ASCII digits and without quotes"
    return f"In price number {index + 1}: {cause}."


def _what_it_takes(name: str) -> str:
    if name == "prices":
        return 'prices takes a list, such as [{model = "my-model", input = 3, output = 15}].'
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
