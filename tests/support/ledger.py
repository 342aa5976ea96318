"""Lets the collector read composed transcripts, live or as the past, and shows what it took to have been bought."""

import json
from collections import namedtuple

from tests.support.simulation import iso

Bought = namedtuple(
    "Bought",
    "model input output cache_write_1h web_searches provider tier region partial",
    defaults=(0, 0, "", "", "", False),
)


def bought(simulation):
    """In the order of time."""
    query = f"SELECT {', '.join(Bought._fields)} FROM responses WHERE count ORDER BY at_us, id"
    return [Bought(*row) for row in simulation.parts.database.execute(query)]


def outputs(simulation):
    """By conversation."""
    return {each["id"]: (each["usage"] or {}).get("output") for each in simulation.conversations()}


class Files:
    """Live, the watcher looks after every row, so all that a reader remembers must pass through its notes."""

    def __init__(self, simulation, live):
        self.simulation, self.live = simulation, live

    def write(self, path, rows, hook=None):
        """`hook` is the one that names the file, if hooks are on."""
        if self.live and hook:
            self.simulation.send(*hook)
        for row in rows:
            self.simulation.sleep(1)
            line = json.dumps({"timestamp": iso(self.simulation.now_us)} | row, separators=(",", ":"))
            self.simulation.write(path, line.encode() + b"\n", "ab")
            if self.live:
                self.simulation.poll()

    def bought(self):
        self.simulation.wait(5) if self.live else self.simulation.import_past()
        return bought(self.simulation)
