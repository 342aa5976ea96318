"""A throwaway home for a benchmark."""

import os
import tempfile
from contextlib import contextmanager

from tray_monitor.system.home import Home


@contextmanager
def scratch_home():
    """Nothing inside may see the user's home or the agents' variables."""
    with tempfile.TemporaryDirectory() as scratch:
        search_path = os.environ["PATH"]
        os.environ.clear()
        os.environ.update(PATH=search_path, HOME=scratch, TRAY_MONITOR_HOME=f"{scratch}/data")
        home = Home.locate()
        home.create()
        yield home
