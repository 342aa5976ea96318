"""Seeded fuzzing of the two things that the hook parses. Each parser must agree with a regular expression."""

import os
import random
import re
import subprocess
from pathlib import Path

import pytest

from tests.hook.stand_in import http_reply
from tray_monitor.hook import twin
from tray_monitor.hook.compiler import SOURCE_FOLDER, compile_program

SEED = int(os.environ.get("FUZZ_SEED", "1"))
ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "5000"))
TOKEN, PROOF = b"0123456789abcdef" * 4, b"fedcba9876543210" * 4
ENDPOINT = b"tray-monitor-endpoint 1\nport %s\ntoken " + TOKEN + b"\nproof " + PROOF + b"\n"
PORTS = [b"49731", b"1", b"0", b"65535", b"65536", b"99999", b"000080", b"4294967376", b"-1", b"+80", b" 80", b""]
FRAGMENTS = [b"\0", b"\n", b"\r\n", b"\r\n\r\n", b" ", b"%s%n", b"\xff", b"9" * 30, b"A", b"x" * 5000, PROOF, b"stored"]


def mutations(samples):
    """The samples, every beginning of the first, and random edits of them all."""
    generator = random.Random(SEED)
    cases = [*samples, *(samples[0][:size] for size in range(len(samples[0])))]
    for _ in range(ROUNDS):
        case = bytearray(generator.choice(samples))
        for _ in range(generator.randint(1, 3)):
            start = generator.randint(0, len(case))
            end = start + generator.choice([0, 1, 1, 2, 20, 200])
            case[start:end] = generator.choice([b"", generator.randbytes(1), generator.choice(FRAGMENTS)])
        cases.append(bytes(case))
    return cases


@pytest.fixture(scope="session")
def c_parsers(compiler, tmp_path_factory):
    program = tmp_path_factory.mktemp("fuzz") / "parsers"
    sources = [Path(__file__).with_name("parsers.c"), SOURCE_FOLDER / "protocol.c", SOURCE_FOLDER / "text.c"]
    compile_program(compiler, sources, program)
    return program


@pytest.fixture(params=["native", "twin"])
def judge(request, tmp_path):
    """Returns the verdicts on endpoint files, or on replies if it is given a proof."""

    def in_python(cases, proof=None):
        return [repr(twin.parse_reply(case, proof) if proof else twin.parse_endpoint(case)) for case in cases]

    def in_c(cases, proof=None):
        (tmp_path / "cases").write_bytes(b"".join(len(case).to_bytes(2) + case for case in cases))
        command = [request.getfixturevalue("c_parsers"), tmp_path / "cases", *([proof.decode()] if proof else [])]
        return subprocess.check_output(command, text=True).splitlines()

    return in_c if request.param == "native" else in_python


def test_only_a_well_formed_endpoint_file_is_used(judge):
    cases = mutations([ENDPOINT % port for port in PORTS] + [ENDPOINT % b"80" + b"later 1\n"])
    grammar = re.compile(rb"tray-monitor-endpoint 1\nport (\d{1,5})\ntoken ([0-9a-f]{64})\nproof ([0-9a-f]{64})\n")
    for case, verdict in zip(cases, judge(cases), strict=True):
        match = grammar.match(case)
        expected = (int(match[1]), match[2], match[3]) if match and 0 < int(match[1]) < 65536 else None
        assert verdict == repr(expected), case


def test_only_a_proven_reply_counts_as_stored(judge):
    proven = http_reply(PROOF + b" stored\n")
    in_header = b"HTTP/1.1 200 OK\r\nX: " + PROOF + b" stored\n\r\n\r\n\n"
    cases = mutations([proven, proven.replace(b"1.1", b"1.0"), http_reply(TOKEN + b" stored\n"), in_header])
    grammar = re.compile(rb"HTTP/1\.[01] 200 (?>.*?\r\n\r\n)" + PROOF + rb" stored\n", re.DOTALL)
    for case, verdict in zip(cases, judge(cases, PROOF), strict=True):
        assert (verdict == "True") == bool(grammar.match(case)), case
        assert verdict != "False" or not proven.startswith(case), "gave up on a reply that was still arriving"
