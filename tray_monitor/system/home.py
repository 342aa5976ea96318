"""The data folder, and the name of everything in it."""

import os
from pathlib import Path

import platformdirs

HOME_VARIABLE = "TRAY_MONITOR_HOME"


class Home:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.bin = root / "bin"
        self.spool = root / "spool"
        self.logs = root / "logs"
        self.backups = root / "backups"
        self.distributions = root / "wsl"
        self.lock = root / "collector.lock"
        self.endpoint = root / "endpoint"
        self.control = root / "control.json"
        self.database = root / "monitor.db"
        self.database_log = root / "monitor.db-wal"
        self.damage_mark = root / "monitor.db-damaged"
        self.settings = root / "settings.toml"
        self.last_good_settings = root / "settings.last-good.json"
        self.price_table = root / "prices.json"
        self.price_lists = root / "prices.cache"

    @classmethod
    def locate(cls) -> "Home":
        chosen = os.environ.get(HOME_VARIABLE) or platformdirs.user_data_dir("TrayMonitor", appauthor=False)
        return cls(Path(chosen).absolute())

    def create(self) -> None:
        for folder in (self.root, self.bin, self.spool, self.logs):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
