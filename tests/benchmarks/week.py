"""A heavy week of Quit: what it leaves in the spool, and how long the next start takes."""

import json
import time
from datetime import UTC, datetime

from tests.benchmarks import programs
from tests.benchmarks.scratch import TrayApp, scaled, scratch_home
from tests.benchmarks.table import Row, amount, limit
from tests.support.app import eventually
from tests.support.payloads import BASH, claude_reply, claude_transcript
from tray_monitor.hook.deploy import deploy_hook
from tray_monitor.hook.spool import BLOCK_BYTES, MAX_BLOCKS, spooled

# Each day has 20 conversations of 15 turns, and each turn a request and 21 tool calls.
CONVERSATIONS, TURNS, TOOLS = 140, 15, 20


def work(hook, session):
    transcript = claude_transcript(session.id)
    transcript.parent.mkdir(parents=True, exist_ok=True)
    events = [session.event("SessionStart")]
    for turn in range(TURNS):
        events += [session.prompt(), session.event("PermissionRequest", **BASH)]
        events += [session.event("PostToolUse", **BASH, tool_use_id=f"asked-{turn}")]
        events += [*(session.tool() for _ in range(TOOLS)), session.event("Stop", last_assistant_message="Done.")]
    for event in [*events, session.event("SessionEnd")]:
        programs.time_ms(hook, event)
    now = datetime.now(UTC).isoformat()
    rows = (claude_reply(f"{session.id}-{turn}", timestamp=now) for turn in range(TURNS))
    transcript.write_text("".join(json.dumps(row) + "\n" for row in rows))


def run(scale):
    with scratch_home() as home:
        deploy_hook(home)
        conversations = scaled(CONVERSATIONS, scale)
        for _ in range(conversations):
            work(programs.registered_hook(home), programs.Session())
        events, blocks = len(spooled(home)), (home.root / "spool.used").stat().st_size
        share = f"{amount(blocks * BLOCK_BYTES / 2**20, 'MiB')}, {blocks / MAX_BLOCKS:.0%} of the limit"
        yield Row(f"A week of Quit, {events:,} events: the spool", share)
        app, start_s = TrayApp(home), time.monotonic()
        app.launch()
        try:
            eventually(home.control.exists, timeout_s=600)
            yield limit("The next start, until hooks are answered", time.monotonic() - start_s, "s", 60)
            turns = conversations * TURNS
            eventually(lambda: app.get("/api/v1/usage")["total"]["responses"], turns, timeout_s=120)
            eventually(lambda: (spooled(home), app.states().count("done")), ([], turns))
        finally:
            app.kill()
