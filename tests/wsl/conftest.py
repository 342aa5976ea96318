import pytest

from tests.wsl.stand_in import Distribution, Wsl
from tray_monitor.hook.deploy import hook_path


@pytest.fixture
def wsl(tmp_path, monkeypatch):
    """A Windows with wsl.exe and no distribution yet. Ask for it before `app`."""
    wsl = Wsl()
    wsl.install_program(tmp_path / "Windows/System32/wsl.exe")
    monkeypatch.setenv("SYSTEMROOT", str(tmp_path / "Windows"))
    yield wsl
    wsl.close()


@pytest.fixture
def add_distribution(wsl, home, tmp_path):
    def add(name, agents=(".claude", ".codex"), automount="mnt"):
        distribution = Distribution(name, tmp_path / f"linux-{len(wsl.distributions)}", tmp_path / "shares" / name)
        distribution.mount(automount, str(distribution.share), hook_path(home).name, [str(hook_path(home))])
        for folder in agents:
            (distribution.home / folder).mkdir()
        wsl.distributions[name] = distribution
        return distribution

    return add


@pytest.fixture
def ubuntu(add_distribution):
    """Not running, with Claude Code and Codex."""
    return add_distribution("Ubuntu")
