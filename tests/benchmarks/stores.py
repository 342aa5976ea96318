"""Writes a past into a data folder, through the collector's own code."""

import random

from tray_monitor.agents.agent import Report
from tray_monitor.app.wiring import TrackingParts
from tray_monitor.core import events
from tray_monitor.core.events import Details, Place, Signal
from tray_monitor.core.records import (
    DAY_US,
    HOUR_US,
    MINUTE_US,
    SECOND_US,
    Change,
    Conversation,
    Response,
    State,
    Usage,
)
from tray_monitor.prices.chosen import chosen_lists
from tray_monitor.store import envelopes, timelines, tracking, usage
from tray_monitor.store.database import Database
from tray_monitor.store.responses import add_responses
from tray_monitor.system.clock import system_clock
from tray_monitor.system.live_settings import LiveSettings

EVENTS_EACH = RESPONSES_EACH = 100
MODELS = {
    "claude": ["claude-sonnet-4-5", "claude-opus-4-1", "claude-haiku-4-5"],
    "codex": ["gpt-5", "gpt-5-codex"],
    "cursor": ["gpt-5", "composer-1"],
}
TITLES = ["Fix the login test", "注文テーブルに索引を追加して", "청구서 합계 오류를 고쳐 줘"]
PROJECTS = 30


def conversation(number, agent, start_us, is_open, chance):
    """Five turns, each with a request."""
    project = f"project-{chance.randrange(PROJECTS)}"
    details = Details(
        MODELS[agent][0], reply="The tests pass again. " * 9, place=Place(f"/code/{project}", project, "main")
    )
    steps = []
    for turn in "12345":
        steps += [
            events.PromptSubmitted(turn, f"{chance.choice(TITLES)} {number}"),
            events.InputRequested("Bash: make", turn=turn, call=1),
            *(events.ToolUsed("Bash", use=len(steps) + use, turn=turn, call=1) for use in range(17)),
            events.TurnEnded(State.DONE, turn),
        ]
    steps += [] if is_open else [events.SessionEnded()]
    signals = [
        Signal(start_us + index * 10 * SECOND_US, step, Details() if isinstance(step, events.ToolUsed) else details)
        for index, step in enumerate(steps)
    ]
    return Report(f"c-{number}", signals, responses_of(number, agent, start_us, chance))


def responses_of(number, agent, start_us, chance):
    """Of two models, and growing through four bands of size."""
    models = chance.sample(MODELS[agent], 2)
    return [
        Response(f"{number}-{index}", start_us + index, models[index % 5 == 0], Usage(50, 900, index * 1500, 400))
        for index in range(RESPONSES_EACH)
    ]


def write_history(home, conversations, days, still_open=0):
    """Spread evenly over those days, with the settings that keep them all."""
    home.settings.write_text(f"keep_days = {days + 1}\n")
    parts, chance = TrackingParts(Database.open(home), LiveSettings(home)), random.Random(1)
    now_us = system_clock()
    for number in range(conversations):
        agent, is_open = chance.choice(list(MODELS)), number >= conversations - still_open
        start_us = now_us - 20 * MINUTE_US - (conversations - 1 - number) * days * DAY_US // conversations
        report = conversation(number, agent, start_us, is_open, chance)
        with parts.conversations.changing():
            parts.conversations.apply(agent, report)
            if start_us > now_us - 2 * DAY_US:
                for signal in report.signals:
                    envelopes.claim(parts.database, id := (signal.at_us, f"{chance.getrandbits(128):032x}"), b"")
                    envelopes.mark_applied(parts.database, id)
            if not is_open:
                parts.conversations.release(parts.conversations.key_of(agent, report.conversation))
    close(parts)


def write_usage(home, conversations, days):
    """As `write_history`, but only what the usage pages read, which takes a fraction of the time."""
    home.settings.write_text(f"keep_days = {days + 1}\n")
    parts, chance = TrackingParts(Database.open(home), LiveSettings(home)), random.Random(1)
    database, machine, now_us = parts.database, parts.conversations.machine, system_clock()
    for number in range(conversations):
        agent, id = chance.choice(list(MODELS)), f"c-{number}"
        key, start_us = (
            parts.conversations.key_of(agent, id),
            now_us - HOUR_US - number * days * DAY_US // conversations,
        )
        record = Conversation(
            key=key,
            machine_id=machine.id,
            machine=machine.name,
            agent=agent,
            id=id,
            **dict.fromkeys(("since_us", "started_us", "updated_us"), start_us),
            state=State.DONE,
            ended=True,
            project=f"project-{chance.randrange(PROJECTS)}",
            title=chance.choice(TITLES),
        )
        states = enumerate([State.WORKING, State.NEEDS_YOU, State.DONE] * 5)
        with database.transaction():
            tracking.put_row(database, record, None, hidden=False)
            timelines.insert_changes(
                database, key, [Change(state, start_us + step * MINUTE_US) for step, state in states]
            )
            add_responses(database, agent, key, responses_of(number, agent, start_us, chance))
    close(parts)


def close(parts):
    """With the price lists that a running app would have kept."""
    chosen_lists(parts.database, usage.products(parts.database))
    parts.settings.close()
    parts.database.close()
