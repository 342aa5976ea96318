import pytest

from tests.importing.sessions import session, stored_bytes
from tests.support.payloads import claude
from tests.tracking.test_projects import turn


@pytest.mark.slow
@pytest.mark.parametrize("status_only", [False, True])
def test_the_server_follows_a_longer_name_and_gets_no_more_of_an_imported_path(pair, status_only):
    def spenders():
        pair.pc.tidy()
        pair.forward()
        return {row["project"]: row["responses"] for row in pair.server.get("/api/v1/usage?by=project")["rows"]}

    pair.pc.configure(status_only=status_only)
    for days in (1, 200):
        session(f"s-{days}", days, cwd="/secret-old/client-a/frontend")
    pair.pc.import_past()
    assert spenders() == {"frontend": 2}
    turn(pair.pc, "b", "/secret-live/client-b/frontend")
    names = {"client-a/frontend": 2, "client-b/frontend": 1}
    if status_only:
        assert (sorted(spenders().values()), b"client-" in stored_bytes(pair.server.home)) == ([1, 2], False)
    else:
        assert spenders() == names
    assert (b"secret-old" in (stored := stored_bytes(pair.server.home)), b"secret-live" in stored) == (
        False,
        not status_only,
    )


def test_status_only_takes_the_folders_out_of_names_that_the_server_has(pair):
    session("old", 200, cwd="/code/client-a/frontend")
    pair.pc.import_past()
    turn(pair.pc, "b", "/code/client-b/frontend")
    pair.pc.tidy()
    pair.forward()
    assert b"client-a/frontend" in stored_bytes(pair.server.home)
    pair.pc.configure(status_only=True)
    pair.forward()
    names = [row["project"] for row in pair.server.get("/api/v1/usage?by=project")["rows"]]
    assert (len(names), b"client-" in stored_bytes(pair.server.home)) == (2, False)


def test_usage_that_has_expired_only_on_the_server_follows_a_longer_name(pair):
    pair.pc.configure(keep_days=0)
    session("a", 0, cwd="/code/client-a/frontend")
    for event in ("UserPromptSubmit", "Stop", "SessionEnd"):
        pair.pc.send(*claude(event, "a", cwd="/code/client-a/frontend"))
        pair.pc.wait(1)
    pair.forward()
    pair.server.pass_time(400 * 86_400)
    pair.server.tidy()
    assert pair.titles() == []
    turn(pair.pc, "b", "/code/client-b/frontend")
    pair.pc.tidy()
    pair.forward()
    rows = pair.server.get("/api/v1/usage?by=project")["rows"]
    assert {row["project"] for row in rows} == {"client-a/frontend", "client-b/frontend"}
