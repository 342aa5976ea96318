"""The notices of everything that is shipped, from the packages that were really bundled."""

import re
import sys
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

_LICENCE_NAME = re.compile(r"(licen[cs]e|copying|notice)", re.IGNORECASE)
_PREFACE = """\
Tray Monitor includes the software below.

pystray is used under the GNU Lesser General Public License, version 3. It is shipped unchanged, as source, in
_internal\\pystray. To use your own version, replace the files in that folder.
"""


def bundled_distributions(files: Iterable[Path]) -> list[metadata.Distribution]:
    """The installed distributions that these files came from."""
    bundled = set(files)
    owners = (
        distribution
        for distribution in metadata.distributions()
        if any(Path(str(file.locate())) in bundled for file in distribution.files or ())
    )
    return sorted(owners, key=lambda distribution: distribution.name.lower())


def notices(distributions: Iterable[metadata.Distribution]) -> str:
    """Raises LookupError for a distribution that has no licence file."""
    python = Path(sys.base_prefix)
    # python.org's build has one file for all of its libraries. For conda's, toolchain.sh gathers them.
    texts = {f"Python {sys.version.split()[0]}": sorted(python.glob("LICENSE*.txt"))}
    texts |= {folder.name: sorted(folder.iterdir()) for folder in sorted(python.glob("licences/*"))}
    for distribution in distributions:
        texts[f"{distribution.name} {distribution.version}"] = [
            Path(str(file.locate()))
            for file in distribution.files or ()
            if file.parts[0].endswith(".dist-info") and ("licenses" in file.parts or _LICENCE_NAME.match(file.name))
        ]
    return "\n".join([_PREFACE, *(_section(title, files) for title, files in texts.items())])


def _section(title: str, files: list[Path]) -> str:
    if not files:
        raise LookupError(f"{title} has no licence file.")
    rule = "=" * 79
    return "\n".join([rule, title, rule, "", *(file.read_text(encoding="utf-8", errors="replace") for file in files)])
