import pytest

from tests.prices.feed import Feed


@pytest.fixture
def feed(monkeypatch):
    """Name it before `app`, which takes the address from its environment."""
    with Feed() as feed:
        monkeypatch.setenv("TRAY_MONITOR_PRICES_URL", feed.url)
        yield feed
