"""`tray-monitor hooks`."""

import json
from collections.abc import Sequence

import click
import msgspec

from tray_monitor.agents import AGENTS
from tray_monitor.registration import connections
from tray_monitor.registration.connections import Connection
from tray_monitor.system.home import Home

_agent_option = click.option(
    "--agent",
    "names",
    multiple=True,
    type=click.Choice(list(AGENTS), case_sensitive=False),
    help="Only this agent; may be repeated. Default: the agents found.",
)
_json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@click.group()
def hooks() -> None:
    """Connect and disconnect agents. Exits 1 if a file was refused; the others are still done."""


@hooks.command()
@_agent_option
@click.option("--status-line", is_flag=True, help="Also read Claude Code's plan limits from its status line.")
@click.option("--force", is_flag=True, help="Edit even a file that the agent is expected to reject.")
@_json_option
def install(names: tuple[str, ...], status_line: bool, force: bool, as_json: bool) -> None:
    """Register the hook in the agents' own files."""
    _report(connections.install(Home.locate(), names or None, status_line=status_line, force=force), as_json)


@hooks.command()
@_agent_option
@_json_option
def uninstall(names: tuple[str, ...], as_json: bool) -> None:
    """Remove what `install` added, and nothing else."""
    _report(connections.uninstall(Home.locate(), names or None), as_json)


@hooks.command()
@_agent_option
@_json_option
def status(names: tuple[str, ...], as_json: bool) -> None:
    """Show which agents are connected."""
    _report(connections.inspect(Home.locate(), names or None), as_json)


def _report(results: Sequence[Connection], as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps({"agents": msgspec.to_builtins(results)}, indent=2))
    elif not results:
        click.echo("No agent was found. Start one once, or name it with --agent.")
    else:
        for result in results:
            click.echo(f"{result.label}: {result.message}")
    if any(result.refused for result in results):
        raise SystemExit(1)
