"""What the user can set. docs/settings.md describes each key."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Seconds = Annotated[int, Meta(ge=0, le=7 * 24 * 3600)]


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    machine_name: str = ""
    language: Literal["auto", "en", "ja", "ko"] = "auto"
    notify_needs_you: bool = True
    notify_done: bool = True
    notify_failed: bool = True
    notify_limits: bool = True
    notify_scripted: bool = True
    skip_turns_under_s: Seconds = 0
    sound: bool = True
    muted_projects: tuple[str, ...] = ()
    hide_text: bool = False
    quiet_after_s: Seconds = 180
    unknown_after_s: Annotated[int, Meta(ge=1, le=7 * 24 * 3600)] = 1800
    finished_counts_for_s: Seconds = 1800
