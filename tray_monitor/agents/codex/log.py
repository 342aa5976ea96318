"""Codex's own log, a SQLite file: the only place that shows an approval before the approved command has ended.

It is undocumented, and written up to 10 s late. Only the times of rows are read.
Blocks: keep it off the event loop.
"""

import sqlite3
from contextlib import closing
from pathlib import Path

from tray_monitor.agents.place import is_local
from tray_monitor.core.records import SECOND_US

LOGGED_TOOLS = ("Bash", "apply_patch", "mcp__")  # How their names begin.

_SUBMISSION = "target = 'codex_core::session::handlers' AND instr(feedback_log_body, ' operation=\"')"
# The first such field in the row is Codex's own. A later one could be quoted from a prompt.
_OPERATION = "substr(feedback_log_body, instr(feedback_log_body, ' operation=\"'), 32)"
_MCP_APPROVAL = '"mcp_tool_call_approval_'  # A server's own questions are answered by the same operation.
_RECENT_ROWS = 20_000


def shows_answers(folder: Path, thread: str) -> bool:
    """Whether the log follows this thread, and has what the user submits in the form that is known here."""
    query = f"""SELECT 1 FROM logs WHERE {_SUBMISSION} AND id > (SELECT max(id) FROM logs) - {_RECENT_ROWS}
        AND EXISTS (SELECT 1 FROM logs WHERE thread_id = ?) ORDER BY id DESC LIMIT 1"""
    return bool(_numbers(folder, query, (thread,)))


def answer_times_us(folder: Path, thread: str, after_us: int) -> list[int]:
    """When the user answered a dialog for a command, a patch or an MCP tool, with yes or no."""
    query = f"""SELECT ts * {SECOND_US} + ts_nanos / 1000 FROM logs WHERE thread_id = ? AND ts >= ? AND {_SUBMISSION}
        AND ({_OPERATION} GLOB ' operation="exec_approval"*' OR {_OPERATION} GLOB ' operation="patch_approval"*'
            OR ({_OPERATION} GLOB ' operation="resolve_elicitation"*'
                AND instr(feedback_log_body, '{_MCP_APPROVAL}')))"""
    return [at_us for at_us in _numbers(folder, query, (thread, after_us // SECOND_US)) if at_us > after_us]


def _numbers(folder: Path, query: str, parameters: tuple[str | int, ...]) -> list[int]:
    # SQLite's locks do not hold across a network share, such as WSL's.
    if not is_local(str(folder)):
        return []
    try:
        # Only a log that Codex has open. A reader of a closed one would leave files beside it.
        journal = max(folder.glob("logs_*.sqlite-wal"), key=lambda path: path.stat().st_mtime_ns, default=None)
        if journal is None:
            return []
        address = f"{journal.with_suffix('.sqlite').as_uri()}?mode=ro"
        with closing(sqlite3.connect(address, uri=True, timeout=0)) as connection:
            return [number for (number,) in connection.execute(query, parameters) if isinstance(number, int)]
    except (OSError, sqlite3.Error):
        return []
