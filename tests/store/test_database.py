import sqlite3
from contextlib import closing

import pytest

from tests.support.payloads import claude
from tests.support.refusals import refused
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
        with refused("Cannot open"):
            stored.start()
    stored.start()
    assert stored.only()["title"] == "Keep me"
