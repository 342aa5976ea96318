"""Which response a row belongs to. Claude Code writes a row for each block of a response, and a fork copies them all.

Anthropic gives each response an id of its own. A gateway may give every response the same one, and no request id.
"""

import re

from msgspec import Struct, field

from tray_monitor.agents.claude.row import Bill, Message, Row

_RANDOM_ID = re.compile(r"msg_(?:bdrk_|vrtx_)?([0-9A-Za-z]{20,}|[0-9a-f]{8,})").fullmatch
_ANTHROPIC_REQUEST = re.compile(r"req_[0-9A-Za-z]{20,}").fullmatch
_CLOUD_IDS = ("msg_bdrk_", "msg_vrtx_")  # These come without a request id.
_MIN_VARIETY = 4  # Of the characters in a random id.
_MAX_OPEN = 8  # Older versions wrote the rows of parallel subagents into one file.


class _Latest(Struct, array_like=True, gc=False):
    id: str
    request: str
    key: str
    is_sidechain: bool


class _Open(Struct, array_like=True):
    key: str
    prompt: tuple[int, int, int]
    is_final: bool
    has_results: bool = False


class Identities(Struct, omit_defaults=True):
    """Follows one file's rows, and is kept in its notes."""

    latest: _Latest | None = None
    open: dict[str, _Open] = field(default_factory=dict)  # By message id: responses that have no request id.

    def key_of(self, row: Row, message: Message, id: str, bill: Bill) -> str:
        """The same for every row of one response, in any file."""
        request, latest = row.request_id, self.latest
        if not request and not id.startswith(_CLOUD_IDS):
            return self._key_by_position(row, message, id, bill)
        is_reused = False
        if latest and latest.id == id:
            if latest.request == request:
                return latest.key
            # A side question begins by repeating the conversation's last response, under a new request id.
            is_reused = latest.is_sidechain or not row.is_sidechain
        random = None if is_reused else _RANDOM_ID(id)
        if random and len(set(random[1])) >= _MIN_VARIETY:
            # A gateway's one id may look random too. The prompt's size is the same in a side question's repeat.
            key = id if not request or _ANTHROPIC_REQUEST(request) else f"{id}/{sum(_prompt(bill)) or request}"
        else:
            key = f"{id}/{request}" if request else self._key_by_position(row, message, id, bill)
        self.latest = _Latest(id, request, key, row.is_sidechain) if request else None
        return key

    def note_tool_result(self) -> None:
        for each in self.open.values():
            each.has_results = True

    def note_prompt(self) -> None:
        self.open.clear()

    def _key_by_position(self, row: Row, message: Message, id: str, bill: Bill) -> str:
        """By the response's first row, whose `uuid` a fork keeps or names."""
        prompt = _prompt(bill)
        earlier = self.open.pop(id, None)
        if earlier and _continues(earlier, row, message, prompt):
            key = earlier.key
        else:
            uuid = (row.forked_from and row.forked_from.message_uuid) or row.uuid
            key = f"{id}/{uuid}" if uuid else id
        self.open[id] = _Open(key, prompt, is_final=isinstance(message.stop_reason, str))
        if len(self.open) > _MAX_OPEN:
            del self.open[next(iter(self.open))]
        return key


def _prompt(bill: Bill) -> tuple[int, int, int]:
    return (bill.input_tokens or 0, bill.cache_creation_input_tokens or 0, bill.cache_read_input_tokens or 0)


def _continues(earlier: _Open, row: Row, message: Message, prompt: tuple[int, int, int]) -> bool:
    if row.api_block_index == 0:
        return False
    is_same_prompt = prompt == earlier.prompt or not any(earlier.prompt)  # Some gateways count only at the end.
    if row.api_block_index or not earlier.has_results:
        return is_same_prompt or not earlier.is_final
    # One tool's result may be written before the same response's call of the next.
    blocks = message.content if isinstance(message.content, list) else []
    return is_same_prompt and any(block.type == "tool_use" for block in blocks)
