"""The words that the menu, the tooltip and the toasts share."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime

from tray_monitor.agents import AGENTS
from tray_monitor.core.frontend import UNTIL_RESUMED_US, LinkStatus, Snapshot
from tray_monitor.core.limits import reached_at_us, window_length
from tray_monitor.core.records import DAY_US, MINUTE_US, SECOND_US, Conversation, PlanLimit, State
from tray_monitor.core.roots import abridged
from tray_monitor.desktop.focus import host_name
from tray_monitor.desktop.language import _, ngettext
from tray_monitor.desktop.text import joined, one_line, shorten
from tray_monitor.system.local_time import follow_time_zone

APP_NAME = "Tray Monitor"


def agent_name(agent: str) -> str:
    return AGENTS[agent].label if agent in AGENTS else one_line(agent)


def agent_and_account(subject: Conversation | PlanLimit, hide_text: bool) -> str:
    agent = agent_name(subject.agent)
    return f"{agent} ({shorten(subject.account, 16)})" if subject.account and not hide_text else agent


def offline_note(snapshot: Snapshot) -> str:
    """Without the server, this PC cannot tell whether another is running."""
    return _("PC unreachable") if snapshot.link and snapshot.link.state != "connected" else _("PC offline")


def state_name(state: State) -> str:
    return {
        State.NEEDS_YOU: _("Needs you"),
        State.FAILED: _("Failed"),
        State.DONE: _("Done"),
        State.WORKING: _("Working"),
        State.UNKNOWN: _("Unknown"),
        State.INTERRUPTED: _("Interrupted"),
        State.IDLE: _("Idle"),
    }[state]


def state_counts(states: Iterable[State]) -> str:
    """Such as "1 needs you · 3 working", most urgent first."""
    counts = Counter(states)
    phrases = {
        State.NEEDS_YOU: ngettext("{count} needs you", "{count} need you", counts[State.NEEDS_YOU]),
        State.FAILED: _("{count} failed"),
        State.DONE: _("{count} done"),
        State.WORKING: _("{count} working"),
        State.UNKNOWN: _("{count} unknown"),
        State.INTERRUPTED: _("{count} interrupted"),
        State.IDLE: _("{count} idle"),
    }
    return joined(*(phrases[state].format(count=counts[state]) for state in State if counts[state]))


def short_id(conversation: Conversation) -> str:
    return f"#{conversation.key[-4:]}"


def project_name(conversation: Conversation, hide_text: bool) -> str:
    """With names hidden, a tag that matches the conversation's row to its toast."""
    if hide_text:
        return _("Conversation {id}").format(id=short_id(conversation))
    return abridged(one_line(conversation.project or ""), shorten, 24) or _("No project")


def whereabouts(conversation: Conversation, snapshot: Snapshot) -> str | None:
    """The WSL distribution or the application that it runs in, after its machine if that is another one."""
    hide_text = snapshot.settings.hide_text
    distribution = conversation.wsl and ("WSL" if hide_text else shorten(conversation.wsl, 16))
    if all(machine.id != conversation.machine_id for machine in snapshot.machines):
        return distribution or host_name(conversation.ancestors)
    return joined(_("Another machine") if hide_text else shorten(conversation.machine, 16), distribution)


def link_state(link: LinkStatus) -> str:
    state = {
        "connecting": _("Connecting"),
        "connected": _("Connected"),
        "offline": _("Offline"),
        "revoked": _("Pair again"),
    }[link.state]
    waiting = ngettext("{count} record waiting", "{count} records waiting", link.waiting).format(count=link.waiting)
    refused = ngettext("{count} record refused", "{count} records refused", link.rejected).format(count=link.rejected)
    return joined(state, waiting if link.waiting else None, refused if link.rejected else None)


def scripted_runs(count: int) -> str:
    return ngettext("{count} scripted run", "{count} scripted runs", count).format(count=count)


def background_commands(count: int) -> str:
    return ngettext("{count} command still running", "{count} commands still running", count).format(count=count)


