from itertools import combinations

import pytest
from PIL import ImageChops, ImageColor, ImageStat

from tray_monitor.core.records import State
from tray_monitor.desktop.icon import state_icon


def pixels_apart(one, other):
    return ImageStat.Stat(ImageChops.difference(one, other)).sum[0] / 255


def luminance(colour):
    linear = [((value / 255 + 0.055) / 1.055) ** 2.4 for value in colour[:3]]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05


def test_each_state_has_its_own_outline():
    outlines = {state: state_icon(state, 3, 16).getchannel("A") for state in State}
    alike = [pair for pair in combinations(State, 2) if pixels_apart(*map(outlines.get, pair)) < 15]
    assert alike == []


@pytest.mark.parametrize("state", [state for state in State if state is not State.IDLE])
def test_each_count_up_to_nine_looks_different(state):
    drawings = [state_icon(state, count, 16).tobytes() for count in (*range(1, 11), 500)]
    assert len(set(drawings)) == 10
    assert drawings[-1] == drawings[-2]


@pytest.mark.parametrize("taskbar", ["#f3f3f3", "#202020"])
@pytest.mark.parametrize("state", State)
def test_it_stands_out_from_a_light_and_a_dark_taskbar(state, taskbar):
    behind = luminance(ImageColor.getrgb(taskbar))
    solid = [(count, luminance(colour)) for count, colour in state_icon(state, 1, 16).getcolors() if colour[3] > 240]
    assert sum(count for count, own in solid if max(own / behind, behind / own) >= 3) >= 12
