"""Seeded fuzzing of the two things that the hook parses. Each parser must agree with a grammar written here."""

import json
import os
import random
import re
import subprocess
from functools import partial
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
FRAGMENTS += [b" wait ", b" allow\n", b" deny ", b'"', b"\\", b'","behavior":"allow', b"0022", b"0"]
FRAGMENTS += [b" input ", b" accept-edits ", b"{", b"}", b"[", b"]", b",", b":", b"{}", b"null", b"\\u", b"\x7f", b"\1"]
FRAGMENTS += [b'},"updatedPermissions":[{', b'"":"",', b"[[]]"]
ACCEPT_EDITS = ',"updatedPermissions":[{"type":"setMode","mode":"acceptEdits","destination":"session"}]'
PURE_SOURCES = ("protocol.c", "decision.c", "text.c")
DECISION = '{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":%s}}}'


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
    sources = [Path(__file__).with_name("parsers.c"), *(SOURCE_FOLDER / name for name in PURE_SOURCES)]
    compile_program(compiler, sources, program)
    return program


def in_python(cases, proof=None):
    verdicts = (twin.parse_reply(case, proof) if proof else twin.parse_endpoint(case) for case in cases)
    return [f"(b'{each[0].decode()}', {each[1]})" if proof and each[0] else repr(each) for each in verdicts]


def in_c(program, folder, cases, proof=None):
    (folder / "cases").write_bytes(b"".join(len(case).to_bytes(2) + case for case in cases))
    command = [program, folder / "cases", *([proof.decode()] if proof else [])]
    return subprocess.check_output(command, text=True).splitlines()


@pytest.fixture(params=["native", "twin"])
def judge(request, tmp_path):
    """Returns the verdicts on endpoint files, or on replies if it is given a proof."""
    return partial(in_c, request.getfixturevalue("c_parsers"), tmp_path) if request.param == "native" else in_python


def test_only_a_well_formed_endpoint_file_is_used(judge):
    cases = mutations([ENDPOINT % port for port in PORTS] + [ENDPOINT % b"80" + b"later 1\n"])
    grammar = re.compile(rb"tray-monitor-endpoint 1\nport (\d{1,5})\ntoken ([0-9a-f]{64})\nproof ([0-9a-f]{64})\n")
    for case, verdict in zip(cases, judge(cases), strict=True):
        match = grammar.match(case)
        expected = (int(match[1]), match[2], match[3]) if match and 0 < int(match[1]) < 65536 else None
        assert verdict == repr(expected), case


def depth_of(value):
    """Objects are lists of pairs here, so that a repeated key hides nothing."""
    if isinstance(value, tuple):
        return depth_of(value[1])
    return 1 + max(map(depth_of, value), default=0) if isinstance(value, list) else 0


def is_one_object(text):
    tokens = rb'(?=\{)(?:[][{},:]|true|false|null|"(?:[ !#-[\]-~]|\\["\\bfnrt]|\\u[0-9a-f]{4})*")*'
    try:
        return bool(re.fullmatch(tokens, text)) and depth_of(json.loads(text, object_pairs_hook=list)) <= 8
    except ValueError:
        return False


def expected_of(reply):
    """What is printed if the event is stored, and the seconds to wait if a line is still to come."""
    start = rb"HTTP/1\.[01] 200 (?>.*?\r\n\r\n)" + PROOF
    if re.match(start + rb" stored\n", reply, re.DOTALL):
        return "{}", None
    wait = re.match(start + rb" wait (\d{1,5})\n(.*)", reply, re.DOTALL)
    if not wait or not 0 < int(wait[1]) <= 3600:
        return None
    if re.match(PROOF + rb" allow\n", wait[2]):
        return DECISION % '"allow"', None
    if deny := re.match(PROOF + rb" deny ((?:[0-9a-f]{4})+)\n", wait[2]):
        message = re.sub("....", r"\\u\g<0>", deny[1].decode())
        return DECISION % f'"deny","message":"{message}"', None
    if (allow := re.match(PROOF + rb" (input|accept-edits) (.*)\n", wait[2])) and is_one_object(allow[2]):
        mode = ACCEPT_EDITS if allow[1] == b"accept-edits" else ""
        return DECISION % f'"allow","updatedInput":{allow[2].decode()}{mode}', None
    return "{}", None if b"\n" in wait[2] else int(wait[1])


STORED = http_reply(PROOF + b" stored\n")
WAIT = http_reply(PROOF + b" wait 1805\n")
ALLOW, DENY = PROOF + b" allow\n", PROOF + b" deny 0022005cd83dde42\n"
INPUTS = [
    rb'{"questions":[{"question":"\"\ud55c\\?","options":[{"label":"}],\n"},{}],"multi":false}],"answers":{"a":""}}',
    b'{"a":[true,null,[]],"":{}}',
    b'{"a":[[[[[[[]]]]]]]}',
    b'{"a":[[[[[[[[]]]]]]]]}',
    b'{},"updatedPermissions":{}',
    b'{"a":1}',
    b"[]",
]
IN_HEADER = b"HTTP/1.1 200 OK\r\nX: " + PROOF + b" stored\n\r\n\r\n\n"
REPLIES = {
    "stored": [STORED, STORED.replace(b"1.1", b"1.0"), http_reply(TOKEN + b" stored\n"), IN_HEADER, STORED + ALLOW],
    "allowed": [WAIT + ALLOW, WAIT + TOKEN + b" allow\n", http_reply(ALLOW), WAIT.replace(b"1805", b"3601") + ALLOW],
    "denied": [WAIT + DENY, WAIT + DENY + ALLOW, WAIT + PROOF + b" deny \n"],
    "input": [WAIT + PROOF + b" input %s\n" % each for each in INPUTS],
    "accept-edits": [WAIT + secret + b" accept-edits %s\n" % INPUTS[1] for secret in (PROOF, TOKEN)],
}


@pytest.mark.parametrize("samples", REPLIES.values(), ids=REPLIES)
def test_only_a_proven_reply_is_believed_and_only_a_proven_answer_is_printed(judge, samples):
    cases = [case[:4096] for case in mutations(samples)]
    for case, verdict in zip(cases, judge(cases, PROOF), strict=True):
        if expected := expected_of(case):
            assert verdict == "(b'{}', {})".format(*expected), case
        else:
            still_arriving = samples[0].startswith(case)
            assert verdict == "(None, 0)" or (verdict == "(None, None)" and not still_arriving), case


def test_no_input_changes_the_shape_of_the_decision(judge):
    cases = [WAIT + PROOF + b" input %s\n" % each[:3000] for each in mutations(INPUTS)]
    printed = [verdict.removeprefix("(b'").rpartition("', ")[0] for verdict in judge(cases, PROOF)]
    decisions = [json.loads(each, object_pairs_hook=list) for each in printed if each != "{}"]
    assert len(decisions) > ROUNDS // 100
    for [(_, [_, (_, decision)])] in decisions:
        assert [name for name, _ in decision] == ["behavior", "updatedInput"]
    assert printed == [expected_of(case)[0] for case in cases]


@pytest.mark.parametrize("samples", REPLIES.values(), ids=REPLIES)
def test_both_hooks_judge_a_reply_at_the_same_byte(c_parsers, tmp_path, samples):
    """The grammar leaves open when a bad reply is given up, and that is how long the agent waits."""
    cases = [case[:4096] for case in mutations(samples)]
    cases += [case[: number % (len(case) + 1)] for number, case in enumerate(cases)]
    assert in_c(c_parsers, tmp_path, cases, PROOF) == in_python(cases, PROOF)
