"""One agent's way to the collector: its file, its switches, a test event, and its real events."""

from collections.abc import Iterator
from pathlib import Path

from tray_monitor.agents.quoting import sole_program
from tray_monitor.agents.setup import JsonObject, Location
from tray_monitor.connect.doctor.findings import Finding, Status, local_time
from tray_monitor.connect.doctor.probe import ProbeFailed, send_probe
from tray_monitor.connect.doctor.transcripts import modified_us, transcript_times, transcripts_folder
from tray_monitor.connect.registration.connections import Connection
from tray_monitor.connect.registration.entries import is_ours, our_handlers
from tray_monitor.connect.registration.hand_made import HandMade
from tray_monitor.connect.registration.hooks_file import HooksFile, Refusal
from tray_monitor.connect.registration.site import Site
from tray_monitor.connect.registration.survey import Standing
from tray_monitor.core.records import MINUTE_US
from tray_monitor.hook.deploy import hook_path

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
                yield from self._delivery(collector_runs)
            if database_opens:
                yield self._last_event(events_wait)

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

    def _delivery(self, collector_runs: bool) -> Iterator[Finding]:
        try:
            config = HooksFile(self._setup, self._setup.file()).document.value
            hand_made = HandMade(self._connection.agent, self._setup, self._site.hook(), config).handlers
        except (Refusal, OSError):
            yield self._finding(Status.WARNING, "delivery", "Its file changed during the test.", "Run this again.")
            return
        ours = [handler for _, handler in our_handlers(self._setup, config)]
        # A longer command of the user's may do other things, which a check must not set off.
        plain = [each for each in hand_made if sole_program(each["command"]) and each.get("args") is None]
        for handler in (*ours[:1], *plain[:1]):
            yield self._probe(handler, collector_runs)

    def _probe(self, handler: JsonObject, collector_runs: bool) -> Finding:
        try:
            received = send_probe(self._home, self._site.launch(self._connection.agent, handler), collector_runs)
        except ProbeFailed as failure:
            if not is_ours(handler):
                fix = f"Correct it in {self._connection.file} for the agent's shell. A repair leaves it alone."
                return self._finding(Status.FAILURE, "delivery", f"Your own command for the hook {failure}.", fix)
            fix = f"Run `tray-monitor doctor --repair`, and let {hook_path(self._home)} through your antivirus."
            return self._finding(Status.FAILURE, "delivery", f"The registered command {failure}.", fix, True)
        if received:
            return self._finding(Status.OK, "delivery", "The registered command delivered a test event.")
        if collector_runs:
            message = "A test event reached the spool but not the running collector, so events come late."
            fix = f"Restart Tray Monitor, and let {hook_path(self._home)} connect to 127.0.0.1 in your firewall."
            return self._finding(Status.WARNING, "delivery", message, fix)
        return self._finding(Status.OK, "delivery", "The registered command delivered a test event to the spool.")

    def _last_event(self, events_wait: bool) -> Finding:
        connection = self._connection
        last, last_event_us = "No event has come yet.", connection.possible_event_us
        if last_event_us:
            whose = "" if last_event_us == connection.last_event_us else " from any of its folders"
            last = f"The last event{whose} came at {local_time(last_event_us)}."
        expected_by_us = max(
            (last_event_us or 0) + _SILENT_AFTER_EVENT_US,
            (connection.registered_us or modified_us(self._setup.file())) + _SILENT_AFTER_REGISTERING_US,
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
        """Accounts may share their transcripts by a link, and then a transcript does not tell which was at work."""
        others = [each for each in self._site.setups(self._connection.agent) if each.folder() != self._setup.folder()]
        if transcripts_folder(self._setup) in map(transcripts_folder, others):
            return 0
        return max(transcript_times(self._setup).values(), default=0)

    def _finding(self, status: Status, check: str, message: str, fix: str = "", repairable: bool = False) -> Finding:
        connection = self._connection
        about = (connection.agent, connection.wsl, connection.folder)
        return Finding(status, connection.label, check, message, fix, repairable, *about)


def _as_sentence(detail: str) -> str:
    return detail[0].upper() + detail[1:]
