"""Sends a test event the way an agent would. A command can exit 0 and have run nothing, so arrival is what counts."""

import json
import secrets
import subprocess
from contextlib import suppress

from tray_monitor.connect.doctor.running import read_diagnostics
from tray_monitor.hook.spool import reopen, spooled
from tray_monitor.system.home import Home
from tray_monitor.system.launch import NO_WINDOW

_PATIENCE_S = 30
_NEWEST_SPOOLED = 50
_EXCERPT = 200


class ProbeFailed(Exception):
    """The message completes "The registered command ..."."""


def send_probe(home: Home, arguments: list[str], collector_runs: bool) -> bool:
    """True if the collector received it, False if it reached only the spool. Raises ProbeFailed."""
    with suppress(OSError):
        reopen(home)  # There is a command to try, so an agent is connected, if only by hand or by a synced file.
    nonce = secrets.token_hex(16)
    payload = json.dumps({"tray_monitor_probe": nonce}).encode()
    try:
        run = subprocess.run(
            arguments, input=payload, capture_output=True, timeout=_PATIENCE_S, creationflags=NO_WINDOW
        )
    except subprocess.TimeoutExpired:
        raise ProbeFailed(f"did not finish in {_PATIENCE_S} s") from None
    except OSError as error:
        raise ProbeFailed(f"cannot be started ({arguments[0]}: {error.strerror})") from None
    was_spooled = _take_from_spool(home, nonce)
    if run.returncode:
        raise ProbeFailed(f"exited with code {run.returncode}: {_excerpt(run.stderr)!r}")
    if run.stdout.strip() != b"{}":
        raise ProbeFailed(f"printed {_excerpt(run.stdout)!r} instead of {{}}")
    diagnostics = read_diagnostics(home) if collector_runs else None
    received = diagnostics is not None and nonce in diagnostics.probes
    if not (received or was_spooled):
        raise ProbeFailed("ran, but its test event never arrived")
    return received


def _take_from_spool(home: Home, nonce: str) -> bool:
    for envelope in spooled(home)[-_NEWEST_SPOOLED:]:
        with suppress(OSError):  # The collector took it first.
            if nonce.encode() in envelope.read_bytes():
                envelope.unlink()
                return True
    return False


def _excerpt(output: bytes) -> str:
    return " ".join(output.decode("utf-8", "replace").split())[:_EXCERPT]