def duration(length_us: int) -> str:
    minutes = length_us // MINUTE_US
    if minutes < 1:
        return _("{seconds} s").format(seconds=max(0, length_us // SECOND_US))
    if minutes < 60:
        return _("{minutes} min").format(minutes=minutes)
    hours, minutes = divmod(minutes, 60)
    if minutes and hours < 10:
        return _("{hours} h {minutes} min").format(hours=hours, minutes=minutes)
    return _("{hours} h").format(hours=hours)


def local_time(at_us: int, now_us: int) -> str:
    """A time, with as much of the date as it needs."""
    follow_time_zone()
    try:
        at, now = datetime.fromtimestamp(at_us / SECOND_US), datetime.fromtimestamp(now_us / SECOND_US)
    except (OverflowError, OSError, ValueError):
        return "?"
    if at.date() == now.date():
        return f"{at:%H:%M}"
    if abs(at_us - now_us) < 6 * DAY_US:
        weekdays = (_("Mon"), _("Tue"), _("Wed"), _("Thu"), _("Fri"), _("Sat"), _("Sun"))
        return f"{weekdays[at.weekday()]} {at:%H:%M}"
    return f"{at:%Y-%m-%d %H:%M}"


def limit_used(limit: PlanLimit, hide_text: bool) -> str:
    unit, count = window_length(limit.window_minutes)
    phrase = {
        "week": _("{agent}: {percent}% of the weekly limit"),
        "days": _("{agent}: {percent}% of the {days}-day limit"),
        "hours": _("{agent}: {percent}% of the {hours}-hour limit"),
        "minutes": _("{agent}: {percent}% of the {minutes}-minute limit"),
    }[unit]
    return phrase.format(agent=agent_and_account(limit, hide_text), percent=int(limit.used_percent), **{unit: count})


def limit_forecast(limit: PlanLimit, now_us: int) -> str:
    reached_us = reached_at_us(limit, now_us)
    return "" if reached_us is None else _("At this pace, runs out {time}").format(time=local_time(reached_us, now_us))


def limit_reset(limit: PlanLimit, now_us: int) -> str:
    return "" if limit.resets_at_us is None else _("Resets {time}").format(time=local_time(limit.resets_at_us, now_us))


def import_note(snapshot: Snapshot, step_percent: int) -> str:
    """Rounded down to a step, so that whatever shows it is seldom redrawn."""
    if (progress := snapshot.importing) is None:
        return ""
    percent = min(99, 100 * progress.done // max(1, progress.total))
    return _("Importing past conversations: {percent}%").format(percent=percent - percent % step_percent)


def is_paused(snapshot: Snapshot) -> bool:
    return snapshot.paused_until_us is not None and snapshot.paused_until_us > snapshot.now_us


def pause_note(snapshot: Snapshot) -> str:
    if snapshot.paused_until_us is None or not is_paused(snapshot):
        return ""
    if snapshot.paused_until_us >= UNTIL_RESUMED_US:
        return _("Notifications paused")
    return _("Notifications paused until {time}").format(time=local_time(snapshot.paused_until_us, snapshot.now_us))


def tooltip(snapshot: Snapshot, any_connected: bool) -> str:
    counted = [row.conversation for row in snapshot.overview.rows if row.counted]
    counts = state_counts(each.state for each in counted if not each.offline_state)
    if last_known := state_counts(each.offline_state for each in counted if each.offline_state):
        silent = _("{offline}. Last known: {counts}").format(offline=offline_note(snapshot), counts=last_known)
        counts = f"{counts}\n{silent}".strip()
    quiet = _("Nothing is running") if any_connected or snapshot.overview.rows else _("No agent is connected")
    problem = _("There is a problem: see the menu") if snapshot.problems else ""
    offline = _("The server is offline") if snapshot.link and snapshot.link.state == "offline" else ""
    note = problem or offline or import_note(snapshot, step_percent=5)
    return "\n".join(filter(None, (APP_NAME, counts or quiet, pause_note(snapshot), note)))
