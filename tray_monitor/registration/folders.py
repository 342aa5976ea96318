"""The folders in which an agent is connected on this computer."""

from pathlib import Path

from tray_monitor.agents import AGENTS
from tray_monitor.registration.ledger import Ledger
from tray_monitor.system.home import Home


def agent_folders(home: Home, agent: str) -> list[Path]:
    """The one that this process's environment names, and then each that was connected. Reads the data folder."""
    setup = AGENTS[agent].setup
    depth = len(Path(setup.file_name).parts)
    return list(dict.fromkeys([setup.folder(), *(file.parents[depth - 1] for file in Ledger(home, agent).files())]))
