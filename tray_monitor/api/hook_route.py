"""Takes a hook's event, and keeps a permission request's hook waiting for the user's answer."""

from collections.abc import Callable
from contextlib import suppress

from aiohttp import web

from tray_monitor.answers.waiting_requests import Waiting, WaitingRequests
from tray_monitor.core.answers import HOOK_WAIT_S, Answer, denial_message
from tray_monitor.core.messages import Message
from tray_monitor.hook.endpoint import HOOK_PATH, Endpoint
from tray_monitor.store.devices import Role
from tray_monitor.system.background import is_set_within
from tray_monitor.tracking.intake import Applied, Intake
from tray_monitor.web.guard import Route, refusal

_REVIEW_S = 1  # No signal says that a request has expired, or that the settings file was edited.


def hook_route(
    intake: Intake, applied: Applied, requests: WaitingRequests, current_endpoint: Callable[[], Endpoint]
) -> Route:
    async def deliver(request: web.Request) -> web.StreamResponse:
        envelope, endpoint = await request.read(), current_endpoint()
        if not await intake.receive(envelope, applied):
            return refusal(503, Message("event_not_stored"))
        if requests.may_open(envelope):
            await intake.settled()
            if waiting := requests.open(envelope):
                return await hold(request, endpoint, waiting)
        return web.Response(body=endpoint.stored_reply)

    async def hold(request: web.Request, endpoint: Endpoint, waiting: Waiting) -> web.StreamResponse:
        """Keep the hook until its request is settled. aiohttp cancels this if the hook goes away."""
        response = web.StreamResponse()
        try:
            with suppress(ConnectionError):
                await response.prepare(request)
                await response.write(endpoint.wait_reply(HOOK_WAIT_S))
                while not waiting.settled.is_set():
                    await is_set_within(waiting.settled, _REVIEW_S)
                    requests.review()
                if waiting.answer:
                    await response.write(_decision_line(endpoint, waiting, waiting.answer))
        finally:
            requests.release(waiting)
        return response

    return Route("POST", HOOK_PATH, deliver, {Role.HOOK})


def _decision_line(endpoint: Endpoint, waiting: Waiting, answer: Answer) -> bytes:
    kind = waiting.ask.content.layout.kind
    if answer.behavior == "deny":
        return endpoint.deny_line(denial_message(answer.message, kind))
    if kind == "tool":
        return endpoint.allow_line
    return endpoint.input_line(waiting.tool_input, answer.answers, accept_edits=answer.mode == "accept_edits")


def after_events(intake: Intake, route: Route) -> Route:
    """Make a route's requests wait until every event whose hook has been answered has also been applied."""

    async def handle(request: web.Request) -> web.StreamResponse:
        await intake.settled()
        return await route.handler(request)

    return route._replace(handler=handle)
