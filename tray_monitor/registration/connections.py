"""Connects agents to the hook and disconnects them. These calls block on files, and never raise for a bad one."""

import sys
from collections.abc import Callable, Iterable
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from tray_monitor.agents import AGENTS
from tray_monitor.core.errors import UserError
from tray_monitor.hook.deploy import deploy_hook, hook_kind
from tray_monitor.registration import entries
from tray_monitor.registration.changes import Change
from tray_monitor.registration.hooks_file import HooksFile, Refusal
from tray_monitor.registration.ledger import Ledger, Receipt
from tray_monitor.registration.site import Site
from tray_monitor.registration.survey import Standing, Survey, survey
from tray_monitor.registration.wording import describe
from tray_monitor.store.reading import last_hook_events
from tray_monitor.system.home import Home

Names = Iterable[str] | None  # None is every agent that is found.


class Connection(Struct, frozen=True, kw_only=True):
    agent: str
    label: str
    file: str
    standing: Standing
    message: str  # Fit to show after the label: `detail`, then `fix`, then any note on this call's change.
    detail: str
    fix: str  # Empty when there is nothing to do.
    found: bool
    connected: bool
    refused: bool
    repairable: bool
    changed: bool = False  # By this call.
    forced: bool = False  # Registered although the agent is expected to reject the file.
    status_line: bool = False
    registered_us: int | None = None
    wsl: str | None = None  # The distribution that the agent is in.


def install(
    home: Home, names: Names = None, *, status_line: bool = False, force: bool = False, platform: str = sys.platform
) -> list[Connection]:
    """A status line that is already shared stays so. `force` edits a file that the agent is expected to reject."""
    return install_at(Site(home, platform), names, status_line=status_line, force=force)


def uninstall(home: Home, names: Names = None) -> list[Connection]:
    """Also from files that were registered under another CLAUDE_CONFIG_DIR or the like."""
    return uninstall_at(Site(home), names)


def inspect(home: Home, names: Names = None, *, platform: str = sys.platform) -> list[Connection]:
    """Writes nothing."""
    return inspect_at(Site(home, platform), names)


def repair(home: Home, names: Names = None, *, platform: str = sys.platform) -> list[Connection]:
    """Renew entries that are outdated or were overwritten. What the user took out stays out."""
    return repair_at(Site(home, platform), names)


def install_at(site: Site, names: Names = None, *, status_line: bool = False, force: bool = False) -> list[Connection]:
    return _for_each(site, names, lambda link: link.install(status_line, force))


def uninstall_at(site: Site, names: Names = None) -> list[Connection]:
    if names is None:
        names = [name for name in AGENTS if _is_found(site, name) or Ledger(site.home, site.source(name)).files()]
    return _for_each(site, names, _Link.uninstall)


def inspect_at(site: Site, names: Names = None) -> list[Connection]:
    return _for_each(site, names, _Link.inspect)


def repair_at(site: Site, names: Names = None) -> list[Connection]:
    return _for_each(site, names, _Link.repair)


def _is_found(site: Site, name: str) -> bool:
    try:
        return site.setup(name).folder().is_dir()
    except OSError:
        return False


def _for_each(site: Site, names: Names, action: Callable[["_Link"], Connection]) -> list[Connection]:
    chosen = [name for name in AGENTS if _is_found(site, name)] if names is None else dict.fromkeys(names)
    return [_Link(site, name).attempt(action) for name in chosen]


