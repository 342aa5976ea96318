"""Puts a folder's standing into words."""

from collections.abc import Sequence
from pathlib import Path

from tray_monitor.agents import AGENTS
from tray_monitor.agents.setup import HookSetup
from tray_monitor.connect.registration.hooks_file import printable
from tray_monitor.connect.registration.site import Site
from tray_monitor.connect.registration.survey import Standing, Survey
from tray_monitor.hook.deploy import hook_path

_ONE_FOR_ALL = "For a synced file, write the path by hand with a variable such as $HOME: such entries are left alone."


def folder_option(folder: Path) -> str:
    return f' --folder "{folder}"'


class Wording:
    """A pair is what is so, and what to do about it."""

    def __init__(self, site: Site, name: str, setup: HookSetup, *, is_only: bool) -> None:
        self._site = site
        self._name = name
        self._label = AGENTS[name].label
        self._setup = setup
        self._is_only = is_only
        needs_no_folder = site.wsl or (is_only and setup.folder() == setup.usual_folder())
        options = f"--agent {name}{site.option}{'' if needs_no_folder else folder_option(setup.folder())}"
        self._connect = f"`tray-monitor hooks install {options}`"
        self._disconnect = f"`tray-monitor hooks uninstall {options}`"

    def not_found(self, was_connected: bool) -> tuple[str, str]:
        detail = f"not found: there is no {self._setup.folder()}."
        if was_connected and not self._is_only:
            return detail, f"If it is gone for good, run {self._disconnect}."
        return detail, ""

    def forgotten(self) -> str:
        return f"{self._setup.folder()} is not there. If it comes back with our entries, run {self._disconnect}."

    def not_followed(self) -> tuple[str, str]:
        detail = f"not connected: {self._setup.file()} starts the hook, but Tray Monitor does not know that folder."
        return detail, f"Run {self._connect}."

    def replaced(self, other_hooks: Sequence[str]) -> str:
        return (
            f"Replaced the entries that started {_listed(other_hooks)}, the hook of another machine or data folder."
            f" If the file is synced, that machine is no longer connected. {_ONE_FOR_ALL}"
        )

    def removed(self, other_hooks: Sequence[str]) -> str:
        return f"Removed the entries that started {_listed(other_hooks)}, the hook of another machine or data folder."

    def astray(self, programs: Sequence[str]) -> str:
        return (
            f"Your own entries with {_listed(programs)} were left alone. Here they do not start"
            f" `{hook_path(self._site.home)} --forward-hook {self._name}`."
        )

    def hand_made_left(self) -> str:
        return f"Entries that you wrote in {self._setup.file()} still start the hook. Remove them yourself."

    def describe(self, standing: Standing, found: Survey) -> tuple[str, str]:
        setup, path = self._setup, self._setup.file()
        missing = ", ".join(found.missing)
        match standing:
            case Standing.NEEDS_APPROVAL:
                where = "" if self._is_only else f" with its folder {setup.folder()},"
                return "registered, but no event has come since.", f"Start {self._label}{where} and {setup.approval}."
            case Standing.NOT_CONNECTED:
                return "not connected.", f"Run {self._connect}."
            case Standing.REMOVED:
                detail = f"not connected: our entries were removed from {path}."
                return detail, f"To have them back, run {self._connect}."
            case Standing.PARTIAL:
                return f"connected, but without {missing}.", f"To have every event back, run {self._connect}."
            case Standing.OUTDATED if found.other_hooks:
                others = _listed(found.other_hooks)
                detail = f"the entries in {path} start {others}, the hook of another machine or data folder."
                return detail, f"Run `tray-monitor doctor --repair` to replace them. {_ONE_FOR_ALL}"
            case Standing.OUTDATED:
                detail = f"the entries in {path} are from another version, or repeat entries of your own."
                return detail, "Run `tray-monitor doctor --repair`."
            case Standing.OVERWRITTEN if found.again:
                detail = (
                    f"our entries in {path} were overwritten again after a repair. Some program keeps writing its own"
                    " copy of that file, as settings switchers and sync tools do."
                )
                return detail, (
                    "Run `tray-monitor doctor --repair`, then have that program save the file as its copy;"
                    f" or {self._disconnect} if you removed them yourself."
                )
            case Standing.OVERWRITTEN:
                detail = f"another program seems to have overwritten our entries in {path} ({missing})."
                return (
                    detail,
                    f"Run `tray-monitor doctor --repair`; or {self._disconnect} if you removed them yourself.",
                )
            case Standing.HOOK_MISSING:
                detail = f"registered, but the hook is missing from {hook_path(self._site.home)}."
                return detail, "Run `tray-monitor doctor --repair`. If it goes again, allow it in your antivirus."
            case _:
                return f"connected in {path}.", ""


def _listed(programs: Sequence[str]) -> str:
    return printable(", ".join(programs))
