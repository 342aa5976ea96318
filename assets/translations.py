"""Brings the .po catalogues in line with the source, and compiles them: python assets/translations.py

The .mo files are committed, so that a clone, a wheel and the frozen program all have them without a build step.
A test fails when they are out of date.
"""

import sys

from babel.messages.catalog import Catalog
from babel.messages.extract import extract_from_dir
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po, write_po

from tray_monitor.desktop.language import CATALOGUES


def update(path) -> int:
    """Returns how many messages are left to translate."""
    with path.open("rb") as file:
        catalogue = read_po(file)
    template = Catalog(creation_date=catalogue.creation_date)
    for _file, _line, message, _comments, _context in extract_from_dir(CATALOGUES.parent):
        template.add(message)
    catalogue.update(template, no_fuzzy_matching=True)
    with path.open("wb") as file:
        write_po(file, catalogue, width=120, no_location=True, ignore_obsolete=True, sort_output=True)
    with path.with_suffix(".mo").open("wb") as file:
        write_mo(file, catalogue)
    return sum(not any(message.string or ()) for message in catalogue if message.id)


if __name__ == "__main__":
    if missing := {path.name: count for path in sorted(CATALOGUES.glob("*.po")) if (count := update(path))}:
        sys.exit(f"Messages left to translate: {missing}")
