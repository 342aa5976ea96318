"""One agent's way to the collector: its file, its switches, a test event, and its real events."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tray_monitor.agents.setup import Location
from tray_monitor.core.records import MINUTE_US
from tray_monitor.doctor.findings import Finding, Status, local_time
from tray_monitor.doctor.probe import ProbeFailed, send_probe
from tray_monitor.hook.deploy import hook_path
from tray_monitor.registration.connections import Connection
from tray_monitor.registration.entries import our_handlers
from tray_monitor.registration.hooks_file import HooksFile, Refusal
from tray_monitor.registration.site import Site
from tray_monitor.registration.survey import Standing

# A transcript grows without any hook while a model writes at length.
_SILENT_AFTER_EVENT_US = 15 * MINUTE_US
_SILENT_AFTER_REGISTERING_US = MINUTE_US


class AgentChecks:
    def __init__(self, site: Site, connection: Connection, *, with_probe: bool) -> None:
        self._site = site
        self._home = site.home
        self._connection = connection
        self._with_probe = with_probe
        setup = site.setup(connection.agent)
        self._setup = setup.at(Location(setup.root(), Path(connection.folder), Path(connection.file)))

    def run(self, *, database_opens: bool, collector_runs: bool, events_wait: bool) -> Iterator[Finding]:
        connection = self._connection
        if not connection.found:
            status = Status.WARNING if connection.fix else Status.OK
            yield self._finding(status, "found", _as_sentence(connection.detail), connection.fix)
            return
        yield self._finding(Status.OK, "found", f"Found in {self._setup.folder()}.")
        yield from self._registration()
        for obstacle in self._setup.obstacles(self._site.windows):
            status = Status.FAILURE if obstacle.certain and connection.connected else Status.WARNING
            yield self._finding(status, "switched_off", obstacle.message, obstacle.fix)
        if connection.connected:
            if self._with_probe:
                yield self._delivery(collector_runs)
            if database_opens:
                yield self._last_event(connection.last_event_us, events_wait)

    def _registration(self) -> Iterator[Finding]:
        connection = self._connection
        if connection.refused:
            yield self._finding(Status.FAILURE, "file", connection.detail, connection.fix)
            return
        if connection.connected and not connection.forced:
            yield self._finding(Status.OK, "file", f"{connection.label} should accept {connection.file}.")
        status = Status.FAILURE if connection.repairable else Status.WARNING if connection.fix else Status.OK
        yield self._finding(
            status, "registered", _as_sentence(connection.detail), connection.fix, connection.repairable
        )

    def _delivery(self, collector_runs: bool) -> Finding:
        try:
            config = HooksFile(self._setup, self._setup.file()).document.value
            _, handler = our_handlers(self._setup, config)[0]
            received = send_probe(self._home, self._site.launch(self._connection.agent, handler), collector_runs)
        except (Refusal, OSError, IndexError):
            return self._finding(Status.WARNING, "delivery", "Its file changed during the test.", "Run this again.")
        except ProbeFailed as failure:
            fix = f"Run `tray-monitor doctor --repair`, and let {hook_path(self._home)} through your antivirus."
            return self._finding(Status.FAILURE, "delivery", f"The registered command {failure}.", fix, True)
        if received:
            return self._finding(Status.OK, "delivery", "The registered command delivered a test event.")
        if collector_runs:
            message = "A test event reached the spool but not the running collector, so events come late."
            fix = f"Restart Tray Monitor, and let {hook_path(self._home)} connect to 127.0.0.1 in your firewall."
            return self._finding(Status.WARNING, "delivery", message, fix)
        return self._finding(Status.OK, "delivery", "The registered command delivered a test event to the spool.")

    def _last_event(self, last_event_us: int | None, events_wait: bool) -> Finding:
        connection = self._connection
        last = f"The last event came at {local_time(last_event_us)}." if last_event_us else "No event has come yet."
        expected_by_us = max(
            (last_event_us or 0) + _SILENT_AFTER_EVENT_US,
            (connection.registered_us or 0) + _SILENT_AFTER_REGISTERING_US,
        )
        active_us = self._last_activity_us()
        if events_wait or active_us <= expected_by_us:
            return self._finding(Status.OK, "last_event", last)
        message = f"{connection.label} was active at {local_time(active_us)}, but its hooks are silent. {last}"
        if connection.standing is Standing.NEEDS_APPROVAL:
            return self._finding(Status.FAILURE, "silent", message, connection.fix)
        fix = f"Restart {connection.label}. If that does not help, check that it lists the hooks in {connection.file}."
        return self._finding(Status.FAILURE, "silent", message, fix)

    def _last_activity_us(self) -> int:
        newest_ns = 0
        pattern = self._setup.transcripts
        for transcript in self._setup.folder().glob(pattern) if pattern else ():
            with suppress(OSError):
                newest_ns = max(newest_ns, transcript.stat().st_mtime_ns)
        return newest_ns // 1000

    def _finding(self, status: Status, check: str, message: str, fix: str = "", repairable: bool = False) -> Finding:
        connection = self._connection
        about = (connection.agent, connection.wsl, connection.folder)
        return Finding(status, connection.label, check, message, fix, repairable, *about)


def _as_sentence(detail: str) -> str:
    return detail[0].upper() + detail[1:]
