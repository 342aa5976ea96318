"""Answers "why did I get no toast?" by following an event from the agent's file to the screen."""

from tray_monitor.connect.doctor.diagnosis import diagnose, repair
from tray_monitor.connect.doctor.findings import Finding, Status

__all__ = ["Finding", "Status", "diagnose", "repair"]
