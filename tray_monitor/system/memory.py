"""Keeps glibc from holding on to memory that the app has freed."""

import sys

_M_ARENA_MAX = -8  # From malloc.h.


def share_one_heap() -> None:
    """Call it before any thread starts. Each would get a heap of its own, which never shrinks to fit."""
    _call_glibc("mallopt", _M_ARENA_MAX, 1)


def give_back() -> None:
    """Return freed memory to the system after a burst of work. glibc keeps what was freed in the middle of a heap."""
    _call_glibc("malloc_trim", 0)


def _call_glibc(name: str, *arguments: int) -> None:
    if sys.platform == "linux":
        import ctypes

        if function := getattr(ctypes.CDLL(None), name, None):
            function(*arguments)
