"""Carries messages between the app and a worker. Each is a length, followed by MessagePack."""

from typing import IO, TypeVar

import msgspec

_LENGTH_BYTES = 4

_Message = TypeVar("_Message")


def send(stream: IO[bytes], message: object) -> None:
    data = msgspec.msgpack.encode(message)
    stream.write(len(data).to_bytes(_LENGTH_BYTES) + data)
    stream.flush()


def receive(stream: IO[bytes], shape: type[_Message]) -> _Message:
    """Block until the next message has come, and return it. Raises EOFError once the other side has ended."""
    length = int.from_bytes(stream.read(_LENGTH_BYTES))
    data = stream.read(length)
    if not data or len(data) < length:
        raise EOFError
    return msgspec.msgpack.decode(data, type=shape)
