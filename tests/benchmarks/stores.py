"""Writes a past into a data folder, through the collector's own code."""

import random

from tray_monitor.agents.agent import Report
from tray_monitor.collector.monitor import Monitor
from tray_monitor.core import events
from tray_monitor.core.events import Details, Place, Signal
from tray_monitor.core.records import DAY_US, MINUTE_US, SECOND_US, Response, State, Usage
from tray_monitor.store import envelopes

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
    details = Details(MODELS[agent][0], "The tests pass again. " * 9, Place(f"/code/{project}", project, "main"))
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
    models = chance.sample(MODELS[agent], 2)
    responses = [
        Response(f"{number}-{index}", start_us + index, models[index % 5 == 0], Usage(50, 900, index * 1500, 400))
        for index in range(RESPONSES_EACH)
    ]
    return Report(f"c-{number}", signals, responses)


def write_history(home, conversations, days, still_open=0):
    """Spread evenly over those days, with the settings that keep them all."""
    home.settings.write_text(f"keep_days = {days + 1}\n")
    monitor, chance = Monitor(home), random.Random(1)
    now_us = monitor.clock()
    for number in range(conversations):
        agent, is_open = chance.choice(list(MODELS)), number >= conversations - still_open
        start_us = now_us - 20 * MINUTE_US - (conversations - 1 - number) * days * DAY_US // conversations
        report = conversation(number, agent, start_us, is_open, chance)
        with monitor.conversations.changing():
            monitor.conversations.apply(agent, report)
            if start_us > now_us - 2 * DAY_US:
                for signal in report.signals:
                    envelopes.claim(monitor.database, id := (signal.at_us, f"{chance.getrandbits(128):032x}"), b"")
                    envelopes.mark_applied(monitor.database, id)
            if not is_open:
                monitor.conversations.release(monitor.conversations.key_of(agent, report.conversation))
    monitor.settings.close()
    monitor.database.close()
