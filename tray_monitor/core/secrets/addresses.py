"""Secrets in addresses: a user and password, a webhook's path, and e-mail addresses themselves."""

import re
from collections.abc import Iterator

from tray_monitor.core.secrets.values import MASK, Look, Span, look_of, value_at

# People do not escape the "@", "/" or "#" in a password. Digits alone after the colon are a port.
_USER_INFO = re.compile(
    r"://(?!git@)(?:([^\s/:]{0,100}+:(?!\d{1,5}[/?#])[^\s@]{1,200}+(?:@[^\s@,;]{0,100}+(?=@))*+|[^\s/]{1,2000})(?=@)"
    r"|([\w.%-]{0,100}+:(?!\d{0,5}[/…])[^\s/@]{1,2000})(?=…))"
)
_DATA_SOURCE = re.compile(r"(?<![\w.-])[\w.-]++:(?!//)([^\s@]{1,200}+)@(?:tcp\(|unix\(|localhost|\d+\.\d|[\w.-]+:\d)")

_PATH = r"[\w./@%:=+~•-]"
# Whoever knows one of these addresses can post to it, or read it.
_WEBHOOK = re.compile(
    rf"""
    (?: hooks\.slack(?:-gov)?\.com/\w+ | discord(?:app)?\.com/api(?:/v\d+)?/webhooks | \.office(?:365)?\.com/webhook\w*
      | hooks\.zapier\.com/hooks | maker\.ifttt\.com | hook\.(?:\w+\.)?(?:make|integromat)\.com | hc-ping\.com
      | webhook\.site | ntfy\.sh(?!/docs) | (?:feishu\.cn|larksuite\.com)/open-apis/bot | hook\.dooray\.com/services
      | wh\.jandi\.com/connect-api | events\.pagerduty\.com/integration | api\.day\.app
    ) / ({_PATH}*[\w=•-])
    """,
    re.VERBOSE | re.ASCII,
)
_ADDRESS = re.compile(rf"://{_PATH}++", re.ASCII)
_HOOK_PART = re.compile(r"(?i:(?:hooks?|triggers?)(?:/|\.[\w.-]{1,80}+/))")
_MADE_UP_PART = re.compile(r"(?<![\w-])(?=[\w-]*\d)(?=[\w-]*[A-Za-z])[\w-]{12,}")

_EMAIL = re.compile(r"(?<![\w.+-])([\w.+-]++)@[A-Za-z][\w-]*+(?:\.[\w-]++)*\.[A-Za-z]{2,}", re.ASCII)
_REMOTE_LOGIN = re.compile(r"\b(?:ssh|scp|sftp|rsync|mosh|ssh-copy-id)(?: -\S+(?: [^\s-]\S*)?){0,4} $")
_MASKED_USER = re.compile(f"{MASK}:(?![^ ]{{0,8}}{MASK})")


def find(text: str) -> Iterator[Span]:
    users = [match.span(match.lastindex or 0) for match in _USER_INFO.finditer(text)]
    if "@" in text:
        users += [match.span(1) for match in _DATA_SOURCE.finditer(text)]
        ends = {end for _, end in users}
        emails = (email for email in _EMAIL.finditer(text) if email.end(1) not in ends)
        yield from (email.span() for email in emails if not _is_login(email, text))
    yield from users
    if "/" in text:
        yield from (webhook.span(1) for webhook in _WEBHOOK.finditer(text))
        for address in _ADDRESS.finditer(text):
            hook = _HOOK_PART.search(text, *address.span())
            if hook and (part := _MADE_UP_PART.search(text, hook.end(), address.end())):
                yield part.start(), address.end()
    for user in _MASKED_USER.finditer(text):
        # An e-mail address, by now masked, and its password.
        if (value := value_at(text, user.end())) and look_of(value) is Look.OPAQUE and "/" not in value.text:
            yield value.span


def _is_login(email: re.Match[str], text: str) -> bool:
    """Whether an address is an account on a host, such as git@github.com, and so nobody's mailbox."""
    start, end = email.span()
    if email[1] == "git" or text.startswith((":/", ":~"), end):
        return True
    return _REMOTE_LOGIN.search(text, max(0, start - 100), start) is not None
