"""FAULT_SEED chooses other moments."""

import os
import random
import subprocess
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from tests.faults.ledger import Ledger
from tests.support.app import eventually
from tray_monitor.hook.spool import spooled

SEED = int(os.environ.get("FAULT_SEED", "1"))
SENDERS, KILLS = 20, 50


def last_write(home):
    try:
        return (status := os.stat(f"{home.database}-wal")).st_size and status.st_mtime_ns
    except FileNotFoundError:
        return 0


def until(app, condition):
    """More often than `eventually`: a spool is read in a few milliseconds."""
    while not condition():
        assert app.process.poll() is None, "the app exited by itself"
        time.sleep(0.002)


@pytest.mark.slow
@pytest.mark.timeout(1200)
def test_twenty_senders_and_fifty_kills_lose_and_double_nothing(stopped, home):
    app, ledger, chance, finished = stopped, Ledger(SEED), random.Random(SEED), threading.Event()
    hurry, launched_s = threading.Event(), time.monotonic()

    def send(sender):
        own = random.Random(f"{SEED} {sender}")

        def pause():
            # All at once while the app answers, so that a kill finds requests at every stage.
            time.sleep(own.uniform(0, 0.02)) if hurry.is_set() else hurry.wait(own.uniform(0, 1))
            # A slow start holds the senders back. Otherwise they would add to the spool faster than it is read.
            while time.monotonic() > launched_s + 2 and not hurry.wait(0.1):
                pass

        for number in count():
            if finished.is_set():
                return
            agent = own.choice(["cursor", "claude"])
            ledger.turn(f"{agent}-{sender}" + own.choice(["", f"-{number}"]), agent, pause)

    # The first are aimed at a database that is just being made.
    moments = ["reading the spool"] * 2 + chance.choices(["starting", "reading the spool", "serving"], k=KILLS - 2)
    struck = Counter()
    with ThreadPoolExecutor(SENDERS) as pool:
        senders = [pool.submit(send, sender) for sender in range(SENDERS)]
        try:
            for number, moment in enumerate(moments, 1):
                home.control.unlink(missing_ok=True)
                before = last_write(home)
                app.launch(stdout=subprocess.DEVNULL)
                launched_s = time.monotonic()
                if number % 10 == 0:
                    # By design a turn's end is no news after a minute, so the app must get that far now and then.
                    until(app, home.control.exists)
                    ledger.await_alerts(app)
                if moment == "starting":
                    time.sleep(chance.uniform(0, 0.4))
                elif moment == "reading the spool":
                    until(app, lambda before=before: last_write(home) != before or home.control.exists())
                    time.sleep(chance.uniform(0, 0.01))
                else:
                    until(app, home.control.exists)
                    hurry.set()
                    time.sleep(chance.uniform(0.02, 0.15))
                assert app.process.poll() is None, "the app exited by itself"
                app.kill()
                hurry.clear()
                has_written = last_write(home) != before
                struck["serving" if home.control.exists() else "reading the spool" if has_written else "starting"] += 1
        finally:
            finished.set()
            hurry.set()
    for sender in senders:
        sender.result()
    app.start()
    ledger.check(app)
    eventually(lambda: spooled(home), [])
    print(f"{sum(map(len, ledger.states.values()))} events; killed while {dict(struck)}")
    assert (len(struck), app.problems(), app.get("/api/v1/diagnostics")["unusable"]) == (3, [], {})
