"""The downloaded price table, as the data folder keeps it."""

import logging

import msgspec
from msgspec import Raw, Struct

from tray_monitor.system.home import Home

log = logging.getLogger(__name__)


class Downloaded(Struct, frozen=True):
    at_us: int
    library: str  # The version of genai-prices at that time.
    models: int
    feed: Raw


def read_downloaded(home: Home) -> Downloaded | None:
    try:
        return msgspec.json.decode(home.price_table.read_bytes(), type=Downloaded)
    except FileNotFoundError:
        return None
    except (OSError, ValueError, RecursionError) as error:
        log.error("%s cannot be read, so the built-in prices are used: %s", home.price_table, error)
        return None
