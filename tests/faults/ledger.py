"""Sends turns through the real hook, notes what was sent, and holds the app's account against that."""

import json
import random
import time
from collections import Counter, defaultdict
from datetime import UTC, datetime

from tests.support.app import cli, eventually, run_hook_only
from tests.support.payloads import BASH, claude, claude_reply, claude_transcript, cursor, tokens
from tray_monitor.core.messages import UserError

# By design, a turn's end is no news after a minute. An end that the app shows within this time must be announced.
FRESH_S = 45


class Ledger:
    """Each conversation is for one thread. Every event sent changes a state, so none can go missing unseen."""

    def __init__(self, seed=0):
        self.states = defaultdict(list)
        self.output = Counter()
        self.turns = Counter()
        self._seed = seed
        self._last_sent_s = {}
        self._shown_fresh = {}  # By conversation and number of events.

    def turn(self, id, agent="cursor", between=lambda: None, **options):
        def send(event, state):
            self._last_sent_s[id] = time.monotonic()
            run_hook_only(*event, **options)
            self.states[id].append(state)
            between()

        self.turns[id] += 1
        turn = f"{id}-{self.turns[id]}"
        output = random.Random(f"{self._seed} {turn}").randrange(1, 10_000)
        if agent == "cursor":
            send(cursor("beforeSubmitPrompt", id, turn, prompt=f"About {id}"), "working")
            send(cursor("stop", id, turn, status="completed", **tokens(output=output)), "done")
        else:
            send(claude("UserPromptSubmit", id, turn, prompt=f"About {id}"), "working")
            send(claude("PermissionRequest", id, turn, **BASH), "needs_you")
            send(claude("PostToolUse", id, turn, tool_use_id=turn, **BASH), "working")
            claude_transcript(id).parent.mkdir(parents=True, exist_ok=True)
            with claude_transcript(id).open("a") as transcript:
                print(json.dumps(claude_reply(turn, output, timestamp=datetime.now(UTC).isoformat())), file=transcript)
            send(claude("Stop", id, turn), "done")
        self.output[id] += output

    def await_alerts(self, app):
        """Wait for those of the conversations that have had just one turn, which is over."""
        over = [id for id in list(self.output) if self.turns[id] == 1]

        def unannounced():
            alerts = app.history()["alerts"]
            announced = {alert["id"] for alert in alerts if alert["kind"] == "done"}
            done = {each["id"] for each in app.conversations() if each["state"] == "done"}
            owed = [id for id in over if id not in done or self._is_alert_owed(id)]
            return [id for id in owed if id not in announced and self.turns[id] == 1]

        eventually(unannounced, [])

    def _is_alert_owed(self, id):
        """Call this once the app shows the conversation's last event. The first call decides."""
        is_fresh = time.monotonic() - self._last_sent_s[id] < FRESH_S
        return self._shown_fresh.setdefault((id, len(self.states[id])), is_fresh)

    def check(self, app):
        eventually(lambda: self._differences(app), {})
        total = app.get("/api/v1/usage")["total"]
        assert (total["responses"], total["output"]) == (self.turns.total(), self.output.total())

    def _differences(self, app):
        """By conversation: what the app has, and what was sent."""
        try:
            history, conversations = app.history(), app.conversations()
        except UserError as error:
            return str(error)
        states = defaultdict(list)
        for change in history["changes"]:
            states[change["id"]].append(change["state"])
        output = {each["id"]: (each["usage"] or {}).get("output") for each in conversations}
        alerts = Counter((alert["id"], alert["kind"]) for alert in history["alerts"])
        differences = {}
        for id in {*states, *self.states}:
            # Of a backlog only the last state alerts. So one turn has exactly one, and several have up to one each.
            fewest = 1 if states[id] == self.states[id] and self._is_alert_owed(id) else 0
            alerted = fewest <= alerts[id, "done"] <= self.turns[id] and alerts[id, "needs_you"] <= self.turns[id]
            found, sent = (states[id], output.get(id), alerted), (self.states[id], self.output[id], True)
            if found != sent:
                differences[id] = (found, sent)
        return differences


def doctor(check, **options):
    """The status and message of each of the real command's findings for one check."""
    findings = json.loads(cli("doctor", "--json", check=False, **options).stdout)["findings"]
    return [(each["status"], each["message"]) for each in findings if each["check"] == check]
