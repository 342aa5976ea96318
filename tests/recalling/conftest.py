import pytest

from tests.recalling.talk import Talk
from tests.web.conftest import collector, page

__all__ = ["collector", "page"]


@pytest.fixture
def talk(page):
    """A conversation of Claude Code's, whose first turn has begun."""
    talk = Talk(page)
    talk.prompt()
    return talk
