"""The `tray-monitor` command."""

import importlib
import io
import sys
from typing import Any

import click

from tray_monitor import __version__
from tray_monitor.core.messages import Message, UserError
from tray_monitor.system.logs import word_logged_messages

# Each command's module is loaded only when it runs, so that `status` does not pay for the tray.
_COMMANDS = [
    *("run", "status", "history", "usage", "prices", "open", "hooks", "doctor", "demo", "quit"),
    *("server", "connect", "disconnect", "autostart"),
]
_HIDDEN_COMMANDS = ["activate", "list-prices", "read-past", "self-test"]
# Any other command is in the module of its own name.
_MODULES = {"quit": "run", "history": "status", "disconnect": "connect"}
_MODULES |= dict.fromkeys(("open", "autostart", "activate"), "desktop")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return _COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS + _HIDDEN_COMMANDS:
            return None
        name = cmd_name.replace("-", "_")
        command: click.Command = getattr(importlib.import_module(f"tray_monitor.cli.{_MODULES.get(name, name)}"), name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        word_logged_messages()
        try:
            return super().invoke(ctx)
        except UserError as error:
            from tray_monitor.cli.output import tell

            tell(Message("command_error", what=error.message), err=True)
            ctx.exit(1)


@click.group(cls=_Commands, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="Tray Monitor %(version)s")
@click.pass_context
def _tray_monitor(context: click.Context) -> None:
    """Live status of your coding agents. With no command, runs the tray."""
    if context.invoked_subcommand is None:
        from tray_monitor.cli.run import run

        context.invoke(run)


def main() -> None:
    # On Windows, output to a pipe is otherwise in the ANSI code page, which cannot hold every title.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    _tray_monitor(prog_name="tray-monitor", windows_expand_args=False)
