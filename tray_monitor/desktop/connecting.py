"""The menu's commands that read or edit the agents' files. They block, and report back in a toast or a dialog."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

from tray_monitor.agents import AGENTS
from tray_monitor.connect.connector import Connector
from tray_monitor.connect.disconnecting import disconnect
from tray_monitor.connect.registration import connections
from tray_monitor.connect.registration.connection import Connection, by_agent, summary, with_last_notes
from tray_monitor.connect.registration.survey import Standing
from tray_monitor.connect.wsl import connections as wsl
from tray_monitor.connect.wsl import launcher
from tray_monitor.connect.wsl.distribution import remembered
from tray_monitor.desktop.labels import APP_NAME
from tray_monitor.desktop.language import _
from tray_monitor.desktop.shell import Shell
from tray_monitor.desktop.toasts import Toast, notice

_FRESH_S = 3.0
# A message box does not scroll.
_FINDINGS_SHOWN = 6


class Connecting:
    def __init__(self, connector: Connector, shell: Shell, announce: Callable[[Toast], None]) -> None:
        self.connections: list[Connection] = []  # One for each agent, however many folders it has.
        self.distributions: list[wsl.Offer] = []
        self._installed: list[str] = []
        self._home = connector.home
        self._shell = shell
        self._announce = announce
        self._fresh_until_s = 0.0
        self._connector = connector

    @property
    def any_connected(self) -> bool:
        return any(each.connected for each in self.connections) or any(each.agents for each in self.distributions)

    def inspect(self) -> None:
        """Bring `connections` up to date, unless that has just been done."""
        if time.monotonic() >= self._fresh_until_s:
            self._inspect_now()

    def reread(self) -> None:
        """Bring `connections` up to date, without starting wsl.exe."""
        self.connections = list(map(summary, by_agent(connections.inspect(self._home, AGENTS)).values()))
        self._update_distributions()

    def connect(self, agent: str | None) -> None:
        with self._connector.editing():
            names = [agent] if agent else by_agent(each for each in connections.inspect(self._home) if each.found)
            results = [each for name in names for each in connections.install_in_every_folder(self._home, name)]
            self._inspect_now()
        self._report_connected(results)

    def connect_wsl(self, distribution: str) -> None:
        with self._connector.editing():
            results = wsl.install(self._home, distribution)
            self._inspect_now()
        self._report_connected(results)

    def disconnect_wsl(self, distribution: str) -> None:
        with self._connector.editing():
            results = with_last_notes(*disconnect(self._home, lambda: wsl.uninstall(self._home, distribution)))
            self._inspect_now()
        self._explain(results)

    def disconnect(self, agent: str) -> None:
        with self._connector.editing():
            results = with_last_notes(*disconnect(self._home, lambda: connections.uninstall(self._home, [agent])))
            self._inspect_now()
        # In a dialog, since it may list the user's own hooks that now need approving again.
        self._explain(results)

    def repair(self) -> None:
        from tray_monitor.connect import doctor

        with self._connector.editing():
            report = doctor.repair(self._home)
            self._inspect_now()
        self._shell.inform(APP_NAME, "\n\n".join(report) or _("Nothing needed a repair."))

    def diagnose(self) -> None:
        from tray_monitor.connect import doctor

        title = _("Why did I get no notification?")
        self._announce(notice(_("Checking…"), _("This can take a few seconds.")))
        findings = doctor.diagnose(self._home)
        faults = [each for each in findings if each.status is not doctor.Status.OK]
        faults.sort(key=lambda each: each.status is not doctor.Status.FAILURE)
        parts = [f"{each.subject}: {each.message}\n→ {each.fix}" for each in faults[:_FINDINGS_SHOWN]]
        parts = parts or [_("Every check passed. Is Do Not Disturb on?")]
        parts.append(_("For the full report, run: tray-monitor doctor"))
        if not any(each.repairable for each in faults):
            self._shell.inform(title, "\n\n".join(parts))
        elif self._shell.ask(title, "\n\n".join([*parts, _("Repair the connections now?")])):
            self.repair()

    def _inspect_now(self) -> None:
        self._fresh_until_s = time.monotonic() + _FRESH_S
        self.reread()
        if launcher.has_wsl():
            # The menu is opening, and wsl.exe may be slow.
            threading.Thread(target=self._list_distributions, name="distributions", daemon=True).start()

    def _list_distributions(self) -> None:
        with suppress(launcher.WslError):  # The doctor reports it.
            self._installed = launcher.installed()
        self._update_distributions()

    def _update_distributions(self) -> None:
        names = dict.fromkeys([*self._installed, *(each.name for each in remembered(self._home))])
        self.distributions = [wsl.Offer(name, wsl.connected_agents(self._home, name)) for name in names]

    def _report_connected(self, results: list[Connection]) -> None:
        if not results:
            self._shell.inform(APP_NAME, _("No agent was found. Start one once, then connect again."))
        working = [each for each in results if each.connected and each.standing is not Standing.NEEDS_APPROVAL]
        # Without accounts and distributions, which are names that the user may have hidden.
        if names := ", ".join(dict.fromkeys(AGENTS[each.agent].label for each in working)):
            title = _("Connected: {agents}").format(agents=names)
            self._announce(notice(title, _("Your next conversation will show in the tray.")))
        self._explain([each for each in results if each.fix or each.note or not each.connected])

    def _explain(self, results: list[Connection]) -> None:
        if results:
            self._shell.inform(APP_NAME, "\n\n".join(f"{each.label}: {each.message}" for each in results))
