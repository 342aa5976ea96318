"""`tray-monitor hooks`."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import click
import msgspec

from tray_monitor.agents import AGENTS
from tray_monitor.connect.registration import connections
from tray_monitor.connect.registration.connections import Connection
from tray_monitor.connect.registration.folders import chosen_folder
from tray_monitor.connect.wsl import connections as wsl
from tray_monitor.connect.wsl.launcher import WslError
from tray_monitor.core.messages import UserError
from tray_monitor.system.control import Client
from tray_monitor.system.home import Home

_NO_AGENT = "No agent was found. Start one once, or name it with --agent."
_agent_option = click.option(
    "--agent",
    "names",
    multiple=True,
    type=click.Choice(list(AGENTS), case_sensitive=False),
    help="Only this agent; may be repeated. Default: the agents found.",
)
_folder_option = click.option("--folder", metavar="PATH", help="Only this folder of the agent that --agent names.")
_wsl_option = click.option("--wsl", "distribution", metavar="NAME", help="The agents in this WSL distribution.")
_json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@click.group()
def hooks() -> None:
    """Connect and disconnect agents. Exits 1 if a file was refused; the others are still done."""


@hooks.command()
@_agent_option
@_folder_option
@_wsl_option
@click.option("--status-line", is_flag=True, help="Also read Claude Code's plan limits from its status line.")
@click.option("--force", is_flag=True, help="Edit even a file that the agent is expected to reject.")
@_json_option
def install(
    names: tuple[str, ...], folder: str | None, distribution: str | None, status_line: bool, force: bool, as_json: bool
) -> None:
    """Register the hook in the agents' own files."""
    home = home_to_change()
    only = _folder(home, names, folder, distribution)
    if distribution:
        _report(wsl.install(home, distribution, names or None, status_line=status_line, force=force), as_json)
    else:
        results = connections.install(home, names or None, folder=only, status_line=status_line, force=force)
        _report(results, as_json, offers=() if names else _offers(home))


@hooks.command()
@_agent_option
@_folder_option
@_wsl_option
@click.option("--strict", is_flag=True, help="Exit 1 also if an entry that you wrote still starts the hook.")
@_json_option
def uninstall(
    names: tuple[str, ...], folder: str | None, distribution: str | None, strict: bool, as_json: bool
) -> None:
    """Remove what `install` added, and nothing else. With no option, from every folder and WSL distribution."""
    from tray_monitor.app.wiring import take_in_spool  # It loads the whole app.
    from tray_monitor.connect.disconnecting import disconnect

    home = home_to_change()
    only = _folder(home, names, folder, distribution)

    def remove() -> tuple[list[Connection], list[str]]:
        if distribution:
            return wsl.uninstall(home, distribution, names or None), []
        results = connections.uninstall(home, names or None, folder=only)
        inside, problems = ([], []) if names else wsl.uninstall_everywhere(home)
        return results + inside, problems

    (results, problems), spool_notes = disconnect(home, remove, take_in_spool)
    for note in spool_notes:
        click.echo(note, err=True)
    if_none = f"Nothing is connected in {distribution}." if distribution else _NO_AGENT
    _report(results, as_json, problems=problems, if_none=if_none)
    if strict and any(result.connected for result in results):
        raise SystemExit(1)


@hooks.command()
@_agent_option
@_folder_option
@_wsl_option
@_json_option
def status(names: tuple[str, ...], folder: str | None, distribution: str | None, as_json: bool) -> None:
    """Show which agents are connected. Starts no WSL distribution."""
    home = Home.locate()
    only = _folder(home, names, folder, distribution)
    if not distribution:
        _report(connections.inspect(home, names or None, folder=only), as_json, offers=() if names else _offers(home))
        return
    name = wsl.find(distribution)
    results = wsl.inspect(home, name, names or None)
    if results is None:
        offer = wsl.Offer(name, wsl.connected_agents(home, name))
        _report([], as_json, offers=[offer], if_none=f"{name} is not running, so its files were not read.")
    else:
        _report(results, as_json)


def home_to_change() -> Home:
    """When the command ends, however it does, a running tray is made to look at the agents' files again."""
    home = Home.locate()

    def refresh_tray() -> None:
        with suppress(UserError):
            Client(home).request("POST", "/api/v1/agents/reload")

    click.get_current_context().call_on_close(refresh_tray)
    return home


def _folder(home: Home, names: tuple[str, ...], typed: str | None, distribution: str | None) -> Path | None:
    if typed is None:
        return None
    if distribution:
        raise click.UsageError("--folder cannot be used with --wsl.")
    if len(set(names)) != 1:
        raise click.UsageError("--folder needs one --agent.")
    is_relative = typed and not typed.startswith(("~", "/", "\\"))
    return chosen_folder(home, names[0], os.path.abspath(typed) if is_relative else typed)


def _offers(home: Home) -> list[wsl.Offer]:
    """A broken WSL is no reason to fail a command that is about Windows. The doctor reports it."""
    try:
        return wsl.offers(home)
    except WslError:
        return []


def _report(
    results: Sequence[Connection],
    as_json: bool,
    *,
    offers: Sequence[wsl.Offer] = (),
    problems: Sequence[str] = (),
    if_none: str = _NO_AGENT,
) -> None:
    if as_json:
        document = {"agents": results, "distributions": offers, "problems": problems}
        shown = {key: value for key, value in document.items() if value or key == "agents"}
        click.echo(json.dumps(msgspec.to_builtins(shown), indent=2))
    else:
        lines = [f"{result.label}: {result.message}" for result in results] or ([] if problems else [if_none])
        click.echo("\n".join([*lines, *map(_describe, offers), *problems]))
    if problems or any(result.refused for result in results):
        raise SystemExit(1)


def _describe(offer: wsl.Offer) -> str:
    if offer.agents:
        return f"{offer.name} (WSL): connected: {', '.join(AGENTS[agent].label for agent in offer.agents)}."
    return f"{offer.name} (WSL): not connected. Run `tray-monitor hooks install --wsl {offer.name}`."
