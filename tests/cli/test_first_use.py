"""What the commands say before anything has been set up."""

import pytest

from tests.support.app import cli


def test_no_summary_in_the_help_is_cut_short():
    for group in ([], ["hooks"], ["server"]):
        summaries = cli(*group, "--help").stdout.partition("Commands:")[2].strip().splitlines()
        assert len(summaries) >= 3
        assert [line for line in summaries if line.endswith("...") or not line.endswith(".")] == []


@pytest.mark.parametrize(
    ("command", "code", "advice"),
    [
        ("open", 1, "Start it with: tray-monitor"),
        ("server devices", 0, "run: tray-monitor server invite"),
        ("server invite --viewer", 0, "with this server's address as URL"),
        ("server revoke 3", 1, "See: tray-monitor server devices"),
    ],
)
def test_each_names_the_next_step(command, code, advice):
    result = cli(*command.split(), check=False)
    assert result.returncode == code
    assert advice in result.stdout + result.stderr
