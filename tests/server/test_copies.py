"""A data folder that is copied becomes a machine of its own, and one that is moved or restored does not."""

import json
import shutil
from contextlib import ExitStack

import pytest

from tests.server.in_process import Machine, Pair
from tests.server.test_forwarding import link, turn
from tests.support.app import App, cli, eventually, run_hook
from tests.support.payloads import BASH, claude, cursor
from tests.support.server import as_machine, http
from tests.support.simulation import Simulation, envelope
from tray_monitor.core import sync
from tray_monitor.core.records import DAY_US
from tray_monitor.link.client import LinkError
from tray_monitor.system.home import Home


def copy_folder(home, root, name="laptop"):
    shutil.copytree(home.root, root, ignore=shutil.ignore_patterns("endpoint", "control.json"))
    (root / "settings.toml").write_text(f'machine_name = "{name}"')
    return Home(root)


def machine_id(pair):
    return pair.pc.parts.conversations.machine.id


def rows(conversations):
    return sorted((each["id"], each["machine"], each["state"]) for each in conversations)


def totals(server):
    """The conversations, responses, whole minutes of waiting, and alerts."""
    usage, history = server.get("/api/v1/usage"), server.get("/api/v1/history")
    listed = rows(server.get("/api/v1/conversations?all=1")["conversations"])
    return listed, usage["total"]["responses"], round(usage["waited_s"] / 60), len(history["alerts"])


SHARED = [("c-1", "desk", "done"), ("s-1", "desk", "done")]


@pytest.fixture
def desk(pair):
    """Two conversations, one response, a wait of a minute and three alerts."""
    pair.configure('machine_name = "desk"')
    pair.turn()
    pair.pc.send(*claude("UserPromptSubmit", prompt="Fix it"))
    pair.pc.send(*claude("PermissionRequest", **BASH))
    pair.pc.sleep(60)
    pair.pc.send(*claude("PostToolUse", **BASH))
    pair.pc.send(*claude("Stop"))
    return pair


@pytest.fixture
def copy_of(tmp_path):
    def copy(pair, *, on_another_pc, token=None, name="laptop"):
        """From another PC, the original's folder cannot be seen."""
        original, root = pair.pc, pair.pc.home.root
        original.stop()
        home = copy_folder(original.home, tmp_path / name, name)
        hidden = root.rename(tmp_path / "hidden") if on_another_pc else root
        simulation = Simulation(home, ahead_s=600)
        stack.callback(simulation.close)
        hidden.rename(root)
        original.start()
        return Pair(simulation, pair.server, token)

    with ExitStack() as stack:
        yield copy


@pytest.mark.slow
@pytest.mark.parametrize("on_another_pc", [False, True])
@pytest.mark.parametrize("with_token", [False, True])
@pytest.mark.parametrize("was_sent", [False, True])
def test_copies_that_run_in_turns_are_two_machines_with_one_history(desk, copy_of, on_another_pc, with_token, was_sent):
    if was_sent:
        desk.forward(leaving=True)
    laptop = copy_of(desk, on_another_pc=on_another_pc, token=desk.token if with_token else None)
    laptop.turn("on the laptop", "g-2")
    laptop.forward(leaving=True)
    assert totals(desk.server)[1:] == (2, 1, 4)
    desk.turn("on the desk", "g-3")
    for each in (desk, laptop, desk):
        each.forward(leaving=True)
    own = [("on the desk", "desk", "done"), ("on the laptop", "laptop", "done")]
    assert totals(desk.server) == (sorted(SHARED + own), 3, 1, 5)
    statuses = desk.server.peers().machines
    assert {each.name: each.id for each in statuses} == {"desk": machine_id(desk), "laptop": machine_id(laptop)}
    assert [each.pc.usage()["total"]["responses"] for each in (desk, laptop)] == [2, 2]


def test_two_copies_of_a_folder_that_never_runs_again_keep_their_own_work(desk, copy_of):
    copies = {name: copy_of(desk, on_another_pc=True, name=name) for name in ("first", "second")}
    for name, each in copies.items():
        each.turn(name, f"g-{name}")
        each.forward(leaving=True)
        desk.server.pass_time(1)
    for each in copies.values():
        each.forward(leaving=True)
    listed = [("c-1", "first"), ("first", "first"), ("s-1", "first"), ("second", "second")]
    assert totals(desk.server) == ([(*each, "done") for each in listed], 3, 1, 5)


def test_a_shared_conversation_that_goes_on_in_the_copy_counts_only_what_is_new(desk, copy_of):
    desk.forward()
    laptop = copy_of(desk, on_another_pc=False)
    laptop.forward()
    laptop.turn("c-1", "g-2")
    laptop.forward()
    assert totals(desk.server) == (sorted([*SHARED, ("c-1", "laptop", "done")]), 2, 1, 4)
    assert (len(laptop.pc.conversations()), len(desk.server.get("/api/v1/history")["changes"])) == (2, 8)


def test_a_copy_neither_revives_what_the_original_deleted_nor_recounts_what_has_expired(desk, copy_of):
    desk.forward()
    laptop = copy_of(desk, on_another_pc=False)
    desk.pc.delete(desk.pc.parts.conversations.key_of("claude", "s-1"))
    desk.forward()
    desk.server.now_us += 91 * DAY_US
    desk.server.tidy()
    laptop.forward()
    assert totals(desk.server) == ([], 1, 0, 0)


