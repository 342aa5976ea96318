"""The part of migration 2 that SQL cannot do. It runs once, inside that migration's transaction."""

from contextlib import suppress

import msgspec

from tray_monitor.core.events import Signal
from tray_monitor.core.journal import Journal
from tray_monitor.core.progress import Progress
from tray_monitor.core.records import Conversation
from tray_monitor.core.turn_prompts import fold, prompts_after
from tray_monitor.store import prompts, withheld
from tray_monitor.store.database import Database
from tray_monitor.store.search import words_of

_GARBLED = (msgspec.DecodeError, UnicodeDecodeError, TypeError)  # Whoever reads such a row next deals with it.
_read_signal = msgspec.json.Decoder(Signal).decode


def finish_format_2(database: Database) -> None:
    """Take the ids out of the search words, and keep the prompts that format 1 had only in its signals.

    Nothing takes a sequence number: a server that can take prompts is sent everything again.
    """
    for (key,) in database.execute("SELECT key FROM conversations WHERE record IS NOT NULL").fetchall():
        _renew_words(database, key)
        _add_prompts(database, key)
    withheld.note_upgraded_prompts(database)


def _renew_words(database: Database, key: str) -> None:
    (stored,) = database.execute("SELECT record FROM conversations WHERE key = ?", (key,)).fetchone()
    with suppress(*_GARBLED):
        words = words_of(msgspec.json.decode(stored, type=Conversation))
        database.execute("UPDATE conversations SET words = ? WHERE key = ?", (words, key))


def _add_prompts(database: Database, key: str) -> None:
    signals = []
    for (stored,) in database.execute("SELECT signal FROM signals WHERE conversation = ?", (key,)):
        with suppress(*_GARBLED):
            signals.append(_read_signal(stored))
    if signals:
        _, _, moments = fold(Journal(Progress()), signals)
        prompts.put(database, key, prompts_after((), 0, moments))
