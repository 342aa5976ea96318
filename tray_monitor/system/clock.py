import time


def system_clock() -> int:
    """Microseconds since the epoch."""
    return time.time_ns() // 1000


def steady_clock() -> int:
    """Microseconds on a clock that nobody sets. It is the hook's `monotonic_us`, and starts again with the system."""
    return time.perf_counter_ns() // 1000
