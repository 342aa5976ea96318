"""What a glance shows: the conversations worth listing, most urgent first, and the one figure for the icon."""

from collections.abc import Iterable

from msgspec import Struct

from tray_monitor.core.records import DAY_US, SECOND_US, Conversation, State

_URGENCY = {state: rank for rank, state in enumerate(State)}
FINISHED = frozenset({State.DONE, State.FAILED, State.INTERRUPTED, State.UNKNOWN})


class Row(Struct, frozen=True):
    """One conversation, or all of a project's scripted runs behind the most urgent of them."""

    conversation: Conversation
    keys: tuple[str, ...]
    counted: bool  # Whether it counts towards the icon.
    runs: int = 1


class Overview(Struct, frozen=True):
    rows: tuple[Row, ...] = ()
    state: State = State.IDLE
    count: int = 0  # Counted rows in `state`.
    stale_at_us: int | None = None  # When a finished row grows old, and this must be made again.


def group_of(conversation: Conversation) -> tuple[str, ...]:
    """Return the conversation's group. Conversations of one group share a row and a toast."""
    if conversation.scripted:
        return (conversation.machine_id, conversation.project or "")
    return (conversation.key,)


def make_overview(conversations: Iterable[Conversation], now_us: int, finished_counts_for_s: int) -> Overview:
    def old_at_us(conversation: Conversation) -> int:
        return conversation.since_us + finished_counts_for_s * SECOND_US

    def counts(conversation: Conversation) -> bool:
        if conversation.offline_state:
            return not conversation.seen and now_us - conversation.since_us < DAY_US
        if conversation.state in FINISHED:
            return not conversation.seen and now_us < old_at_us(conversation)
        return conversation.state is not State.IDLE

    def is_listed(conversation: Conversation) -> bool:
        recent = now_us - conversation.updated_us < DAY_US
        return counts(conversation) or (recent and not (conversation.ended or conversation.seen))

    listed = sorted(
        filter(is_listed, conversations), key=lambda each: (not counts(each), _URGENCY[each.state], -each.since_us)
    )
    groups: dict[tuple[str, ...], list[Conversation]] = {}
    for conversation in listed:
        groups.setdefault(group_of(conversation), []).append(conversation)
    rows = tuple(
        Row(group[0], tuple(each.key for each in group), counts(group[0]), sum(each.runs for each in group))
        for group in groups.values()
    )
    counted = [row.conversation.state for row in rows if row.counted]
    state = counted[0] if counted else State.IDLE
    ageing = [old_at_us(each) for each in listed if each.state in FINISHED and counts(each) and not each.offline_state]
    return Overview(rows, state, counted.count(state), min(ageing, default=None))
