"""Finds English where a Japanese or Korean reader should get none."""

import re

# Names, commands and examples are the same in every language.
_NOT_PROSE = re.compile(r"`[^`]*`|tray-monitor(?: [a-z-]+)+|Tray Monitor|Claude Code|Web Push|\S*[/_=]\S*", re.ASCII)
_TWO_WORDS = re.compile(r"[A-Za-z']{2,} [a-z']{2,}")
SCRIPTS = {"ja": re.compile("[ぁ-ヿ]"), "ko": re.compile("[가-힣]")}


def is_only_in(language, text):
    """Whether the text is written in the language, without two English words in a row."""
    return bool(SCRIPTS[language].search(text)) and not _TWO_WORDS.search(_NOT_PROSE.sub("…", text))
