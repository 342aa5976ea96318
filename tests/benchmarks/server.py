"""What an event costs as history grows, a backlog drained to a real server, and many machines on one."""

import asyncio
import secrets
import statistics
import time
from contextlib import closing

import msgspec
from yarl import URL

from tests.benchmarks.scratch import TrayApp, scaled, scratch_home
from tests.benchmarks.table import Row, amount, compare, limit, percentile
from tests.server.in_process import Machine, Pair, Running
from tests.support.app import eventually
from tests.support.relay import Relay
from tests.support.server import Server
from tests.support.simulation import Simulation
from tray_monitor.agents.agent import Report
from tray_monitor.app.wiring import TrackingParts
from tray_monitor.core import sync
from tray_monitor.core.events import PromptSubmitted, SessionEnded, Signal, TurnEnded
from tray_monitor.core.records import Conversation, Response, State, Usage
from tray_monitor.link.client import ServerClient
from tray_monitor.store.database import Database
from tray_monitor.system.clock import system_clock
from tray_monitor.system.home import Home
from tray_monitor.system.live_settings import LiveSettings
from tray_monitor.web.documents import now_document

USAGE = Usage(100, 10, 1000, 20)
CONVERSATIONS, RESPONSES_EACH = 2000, 48  # With its record and its timeline, each is 50 records.
MACHINES, BATCHES_EACH, BATCH_EVERY_S = 200, 30, 1.0
TURNS, SCRIPTED_RUNS = 2000, 5000


def stored_responses(server):
    return server.get("/api/v1/usage")["total"]["responses"]


def drain_backlog(server, home, conversations):
    parts, start_us = TrackingParts(Database.open(home), LiveSettings(home)), system_clock() - 86_400 * 10**6
    for number in range(conversations):
        events = (PromptSubmitted(text="Fix the login test"), TurnEnded(State.DONE), SessionEnded())
        signals = [Signal(start_us + number * 10 + step, event) for step, event in enumerate(events)]
        responses = [Response(f"{number}-{each}", start_us, "gpt-5", USAGE) for each in range(RESPONSES_EACH)]
        with parts.conversations.changing() as changed:
            parts.conversations.apply("codex", Report(f"c-{number}", signals, responses))
        parts.changed(changed)
        parts.conversations.release(*changed)
    parts.database.close()
    with TrayApp(home) as app:
        start_s = time.monotonic()
        records = app.request("POST", "/api/v1/server/connect", {"url": server.url, "code": server.invite()})
        while stored_responses(server) < conversations * RESPONSES_EACH:
            time.sleep(0.25)
        eventually(lambda: len(server.conversations()), conversations)
        return limit(f"Forwarding a backlog of {records['link']['waiting']:,}", time.monotonic() - start_s, "s", 60)


async def be_machine(server, token, number, batches, answers_s):
    """One change of state and one response a second, while listening for the other machines as a real one does."""

    async def listen():
        async for _ in client.events(sync.PEERS_PATH, msgspec.Raw):
            pass

    id, mark = f"{number:016x}", sync.Mark(1)
    async with ServerClient(URL(server.url), "", token) as client:
        listening = asyncio.create_task(listen())
        await asyncio.sleep(number / MACHINES * BATCH_EVERY_S)
        for step in range(1, batches + 1):
            now_us, key, to = system_clock(), id + "0" * 16, sync.Mark(1, step, str(step))
            times = dict.fromkeys(("since_us", "started_us", "updated_us"), now_us)
            state = State.WORKING if step % 2 else State.DONE
            conversation = Conversation(key=key, machine_id=id, machine=id, agent="codex", id="c", state=state, **times)
            response = sync.ResponseRecord(
                key, "codex", str(step), now_us, time.strftime("%Y-%m-%d"), "gpt-5", 0, USAGE
            )
            records = [
                msgspec.Raw(msgspec.json.encode(each)) for each in (sync.ConversationRecord(conversation), response)
            ]
            batch = sync.Batch(machine_id=id, machine=id, now_us=now_us, start=mark, to=to, records=records)
            start_s = time.monotonic()
            mark = (await client.request("POST", sync.SYNC_PATH, batch, sync.Receipt)).mark
            answers_s.append(time.monotonic() - start_s)
            await asyncio.sleep(BATCH_EVERY_S - answers_s[-1])
        assert not listening.done()
        listening.cancel()
        await asyncio.wait([listening])


async def many_machines(server, machines, batches):
    before, answers_s = stored_responses(server), []
    tokens = [server.pair("machine", f"machine {number}") for number in range(machines)]
    await asyncio.gather(*(be_machine(server, token, at, batches, answers_s) for at, token in enumerate(tokens)))
    stored, sent = stored_responses(server) - before, machines * batches
    what = f"{machines} machines on one server, {stored:,} of {sent:,} stored: answer, p95"
    return Row(what, amount(percentile(answers_s, 95) * 1000, "ms"), target="none lost", met=stored == sent)


def forwarded_kb(pair, relay, id, turns):
    """What one more turn sends, after so many."""
    for number in range(turns):
        pair.turn(id, f"{id}-{number}")
    pair.forward()
    relay.batches.clear()
    pair.turn(id, f"{id}-last")
    pair.forward()
    return sum(len(body) for _, body in relay.batches) / 1000


def event_ms(machine, runs):
    """The server's work to take one change and tell phones and PCs of it, after so many more scripted runs."""

    def finished_run():
        key = machine.id + secrets.token_hex(8)
        return machine.conversation("done", key=key, scripted=True, ended=True, project="batch")

    def one_event():
        start_s = running.call(time.thread_time)
        machine.send(finished_run())
        running.call(lambda: msgspec.json.encode((now_document(hub.snapshot()), hub.peers())))
        return running.call(time.thread_time) - start_s

    running, hub = machine.running, machine.running.server.hub
    for start in range(0, runs, 500):
        machine.send(*(finished_run() for _ in range(min(500, runs - start))))
    return statistics.median(one_event() for _ in range(40)) * 1000


def flat_costs(home, scale):
    turns, runs = scaled(TURNS, scale, least=40) // 40 * 40, scaled(SCRIPTED_RUNS, scale, least=100)
    (server_home := Home(home.root.with_name("in-process"))).root.mkdir()
    with Running(server_home) as running, Relay(running.port) as relay, closing(Simulation(home)) as pc:
        pair = Pair(pc, running)
        pair.url = relay.url
        short, long = forwarded_kb(pair, relay, "a", turns // 10), forwarded_kb(pair, relay, "b", turns)
        yield compare(f"Forwarded for a turn after {turns:,}", long, "kB", "after a tenth", short, ratio_at_most=1.2)
        machine = Machine(running)
        few, many = event_ms(machine, runs // 10), event_ms(machine, runs - runs // 10)
        what = f"The server's CPU for an event after {runs:,} scripted runs"
        yield compare(what, many, "ms", "after a tenth", few, ratio_at_most=1.5)


def run(scale):
    with scratch_home() as home:
        yield from flat_costs(home, scale)
    with scratch_home() as home:
        server = Server(home.root.with_name("host"))
        server.start()
        try:
            yield drain_backlog(server, home, scaled(CONVERSATIONS, scale))
            yield asyncio.run(many_machines(server, scaled(MACHINES, scale), scaled(BATCHES_EACH, scale)))
        finally:
            server.close()
