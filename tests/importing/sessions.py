"""Claude Code sessions that no hook has reported on."""

import json
import os
import time

from tests.support.payloads import claude_reply, claude_says, claude_transcript
from tests.support.simulation import iso
from tray_monitor.core.records import DAY_US

FIGURES = ("input", "cache_write", "cache_read", "output", "responses")


def write_rows(path, rows, at_us, mode="w"):
    """A second apart, and the last at `at_us`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open(mode, encoding="utf-8") as file:
        for index, row in enumerate(rows, 1 - len(rows)):
            file.write(json.dumps({"timestamp": iso(at_us + index * 1_000_000)} | row) + "\n")
    os.utime(path, ns=(at_us * 1000, at_us * 1000))
    return path


def days_ago(days):
    return time.time_ns() // 1000 - int(days * DAY_US)


def session(id="s-1", days=1, prompt="Fix the login", output=20, path=None, cwd="C:\\code\\shop", more=()):
    place = {"cwd": cwd, "gitBranch": "topic"}
    rows = [claude_says(prompt, f"{id}-p") | place, claude_reply(f"{id}-m", output, stop_reason="end_turn") | place]
    return write_rows(path or claude_transcript(id), [*rows, *more], days_ago(days))


def padding(size):
    """Rows that say nothing, to make a file large."""
    return [{"type": "attachment", "text": "x" * 100_000}] * (size // 100_000)


def figures(total):
    return {name: total[name] for name in FIGURES}


def output(simulation):
    """From the ledger, since to ask for a cost would start a process."""
    return simulation.parts.database.execute("SELECT total(output) FROM responses").fetchone()[0]


def titles(source):
    return {each["id"]: each["title"] for each in source.conversations()}


def stored_bytes(home):
    """Windows locks the files that are left out, and they hold no content."""
    files = (path for path in home.root.rglob("*") if path.is_file() and not path.name.endswith(("-shm", ".lock")))
    return b"".join(path.read_bytes() for path in files)
