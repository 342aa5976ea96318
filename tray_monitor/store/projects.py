"""The projects' roots and names, and which conversation belongs to which. Write only in a transaction.

Each write costs a few look-ups for each folder of one path, however many projects share a name.
"""

from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from tray_monitor.core.records import Conversation
from tray_monitor.core.roots import Root, Sighting
from tray_monitor.store.database import Database
from tray_monitor.store.search import words_of
from tray_monitor.store.shapes import decode

_MAX_NAMESAKES = 500
_MEMBERS = """project_members AS members JOIN conversations ON key = conversation
              JOIN projects ON id = members.project"""


class Known(NamedTuple):
    id: str
    name: str
    root: Root
    is_certain: bool
    is_repository: bool


def find(database: Database, id: str | None) -> Known | None:
    row = database.execute("SELECT name, path, is_certain, is_repository FROM projects WHERE id = ?", (id,)).fetchone()
    return Known(id, row[0], Root.from_text(row[1]), bool(row[2]), bool(row[3])) if id and row else None


def of_conversation(database: Database, key: str) -> Known | None:
    row = database.execute("SELECT project FROM project_members WHERE conversation = ?", (key,)).fetchone()
    return find(database, row[0]) if row else None


def is_placed(database: Database, key: str) -> bool:
    return database.has("project_members WHERE conversation = ?", key)


def awaits_place(database: Database, key: str) -> bool:
    return database.has("conversations WHERE key = ?", key) and not is_placed(database, key)


def put(database: Database, sighting: Sighting) -> set[str]:
    """Add or update a project. Returns the ids of the projects whose names have changed, a new one included."""
    root, old = sighting.root, find(database, sighting.root.id)
    database.execute(
        "INSERT OR REPLACE INTO projects VALUES (?, ?, ?, ?, ?, ?)",
        (root.id, old.name if old else "", root.text, _folded(root), sighting.is_certain, sighting.is_repository),
    )
    _set_endings(database, root.id, old and old.root, root)
    return _rename(database, _sharers(database, root) | (_sharers(database, old.root) if old else set()))


def merge(database: Database, known: Known, into: str) -> set[str]:
    database.execute("UPDATE project_members SET project = ? WHERE project = ?", (into, known.id))
    return {into} | remove_if_empty(database, known)


def remove_if_empty(database: Database, known: Known) -> set[str]:
    """Remove a project that has no conversation, and return the ids of the projects whose names got shorter."""
    if database.has("project_members WHERE project = ?", known.id):
        return set()
    database.execute("DELETE FROM projects WHERE id = ?", (known.id,))
    _set_endings(database, known.id, known.root, None)
    return _rename(database, _sharers(database, known.root))


def cut_path(database: Database, known: Known) -> bool:
    """Forget most of a project's path, unless one of its conversations still holds the path. No name changes."""
    cut = known.root.cut(known.name)
    if cut == known.root or database.has(f"{_MEMBERS} WHERE id = ? AND record IS NOT NULL", known.id):
        return False
    database.execute("UPDATE projects SET path = ?, folded_path = ? WHERE id = ?", (cut.text, _folded(cut), known.id))
    _set_endings(database, known.id, known.root, cut)
    return True


def uncertain_below(database: Database, root: Root) -> list[Known]:
    query = "SELECT id FROM projects WHERE NOT is_certain AND folded_path > ?1 || '/' AND folded_path < ?1 || '0'"
    found = (find(database, id) for (id,) in database.execute(query, (_folded(root),)).fetchall())
    return [each for each in found if each and any(above.id == root.id for above in each.root.above())]


def set_member(database: Database, key: str, id: str | None) -> None:
    database.execute("INSERT OR REPLACE INTO project_members VALUES (?, ?)", (key, id))


def some_members(database: Database, id: str, limit: int) -> list[str]:
    query = "SELECT conversation FROM project_members WHERE project = ? LIMIT ?"
    return [key for (key,) in database.execute(query, (id, limit))]


