"""Whether a process still runs. An id is reused, so a process is known by its id and its start time.

Start times are in the system's own unit, as the hook reports them: a change of the clock does not move those.
"""

import sys
import time

from tray_monitor.core.records import Process

if sys.platform == "win32":
    import ctypes
    from ctypes import wintypes

    _QUERY_LIMITED_INFORMATION = 0x1000
    _STILL_ACTIVE = 259
    _ACCESS_DENIED = 5
    _FILETIME_TO_EPOCH_US = 11_644_473_600_000_000
    _kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
    _kernel32.OpenProcess.restype = wintypes.HANDLE

    def _start_time(pid: int) -> int | None:
        handle = wintypes.HANDLE(_kernel32.OpenProcess(_QUERY_LIMITED_INFORMATION, False, wintypes.DWORD(pid)))
        if not handle:
            if ctypes.get_last_error() == _ACCESS_DENIED:
                raise PermissionError(pid)
            return None
        try:
            exit_code = wintypes.DWORD()
            times = [ctypes.c_uint64() for _ in range(4)]
            _kernel32.GetExitCodeProcess(handle, ctypes.byref(exit_code))
            _kernel32.GetProcessTimes(handle, *map(ctypes.byref, times))
            return times[0].value if exit_code.value == _STILL_ACTIVE else None
        finally:
            _kernel32.CloseHandle(handle)

    def started_at_us(process: Process) -> int:
        return process.start // 10 - _FILETIME_TO_EPOCH_US

else:
    import os

    def started_at_us(process: Process) -> int:
        boot_s = time.time() - time.clock_gettime(time.CLOCK_BOOTTIME)
        return int((boot_s + process.start / os.sysconf("SC_CLK_TCK")) * 1e6)

    def _start_time(pid: int) -> int | None:
        try:
            with open(f"/proc/{pid}/stat", "rb") as file:
                fields = file.read().rpartition(b")")[2].split()
        except (FileNotFoundError, ProcessLookupError):
            return None
        return None if fields[0] in (b"Z", b"X") else int(fields[19])


def find_process(pid: int) -> Process | None:
    """The process that has this id now, if there is one and it may be inspected."""
    try:
        start = _start_time(pid)
    except PermissionError:
        return None
    return None if start is None else Process(pid, start)


def has_exited(process: Process) -> bool:
    """True only when it is certain."""
    try:
        return _start_time(process.pid) != process.start
    except PermissionError:
        return False
