"""The routes that only the server has."""

import logging
from collections.abc import Callable

from aiohttp import web

from tray_monitor.core import server_api, sync
from tray_monitor.core.messages import Message
from tray_monitor.core.price_sheet import SHEET_PATH, PriceSheet
from tray_monitor.server.hub import Hub
from tray_monitor.server.machines import Machines, NotYourMachine
from tray_monitor.store import price_sheets, received
from tray_monitor.store.database import Database
from tray_monitor.store.devices import Devices, Role
from tray_monitor.web.document_parts import iso_time
from tray_monitor.web.guard import DEVICE, Route, answer, read_body, refusal

log = logging.getLogger(__name__)

_ACCEPTED_PHONES = "phones_accepted_by_machines"


def server_routes(
    database: Database, hub: Hub, machines: Machines, devices: Devices, changed: Callable[[], None]
) -> list[Route]:
    def own_ids(request: web.Request) -> list[str]:
        return machines.ids_for(request[DEVICE].id, request.headers.get(sync.MACHINE_HEADER))

    def accepted_phones() -> dict[str, list[str]]:
        """Return them by paired machine. This is only for showing: each machine checks every answer itself."""
        noted = database.meta_record(_ACCEPTED_PHONES, dict[str, list[str]]) or {}
        return {each.id: noted[each.id] for each in machines.statuses() if each.id in noted}

    async def health(request: web.Request) -> web.Response:
        return answer({"status": "ok"})

    async def receive(request: web.Request) -> web.Response:
        batch, secret = await read_body(request, sync.Batch), request.headers.get(server_api.SECRET_HEADER, "")
        try:
            accepted, receipt = await hub.receive(request[DEVICE].id, secret, batch)
        except NotYourMachine:
            return refusal(403, Message("machine_id_is_taken"))
        if receipt.rejected:
            log.warning("Left out %d records from %s: %s", len(receipt.rejected), batch.machine_id, receipt.rejected[0])
        return answer(receipt, status=200 if accepted else 409)

    async def held(request: web.Request) -> web.Response:
        return answer(server_api.Held([key for id in own_ids(request) for key in received.keys_of(database, id)]))

    async def delete(request: web.Request) -> web.Response:
        deletions, own = (await read_body(request, server_api.Deletions)).deletions, tuple(own_ids(request))
        if not all(each.key.startswith(own) for each in deletions):
            return refusal(403, Message("not_your_conversation"))
        hub.delete(deletions)
        return answer()

    async def take_prices(request: web.Request) -> web.Response:
        sheet, ids = await read_body(request, PriceSheet), own_ids(request)
        if not ids:
            return refusal(403, Message("machine_sent_nothing"))
        price_sheets.put_sheet(database, ids[0], ids[1:], sheet)
        changed()
        return answer()

    async def take_acceptance(request: web.Request) -> web.Response:
        # Two copies of a data folder may share a device, and each has a list of its own.
        body, machine_id = await read_body(request, server_api.Acceptance), request.headers.get(sync.MACHINE_HEADER, "")
        if machine_id not in machines.ids_of(request[DEVICE].id):
            return refusal(403, Message("not_your_machine"))
        database.set_meta_record(_ACCEPTED_PHONES, accepted_phones() | {machine_id: body.phones})
        changed()
        return answer()

    async def tell_acceptance(request: web.Request) -> web.Response:
        told = [{"id": id, "accepted": request[DEVICE].id in phones} for id, phones in accepted_phones().items()]
        return answer({"machines": told})

    async def invite(request: web.Request) -> web.Response:
        return answer(server_api.Invite(devices.invite(Role.VIEWER)))

    async def list_devices(request: web.Request) -> web.Response:
        own = request[DEVICE].id
        listed = [
            server_api.ListedDevice(each.id, each.name, each.role, iso_time(each.paired_us), each.id == own)
            for each in devices.all()
        ]
        return answer(server_api.DeviceList(listed))

    async def revoke(request: web.Request) -> web.Response:
        caller, named = request[DEVICE], request.match_info["id"]
        device = caller if named == "own" else next((each for each in devices.all() if each.id == named), None)
        if device is None:
            return refusal(404, Message("no_such_device"))
        if device.id != caller.id and (caller.role, device.role) != (Role.MACHINE, Role.VIEWER):
            return refusal(403, Message("revoke_on_the_server", id=device.id))
        place = request.headers.get(sync.PLACE_HEADER)
        if named == "own" and place and await hub.give_up(device.id, place):
            return answer(sync.GivenUp(is_shared=True))
        devices.revoke(device.id)
        return answer()

    return [
        Route("GET", "/healthz", health, None),
        Route("POST", sync.SYNC_PATH, receive, {Role.MACHINE}),
        Route("GET", server_api.HELD_PATH, held, {Role.MACHINE}),
        Route("POST", server_api.HELD_PATH + "/delete", delete, {Role.MACHINE}),
        Route("PUT", SHEET_PATH, take_prices, {Role.MACHINE}),
        Route("POST", server_api.ACCEPTANCE_PATH, take_acceptance, {Role.MACHINE}),
        Route("GET", server_api.ACCEPTANCE_PATH, tell_acceptance, {Role.VIEWER}),
        Route("POST", server_api.INVITES_PATH, invite, {Role.MACHINE}),
        Route("GET", server_api.DEVICES_PATH, list_devices, {Role.MACHINE}),
        Route("DELETE", server_api.DEVICES_PATH + "/{id}", revoke, {Role.MACHINE, Role.VIEWER}),
    ]
