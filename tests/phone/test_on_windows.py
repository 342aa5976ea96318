"""Wine has an input clock, but no lock screen and no sleep."""

import json

import pytest

from tests.support import wine

PROBE = """
import ctypes, json, time
from tray_monitor.desktop.windows.session import WindowsPc

def execution_state():
    return ctypes.windll.kernel32.SetThreadExecutionState(0) & 0xFFFFFFFF

pc = WindowsPc()
time.sleep(3)
left = pc.presence()
ctypes.windll.user32.mouse_event(1, 5, 5, 0, 0)
back = pc.presence()
states = []
for wanted in (True, False):
    pc.keep_awake(wanted)
    states.append(execution_state())
print(json.dumps([left.idle_s, back.idle_s, back.locked, states]))
"""


@pytest.mark.wine
def test_input_ends_the_idle_time_and_the_request_to_stay_awake_is_given_back():
    left_s, back_s, locked, states = json.loads(wine.python("-c", PROBE).stdout)
    assert 0 <= back_s < left_s
    assert (locked, states) == (False, [0x80000001, 0x80000000])
