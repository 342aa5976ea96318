"""Each hook against the real collector."""

import json

import pytest

from tests.support.app import App, eventually
from tray_monitor.hook.envelope import MAX_INPUT_BYTES
from tray_monitor.hook.spool import spooled


def event(name, **fields):
    return json.dumps({"session_id": "s-1", "cwd": "/code/shop", **fields, "hook_event_name": name}).encode()


@pytest.mark.slow
def test_a_spooled_prompt_and_an_overlong_live_stop_make_one_turn(posix_hook, home):
    posix_hook.run(event("UserPromptSubmit", prompt="한글"))
    # Out of the way of the hook that the app deploys at start.
    posix_hook.path = home.bin.rename(home.root / "kept") / posix_hook.path.name
    app = App(home)
    app.start()
    try:
        eventually(lambda: spooled(home), [])
        posix_hook.run(event("Stop", last_assistant_message="x" * 2 * MAX_INPUT_BYTES))
        assert spooled(home) == []
        assert (app.only()["state"], app.only()["title"]) == ("done", "한글")
    finally:
        app.kill()
