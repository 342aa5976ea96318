"""Files that Cursor's loader rejects, each with what we must say. A `cursor` test checks them against the loader."""


def _with_stop(handler):
    return '{"version": 1, "hooks": {"stop": [\n' + handler + "]}}"


REJECTED_BY_CURSOR = {
    "bom": ('\ufeff{"version": 1, "hooks": {}}', "(BOM)"),
    "unknown event": ('{"version": 1, "hooks": {\n"notification": []}}', "line 2: Cursor rejects the whole file"),
    "version as text": ('{"version": "1", "hooks": {}}', '"version"'),
    "url": (_with_stop('{"command": "curl http://localhost/done"}'), "in a string is taken for a comment"),
    "url in a block comment": ('{"version": 1, /* http://localhost */ "hooks": {}}', "hides that comment's end"),
    "nested group": (_with_stop('{"hooks": [{"command": "x"}]}'), 'has no "command"'),
    "bare command": (_with_stop('"x"'), "not an object"),
    "http": (_with_stop('{"type": "http", "command": "x"}'), '"type"'),
    "zero timeout": (_with_stop('{"command": "x", "timeout": 0}'), '"timeout"'),
    "zero loop limit": (_with_stop('{"command": "x", "loop_limit": 0}'), '"loop_limit"'),
    "fail closed as text": (_with_stop('{"command": "x", "failClosed": "no"}'), '"failClosed"'),
    "glob as matcher": (_with_stop('{"command": "x", "matcher": "*.py"}'), '"matcher"'),
}
