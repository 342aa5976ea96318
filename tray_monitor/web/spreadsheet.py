"""Usage as CSV that is safe to open in a spreadsheet."""

import csv
import io

from tray_monitor.web.document_parts import Document

FIGURES = ("input", "cache_write", "cache_read", "output", "responses", "cost_usd")
# With the full-width forms, which Excel in Japanese and Korean also takes for the start of a formula.
_FORMULA_STARTS = tuple("=+-@\t\r＝＋－＠")


def usage_csv(document: Document) -> bytes:
    """UTF-8 with a BOM, without which Excel reads it in the ANSI code page. What is not known is empty."""
    text = io.StringIO()
    # Quoted, so that no part of a name starts a cell where the list separator is a semicolon.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow((document["by"], *FIGURES))
    for row in document["rows"]:
        name = row[document["by"]] or ""
        writer.writerow(("'" + name if name.startswith(_FORMULA_STARTS) else name, *(row[each] for each in FIGURES)))
    return text.getvalue().encode("utf-8-sig")
