"""Connects agents to the hook and disconnects them. These calls block on files, and never raise for a bad one.

Each returns one `Connection` for each folder. A `folder` argument is one that `folders.chosen_folder` gave.
"""

import sys
from collections.abc import Iterable
from pathlib import Path

from tray_monitor.agents import AGENTS
from tray_monitor.connect.registration.connection import Connection as Connection
from tray_monitor.connect.registration.folder_link import FolderLink
from tray_monitor.connect.registration.site import Site
from tray_monitor.system.home import Home

Names = Iterable[str] | None  # None is every agent that is found.


def install(
    home: Home,
    names: Names = None,
    *,
    folder: Path | None = None,
    status_line: bool = False,
    force: bool = False,
    platform: str = sys.platform,
) -> list[Connection]:
    """In `folder`, or else the one that the environment names.

    A status line that is already shared stays so. `force` edits a file that the agent is expected to reject.
    """
    return install_at(Site(home, platform), names, folder=folder, status_line=status_line, force=force)


def install_in_every_folder(home: Home, name: str, *, status_line: bool = False) -> list[Connection]:
    """For a button that stands for the whole agent. A folder that was deleted is not made again."""
    links = _links(Site(home), [name])
    return [link.install(status_line, force=False) for link in [each for each in links if each.is_found()] or links[:1]]


def uninstall(home: Home, names: Names = None, *, folder: Path | None = None) -> list[Connection]:
    """From `folder`, or else from every folder that was connected."""
    return uninstall_at(Site(home), names, folder=folder)


def inspect(
    home: Home, names: Names = None, *, folder: Path | None = None, platform: str = sys.platform
) -> list[Connection]:
    """Writes nothing."""
    return inspect_at(Site(home, platform), names, folder=folder)


def repair(
    home: Home, names: Names = None, *, folder: Path | None = None, platform: str = sys.platform
) -> list[Connection]:
    """Renew entries that are outdated or were overwritten. What the user took out stays out."""
    return repair_at(Site(home, platform), names, folder=folder)


def install_at(
    site: Site, names: Names = None, *, folder: Path | None = None, status_line: bool = False, force: bool = False
) -> list[Connection]:
    links = [_link_in(site, name, folder) for name in _chosen(names)]
    if names is None:
        links = [link for link in links if link.is_found()]
    changed = [link.install(status_line, force) for link in links]
    if names is not None:
        return changed
    # An agent whose only folders are remembered ones has been found too.
    others = [name for name in AGENTS if all(each.agent != name for each in changed)]
    return changed + [link.inspect() for link in _links(site, others) if link.is_found()]


def uninstall_at(site: Site, names: Names = None, *, folder: Path | None = None) -> list[Connection]:
    return [link.uninstall(alone=folder is not None) for link in _links(site, names, folder)]


def inspect_at(site: Site, names: Names = None, *, folder: Path | None = None) -> list[Connection]:
    return [link.inspect() for link in _links(site, names, folder)]


def repair_at(site: Site, names: Names = None, *, folder: Path | None = None) -> list[Connection]:
    """Returns only the folders that needed it."""
    broken = [link for link in _links(site, names, folder) if link.inspect().repairable]
    return [link.repair() for link in broken]


def _chosen(names: Names) -> list[str]:
    return list(AGENTS if names is None else dict.fromkeys(names))


def _link_in(site: Site, name: str, folder: Path | None) -> FolderLink:
    setups = site.setups(name)
    return FolderLink(site, name, site.setup(name).in_folder(folder) if folder else setups[0], setups)


def _links(site: Site, names: Names, folder: Path | None = None) -> list[FolderLink]:
    """Each folder that exists or was connected. An agent that is named and has neither gets the one it would use."""
    if folder:
        return [_link_in(site, name, folder) for name in _chosen(names)]
    links = []
    for name in _chosen(names):
        setups = site.setups(name)
        every = [FolderLink(site, name, setup, setups) for setup in setups]
        known = [link for link in every if link.is_found() or link.is_remembered()]
        links += known or ([] if names is None else every[:1])
    return links
