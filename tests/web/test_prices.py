"""The price table, which the app has another process read."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.app import App, cli, eventually, run_hook
from tests.support.payloads import cursor, tokens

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


def spend(app, model):
    run_hook(*cursor("stop", model, model=model, status="completed", input_tokens=0, output_tokens=1_000_000))

    def rows():
        return {row["model"]: row["cost_usd"] for row in app.get("/api/v1/usage?by=model")["rows"]}

    eventually(lambda: model in rows())
    return rows()


def test_each_new_model_is_priced_and_the_app_never_loads_the_table(app, tmp_path):
    with (tmp_path / "imports").open("w") as imports:
        app.start(env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}, stderr=imports)
    assert spend(app, "gpt-4o") == {"gpt-4o": 10}
    assert spend(app, "独自モデル") == {"gpt-4o": 10, "独自モデル": None}
    assert spend(app, "gpt-4.1") == {"gpt-4o": 10, "独自モデル": None, "gpt-4.1": 8}
    imported = (tmp_path / "imports").read_text()
    assert ("aiohttp" in imported, "genai_prices" in imported) == (True, False)


def test_an_unreadable_table_leaves_the_cost_unknown_and_is_not_tried_for_every_page(app, home, tmp_path, monkeypatch):
    (tmp_path / "genai_prices.py").write_text("raise OSError('half upgraded')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    app.start()
    assert spend(app, "gpt-4o") == {"gpt-4o": None}
    log = "".join(path.read_text(encoding="utf-8") for path in home.logs.iterdir())
    assert log.count("half upgraded") == 1
    result = cli("usage")
    assert ("unknown" in result.stdout, "half upgraded" in result.stderr) == (True, True)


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
