"""Puts a standing into words."""

from tray_monitor.agents import AGENTS
from tray_monitor.hook.deploy import hook_path
from tray_monitor.registration.site import Site
from tray_monitor.registration.survey import Standing, Survey


def describe(site: Site, name: str, standing: Standing, found: Survey) -> tuple[str, str]:
    """What is so, and what to do about it."""
    setup = site.setup(name)
    path = setup.file()
    connect = f"`tray-monitor hooks install --agent {name}{site.option}`"
    disconnect = f"`tray-monitor hooks uninstall --agent {name}{site.option}`"
    missing = ", ".join(found.missing)
    match standing:
        case Standing.NEEDS_APPROVAL:
            return (
                "registered, but no event has come since.",
                f"Start {AGENTS[name].label} and {setup.approval}.",
            )
        case Standing.NOT_CONNECTED:
            return "not connected.", f"Run {connect}."
        case Standing.REMOVED:
            return (
                f"not connected: our entries were removed from {path}.",
                f"To have them back, run {connect}.",
            )
        case Standing.PARTIAL:
            return f"connected, but without {missing}.", f"To have every event back, run {connect}."
        case Standing.OUTDATED:
            detail = f"the entries in {path} are from another version or data folder."
            return detail, "Run `tray-monitor doctor --repair`."
        case Standing.OVERWRITTEN:
            detail = f"another program seems to have overwritten our entries in {path} ({missing})."
            return detail, f"Run `tray-monitor doctor --repair`; or {disconnect} if you removed them yourself."
        case Standing.HOOK_MISSING:
            detail = f"registered, but the hook is missing from {hook_path(site.home)}."
            return detail, "Run `tray-monitor doctor --repair`. If it goes again, allow it in your antivirus."
        case _:
            return f"connected in {path}.", ""
