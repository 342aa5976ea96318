"""The routes that only the server has."""

import logging

from aiohttp import web

from tray_monitor.core import sync
from tray_monitor.server.hub import Hub, NotYourMachine
from tray_monitor.store.devices import Devices, Role
from tray_monitor.web.documents import iso_time
from tray_monitor.web.guard import DEVICE, Route, answer, read_body, refusal

log = logging.getLogger(__name__)


def server_routes(hub: Hub, devices: Devices) -> list[Route]:
    async def health(request: web.Request) -> web.Response:
        return answer({"status": "ok"})

    async def receive(request: web.Request) -> web.Response:
        batch = await read_body(request, sync.Batch)
        try:
            accepted, receipt = hub.receive(request[DEVICE].id, batch)
        except NotYourMachine:
            return refusal(403, "That machine id belongs to another device.")
        if receipt.rejected:
            log.warning("Left out %d records from %s: %s", len(receipt.rejected), batch.machine_id, receipt.rejected[0])
        return answer(receipt, status=200 if accepted else 409)

    async def invite(request: web.Request) -> web.Response:
        return answer({"code": devices.invite(Role.VIEWER)})

    async def list_devices(request: web.Request) -> web.Response:
        listed = [
            {"id": each.id, "name": each.name, "role": each.role, "paired_at": iso_time(each.paired_us)}
            | {"own": each.id == request[DEVICE].id}
            for each in devices.all()
        ]
        return answer({"devices": listed})

    async def revoke(request: web.Request) -> web.Response:
        caller, named = request[DEVICE], request.match_info["id"]
        device = caller if named == "own" else next((each for each in devices.all() if each.id == named), None)
        if device is None:
            return refusal(404, "There is no such device.")
        if device.id != caller.id and (caller.role, device.role) != (Role.MACHINE, Role.VIEWER):
            return refusal(403, f"Do that on the server: tray-monitor server revoke {device.id}")
        devices.revoke(device.id)
        return answer()

    return [
        Route("GET", "/healthz", health, None),
        Route("POST", sync.SYNC_PATH, receive, {Role.MACHINE}),
        Route("POST", "/api/v1/invites", invite, {Role.MACHINE}),
        Route("GET", "/api/v1/devices", list_devices, {Role.MACHINE}),
        Route("DELETE", "/api/v1/devices/{id}", revoke, {Role.MACHINE, Role.VIEWER}),
    ]
