"""Usage as CSV that is safe to open in a spreadsheet."""

import csv
import io

from tray_monitor.web.document_parts import Document

# Spreadsheets refer to a column by its place, so a new one goes last.
_FIGURES = (
    *("input", "cache_write", "cache_read", "output", "responses", "cost_usd"),
    *("priced_cost_usd", "lower_bound", "cache_share"),
)
_OF_A_CONVERSATION = ("id", "agent", "project", "title")
# With the full-width forms, which Excel in Japanese and Korean also takes for the start of a formula.
_FORMULA_STARTS = tuple("=+-@\t\r＝＋－＠")


def usage_csv(document: Document) -> bytes:
    """UTF-8 with a BOM, without which Excel reads it in the ANSI code page. What is not known is empty."""
    text = io.StringIO()
    # Quoted, so that no part of a name starts a cell where the list separator is a semicolon.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    by = document["by"]
    columns = (by, *_FIGURES, *(_OF_A_CONVERSATION if by == "conversation" else ()))
    writer.writerow(columns)
    writer.writerows([_cell(row[column]) for column in columns] for row in document["rows"])
    return text.getvalue().encode("utf-8-sig")


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "true" if value else "false"
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value