def test_what_was_deleted_before_the_copy_stays_deleted_in_it(desk, copy_of):
    late = envelope(*cursor("beforeSubmitPrompt", turn="g-9"), desk.pc.now_us - 1)
    desk.pc.delete(None)
    laptop = copy_of(desk, on_another_pc=False)
    laptop.pc.deliver(late)
    assert (machine_id(laptop) != machine_id(desk), laptop.pc.conversations()) == (True, [])


def test_a_copy_cannot_list_or_delete_the_originals_conversations_as_its_leftovers(desk, copy_of):
    laptop = copy_of(desk, on_another_pc=False, token=desk.token)
    for each in (desk, laptop):
        each.forward()
    url, headers = f"{desk.server.url}/api/v1/held", {sync.MACHINE_HEADER: machine_id(laptop)}
    body = {"deletions": [{"key": desk.pc.conversations()[0]["key"], "at_us": desk.pc.now_us}]}
    assert http("GET", url, desk.token, headers=headers)[1] == {"keys": []}
    assert http("POST", f"{url}/delete", desk.token, body, headers)[0] == 403


def test_a_folder_that_is_moved_moved_back_and_restored_stays_one_machine(desk, tmp_path):
    def go_on_at(root):
        desk.pc.home = Home(root)
        desk.pc.start()
        desk.forward(leaving=True)
        assert (machine_id(desk), [each.id for each in desk.server.peers().machines]) == (id, [id])
        desk.pc.stop()

    id, first, second = machine_id(desk), desk.pc.home.root, tmp_path / "moved"
    desk.forward(leaving=True)
    desk.pc.stop()
    shutil.copytree(first, tmp_path / "backup")
    go_on_at(first.rename(second))
    go_on_at(second.rename(first))
    for root in (first, second):
        shutil.rmtree(first)
        go_on_at(shutil.copytree(tmp_path / "backup", root))
    assert totals(desk.server) == (SHARED, 1, 1, 3)


def test_clones_of_one_disk_are_told_apart_but_a_late_request_is_not_a_clone(running):
    machine = Machine(running)
    stays = {run: sync.Stay("0" * 16, "1" * 16, run * 16, (), 0) for run in "ab"}
    assert [machine.send(stay=stays[run])[1]["is_copy"] for run in "ababba"] == [False] * 5 + [True]


def devices(server):
    return sorted(each["name"] for each in json.loads(server.cli("devices", "--json").stdout)["devices"])


@pytest.fixture
def start_copy(app, tmp_path):
    copy = App(Home(tmp_path / "copy"))

    def start():
        with as_machine(copy.home):
            copy.start()
        return copy

    yield start
    if copy.process:
        copy.kill()


@pytest.mark.slow
@pytest.mark.parametrize("on_another_pc", [False, True])
def test_two_running_copies_show_truly_and_pairing_one_leaves_the_other(
    server, app, home, tmp_path, start_copy, on_another_pc
):
    app.request("PATCH", "/api/v1/settings", {"machine_name": "desk"})
    server.connect(app)
    turn("shared")
    run_hook(*claude("UserPromptSubmit", "open"))
    eventually(lambda: len(server.conversations()), 2)
    id = app.get("/api/v1/me")["machine_id"]
    copy_folder(home, tmp_path / "copy")
    if on_another_pc:
        home.root.rename(tmp_path / "hidden")
    copy = start_copy()
    eventually(lambda: len(server.now()["machines"]), 2)
    if on_another_pc:
        (tmp_path / "hidden").rename(home.root)
    with as_machine(copy.home):
        run_hook(*claude("PermissionRequest", "asking", **BASH))
    expected = [("asking", "laptop", "needs_you"), ("open", "desk", "working"), ("shared", "desk", "done")]
    eventually(lambda: rows(server.conversations()), expected)
    eventually(lambda: rows(copy.get("/api/v1/conversations")["conversations"]), expected)
    assert (app.get("/api/v1/me")["machine_id"], devices(server)) == (id, ["desk, laptop", "phone"])
    server.connect(app)
    with as_machine(copy.home):
        turn("later")
    eventually(lambda: rows(server.conversations()), sorted([*expected, ("later", "laptop", "done")]))
    assert (devices(server), link(copy)["state"]) == (["desk", "laptop", "phone"], "connected")
    server.connect(copy)
    assert (devices(server), link(app)["state"]) == (["desk", "laptop", "phone"], "connected")


@pytest.mark.slow
def test_a_copy_that_has_never_run_leaves_the_originals_token_alone(server, app, home, tmp_path):
    server.connect(app)
    with as_machine(copy_folder(home, tmp_path / "paired")):
        cli("connect", server.url, server.invite())
    with as_machine(copy_folder(home, tmp_path / "left")):
        assert "stays valid" in cli("disconnect").stdout
    turn("c-1")
    eventually(lambda: len(server.conversations()), 1)


def test_revoking_a_token_stops_every_copy_that_has_it(desk, copy_of):
    laptop = copy_of(desk, on_another_pc=False, token=desk.token)
    for each in (desk, laptop):
        each.forward()
    [device] = [each.id for each in desk.server.call(desk.server.server.devices.all) if each.role == "machine"]
    desk.server.call(lambda: desk.server.server.devices.revoke(device))
    with pytest.raises(LinkError) as raised:
        laptop.forward()
    assert raised.value.status == 401
