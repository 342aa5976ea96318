"""Commands that run another under a limit. Linux only."""

import sys


def _after(setup):
    return (sys.executable, "-S", "-c", f"import os, sys\n{setup}\nos.execv(sys.argv[1], sys.argv[1:])")


# Python ignores SIGXFSZ, and so does what it becomes: a write just fails, as on a full disk.
NO_ROOM = _after("from resource import *; setrlimit(RLIMIT_FSIZE, (0, getrlimit(RLIMIT_FSIZE)[1]))")
# prctl(PR_CAPBSET_DROP) of CAP_DAC_OVERRIDE and CAP_DAC_READ_SEARCH, with which root ignores permissions.
WITHOUT_PRIVILEGES = _after("import ctypes\nfor each in (1, 2): ctypes.CDLL(None).prctl(24, each, 0, 0, 0)")


def set_room(pid, size):
    """How far the process may write into any file. None is without limit."""
    import resource

    _, most = resource.prlimit(pid, resource.RLIMIT_FSIZE)
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (most if size is None else size, most))


def set_descriptors(pid, count):
    import resource

    resource.prlimit(pid, resource.RLIMIT_NOFILE, (count, count))
