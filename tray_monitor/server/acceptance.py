"""Lets a phone know which machines have accepted it. Only for showing: each machine checks every answer itself."""

from collections.abc import Callable

from aiohttp import web

from tray_monitor.core import sync
from tray_monitor.core.messages import Message
from tray_monitor.core.server_api import ACCEPTANCE_PATH, Acceptance
from tray_monitor.server.machines import Machines
from tray_monitor.store.devices import Devices, Role
from tray_monitor.web.guard import DEVICE, Route, answer, read_body, refusal


def acceptance_routes(machines: Machines, devices: Devices, changed: Callable[[], None]) -> list[Route]:
    def of_paired_machines() -> dict[str, list[str]]:
        noted = devices.accepted_phones()
        return {each.id: noted[each.id] for each in machines.statuses() if each.id in noted}

    async def take(request: web.Request) -> web.Response:
        # Two copies of a data folder may share a device, and each has a list of its own.
        machine_id, body = request.headers.get(sync.MACHINE_HEADER, ""), await read_body(request, Acceptance)
        if machine_id not in machines.ids_of(request[DEVICE].id):
            return refusal(403, Message("not_your_machine"))
        devices.note_accepted_phones(of_paired_machines() | {machine_id: body.phones})
        changed()
        return answer()

    async def tell(request: web.Request) -> web.Response:
        told = [{"id": id, "accepted": request[DEVICE].id in phones} for id, phones in of_paired_machines().items()]
        return answer({"machines": told})

    return [Route("POST", ACCEPTANCE_PATH, take, {Role.MACHINE}), Route("GET", ACCEPTANCE_PATH, tell, {Role.VIEWER})]
