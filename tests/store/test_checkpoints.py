import asyncio
import threading

import pytest

from tests.support.app import eventually, run_hook
from tests.support.payloads import claude
from tray_monitor.store import checkpoints
from tray_monitor.store.database import LOG_BYTES, connect_existing


@pytest.mark.slow
def test_a_long_log_is_moved_into_the_database_between_hooks_and_begins_anew(app, home):
    def use_a_tool():
        run_hook(*claude("PostToolUse", tool_name="Read"))
        return home.database_log.stat().st_size

    run_hook(*claude("UserPromptSubmit", prompt="Only in the log"))
    assert b"Only in the log" not in home.database.read_bytes()
    while use_a_tool() <= LOG_BYTES and b"Only in the log" not in home.database.read_bytes():
        pass
    eventually(lambda: b"Only in the log" in home.database.read_bytes())
    eventually(use_a_tool, LOG_BYTES)
    assert app.only()["title"] == "Only in the log"


def test_the_log_cannot_begin_anew_just_as_a_checkpoint_starts(simulation, home, monkeypatch):
    """SQLite's WAL-reset bug would then lose commits. Its window is too narrow for a test to hit."""
    database, refused = simulation.parts.database, []

    def begin_anew(statement):
        if "wal_checkpoint" in statement:
            refused.append(database.execute("PRAGMA wal_checkpoint(RESTART)").fetchone()[0])

    def traced(home, mode):
        connection = connect_existing(home, mode)
        connection.set_trace_callback(begin_anew)
        return connection

    monkeypatch.setattr(checkpoints, "connect_existing", traced)
    monkeypatch.setattr(checkpoints, "LOG_BYTES", 0)
    simulation.send(*claude("UserPromptSubmit", prompt="Only in the log"))
    asyncio.run(checkpoints.Checkpoints(database).run_if_due())
    assert (refused, b"Only in the log" in home.database.read_bytes()) == ([True], True)


def test_a_deletion_waits_for_a_checkpoint_so_that_it_can_empty_the_log(simulation, home):
    simulation.send(*claude("UserPromptSubmit", prompt="Only in the log"))
    with simulation.parts.database.checkpointing:
        deletion = threading.Thread(target=simulation.delete, args=(None,))
        deletion.start()
        deletion.join(0.2)
        assert deletion.is_alive()
    deletion.join()
    assert b"Only in the log" not in home.database_log.read_bytes()
