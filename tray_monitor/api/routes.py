"""The list of all that the PC's listener serves."""

from collections.abc import Callable
from functools import partial

from aiohttp import web

from tray_monitor.alerts.channels.ntfy import Ntfy
from tray_monitor.answers.waiting_requests import WaitingRequests
from tray_monitor.api.agent_routes import agent_routes
from tray_monitor.api.answer_routes import answer_routes
from tray_monitor.api.command_routes import command_routes
from tray_monitor.api.dashboard_routes import dashboard_routes
from tray_monitor.api.hook_route import hook_route
from tray_monitor.api.link_routes import ask_server, link_routes
from tray_monitor.api.listener import Listener
from tray_monitor.api.ntfy_routes import ntfy_routes
from tray_monitor.api.price_routes import price_routes
from tray_monitor.api.wsl_routes import wsl_routes
from tray_monitor.connect.connector import Connector
from tray_monitor.core.frontend import Frontend, Operations, Snapshot
from tray_monitor.core.parts import Changed, Clock
from tray_monitor.core.phone import Pc
from tray_monitor.link.link import Link
from tray_monitor.link.peers import Peers
from tray_monitor.prices.keeper import PriceKeeper
from tray_monitor.store.database import Database
from tray_monitor.system.live_settings import LiveSettings
from tray_monitor.tracking.conversations import Conversations
from tray_monitor.tracking.disclosure import Disclosure
from tray_monitor.tracking.intake import Intake
from tray_monitor.tracking.receiver import Receiver
from tray_monitor.web.guard import READERS, Route
from tray_monitor.web.live import LiveStream
from tray_monitor.web.pages import page_routes
from tray_monitor.web.read_routes import Others, read_routes
from tray_monitor.web.sign_in import sign_in_routes


def pc_routes(
    *,
    database: Database,
    settings: LiveSettings,
    conversations: Conversations,
    disclosure: Disclosure,
    intake: Intake,
    receiver: Receiver,
    requests: WaitingRequests,
    link: Link,
    peers: Peers,
    ntfy: Ntfy,
    prices: PriceKeeper,
    connector: Connector,
    operations: Operations,
    status: Callable[[], Snapshot],
    listener: Listener,
    stream: LiveStream,
    desktop: Frontend | None,
    pc: Pc | None,
    quit: Callable[[], None],
    changed: Changed,
    clock: Clock,
) -> list[Route]:
    home = database.home
    others = Others(lambda: peers.conversations, partial(ask_server, link, "GET"))
    abilities = {"senses_presence": pc is not None and desktop is not None, "keeps_awake": pc is not None}
    after_events = [
        *answer_routes(requests, link, changed),
        *dashboard_routes(database, settings, operations, status, desktop),
        *agent_routes(connector),
        *wsl_routes(connector),
        *link_routes(database, link, settings, lambda: disclosure.machine_name(conversations.machine), clock),
        *price_routes(home, prices, operations, changed),
        *ntfy_routes(home, ntfy),
        *read_routes(home, clock, others=others, pc=status),
        Route("GET", "/api/v1/events", stream.serve, READERS),
    ]
    return [
        hook_route(receiver, intake, requests, lambda: listener.endpoint),
        *command_routes(intake, operations, status, listener, desktop, quit),
        *(_after_events(intake, route) for route in after_events),
        *sign_in_routes(listener.devices, host="desktop", machine_id=conversations.machine.id, **abilities),
        *page_routes(on_pc=True),
    ]


def _after_events(intake: Intake, route: Route) -> Route:
    """Make a request wait for every event whose hook has been answered, since that may still wait for a file."""

    async def handle(request: web.Request) -> web.StreamResponse:
        await intake.settled()
        return await route.handler(request)

    return route._replace(handler=handle)
