"""A command on a pseudo-terminal, and what a person would see there."""

import os
import re
import signal
import subprocess
import threading
from contextlib import suppress

from tests.support.app import COMMAND, WAIT_S

_LINE = re.compile(r"\x1b\[(\d+);1H\x1b\[2K((?:[^\x1b]|\x1b\[\d+m)*)")
COLOUR = re.compile(r"\x1b\[\d+m")


class Terminal:
    def __init__(self, *arguments, columns=100, lines=24, env=None):
        import fcntl  # Not at the top: pytest collects this module's users on Windows too.
        import termios

        self._keyboard, self._screen = os.openpty()
        termios.tcsetwinsize(self._screen, (lines, columns))
        self._lines = lines
        self._output = bytearray()
        self.process = subprocess.Popen(
            [*COMMAND, *arguments],
            env=os.environ | {"TERM": "xterm-256color", "NO_COLOR": ""} | (env or {}),
            start_new_session=True,
            preexec_fn=lambda: (fcntl.ioctl(0, termios.TIOCSCTTY, 0), signal.signal(signal.SIGINT, signal.SIG_DFL)),
            **dict.fromkeys(("stdin", "stdout", "stderr"), self._screen),
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    @property
    def output(self):
        return self._output.decode(errors="replace").replace("\r\n", "\n")

    def drawn(self):
        """Each line that was drawn in place, with its number, oldest first."""
        return [(int(number), COLOUR.sub("", text)) for number, text in _LINE.findall(self.output)]

    def lines(self):
        latest = dict(self.drawn())
        return [latest.get(number, "") for number in range(1, self._lines + 1)]

    def shows(self, text):
        return any(text in line for line in self.lines())

    def echoes(self):
        import termios

        return bool(termios.tcgetattr(self._screen)[3] & termios.ECHO)

    def resize(self, columns, lines):
        import termios

        self._lines = lines
        termios.tcsetwinsize(self._screen, (lines, columns))

    def type(self, keys):
        os.write(self._keyboard, keys.encode())

    def exit_code(self):
        return self.process.wait(WAIT_S)

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self._screen)
        self._reader.join(WAIT_S)
        os.close(self._keyboard)

    def _read(self):
        with suppress(OSError):  # How Linux says that the other end has closed.
            while chunk := os.read(self._keyboard, 65536):
                self._output += chunk
