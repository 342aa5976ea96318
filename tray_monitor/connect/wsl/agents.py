"""Translates what the agents in a distribution say into terms that hold on Windows."""

from msgspec.structs import replace

from tray_monitor.agents import AGENTS
from tray_monitor.agents.agent import Agent, Report, Session
from tray_monitor.agents.place import locate
from tray_monitor.agents.quoting import WSL_OPTION
from tray_monitor.connect.wsl.distribution import Distribution
from tray_monitor.core.events import Details
from tray_monitor.core.excerpts import plain
from tray_monitor.hook.envelope import Envelope


def distribution_of(envelope: Envelope) -> str | None:
    """Return the name of the distribution in which the hook was started."""
    arguments = envelope.arguments
    return plain(arguments[arguments.index(WSL_OPTION) + 1]) if WSL_OPTION in arguments[:-1] else None


def translate_report(report: Report, agent: str, name: str, distribution: Distribution | None) -> Report:
    """Translate by text alone, because the agent is waiting. Without `distribution`, no file will be read."""
    transcripts = [distribution.transcript(agent, path) for path in report.transcripts] if distribution else []
    signals = [replace(each, details=_translated(each.details, name, distribution)) for each in report.signals]
    return replace(report, signals=signals, transcripts=list(filter(None, transcripts)))


def agents_in(distribution: Distribution) -> dict[str, Agent]:
    """Return the agents that read the distribution's files through its share."""
    return {name: AGENTS[name].at(distribution.location(name)) for name in AGENTS.keys() & distribution.agents.keys()}


def translate_session(session: Session, distribution: Distribution) -> Session:
    return replace(session, details=_translated(session.details, distribution.name, distribution))


def _translated(details: Details, name: str, distribution: Distribution | None) -> Details:
    """Translate the place, and drop the Linux process id. The hook's ancestors still lead to a window."""
    place = details.place
    if place and distribution and (folder := distribution.on_drive(place.folder)):
        place = locate(folder)
    return replace(details, place=place, process=None, wsl=name)
