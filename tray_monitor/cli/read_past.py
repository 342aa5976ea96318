"""`tray-monitor read-past`: the short-lived process of tracking/importing/workers.py."""

import os
import sys
import threading
from queue import SimpleQueue

import click

from tray_monitor.tracking.importing import pipe
from tray_monitor.tracking.importing.read_job import Job, read


@click.command("read-past", hidden=True)
def read_past() -> None:
    """Read the pieces of transcripts that the app asks for, until it closes the pipe."""
    jobs: SimpleQueue[list[Job]] = SimpleQueue()
    threading.Thread(target=_take_jobs, args=(jobs,), daemon=True).start()
    while True:
        for job in jobs.get():
            pipe.send(sys.stdout.buffer, read(job))


def _take_jobs(jobs: SimpleQueue[list[Job]]) -> None:
    """On a thread of its own, so that the process ends with the app even while a drive stalls."""
    try:
        with open(sys.stdin.fileno(), "rb", closefd=False) as stream:
            while True:
                jobs.put(pipe.receive(stream, list[Job]))
    finally:
        os._exit(0)
