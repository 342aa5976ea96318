"""Reads a question, a plan, an edit or a write out of a tool's input."""

from typing import Annotated, Any

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from tray_monitor.core.answers import MAX_QUESTIONS, MAX_WRITTEN_CHARACTERS, Edit, Form, Option, Question, Write

_BARE_FORMS = {"AskUserQuestion": Form("question"), "ExitPlanMode": Form("plan", MAX_WRITTEN_CHARACTERS)}
# Edits travel beside their parts. A control character takes six bytes, and a server takes 1 MiB.
_MAX_EDITS_BYTES = 400_000
_Text = Annotated[str, Meta(pattern=r"\S")]


class _Known(Struct, forbid_unknown_fields=True, rename="camel"):
    """An approval hands the whole input back as the user's own, so a field of unknown meaning rules one out."""


class _Option(_Known):
    label: _Text
    description: str | None = None
    preview: str | None = None


class _Question(_Known):
    question: _Text
    options: list[_Option]
    header: str = ""
    multi_select: bool = False


class _Metadata(_Known):
    source: str = ""  # For the client's analytics.


class _Questions(_Known):
    questions: Annotated[list[_Question], Meta(min_length=1, max_length=MAX_QUESTIONS)]
    answers: dict[str, str] = {}  # The model's own, which the user's replace.
    annotations: Annotated[dict[str, Any], Meta(max_length=0)] = {}  # The model would get them as the user's notes.
    metadata: _Metadata | None = None


class _Plan(_Known):
    plan: _Text
    plan_file_path: str = ""
    allowed_prompts: Annotated[list[Any], Meta(max_length=0)] = []  # Permissions that come with the approval.


class _Edit(Struct):
    old_string: str
    new_string: str


class _Edits(Struct):
    edits: list[_Edit]


class _Write(Struct):
    file_path: str
    content: str


def bare_form(tool: str) -> Form | UnsetType:
    """The form of a request whose input cannot be used. It can still be declined as the kind that it is."""
    return _BARE_FORMS.get(tool, UNSET)


def read_form(tool: str, tool_input: dict[str, Any]) -> Form | None:
    """None if the tool has no form, or if its input does not fit it."""
    try:
        match tool:
            case "AskUserQuestion":
                return _questions_form(msgspec.convert(tool_input, _Questions).questions)
            case "ExitPlanMode":
                msgspec.convert(tool_input, _Plan)
                return Form("plan", MAX_WRITTEN_CHARACTERS, plan="plan")
            case "Edit":
                return _edits_form([msgspec.convert(tool_input, _Edit)], ("old_string", "new_string"))
            case "MultiEdit":
                edits = msgspec.convert(tool_input, _Edits).edits
                return _edits_form(edits, ("edits",) if all(map(_is_only_a_change, tool_input["edits"])) else ())
            case "Write":
                msgspec.convert(tool_input, _Write)
                return Form(write=Write("file_path", "content"))
    except msgspec.ValidationError:
        return None
    return None


def _questions_form(asked: list[_Question]) -> Form | None:
    # Answers go by a question's text, so two questions with one text cannot both be answered.
    if len({each.question for each in asked}) < len(asked):
        return None
    return Form("question", questions=tuple(map(_question, asked)))


def _question(asked: _Question) -> Question:
    options = tuple(Option(each.label, each.description, each.preview) for each in asked.options)
    return Question(asked.question, asked.header, asked.multi_select, options)


def _edits_form(asked: list[_Edit], in_edits: tuple[str, ...]) -> Form | None:
    edits = tuple(Edit(each.old_string, each.new_string) for each in asked)
    return (
        Form(edits=edits, in_edits=in_edits) if edits and len(msgspec.json.encode(edits)) <= _MAX_EDITS_BYTES else None
    )


def _is_only_a_change(edit: dict[str, Any]) -> bool:
    return edit.keys() <= {"old_string", "new_string", "replace_all"} and edit.get("replace_all", False) is False
