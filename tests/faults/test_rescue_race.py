"""A rescue swaps the database's files while other threads of the app may be opening them."""

import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, suppress

from tests.support.app import WAIT_S
from tray_monitor.core.messages import UserError
from tray_monitor.store import damage
from tray_monitor.store.database import Database


def test_no_reader_gets_the_old_database_with_the_new_ones_log(home, monkeypatch):
    home.create()
    Database.open(home).close()
    has_file, may_go_on = threading.Event(), threading.Event()

    def connect_slowly(*arguments, real=sqlite3.connect, **options):
        connection = real(*arguments, **options)
        if threading.current_thread().name.startswith("reader"):
            has_file.set()
            may_go_on.wait(WAIT_S)
        return connection

    def read():
        with Database.reading(home) as database:
            return database.meta("written")

    def rescue_and_write():
        with suppress(UserError), closing(Database.open(home)) as database:  # It may refuse while the reader reads.
            database.set_meta("written", "after the rescue")
            wait([reading])

    monkeypatch.setattr(sqlite3, "connect", connect_slowly)
    with ThreadPoolExecutor(1, "reader") as reader, ThreadPoolExecutor(1) as app:
        reading = reader.submit(read)
        assert has_file.wait(WAIT_S)
        damage.mark(home)
        rescuing = app.submit(rescue_and_write)
        wait([rescuing], timeout=1)  # Time enough for a rescue that does not wait for the reader.
        swapped_under_the_reader = damage.kept_aside(home)
        may_go_on.set()
        rescuing.result()
        assert (swapped_under_the_reader, reading.result()) == ([], None)
