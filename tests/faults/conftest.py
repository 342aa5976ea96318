import pytest

from tests.faults.ledger import Ledger
from tests.support.app import App


@pytest.fixture
def ledger():
    return Ledger()


@pytest.fixture
def stopped(home):
    """The real app, for the test to start."""
    app = App(home)
    yield app
    if app.process:
        app.process.kill()
        app.process.communicate()
