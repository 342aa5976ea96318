"""The rotating log. Nothing that a user or an agent wrote may go into it."""

import faulthandler
import logging
from logging.handlers import RotatingFileHandler

from tray_monitor.system.home import Home


def start_logging(home: Home) -> None:
    handler = RotatingFileHandler(home.logs / "tray-monitor.log", maxBytes=1_000_000, backupCount=3, encoding="utf-8")
    logging.basicConfig(level=logging.INFO, handlers=[handler], format="%(asctime)s %(levelname)s %(name)s %(message)s")
    logging.raiseExceptions = False  # A full disk is no reason to write to a console that may not exist.
    # aiohttp quotes malformed requests.
    logging.getLogger("aiohttp.server").addFilter(_without_exception_text)
    faulthandler.enable((home.logs / "crash.log").open("a"))


def _without_exception_text(record: logging.LogRecord) -> bool:
    if record.exc_info and record.exc_info[0]:
        record.msg = f"{record.msg} ({record.exc_info[0].__name__})"
        record.exc_info = None
    return True
