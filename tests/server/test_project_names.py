import pytest

from tests.collector.test_projects import turn
from tests.importing.sessions import session, stored_bytes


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
    assert spenders() == {"client-a/frontend": 2, "client-b/frontend": 1}
    assert (b"secret-old" in (stored := stored_bytes(pair.server.home)), b"secret-live" in stored) == (
        False,
        not status_only,
    )
