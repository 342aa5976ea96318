"""Seeded fuzzing of the blanking. The C hook must agree with its twin, and both with how a live event is read."""

import io
import json
import random
import subprocess
from pathlib import Path

import pytest

from tests.hook.test_fuzz import ROUNDS, SEED
from tests.hook.tool_events import PRIVATE, compact, events, through_code_page
from tray_monitor.agents.calls import call_by_input, call_by_target
from tray_monitor.agents.payload import read_payload
from tray_monitor.hook import blanking
from tray_monitor.hook.compiler import SOURCE_FOLDER, compile_program

SOURCES = ("blanking.c", "members.c", "digest.c", "text.c")
NAMES = [*blanking.LABELS, *blanking.CONTAINERS, *blanking.TEXTS, *blanking.ERRORS, *blanking.REPLIES]
NAMES += [b"tool_input", b"agent_id", b"x"]
FRAGMENTS = [*(bytes([byte]) for byte in b'"\\{}[],: \n\0\xff\x80-1e'), b'\\"', b"\\u", b"\\ud83d", b"\\udc00", b"\\n"]
FRAGMENTS += [b"\xef\xbb\xbf", b"[" * 40, b'{"a":' * 40, b"9" * 40, b'"x":1,' * 300, b"<user_query>", b"1.50E-3"]
FRAGMENTS += [b"<ide_a>", b"</ide_a>", b"## My request for Codex:", b"*** Begin Patch", b"\\n*** "]
FRAGMENTS += ["あ".encode() * 1400, b"\\u3042" * 700, b'"id":"%s",' % (b"i" * 4000) * 16]
CHARACTERS = 'ab "\\/\n\t\b\f\r\0\x7f{}[],:é한あ🙂\ud83d\udc00'


@pytest.fixture(scope="session")
def blanker(compiler, tmp_path_factory):
    program = tmp_path_factory.mktemp("fuzz") / "blanker"
    sources = [Path(__file__).with_name("blanker.c"), *(SOURCE_FOLDER / name for name in SOURCES)]
    compile_program(compiler, sources, program)
    return program


@pytest.fixture
def native_blank(blanker, tmp_path):
    """Blanks each head and tail in C, and checks that the twin gives the same."""

    def blank(cases):
        (tmp_path / "cases").write_bytes(b"".join(len(part).to_bytes(4) + part for case in cases for part in case))
        subprocess.run([blanker, tmp_path / "cases", tmp_path / "results"], check=True)
        results = io.BytesIO((tmp_path / "results").read_bytes())
        for case in cases:
            size, conversation, is_status_line = map(int, results.readline().split())
            output = results.read(size)
            assert (output, conversation, is_status_line) == blanking.blank(*case), case
            yield output

    return blank


def any_text(chance):
    return "".join(chance.choices(CHARACTERS, k=chance.randrange(6)))


def any_value(chance, depth=0):
    match chance.randrange(6 if depth < 11 else 4):
        case 0 | 1:
            return any_text(chance)
        case 2:
            return chance.choice([None, True, False, chance.randint(-1000, 1000)])
        case 3:
            return chance.uniform(-1, 1) * 10.0 ** chance.randint(-30, 30)
        case 4:
            return [any_value(chance, depth + 1) for _ in range(chance.randrange(4))]
    return {f"{number}{any_text(chance)}": any_value(chance, depth + 1) for number in range(chance.randrange(4))}


def spelled_anyhow(chance, payload):
    text = json.dumps(payload, ensure_ascii=chance.random() < 0.5, sort_keys=True, indent=chance.choice([None, 1]))
    return text.replace("/", chance.choice(["/", "\\/"])).encode(errors="backslashreplace")


@pytest.mark.slow
def test_both_hooks_blank_any_input_alike(native_blank):
    chance = random.Random(SEED)
    samples = [compact(payload) for _, payload in events()]
    samples += [compact({name.decode(): any_value(chance) for name in NAMES}, ensure_ascii=True) for _ in range(10)]
    cases = [(samples[1][:size], b"") for size in range(len(samples[1]))]
    for _ in range(ROUNDS // 4):
        case = bytearray(chance.choice(samples))
        for _ in range(chance.randint(0, 3)):
            start = chance.choice([chance.randint(0, len(case)), case.find(b",", chance.randint(0, len(case))) + 1])
            member = b'"%s":' % chance.choice(NAMES)
            case[start : start + chance.choice([0, 0, 1, 2, 20])] = chance.choice(
                [b"", member, chance.choice(FRAGMENTS)]
            )
        head, tail = sorted(chance.choices(range(len(case) + 1), k=2)) if chance.random() < 0.3 else [len(case)] * 2
        cases.append((bytes(case[:head]), bytes(case[tail:])))
    assert max(map(len, native_blank(cases))) < 64 * 1024 - 1


@pytest.mark.slow
def test_the_native_digests_are_those_of_the_live_event(native_blank):
    chance, cases = random.Random(SEED), []
    for _ in range(ROUNDS // 5):
        names = chance.sample(["command", "file_path", "notebook_path", "url", "a", "b"], chance.randrange(5))
        payload = {"tool_name": f"t{any_text(chance)}", "tool_input": {name: any_value(chance) for name in names}}
        if chance.random() < 0.02:  # Around the limits of what a digest covers.
            payload["tool_input"]["long"] = list(range(chance.randint(254, 258)))
            payload["tool_input"]["deep"] = json.loads("[" * (depth := chance.randint(6, 9)) + "1" + "]" * depth)
        cases.append((compact(payload, ensure_ascii=True), spelled_anyhow(chance, payload)))
    for (request, _), answer in zip(cases, native_blank([(answer, b"") for _, answer in cases]), strict=True):
        live, spooled = read_payload(request), read_payload(answer)
        assert (call_by_target(spooled), call_by_input(spooled)) == (call_by_target(live), call_by_input(live)), request


@pytest.mark.slow
def test_no_cut_and_no_code_page_lets_anything_private_past_the_native_hook(native_blank):
    chance, cases = random.Random(SEED), []
    # A prompt that is cut before its wrapping is like any other prompt.
    samples = [compact(payload) for _, payload in events() if "prompt" not in payload or "attachments" in payload]
    samples = [each for each in samples if PRIVATE in each]
    for _ in range(ROUNDS // 5):
        # Whatever comes before a quote or a backslash may swallow it.
        data = chance.choice(samples).replace(PRIVATE, PRIVATE + chance.choice(["", "す", "。", "글", "é"]).encode())
        if chance.random() < 0.7:
            data = through_code_page(data, chance.choice(["cp932", "cp936", "cp949"]))
        head, tail = sorted(chance.choices(range(data.index(PRIVATE), len(data)), k=2))
        cases.append(chance.choice([(data, b""), (data[:head], b""), (data[:head], data[tail:])]))
    for case, output in zip(cases, native_blank(cases), strict=True):
        assert PRIVATE not in output, (*case, output)
