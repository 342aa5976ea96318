import sqlite3
from contextlib import closing

import pytest

from tests.support.app import App, cli, run_hook
from tests.support.payloads import claude
from tray_monitor.core.errors import UserError
from tray_monitor.store import database
from tray_monitor.store.schema import MIGRATIONS


def ask(path, query):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(query).fetchall()


@pytest.fixture
def stored(simulation):
    simulation.send(*claude("UserPromptSubmit", prompt="Keep me"))
    simulation.stop()
    return simulation


def test_a_backup_comes_before_a_migration(stored, home, monkeypatch):
    monkeypatch.setattr(database, "MIGRATIONS", (*MIGRATIONS, "CREATE TABLE later (id)"))
    stored.start()
    [backup] = home.backups.iterdir()
    assert stored.only()["title"] == "Keep me"
    assert ask(backup, "PRAGMA user_version") == [(len(MIGRATIONS),)]
    assert ask(backup, "SELECT count(*) FROM conversations") == [(1,)]
    assert ask(home.database, "SELECT * FROM later") == []


def test_a_migration_that_fails_changes_nothing(stored, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(database, "MIGRATIONS", (*MIGRATIONS, "DELETE FROM conversations; DROP TABLE missing"))
        with pytest.raises(UserError, match="Cannot open"):
            stored.start()
    stored.start()
    assert stored.only()["title"] == "Keep me"


def test_a_newer_database_is_refused_untouched(stored, home):
    ask(home.database, f"PRAGMA user_version = {len(MIGRATIONS) + 1}")
    before = home.database.read_bytes()
    for command in (["run", "--headless"], ["history"]):
        result = cli(*command, check=False)
        assert (result.returncode, "from a newer version" in result.stderr) == (1, True)
    assert home.database.read_bytes() == before


@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda data: b"not a database" * 100, id="overwritten"),
        pytest.param(lambda data: data[: len(data) // 2], id="cut short"),
        pytest.param(lambda data: data.replace(b"\x0d\x00\x00\x00\x01", b"\xff\x00\x00\x00\x01"), id="bad pages"),
    ],
)
def test_a_damaged_database_is_set_aside_and_the_app_goes_on(stored, home, damage, capfd):
    damaged = damage(home.database.read_bytes())
    home.database.write_bytes(damaged)
    app = App(home)
    app.start()
    try:
        run_hook(*claude("UserPromptSubmit", id="new"))
        assert app.only()["id"] == "new"
    finally:
        app.kill()
    [aside] = home.root.glob("monitor.damaged-*.db")
    assert aside.read_bytes() == damaged
    assert aside.name in capfd.readouterr().err
