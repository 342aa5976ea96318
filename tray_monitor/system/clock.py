import time


def system_clock() -> int:
    """Microseconds since the epoch."""
    return time.time_ns() // 1000
