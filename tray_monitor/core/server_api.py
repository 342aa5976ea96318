"""What a machine asks of the server besides forwarding (core/sync.py) and offers (core/answers.py)."""

from typing import Annotated

from msgspec import Meta, Struct

from tray_monitor.core import sync

DEVICES_PATH = "/api/v1/devices"
INVITES_PATH = "/api/v1/invites"
HELD_PATH = "/api/v1/held"
ACCEPTANCE_PATH = "/api/v1/acceptance"
# Every device can read a machine's id. Only its own database has this, and it goes with each batch.
SECRET_HEADER = "Machine-Secret"


class Invite(Struct):
    code: str


class ListedDevice(Struct):
    id: str
    name: str
    role: str
    paired_at: str | None
    own: bool


class DeviceList(Struct):
    devices: list[ListedDevice]


class Acceptance(Struct):
    """The ids of the phones that a machine has accepted."""

    phones: Annotated[list[Annotated[str, Meta(max_length=64)]], Meta(max_length=1000)]


class Held(Struct):
    """The conversations that the server has from one machine, under its present id and its earlier ones."""

    keys: list[sync.Key]


class Deletions(Struct):
    deletions: Annotated[list[sync.DeletionRecord], Meta(max_length=sync.MAX_BATCH_RECORDS)]
