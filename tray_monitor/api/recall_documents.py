"""The documents of what is read on demand. Without a subject, each says that nothing is known. They block."""

from tray_monitor.tracking.recalling.changed_files import read_changed_files
from tray_monitor.tracking.recalling.reply import read_reply
from tray_monitor.tracking.recalling.resuming import resume_commands
from tray_monitor.tracking.recalling.subject import Subject
from tray_monitor.web.document_parts import Document, iso_time
from tray_monitor.web.formatted import formatted


def reply_document(subject: Subject | None, now_us: int, *, with_blocks: bool) -> Document:
    reply = read_reply(subject, now_us) if subject else None
    document: Document = {"text": reply.text if reply else None}
    if with_blocks:
        document["blocks"] = formatted(reply.text) if reply else []
    return document | ({"cut": True} if reply and reply.is_cut else {})


def files_document(subject: Subject | None) -> Document:
    changed = read_changed_files(subject) if subject else None
    if changed is None:
        return {"known": False, "turns": []}
    turns = [
        {"started_at": iso_time(started_us), "files": [each._asdict() for each in files]}
        for started_us, files in changed.by_turn.items()
    ]
    return {"known": True, "turns": turns} | ({"cut": True} if changed.is_cut else {})


def resume_document(subject: Subject | None) -> Document:
    commands = resume_commands(subject) if subject else {}
    return {"commands": [{"shell": shell, "command": command} for shell, command in commands.items()]}
