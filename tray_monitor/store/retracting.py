"""On the server, takes back what a machine sent, including what it no longer has and so cannot overwrite."""

from tray_monitor.core.records import Conversation
from tray_monitor.core.sharing import Sharing, shared, shared_project
from tray_monitor.store import tracking
from tray_monitor.store.database import Database
from tray_monitor.store.shapes import decode


def tighten(database: Database, machine_id: str, sharing: Sharing) -> None:
    """Erase whatever this level does not send. For the machine's own name, see `rename`."""
    own = (f"{machine_id}*",)
    rows = database.execute("SELECT record, hidden FROM conversations WHERE key GLOB ? AND record IS NOT NULL", own)
    for record, hidden in rows.fetchall():
        conversation = decode(record, Conversation)
        if (bare := shared(conversation, sharing)) != conversation:
            tracking.put_row(database, bare, None, hidden=hidden)
    database.execute(
        """UPDATE answers SET record = CAST(json_remove(CAST(record AS TEXT), '$.request', '$.message') AS BLOB)
           WHERE conversation GLOB ?""",
        own,
    )
    database.execute("DELETE FROM prompts WHERE conversation GLOB ?", own)
    # The cause of a failed delivery can name a host or a path.
    database.execute(
        """UPDATE alerts SET channels = (
               SELECT json_group_object(key, iif(type = 'array' OR value GLOB 'failed*', 'failed', value))
               FROM json_each(channels))
           WHERE uid GLOB ? AND (instr(channels, 'failed') OR instr(channels, '['))""",
        own,
    )
    named = database.execute("SELECT key, project FROM conversations WHERE key GLOB ? AND record IS NULL", own)
    bare_names = [(shared_project(project, sharing), key) for key, project in named.fetchall()]
    database.execute_many("UPDATE conversations SET project = ?1 WHERE key = ?2 AND project IS NOT ?1", bare_names)
    if sharing is Sharing.NAMELESS:
        database.execute(
            """UPDATE answers SET record = CAST(json_set(CAST(record AS TEXT), '$.device', '') AS BLOB)
               WHERE conversation GLOB ?""",
            own,
        )


def rename(database: Database, machine_id: str, name: str) -> None:
    """Change a machine's name in all its conversations, also in the rows that are kept only for their totals."""
    database.execute(
        """UPDATE conversations SET machine = ?2, record = CAST(json_set(CAST(record AS TEXT), '$.machine', ?2) AS BLOB)
           WHERE key GLOB ?1 AND machine != ?2""",
        (f"{machine_id}*", name),
    )


def delete_limits(database: Database, machine_id: str) -> None:
    database.execute("DELETE FROM plan_limits WHERE machine_id = ?", (machine_id,))
    database.execute("DELETE FROM alerts WHERE conversation IS NULL AND uid GLOB ?", (f"{machine_id}*",))
