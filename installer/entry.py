"""The script of both frozen programs."""

from tray_monitor.cli.main import main

main()
