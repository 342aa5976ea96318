"""Lets a phone know which machines have accepted it. Only for showing: each machine checks every answer itself."""

from collections.abc import Callable

from aiohttp import web

from tray_monitor.server.machines import Machines
from tray_monitor.store.devices import Devices, Role
from tray_monitor.web.guard import DEVICE, Route, answer, read_body
from tray_monitor.web.server_api import ACCEPTANCE_PATH, Acceptance


def acceptance_routes(machines: Machines, devices: Devices, changed: Callable[[], None]) -> list[Route]:
    async def take(request: web.Request) -> web.Response:
        devices.note_accepted_phones(request[DEVICE].id, (await read_body(request, Acceptance)).phones)
        changed()
        return answer()

    async def tell(request: web.Request) -> web.Response:
        phone, accepted = request[DEVICE].id, devices.accepted_phones()
        told = [
            {"id": machine_id, "accepted": phone in accepted[device.id]}
            for device in devices.all()
            if device.id in accepted
            for machine_id in machines.ids_of(device.id)
        ]
        return answer({"machines": told})

    return [Route("POST", ACCEPTANCE_PATH, take, {Role.MACHINE}), Route("GET", ACCEPTANCE_PATH, tell, {Role.VIEWER})]
