import pytest

from tests.rigs.agents.run_agent import run_agent
from tray_monitor.connect.wsl import connections

pytestmark = pytest.mark.agents


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_prompt_is_not_blocked_when_interop_is_off(home, ubuntu, agent):
    connections.install(home, "Ubuntu", [agent])
    ubuntu.lose_interop()
    result = run_agent(agent, ubuntu.home, "Run it mock:tool")
    assert (result.returncode, result.stdout.strip()) == (0, "Done.")
    assert "failed" not in result.stderr.lower()
