"""Finds transcripts, and looks at how they begin. Blocks: keep it off the event loop."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tray_monitor.agents.fields import Fields

_FIRST_ROWS = 8
_MAX_ROW_BYTES = 4 * 1024 * 1024


def files_under(folder: Path, endings: tuple[str, ...]) -> Iterator[Path]:
    """At any depth. A folder that may not be listed stands for its files, so that their absence can be told."""
    errors: list[OSError] = []
    for parent, _, names in os.walk(folder, onerror=errors.append):
        yield from (Path(parent, name) for name in names if name.endswith(endings))
    yield from (Path(error.filename) for error in errors if isinstance(error, PermissionError))


def first_rows(path: Path) -> Iterator[Fields]:
    """A file that cannot be read has none."""
    with suppress(OSError):
        if not path.is_file():
            return
        with path.open("rb") as file:
            for _ in range(_FIRST_ROWS):
                if (row := Fields.parse(file.readline(_MAX_ROW_BYTES))).values:
                    yield row
