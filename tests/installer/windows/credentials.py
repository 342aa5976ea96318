"""Runs under Windows Python: `add TARGET...` stores a credential for each; `find TARGET...` prints those that exist."""

import sys

from win32ctypes.pywin32 import pywintypes, win32cred

GENERIC = win32cred.CRED_TYPE_GENERIC


def exists(target):
    try:
        return bool(win32cred.CredRead(target, GENERIC))
    except pywintypes.error:
        return False


if __name__ == "__main__":
    command, *targets = sys.argv[1:]
    if command == "add":
        for target in targets:
            credential = {"Type": GENERIC, "TargetName": target, "UserName": "desk", "CredentialBlob": "not a secret"}
            win32cred.CredWrite(credential | {"Persist": win32cred.CRED_PERSIST_LOCAL_MACHINE})
    print(*filter(exists, targets))
