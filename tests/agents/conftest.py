import pytest

from tests.support.ledger import Files


@pytest.fixture(params=["live", "past"])
def files(request, simulation):
    return Files(simulation, live=request.param == "live")
