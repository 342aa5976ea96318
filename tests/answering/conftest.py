import pytest

from tests.answering.asking import Device, WaitingHook, switch


@pytest.fixture
def ask():
    """Starts a hook, and does not wait for it."""
    hooks = []

    def ask(agent, payload, **options):
        hooks.append(WaitingHook(agent, payload, **options))
        return hooks[-1]

    yield ask
    for hook in hooks:
        hook.close()


@pytest.fixture
def pc(app):
    return Device.on_pc(app)


@pytest.fixture(params=["pc", "phone"])
def device(request, app):
    """Either way of answering, with only its own switch on."""
    switch(app, answer_on_pc=request.param == "pc")
    return request.getfixturevalue(request.param)


@pytest.fixture
def phone(server, app, pc):
    """Accepted, with only the phones' switch on."""
    server.connect(app)
    phone = Device(server.url, server.pair(name="Pixel"))
    pc.accept(phone.id)
    switch(app, answer_from_phones=True)
    return phone
