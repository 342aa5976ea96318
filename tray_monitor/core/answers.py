"""A permission request that the user can answer from elsewhere, and the answer. docs/answering.md has the rules."""

import hashlib
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from tray_monitor.core.messages import Message, UserError

OFFERS_PATH = "/api/v1/offers"
WAIT_S = 30 * 60
# Each outlasts the one before, so that the app ends a wait, or else the hook, and never the agent.
HOOK_WAIT_S = WAIT_S + 5
REGISTERED_TIMEOUT_S = WAIT_S + 20
MAX_SHOWN_CHARACTERS = 100_000
MAX_MESSAGE_CHARACTERS = 400

Behavior = Literal["allow", "deny"]
# Why there is no Allow: the input is incomplete, the input does not say what would happen, or it may not be sent.
NoAllow = Literal["cut_short", "not_showable", "status_only"]
Id = Annotated[str, Meta(pattern=r"\A[0-9a-f]{32}\Z")]


class Refused(UserError):
    """The answer was not taken."""


class Part(Struct, frozen=True):
    """One field of a tool's input."""

    name: str
    text: str


class Content(Struct, frozen=True):
    """All that the user is shown of a request. It is never written to disk."""

    tool: str
    no_allow: NoAllow | None
    parts: tuple[Part, ...] = ()
    folder: str | None = None
    subagent: str | None = None


class Ask(Struct, frozen=True):
    id: Id
    key: Id  # Of its conversation.
    expires_us: Annotated[int, Meta(ge=0, le=2**55)]
    content: Content

    @property
    def digest(self) -> str:
        """An answer repeats it, which ties the answer to what was shown."""
        return hashlib.sha256(msgspec.json.encode(self)).hexdigest()

    def without_text(self) -> "Ask":
        return replace(self, content=Content(self.content.tool, "status_only"))


class Answer(Struct, frozen=True, forbid_unknown_fields=True):
    behavior: Behavior
    digest: Annotated[str, Meta(max_length=64)]
    message: Annotated[str, Meta(max_length=MAX_MESSAGE_CHARACTERS)] = ""


class Offer(Struct, frozen=True):
    """From a machine to the server, which holds it for as long as that connection lasts."""

    ask: Ask
    phones: Annotated[tuple[str, ...], Meta(max_length=100)]  # The devices that may see and answer it.


class PhoneAnswer(Struct, frozen=True):
    device: str
    answer: Answer


class Outcome(Struct, frozen=True):
    """What the machine did with a phone's answer."""

    refusal: Annotated[str, Meta(max_length=200)] | None  # In English, for a server that does not know the code.
    code: Annotated[str, Meta(max_length=64)] = ""


class Answered(Struct, frozen=True):
    """What the history keeps."""

    id: Id
    key: Id
    at_us: Annotated[int, Meta(ge=0, le=2**55)]
    behavior: Behavior
    via: Literal["pc", "phone"]
    device: Annotated[str, Meta(max_length=1200)]
    device_id: Annotated[str, Meta(max_length=64)]
    request: Annotated[str, Meta(max_length=1200)] | None = None  # An excerpt, as is the message.
    message: Annotated[str, Meta(max_length=1200)] | None = None


def answer_fault(ask: Ask, answer: Answer) -> Message | None:
    """Say why the answer cannot be taken, or None. `ask` is the request as the answering device may see it."""
    if answer.digest != ask.digest:
        return Message("answer_is_outdated")
    return Message("allow_only_in_terminal") if answer.behavior == "allow" and ask.content.no_allow else None


def denial_message(message: str) -> str:
    """Word a denial for the model, which reads it in English."""
    return f"The user denied this request: {message}" if message.strip() else "The user denied this request."
