"""Returns freed memory to the system."""

import sys


def give_back() -> None:
    """After a burst of work. glibc keeps what was freed in the middle of its heaps."""
    if sys.platform == "linux":
        import ctypes

        if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
            trim(0)
