"""`tray-monitor doctor`."""

import json
from collections.abc import Sequence
from itertools import groupby

import click
import msgspec

from tray_monitor.cli.hooks import home_to_change
from tray_monitor.connect.doctor import Finding, Status, diagnose, repair
from tray_monitor.system.home import Home

_COLOURS = {Status.OK: "green", Status.WARNING: "yellow", Status.FAILURE: "red"}


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option("--repair", "repair_first", is_flag=True, help="First renew the hook and any overwritten entries.")
def doctor(as_json: bool, repair_first: bool) -> None:
    """Find out why a toast did not come. Exits 1 if a check fails."""
    home = home_to_change() if repair_first else Home.locate()
    repairs = repair(home) if repair_first else []
    findings = diagnose(home)
    if as_json:
        click.echo(json.dumps({"findings": msgspec.to_builtins(findings), "repairs": repairs}, indent=2))
    else:
        if repair_first:
            click.echo("\n".join(repairs or ["Nothing needed a repair."]) + "\n")
        _print(findings)
    if any(finding.status is Status.FAILURE for finding in findings):
        raise SystemExit(1)


def _print(findings: Sequence[Finding]) -> None:
    for subject, group in groupby(findings, key=lambda finding: finding.subject):
        click.secho(subject, bold=True)
        for finding in group:
            click.echo(f"  {click.style(finding.status.ljust(7), fg=_COLOURS[finding.status])}  {finding.message}")
            if finding.fix:
                click.echo(f"{'Fix:':>9}  {finding.fix}")
