"""Stores what the import has read: the usage always, and a row for the history while `keep_days` allows one."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from msgspec import Struct
from msgspec.structs import replace

from tray_monitor.agents.agent import Outline
from tray_monitor.core.alerts import Alerted
from tray_monitor.core.events import Place
from tray_monitor.core.progress import Progress
from tray_monitor.core.records import Conversation, Response, State
from tray_monitor.store import deleted_responses, forgetting, imported, projects, tracking
from tray_monitor.store.database import Database
from tray_monitor.store.responses import disown, take_back
from tray_monitor.store.shapes import Tracking
from tray_monitor.tracking.conversations import Conversations
from tray_monitor.tracking.importing.sources import Source


class PastConversation(Struct, frozen=True):
    """Holds what one file has said of its conversation so far. The texts are masked."""

    source: Source
    id: str
    outline: Outline
    first_us: int
    last_us: int  # 0 if no row has told anything, as when the file was only touched.
    place: Place | None
    has_usage: bool
    has_copies: bool  # Of another conversation's rows, as in a fork.
    first_response: Response | None
    final_response: Response | None  # None until the file has been read to its end.


class Kept(Enum):
    LISTED = auto()
    TOTALS_ONLY = auto()
    NOT_AT_ALL = auto()


@dataclass
class HistoryWriter:
    """Writes imported conversations and their responses. Call its methods inside `Conversations.changing`."""

    database: Database
    conversations: Conversations

    def describe(self, past: PastConversation, listed_from_us: int) -> Kept:
        """Make or extend the conversation's row, unless hooks have reported on it. Return how much is kept."""
        database, key = self.database, self._key(past)
        current, is_known = self.conversations.find(key), imported.has_row(database, key)
        if current and not (current.record.imported and past.last_us):
            return Kept.LISTED
        if not is_known and (forgetting.was_deleted(database, key) or not (past.has_usage or past.outline.title)):
            return Kept.NOT_AT_ALL
        erased_us = forgetting.limits_deleted_us(database)
        if past.last_us <= erased_us:
            return Kept.NOT_AT_ALL
        forgotten_us = max(erased_us, forgetting.tombstones(database, key)[0])
        is_listed = current is not None or past.last_us > max(listed_from_us, forgotten_us)
        if is_listed or not is_known:
            imported.mark(database, key)
        record = self._placed(current.record if current else self._blank(key, past), past)
        if is_listed:
            record = self._extended(record, past, forgotten_us)
            if current is None or record != current.record:
                tracking.put_row(database, record, Tracking(Progress(), -1, Alerted()), hidden=False)
                tracking.stop_watching(database, key)
        else:
            imported.put_owner(database, record)
        return Kept.LISTED if is_listed else Kept.TOTALS_ONLY

    def count(self, past: PastConversation, responses: Sequence[Response]) -> None:
        """Add the responses to the ledger. If the conversation was deleted, take them from its forks instead."""
        key, erased_us = self._key(past), forgetting.limits_deleted_us(self.database)
        since_erased = [each for each in responses if each.at_us > erased_us]
        if responses and imported.has_row(self.database, key):
            self.conversations.count(past.source.agent, key, since_erased)
        if forgetting.was_deleted(self.database, key):
            for fork in disown(self.database, past.source.agent, key, since_erased):
                self.conversations.recount(fork)

    def total(self, past: PastConversation) -> None:
        """Work out the conversation's usage, after taking back what an unmarked fork was counted for."""
        database, key, final = self.database, self._key(past), past.final_response
        if final and imported.has_row(database, key) and (fork := take_back(database, past.source.agent, key, final)):
            self.conversations.recount(fork)
        self.conversations.recount(key)

    def _key(self, past: PastConversation) -> str:
        return self.conversations.key_of(past.source.agent, past.id)

    def _blank(self, key: str, past: PastConversation) -> Conversation:
        """Make a new record. Its state is unknown: a transcript does not show whether or how its session ended."""
        machine, source = self.conversations.machine, past.source
        return Conversation(
            key=key,
            machine_id=machine.id,
            machine=machine.name,
            agent=source.agent,
            id=past.id,
            state=State.UNKNOWN,
            since_us=past.last_us,
            started_us=past.last_us,
            updated_us=past.last_us,
            ended=True,
            project=imported.project_of(self.database, key),
            wsl=source.wsl,
            account=source.account,
            seen=True,
            imported=True,
        )

    def _placed(self, record: Conversation, past: PastConversation) -> Conversation:
        """Put the record in the project of its first prompt. A subagent or a later row may be in another folder."""
        place, is_placed = past.place, projects.is_placed(self.database, record.key)
        if place is None:
            return record
        if is_placed and not (past.outline.title and imported.is_marked(self.database, record.key)):
            return replace(record, folder=record.folder or place.folder)
        if place.root is None:  # The transcript's branch, or the name that 0.1.0 stored, may tell of a repository.
            known_as = None if is_placed else record.project
            place = replace(place, project=known_as or place.project, branch=past.outline.branch)
        record = self.conversations.placed(record, place, past.source.wsl)
        return replace(record, folder=place.folder, worktree=place.worktree)

    def _extended(self, record: Conversation, past: PastConversation, forgotten_us: int) -> Conversation:
        outline, last_us = past.outline, max(record.updated_us, past.last_us)
        # A fork begins with the first prompt of its original, which may be one that the user has deleted.
        first = past.first_response
        is_fork = past.has_copies or (first and deleted_responses.has(self.database, record.agent, first))
        copied_us = forgetting.deletions(self.database, record.key)[1] if is_fork else -1
        title = outline.title if past.first_us > max(forgotten_us, copied_us) else None
        return replace(
            record,
            since_us=last_us,
            started_us=min(record.started_us, max(past.first_us, forgotten_us)),
            updated_us=last_us,
            title=title or record.title,
            branch=outline.branch or record.branch,
            model=outline.model or record.model,
            scripted=record.scripted or outline.scripted,
        )
