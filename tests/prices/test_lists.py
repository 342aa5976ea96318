"""The price table, which the app has another process read, and the lists that are kept of it."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.prices.spending import send_million, spend
from tests.support.app import App, cli, eventually, run_hook
from tests.support.payloads import cursor, tokens
from tray_monitor.core.pricing import Product
from tray_monitor.prices.lists import TableLists
from tray_monitor.system.home import Home

STALLED = """
import pathlib, time
pathlib.Path(__file__).with_name("asked").touch()
while not pathlib.Path(__file__).with_name("released").exists():
    time.sleep(0.02)
"""


@pytest.fixture
def app(home):
    app = App(home)
    yield app
    app.kill()


@pytest.mark.slow
def test_each_new_model_is_priced_and_the_app_never_loads_the_table(app, tmp_path):
    with (tmp_path / "imports").open("w") as imports:
        app.start(env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}, stderr=imports)
    assert spend(app, "gpt-4o") == {"gpt-4o": 10}
    assert spend(app, "独自モデル") == {"gpt-4o": 10, "独自モデル": None}
    assert spend(app, "gpt-4.1") == {"gpt-4o": 10, "独自モデル": None, "gpt-4.1": 8}
    imported = (tmp_path / "imports").read_text()
    assert ("aiohttp" in imported, "genai_prices" in imported) == (True, False)


@pytest.mark.slow
def test_an_unreadable_table_leaves_the_cost_unknown_and_is_not_tried_for_every_page(app, home, tmp_path, monkeypatch):
    (tmp_path / "genai_prices.py").write_text("raise OSError('half upgraded')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    app.start()
    assert spend(app, "gpt-4o") == {"gpt-4o": None}
    log = "".join(path.read_text(encoding="utf-8") for path in home.logs.iterdir())
    assert log.count("half upgraded") == 1
    result = cli("usage")
    assert ("unknown" in result.stdout, "half upgraded" in result.stderr) == (True, True)


@pytest.mark.slow
def test_pages_that_wait_for_the_table_hold_up_no_other(app, tmp_path, monkeypatch):
    asked, released = tmp_path / "asked", tmp_path / "released"
    (tmp_path / "genai_prices.py").write_text(STALLED)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    app.start()
    run_hook(*cursor("stop", status="completed", **tokens()))
    eventually(lambda: len(app.conversations()), 1)
    with ThreadPoolExecutor(40) as pages:  # More than asyncio has threads on any machine.
        waiting = [pages.submit(app.get, "/api/v1/usage") for _ in range(40)]
        eventually(asked.exists)
        assert (app.only()["state"], any(each.done() for each in waiting)) == ("done", False)
        released.touch()


@pytest.mark.slow
def test_a_new_model_is_looked_up_unasked_so_that_usage_starts_no_process(app, home):
    app.start()
    send_million("gpt-4o")
    eventually(home.price_lists.exists)
    app.kill()
    result = cli("usage", "--json", prefix=["env", "PYTHONPROFILEIMPORTTIME=1"] if os.name != "nt" else [])
    assert json.loads(result.stdout)["total"]["cost_usd"] == 10
    assert not {"tray_monitor.prices.worker", "genai_prices", "aiohttp"} & set(result.stderr.split())


def test_a_damaged_or_outdated_cache_is_not_believed_and_none_is_needed(home, tmp_path):
    def output_rate(home):
        return TableLists(home).of([product])[product].rates(0, 0, 0).output

    product = Product("gpt-4o")
    assert output_rate(home) == 1e-5
    sound = home.price_lists.read_bytes()
    seal, _, content = sound.partition(b"\n")
    for spoiled in (seal + b"\n" + content.replace(b"0.00001", b"0.00009"), b"0.0.1" + sound[5:]):
        assert spoiled != sound
        home.price_lists.write_bytes(spoiled)
        assert (output_rate(home), home.price_lists.read_bytes()) == (1e-5, sound)
    assert output_rate(Home(tmp_path / "cannot" / "be written")) == 1e-5
