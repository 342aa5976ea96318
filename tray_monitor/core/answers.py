"""A permission request that the user can answer from elsewhere, and the answer. docs/answering.md has the rules."""

import hashlib
from typing import Annotated, Literal

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType
from msgspec.structs import replace

from tray_monitor.core.messages import Message, UserError
from tray_monitor.core.records import RequestKind

OFFERS_PATH = "/api/v1/offers"
WAIT_S = 30 * 60
# Each outlasts the one before, so that the app ends a wait, or else the hook, and never the agent.
HOOK_WAIT_S = WAIT_S + 5
REGISTERED_TIMEOUT_S = WAIT_S + 20
MAX_SHOWN_CHARACTERS = 100_000
MAX_MESSAGE_CHARACTERS = 400
MAX_WRITTEN_CHARACTERS = 4000  # Of an answer to a question, and of the message that sends a plan back.
MAX_QUESTIONS = 16

Behavior = Literal["allow", "deny"]
Mode = Literal["accept_edits"]
# Why there is no Allow: the input is incomplete, the input does not say what would happen, it may not be sent, or the
# waiting hook or the request's PC is too old to pass such an answer on.
NoAllow = Literal["cut_short", "not_showable", "status_only", "older_hook", "older_pc"]
Replaces = Literal["nothing", "shown", "same", "unreadable", "too_large", "not_text", "on_pc_only"]
Id = Annotated[str, Meta(pattern=r"\A[0-9a-f]{32}\Z")]

# A PC of version 0.1.0 tells these from other requests only by their tool's name.
_KINDS_IN_FIRST_VERSION: dict[str, RequestKind] = {"AskUserQuestion": "question", "ExitPlanMode": "plan"}
_DENIALS: dict[RequestKind, str] = {
    "tool": "The user denied this request",
    "question": "The user declined to answer",
    "plan": "The user has not approved this plan, and wants it revised",
}


class Refused(UserError):
    """The answer was not taken."""


class Part(Struct, frozen=True):
    """One field of a tool's input."""

    name: str
    text: str


class Option(Struct, frozen=True):
    label: str
    description: str | None = None
    preview: str | None = None


class Question(Struct, frozen=True):
    question: str
    header: str
    multi_select: bool
    options: tuple[Option, ...]


class Edit(Struct, frozen=True):
    old: str
    new: str


class Write(Struct, frozen=True):
    """The names of the parts that hold a file's path and its new content."""

    path: str
    content: str


class Form(Struct, frozen=True):
    """How to show and answer a request that is more than a list of fields."""

    kind: RequestKind = "tool"
    message_limit: int = MAX_MESSAGE_CHARACTERS
    questions: Annotated[tuple[Question, ...], Meta(max_length=MAX_QUESTIONS)] = ()
    plan: str | None = None  # The name of its part, so that a long plan travels only once.
    edits: tuple[Edit, ...] = ()
    in_edits: tuple[str, ...] = ()  # The parts that say nothing but what `edits` do.
    write: Write | None = None


class Content(Struct, frozen=True):
    """All that the agent's request shows the user. It is never written to disk."""

    tool: str
    no_allow: NoAllow | None
    parts: tuple[Part, ...] = ()
    folder: str | None = None
    subagent: str | None = None
    # Each side encodes a request anew for its digest. Without a form, that comes out as it does in version 0.1.0.
    form: Form | UnsetType = UNSET

    @property
    def layout(self) -> Form:
        """The form, or what stands for a missing one."""
        return Form(_KINDS_IN_FIRST_VERSION.get(self.tool, "tool")) if self.form is UNSET else self.form

    @property
    def why_no_allow(self) -> NoAllow | None:
        is_from_older_pc = self.form is UNSET and self.layout.kind != "tool"
        return "older_pc" if is_from_older_pc and self.no_allow in (None, "not_showable") else self.no_allow

    def text_of(self, name: str | None) -> str | None:
        return next((part.text for part in self.parts if part.name == name), None)


class Ask(Struct, frozen=True, weakref=True):
    id: Id
    key: Id  # Of its conversation.
    expires_us: Annotated[int, Meta(ge=0, le=2**55)]
    content: Content

    @property
    def digest(self) -> str:
        """An answer repeats it, which ties the answer to what was shown."""
        return hashlib.sha256(msgspec.json.encode(self)).hexdigest()

    def without_text(self) -> "Ask":
        layout = self.content.layout
        form = UNSET if layout.kind == "tool" else Form(layout.kind, layout.message_limit)
        return replace(self, content=Content(self.content.tool, "status_only", form=form))


class PresentFile(Struct, frozen=True):
    """What a write would replace. Only a file that is `shown` has its text."""

    replaces: Replaces
    text: str = ""


class WriteOnPc(Ask, frozen=True):
    """A write as the PC's own dashboard shows it, so that its digest covers the file too. It never leaves the PC."""

    present: PresentFile


class Answer(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Defaults are left out, because a PC of version 0.1.0 refuses a field that it does not know."""

    behavior: Behavior
    digest: Annotated[str, Meta(max_length=64)]
    message: Annotated[str, Meta(max_length=MAX_WRITTEN_CHARACTERS)] = ""
    answers: dict[str, Annotated[str, Meta(max_length=MAX_WRITTEN_CHARACTERS)]] | None = None  # By question's text.
    mode: Mode | None = None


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
    message: Annotated[str, Meta(max_length=1200)] | None = None  # Of a denial, or the answers to a question.
    kind: RequestKind = "tool"
    mode: Mode | None = None


def answer_fault(ask: Ask, answer: Answer) -> Message | None:
    """Say why the answer cannot be taken, or None. `ask` is the request as the answering device may see it."""
    if answer.digest != ask.digest:
        return Message("answer_is_outdated")
    form, allows = ask.content.layout, answer.behavior == "allow"
    if len(answer.message) > form.message_limit:
        return Message("field_too_long", field="message", limit=form.message_limit)
    if allows and (why := ask.content.why_no_allow):
        return _no_allow_message(why)
    if answer.mode and not (allows and form.kind == "plan"):
        return Message("mode_only_for_a_plan")
    if answer.answers and not (allows and form.kind == "question"):
        return Message("answers_only_for_a_question")
    if allows and form.kind != "tool" and answer.message.strip():
        return Message("message_only_with_deny")
    return _fault_in_answers(form.questions, answer.answers or {}) if allows and form.kind == "question" else None


def _no_allow_message(why: NoAllow) -> Message:
    match why:
        case "older_hook":
            return Message("allow_needs_newer_hook")
        case "older_pc":
            return Message("allow_needs_newer_pc")
    return Message("allow_only_in_terminal")


def _fault_in_answers(questions: tuple[Question, ...], answers: dict[str, str]) -> Message | None:
    """The agent would draw an answer under a foreign key in its terminal, and never tell the model."""
    asked = {each.question for each in questions}
    if answers.keys() - asked:
        return Message("answer_to_no_question")
    return None if all(answers.get(each, "").strip() for each in asked) else Message("question_unanswered")


def denial_message(message: str, kind: RequestKind = "tool") -> str:
    """Word a denial for the model, which reads it in English."""
    return f"{_DENIALS[kind]}: {message}" if message.strip() else f"{_DENIALS[kind]}."
