"""What was recorded while text was to stay on the PC. It stays there, whatever the settings say later."""

import hashlib
from collections.abc import Iterable

from msgspec import Struct

from tray_monitor.store.database import Database

_LEDGER = "private_periods"
_DOUBTFUL_PROMPTS = "doubtful_prompts_until_us"


class PrivatePeriods(Struct, frozen=True):
    closed: tuple[tuple[int, int], ...] = ()
    open_since_us: int | None = None
    # Nothing is known of the single texts of a conversation that began before this, so all are withheld.
    all_before_us: int = 0

    def covers(self, at_us: int) -> bool:
        if self.open_since_us is not None and at_us >= self.open_since_us:
            return True
        return at_us < self.all_before_us or any(start <= at_us <= end for start, end in self.closed)

    def covers_any_since(self, since_us: int) -> bool:
        is_open = self.open_since_us is not None
        return is_open or since_us < self.all_before_us or any(end >= since_us for _, end in self.closed)


def load_periods(database: Database) -> PrivatePeriods | None:
    return database.meta_record(_LEDGER, PrivatePeriods)


def save_periods(database: Database, periods: PrivatePeriods) -> None:
    database.set_meta_record(_LEDGER, periods)


def forwarded_status_only(database: Database) -> bool | None:
    """How format 1 last forwarded, as its migration noted. None if it never did."""
    noted = database.meta("format_1_status_only")
    return None if noted is None else bool(noted)


def note_upgraded_prompts(database: Database) -> None:
    """Keep format 1's prompts on the PC if `status_only` may ever have been on while it forwarded.

    That format did not note when it was. But each change of the setting began a new epoch.
    """
    database.execute(
        """INSERT OR REPLACE INTO meta SELECT ?, (SELECT max(at_us) FROM prompts) FROM meta WHERE name = 'forwarding'
           AND iif(json_valid(value), json_extract(value, '$.acknowledged.epoch') > 1, 1)""",
        (_DOUBTFUL_PROMPTS,),
    )


def doubtful_prompts_until_us(database: Database) -> int:
    return int(database.meta(_DOUBTFUL_PROMPTS) or 0)


def withhold(database: Database, key: str, texts: Iterable[str]) -> None:
    database.execute_many("INSERT OR IGNORE INTO withheld VALUES (?, ?)", [(key, _digest(text)) for text in texts])


def is_withheld(database: Database, key: str, text: str) -> bool:
    return database.has("withheld WHERE conversation = ? AND digest = ?", key, _digest(text))


def _digest(text: str) -> int:
    """Digest a text, too briefly to stand in for one that retention has removed. A collision only withholds more."""
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:3])
