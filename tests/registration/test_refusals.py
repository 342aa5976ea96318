import pytest

from tests.registration.files import file_of, ours, write
from tests.registration.rejected import REJECTED_BY_CURSOR
from tray_monitor.connect.registration.connections import inspect, install, uninstall
from tray_monitor.text import say

UNUSABLE = {
    "trailing comma": ("claude", '{\n  "a": [1,\n  ]\n}', "line 2: a trailing comma"),
    "missing comma": ("claude", '{\r\n"a": 1\r\n"b": 2}', "line 3: expecting ',' delimiter"),
    "cut off": ("claude", '{\n  "a": "b', "line 2: unterminated string"),
    "single backslash": ("claude", '{\n  "a": "C:\\Users"}', "line 2: invalid \\escape"),
    "typographic quotes": ("claude", "{\n  “a”: 1}", "not “ U+201C"),
    "full-width space": ("claude", '{\r\u3000"a": 1}', "line 2: only ASCII is allowed outside straight quotes"),
    "full-width digit": ("cursor", '{"version": \uff11}', "\uff11 U+FF11"),
    "full-width comma": ("codex", '{"hooks": {}\uff0c"description": ""}', "\uff0c U+FF0C"),
    "comment in a code page": ("cursor", "{\r// 설정\r}".encode("cp949"), "line 2: the file is not UTF-8"),
    "open comment": ("cursor", "{\n/* soon\n}", "line 2: a comment is not closed"),
    # These two took minutes while each opening searched to the end.
    "many open comments": ("cursor", "/* " * 100_000, "line 1: a comment is not closed"),
    "many escaped quotes": ("claude", '{"a": "' + '\\"' * 100_000, "line 1: unterminated string"),
    "half an emoji": ("codex", '{"\\ud83d": 1}', '"\\ud83d" is not allowed'),
    "grok bom": ("grok", "\ufeff{}", "(BOM)"),
    "two objects": ("claude", "{}\n{}", "line 2: extra data"),
    "nan": ("claude", '{\n"a": NaN}', "line 2: NaN is not JSON"),
    "deep": ("claude", "[" * 100_000, "line 1: a value is too deeply nested"),
    "utf-16": ("claude", "{}".encode("utf-16"), "line 1: the file is not UTF-8"),
    "utf-16 without a bom": ("claude", "{}".encode("utf-16-le"), "line 1: the file is not UTF-8"),
    "code page": ("claude", '{\n"a": "テスト"}'.encode("cp932"), "line 2: the file is not UTF-8"),
    "a list": ("claude", "[]", "line 1: the file does not hold an object"),
    "null hooks": ("claude", '{\n"hooks": null}', 'line 2: "hooks" is not an object'),
    "event is no list": ("claude", '{"hooks": {\n"Stop": {}}}', 'line 2: "Stop" is not a list'),
    "hooks twice": ("claude", '{"hooks": {},\n"hooks": {}}', 'line 2: "hooks" appears twice'),
    "event twice": ("codex", '{"hooks": {"Stop": [],\n"Stop": []}}', 'line 2: "Stop" appears twice'),
    "claude comment": (
        "claude",
        "{\n// mine\n}",
        "line 2: Claude Code rejects the whole file, because it holds a comment",
    ),
    "codex bom": ("codex", "\ufeff{}", "(BOM)"),
    "codex version": ("codex", '{\n"version": 1}', 'line 2: Codex rejects the whole file, because "version"'),
    "codex http": ("codex", '{"hooks": {"Stop": [{"hooks": [\n{"type": "http"}]}]}}', "line 2: Codex rejects"),
    **{f"cursor {name}": ("cursor", *case) for name, case in REJECTED_BY_CURSOR.items()},
}


@pytest.mark.parametrize(("agent", "content", "cause"), UNUSABLE.values(), ids=UNUSABLE)
def test_an_unusable_file_is_left_alone_and_its_fault_is_named(home, agent, content, cause):
    original = write(agent, content)
    for call in (install, inspect):
        [connection] = call(home)
        assert (connection.refused, connection.connected) == (True, False)
        assert say(connection.message).startswith(f"{file_of(agent)}, line ")
        assert cause in say(connection.message)
        assert say(connection.fix)
    uninstall(home)
    assert file_of(agent).read_bytes() == original
    assert not home.backups.exists()


def test_a_read_only_file_is_left_alone(home):
    original = write("claude", {"model": "opus"})
    file_of("claude").chmod(0o444)
    [connection] = install(home)
    assert connection.refused
    assert "read-only" in say(connection.message)
    assert file_of("claude").read_bytes() == original


def test_a_folder_in_the_files_place_is_reported(home):
    file_of("claude").mkdir(parents=True)
    assert [call(home)[0].refused for call in (install, inspect, uninstall)] == [True] * 3


def test_a_file_that_cursor_has_come_to_reject_is_reported_and_can_still_be_cleaned(home):
    original = write("cursor", {"version": 1, "hooks": {}})
    install(home)
    write("cursor", b"\xef\xbb\xbf" + file_of("cursor").read_bytes())
    [connection] = inspect(home)
    assert not connection.connected
    assert "BOM" in say(connection.message)
    uninstall(home)
    assert file_of("cursor").read_bytes() == b"\xef\xbb\xbf" + original


def test_force_is_for_an_event_that_is_newer_than_our_list(home):
    write("cursor", {"version": 1, "hooks": {"afterEverything": [{"command": "x"}]}})
    install(home, force=True)
    assert ours("cursor", "stop")
    [connection] = install(home)
    assert connection.connected
    assert "afterEverything" in say(connection.message)
