"""The settings as they are now, following edits of the file."""

import logging

from tray_monitor.core.errors import UserError
from tray_monitor.core.settings import Settings
from tray_monitor.system.home import Home
from tray_monitor.system.settings_file import read_settings

log = logging.getLogger(__name__)


class LiveSettings:
    """For any thread. While the file has a mistake, the last good settings stay, and `problem` says what is wrong."""

    def __init__(self, home: Home) -> None:
        self.problem: str | None = None
        self._home = home
        self._settings = Settings()
        self._stamp: object = "unread"

    def __call__(self) -> Settings:
        try:
            status = self._home.settings.stat()
            stamp = (status.st_mtime_ns, status.st_size, status.st_ino)
        except OSError:
            stamp = None
        if stamp != self._stamp:
            try:
                self._settings, self.problem = read_settings(self._home), None
            except UserError as error:
                self.problem = str(error)
                log.warning("%s", error)
            self._stamp = stamp
        return self._settings
