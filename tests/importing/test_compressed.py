"""Codex can be set to compress its older rollouts."""

import pytest

from tests.support.app import App, eventually
from tray_monitor.agents import AGENTS


@pytest.mark.slow
def test_a_compressed_rollout_that_cannot_be_read_is_named(home):
    rollout = AGENTS["codex"].folder() / "archived_sessions" / "rollout-2026-01-02T03-04-05-x-1.jsonl.zst"
    rollout.parent.mkdir(parents=True)
    rollout.write_bytes(b"\x28\xb5\x2f\xfd\x20\x40")
    app = App(home)
    app.start()
    try:
        eventually(app.problems, [f"Cannot read {rollout}, so the usage shown may be too low."])
    finally:
        app.kill()
