"""Each agent at each of its connected folders."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tray_monitor.agents import AGENTS
from tray_monitor.agents.accounts import account_name
from tray_monitor.agents.agent import Agent
from tray_monitor.registration.folders import agent_folders
from tray_monitor.system.home import Home


class Account(NamedTuple):
    agent: Agent  # It reads this account's folder.
    name: str = ""  # Empty for the usual folder.


ByAgent = dict[str, list[Account]]


class Accounts:
    """For any thread but the event loop's: these calls wait for the agents' drives."""

    def __init__(self, home: Home) -> None:
        self.version = 0  # Rises whenever a folder has been connected or disconnected.
        self._home = home
        self._loaded: tuple[object, ByAgent] = (None, {})

    def current(self) -> ByAgent:
        receipts: list[str] = []
        with suppress(OSError):
            receipts = sorted(os.listdir(self._home.root / "registrations"))
        if receipts != self._loaded[0]:
            self._loaded = (receipts, {name: self._of(agent) for name, agent in AGENTS.items()})
            self.version += 1
        return self._loaded[1]

    def _of(self, agent: Agent) -> list[Account]:
        folders = agent_folders(self._home, agent.name)
        return [
            Account(agent.at(agent.setup.location_in(folder)), account_name(agent.setup, folder, folders) or "")
            for folder in folders
        ]


def owner(accounts: list[Account], transcript: str) -> Account | None:
    """Accounts may share their transcripts through a link, so the path as the agent spelled it counts first."""
    by_spelling = sorted(accounts, key=lambda each: not Path(transcript).is_relative_to(each.agent.folder()))
    return next((each for each in by_spelling if each.agent.own_transcript(transcript)), None)