def name_conversation(database: Database, key: str, name: str, paths: tuple[str, ...]) -> None:
    """Set the project's name of a conversation that is not in the app's memory, and add `paths` to its own."""
    row = database.execute("SELECT project, record FROM conversations WHERE key = ?", (key,)).fetchone()
    if row and row[1]:
        record = renamed(decode(row[1], Conversation), name, paths)
        query = "UPDATE conversations SET record = ?, words = ? WHERE key = ?"
        database.execute(query, (msgspec.json.encode(record), words_of(record), key))
    if row and row[0] != name:
        query = "UPDATE conversations SET seq = ?, project = ? WHERE key = ?"
        database.execute(query, (database.next_seq(), name, key))


def renamed(record: Conversation, name: str, paths: tuple[str, ...]) -> Conversation:
    return replace(record, project=name, project_paths=tuple(dict.fromkeys((*paths, *record.project_paths))))


# Each of the queries below reads the whole history.


def misnamed(database: Database) -> list[str]:
    """The keys of the conversations that bear an earlier name of their project, the open and the newest first."""
    query = f"SELECT key FROM {_MEMBERS} WHERE conversations.project IS NOT name ORDER BY ended, since_us DESC"
    return [key for (key,) in database.execute(query)]


def unplaced(database: Database) -> list[tuple[str, str, str, str | None, str | None, str | None]]:
    """The key, folder, project, branch, worktree and WSL distribution of each conversation that format 1 left."""
    fields = (f"json_extract(CAST(record AS TEXT), '$.{name}')" for name in ("branch", "worktree", "wsl"))
    return database.execute(
        f"""SELECT key, json_extract(CAST(record AS TEXT), '$.folder') AS folder, project, {", ".join(fields)}
            FROM conversations WHERE key NOT IN (SELECT conversation FROM project_members) AND project IS NOT NULL
                AND CASE WHEN json_valid(CAST(record AS TEXT)) THEN folder IS NOT NULL END
            ORDER BY ended, since_us DESC"""
    ).fetchall()


def without_records(database: Database) -> list[str]:
    """The ids of the projects that have only totals, or no conversation at all."""
    query = """SELECT id FROM projects WHERE NOT EXISTS (
                   SELECT 1 FROM project_members AS members JOIN conversations ON key = conversation
                   WHERE members.project = id AND record IS NOT NULL)"""
    return [id for (id,) in database.execute(query)]


def namesakes(database: Database) -> tuple[str, ...]:
    """The names that are longer than a folder's, most lately used first."""
    query = f"SELECT name FROM {_MEMBERS} WHERE instr(name, '/') GROUP BY id ORDER BY max(since_us) DESC LIMIT ?"
    return tuple(name for (name,) in database.execute(query, (_MAX_NAMESAKES,)))


def _folded(root: Root) -> str:
    return "/".join(root.parts).casefold()


def _set_endings(database: Database, id: str, old: Root | None, new: Root | None) -> None:
    if old:
        rows = [(ending.casefold(), id) for ending in old.endings()]
        database.execute_many("DELETE FROM project_endings WHERE folded = ? AND project = ?", rows)
    if new:
        added = [(ending.casefold(), id, None if new.ignores_case else ending) for ending in new.endings()]
        database.execute_many("INSERT OR IGNORE INTO project_endings VALUES (?, ?, ?)", added)


def _sharers(database: Database, root: Root) -> set[str]:
    """The projects whose names may depend on this root. An ending that many share is nobody's name either way."""
    query = "SELECT project FROM project_endings WHERE folded = ? LIMIT 5"
    sharers = (database.execute(query, (ending.casefold(),)).fetchall() for ending in root.endings())
    return {id for rows in sharers if len(rows) < 5 for (id,) in rows}


def _rename(database: Database, ids: set[str]) -> set[str]:
    def is_taken(ending: str, id: str) -> bool:
        others = "project_endings WHERE folded = ? AND project != ? AND coalesce(exact = ?, 1)"
        return database.has(others, ending.casefold(), id, ending)

    changed = set()
    for known in filter(None, (find(database, id) for id in ids)):
        free = (ending for ending in known.root.endings() if not is_taken(ending, known.id))
        name = next(free, f"{known.root.tag}/{known.root.parts[-1]}")
        if name != known.name:
            database.execute("UPDATE projects SET name = ? WHERE id = ?", (name, known.id))
            changed.add(known.id)
    return changed
