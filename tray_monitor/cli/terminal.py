"""What the terminal can do, and a screen on it that is redrawn in place."""

import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

import click

# The alternate screen, with no cursor. Wrapping is off, since a terminal may draw an emoji wider than we measure it.
_ENTER, _LEAVE = "\x1b[?1049h\x1b[?25l\x1b[?7l", "\x1b[?7h\x1b[?25h\x1b[?1049l"
_USUAL_SIZE = (80, 24)
_ENABLE_VIRTUAL_TERMINAL_PROCESSING = 0x4


def terminal_size() -> os.terminal_size:
    """Not `shutil`'s, which prefers `COLUMNS` and so would miss a resize."""
    with suppress(OSError):
        if all(size := os.get_terminal_size(sys.stdout.fileno())):
            return size
    return os.terminal_size(_USUAL_SIZE)


def print_lines(lines: Sequence[str]) -> None:
    """Print styled lines, with their colours only where those are understood and wanted."""
    with _escape_sequences() as understood:
        _write("".join(f"{line if understood and _wants_colour() else click.unstyle(line)}\n" for line in lines))


class Screen:
    """The whole terminal. Only the lines that differ are written, so nothing flickers."""

    def __init__(self) -> None:
        self._shown: list[str] = []
        self._size: os.terminal_size | None = None

    def draw(self, lines: Sequence[str], size: os.terminal_size) -> None:
        """The lines must fit that size."""
        fresh = [line if _wants_colour() else click.unstyle(line) for line in lines]
        fresh += [""] * (size.lines - len(fresh))
        shown = self._shown if size == self._size else []
        # Erasing comes first: after a full line it would take the last character too.
        changes = [f"\x1b[{at + 1};1H\x1b[2K{line}" for at, line in enumerate(fresh) if shown[at : at + 1] != [line]]
        self._shown, self._size = fresh, size
        _write("".join(changes))

    def forget(self) -> None:
        """Have the next drawing write every line."""
        self._size = None


@contextmanager
def full_screen(redraw: Callable[[], object]) -> Iterator[Screen | None]:
    """Take over the terminal, and give it back as it was. Yields None where the cursor cannot be moved.

    Call it on the main thread. `redraw` is called from a signal handler, after a resize or a return from Ctrl+Z.
    """
    with _escape_sequences() as understood, ExitStack() as taken:
        if not understood:
            yield None
            return
        screen = Screen()

        def take() -> None:
            taken.enter_context(_without_echo())
            taken.callback(_write, _LEAVE)
            _write(_ENTER)

        def draw_anew(*_: object) -> None:
            screen.forget()
            redraw()

        if sys.platform != "win32":

            def suspend(*_: object) -> None:
                taken.close()
                signal.raise_signal(signal.SIGSTOP)
                take()
                draw_anew()

            signal.signal(signal.SIGWINCH, draw_anew)
            signal.signal(signal.SIGTSTP, suspend)
        take()
        yield screen


def _wants_colour() -> bool:
    return not os.environ.get("NO_COLOR")


def _write(text: str) -> None:
    sys.stdout.write(text)
    sys.stdout.flush()


@contextmanager
def _escape_sequences() -> Iterator[bool]:
    """Yield whether the terminal follows them. The Windows console does once it is asked to."""
    if not sys.stdout.isatty() or os.environ.get("TERM") == "dumb":
        yield False
    elif sys.platform == "win32":
        import ctypes
        import msvcrt

        kernel32, mode = ctypes.WinDLL("kernel32"), ctypes.c_ulong()
        console = ctypes.c_void_p(msvcrt.get_osfhandle(sys.stdout.fileno()))
        is_console = kernel32.GetConsoleMode(console, ctypes.byref(mode))
        try:
            yield bool(
                is_console and kernel32.SetConsoleMode(console, mode.value | _ENABLE_VIRTUAL_TERMINAL_PROCESSING)
            )
        finally:
            kernel32.SetConsoleMode(console, mode)
    else:
        yield True


@contextmanager
def _without_echo() -> Iterator[None]:
    """Keep typed keys off the screen, and away from the shell afterwards. Windows echoes only while a program reads."""
    if sys.platform == "win32":
        yield
    else:
        import termios

        before, quiet = termios.tcgetattr(sys.stdout), termios.tcgetattr(sys.stdout)
        quiet[3] &= ~termios.ECHO
        termios.tcsetattr(sys.stdout, termios.TCSANOW, quiet)
        try:
            yield
        finally:
            with suppress(termios.error):  # The connection may have dropped.
                termios.tcsetattr(sys.stdout, termios.TCSAFLUSH, before)
