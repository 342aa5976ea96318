"""Puts the cause of a failed turn into words, where an agent gives only a code.

Claude Code and Grok give codes. Codex gives a sentence, and Cursor gives no cause.
"""

import re

from tray_monitor.core.messages import Message

_KNOWN_CODES = (
    # Claude Code and Grok
    *("rate_limit", "authentication_failed", "invalid_request", "server_error", "max_output_tokens", "unknown"),
    # Only Claude Code
    *("overloaded", "billing_error", "model_not_found", "oauth_org_not_allowed", "account_on_hold"),
    *("verification_required", "cloud_credential_error"),
    # Why Grok gave up
    *("max_turns", "no_progress"),
)
_BARE_CODE = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,63}")


def failure_code(error: str | None) -> str | None:
    return error if error and _BARE_CODE.fullmatch(error) else None


def failure_words(error: str | None) -> Message | str | None:
    """Word a code, also one that is new to this version. Any other error is the agent's own sentence."""
    if (code := failure_code(error)) is None:
        return error
    if code in _KNOWN_CODES:
        return Message(f"failure_{code}")
    return Message("failure_with_new_code", cause=" ".join(code.replace("_", " ").split()))
