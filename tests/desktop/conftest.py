import pytest

from tray_monitor.desktop.language import use_language


@pytest.fixture(autouse=True)
def english(monkeypatch):
    monkeypatch.setenv("LANGUAGE", "en")
    use_language("en")
    yield
    use_language("en")
