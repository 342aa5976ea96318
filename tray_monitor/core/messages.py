"""What the product tells a person, as a code with values. `text/` puts it into words, in the reader's language."""

import errno
from typing import Self

_WORDED_ERRNOS = {
    errno.EACCES: "os_denied",
    errno.EPERM: "os_denied",
    errno.ENOENT: "os_missing",
    errno.EEXIST: "os_exists",
    errno.ENOSPC: "os_disk_full",
    errno.EROFS: "os_read_only",
    errno.EISDIR: "os_is_a_folder",
    errno.ENOTDIR: "os_not_a_folder",
    errno.EADDRINUSE: "os_port_in_use",
}


class Message:
    """A sentence or a phrase of the catalogue. A value is another message, a tuple of them, or shown as it is."""

    __slots__ = ("code", "values")

    def __init__(self, code: str, /, **values: object) -> None:
        self.code = code
        self.values = values

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Message) and (self.code, self.values) == (other.code, other.values)

    def __hash__(self) -> int:
        return hash(self.code)

    def __repr__(self) -> str:
        return f"{self.code} {self.values}" if self.values else self.code


class UserError(Exception):
    """A failure whose message says what happened and what to do."""

    def __init__(self, code: str, /, **values: object) -> None:
        self.message = Message(code, **values)
        super().__init__(self.message)

    @classmethod
    def of(cls, message: Message) -> Self:
        return cls(message.code, **message.values)


def os_cause(error: OSError) -> Message:
    """Why the operating system refused. A rare cause is quoted in the system's own words."""
    if code := _WORDED_ERRNOS.get(error.errno or 0):
        return Message(code)
    return Message("quoted", text=error.strerror or str(error))