class _Link:
    def __init__(self, site: Site, name: str) -> None:
        self._site = site
        self._home = site.home
        self._agent = AGENTS[name]
        self._setup = site.setup(name)
        self._path = self._setup.file()
        self._ledger = Ledger(site.home, site.source(name))

    def attempt(self, action: Callable[["_Link"], Connection]) -> Connection:
        try:
            return action(self)
        except Refusal as refusal:
            return self._connection(Standing.REFUSED, refusal.problem, refusal.fix)
        except OSError as error:
            detail = f"{error.filename or self._path} cannot be used: {error.strerror or error}."
            return self._connection(Standing.REFUSED, detail, "Check it and its folder, and try again.")
        except UnicodeError:
            detail = f"{self._path} cannot take a command that is not valid Unicode."
            return self._connection(Standing.REFUSED, detail, "Check the data folder's name and your status line.")

    def install(self, status_line: bool, force: bool) -> Connection:
        return self._register(self._setup.safe_events(), status_line, force)

    def repair(self) -> Connection:
        connection = self.inspect()
        if not connection.repairable:
            return connection
        found = self._survey(HooksFile(self._setup, self._path))
        return self._register(found.wanted, found.wants_status_line, force=False)

    def uninstall(self) -> Connection:
        changed, notes, refusals = False, [], []
        for path in filter(self._site.owns, dict.fromkeys([self._path, *self._ledger.files()])):
            try:
                change = self._change(path)
                changed |= change.unregister()
                notes += change.notes
            except (Refusal, OSError) as refusal:
                refusals.append(refusal)
        if refusals:
            raise refusals[0]
        message = " ".join(["disconnected." if changed else "was not connected.", *notes])
        return replace(self._connection(Standing.NOT_CONNECTED, message), changed=changed)

    def inspect(self) -> Connection:
        if not _is_found(self._site, self._agent.name):
            return self._connection(Standing.NOT_FOUND, f"not found: there is no {self._setup.folder()}.")
        self._check_connectable()
        file, receipt = HooksFile(self._setup, self._path), self._ledger.get(self._path)
        found = self._survey(file)
        rejection = self._rejection(file)
        if rejection and not (receipt and receipt.forced):
            raise rejection
        standing = found.standing
        if standing in (Standing.CONNECTED, Standing.PARTIAL):
            if hook_kind(self._home) is None:
                standing = Standing.HOOK_MISSING
            elif self._awaits_approval(receipt):
                standing = Standing.NEEDS_APPROVAL
        detail, fix = describe(self._site, self._agent.name, standing, found)
        if rejection and not fix:
            detail, fix = f"connected by force, although it may not work. {rejection.problem}", rejection.fix
        return replace(
            self._connection(standing, detail, fix),
            forced=rejection is not None,
            status_line=entries.has_status_line(self._setup, file.document.value),
            registered_us=receipt.changed_us if receipt else None,
        )

    def _register(self, events: tuple[str, ...], status_line: bool, force: bool) -> Connection:
        self._check_connectable()
        change = self._change(self._path)
        self._home.create()
        deploy_hook(self._home)
        changed = change.register(self._site.hook(), events, status_line=status_line, force=force)
        notes = [f"If it is running, {self._setup.reload}."] if changed and self._setup.reload else []
        connection = self.inspect()
        return replace(connection, changed=changed, message=" ".join([connection.message, *notes, *change.notes]))

    def _check_connectable(self) -> None:
        if not self._site.owns(self._path):
            problem = f"{self._path} is also the file of {self._agent.label} on Windows, and no command suits both"
            raise Refusal(problem, "Give it a file of its own, and try again.")
        if obstacle := self._setup.obstacle_to(self._site.hook()):
            raise Refusal(obstacle.message.removesuffix("."), obstacle.fix)

    def _change(self, path: Path) -> Change:
        return Change(self._site, self._agent.name, self._ledger, path)

    def _survey(self, file: HooksFile) -> Survey:
        config = None if file.content is None else file.document.value
        return survey(self._setup, self._site.hook(), config, self._ledger.get(self._path))

    def _rejection(self, file: HooksFile) -> Refusal | None:
        document = file.document
        if not entries.our_handlers(self._setup, document.value):
            # The lack of a key that installing adds is no fault yet.
            editor = entries.Editor(self._setup, document, Receipt(file=str(self._path)))
            editor.register(self._site.hook(), ())
            if file.rejection(editor.document, self._agent.label) is None:
                return None
        return file.rejection(document, self._agent.label)

    def _awaits_approval(self, receipt: Receipt | None) -> bool:
        """Only an event proves approval, and only one that is newer than the entries."""
        if not self._setup.approval:
            return False
        try:
            last_event_us = last_hook_events(self._home).get(self._site.source(self._agent.name), 0)
        except UserError:  # Such as a database that the collector has yet to upgrade.
            return True
        return last_event_us <= (receipt.changed_us if receipt else 0)

    def _connection(self, standing: Standing, detail: str, fix: str = "") -> Connection:
        return Connection(
            agent=self._agent.name,
            label=self._site.label(self._agent.name),
            wsl=self._site.wsl,
            file=str(self._path),
            standing=standing,
            message=f"{detail} {fix}".rstrip(),
            detail=detail,
            fix=fix,
            found=_is_found(self._site, self._agent.name),
            connected=standing in (Standing.CONNECTED, Standing.NEEDS_APPROVAL, Standing.PARTIAL),
            refused=standing is Standing.REFUSED,
            repairable=standing in (Standing.OUTDATED, Standing.OVERWRITTEN, Standing.HOOK_MISSING),
        )
