"""Checks what a person would be told."""

import re
from contextlib import contextmanager

import pytest

from tray_monitor.core.messages import UserError
from tray_monitor.text import say


@contextmanager
def refused(pattern):
    """The block must raise a UserError whose English matches, and which has Japanese and Korean sentences too."""
    with pytest.raises(UserError) as raised:
        yield
    assert re.search(pattern, say(raised.value)), say(raised.value)
    assert re.search("[ぁ-ん]", say(raised.value, "ja"))
    assert re.search("[가-힣]", say(raised.value, "ko"))
