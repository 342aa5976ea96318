import pytest

from tests.answering.asking import Device, WaitingHook, switch
from tests.browser.chromium import PHONE, expect, launched
from tests.browser.conftest import Windows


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


@pytest.fixture(scope="module")
def browser():
    with launched() as browser:
        yield browser


@pytest.fixture
def windows(browser, app):
    windows = Windows(browser)
    yield windows
    windows.close()
    assert windows.complaints == []


@pytest.fixture
def phone_page(server, app, windows):
    """Paired, but not accepted."""
    server.connect(app)
    page = windows.blank(PHONE)
    page.goto(app.request("POST", "/api/v1/server/invite")["link"])
    expect(page.locator(".page")).to_be_visible()
    yield page
    page.close()  # Before the server goes.


@pytest.fixture
def accepted(app, pc, phone_page):
    """Lets `phone_page` answer, and returns its entry in the PC's list."""
    switch(app, answer_from_phones=True)
    [phone] = pc.call("GET", "answering/phones")[1]["phones"]
    pc.accept(phone["id"])
    return phone
