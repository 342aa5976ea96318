"""What Claude Code's rows say was bought. Most tests run twice: on a conversation that is followed, and on the past."""

import pytest

from tests.support.ledger import Bought, bought, outputs
from tests.support.payloads import claude, claude_says, claude_transcript
from tray_monitor.core.records import Response, Terms, Usage
from tray_monitor.store.responses import add_responses

OPUS, SONNET, FABLE = "claude-opus-5-6", "claude-sonnet-5-6", "claude-fable-5"
ID = "msg_01XFDUDYJgAACzvnptvVoYEL"


def counts(input=100, output=20, **fields):
    return {"input_tokens": input, "output_tokens": output, **fields}


def reply(usage=None, id=ID, model=OPUS, stop="end_turn", block=None, **fields):
    message = {"id": id, "model": model, "content": [block or {"type": "text"}], "stop_reason": stop}
    return {"type": "assistant", "message": message | {"usage": usage or counts()}, **fields}


def result(**fields):
    return {
        "type": "user",
        "message": {"role": "user", "content": [{"tool_use_id": "t", "type": "tool_result"}]},
    } | fields


def write(files, *rows, id="s-1"):
    files.write(claude_transcript(id), rows, claude("UserPromptSubmit", id))


def written(five_minutes, one_hour):
    return {"cache_creation": {"ephemeral_5m_input_tokens": five_minutes, "ephemeral_1h_input_tokens": one_hour}}


def test_each_response_has_its_own_terms(files):
    usages = [
        {"speed": "standard", "service_tier": "standard", "inference_geo": "not_available"},
        {"speed": "fast", "service_tier": "priority", "inference_geo": "global"},
        {"service_tier": "batch", "inference_geo": "us"},
        {"server_tool_use": {"web_search_requests": 3, "web_fetch_requests": 9}, **written(5, 70)},
        {"speed": 7, "cache_creation": [], "iterations": [None, 3], "inference_geo": "us"},
    ]
    rows = [reply(counts(**each), f"m{number}", requestId="req_1") for number, each in enumerate(usages)]
    write(files, *rows, reply(id="msg_bdrk_01XFDUDYJgAACzvnptvVoYEL", model=None))
    usual = Bought(OPUS, 100, 20)
    assert files.bought() == [
        usual,
        usual._replace(tier="fast"),
        usual._replace(tier="batch", region="us"),
        usual._replace(cache_write_1h=70, web_searches=3),
        usual._replace(region="us"),
        usual._replace(provider="aws"),
    ]


def test_advisors_and_compactions_count_beside_the_response_and_only_once(files):
    iterations = [
        counts(5000, 300, type="compaction"),
        counts(50, 10, type="message", **written(0, 30)),
        counts(900, 40, type="advisor_message", model=FABLE),
        counts(700, 60, type="advisor_message", model=SONNET, **written(0, 8)),
        counts(50, 10, type="message", **written(0, 12)),
    ]
    usage = counts(iterations=iterations, speed="fast", inference_geo="us", cache_creation_input_tokens=42)
    write(files, *[reply(usage | written(0, 30), requestId="req_1")] * 2)
    assert files.bought() == [
        Bought(OPUS, 100, 20, 42, tier="fast", region="us"),
        Bought(OPUS, 5000, 300, tier="fast", region="us"),
        Bought(FABLE, 900, 40, region="us"),
        Bought(SONNET, 700, 60, 8, region="us"),
    ]


@pytest.mark.parametrize(
    ("declined_output", "expected"),
    [(30, [Bought(OPUS, 100, 20), Bought(FABLE, 500, 30)]), (0, [Bought(OPUS, 100, 20, partial=True)])],
)
def test_an_attempt_that_fell_back_counts_if_it_is_sure_to_be_billed(files, declined_output, expected):
    attempts = [counts(500, declined_output, type="message", model=FABLE), counts(type="fallback_message", model=OPUS)]
    write(files, reply(counts(iterations=attempts), model=FABLE))
    assert files.bought() == expected


def test_a_response_that_never_got_its_final_counts_is_a_lower_bound(files):
    start = counts(output=1)
    finished = [reply(start, "m1", stop=None), reply(counts(), "m1")]
    write(files, *finished, reply(start, "m2", stop=None), reply(start, "m3", isAbortedMidStream=True))
    assert files.bought() == [Bought(OPUS, 100, 20), *[Bought(OPUS, 100, 1, partial=True)] * 2]


def test_the_search_tools_searches_count_though_its_tokens_are_in_no_row(files):
    found = {"query": "totals", "results": [{"tool_use_id": "srvtoolu_1"}, "A summary"]}
    call = reply(block={"type": "tool_use", "name": "WebSearch"}, stop="tool_use")
    write(
        files, call, result(uuid="u1", toolUseResult=found | {"searchCount": 3}), result(uuid="u2", toolUseResult=found)
    )
    searches = [Bought(OPUS, 0, 0, web_searches=each, partial=True) for each in (3, 1)]
    assert files.bought() == [Bought(OPUS, 100, 20), *searches]


def test_a_compactions_own_request_counts(files):
    write(files, reply())
    calls = [{"sent": {"model": SONNET}}, {"came": {"requestId": "req_2", "usage": counts(9000, 800)}}]
    path = claude_transcript().with_suffix("") / "subagents" / "model-calls" / "calls.jsonl.record"
    files.write(path, [{"type": "attachment", "attachment": {"source": "compact", **each}} for each in calls])
    assert files.bought() == [Bought(OPUS, 100, 20), Bought(SONNET, 9000, 800)]
    assert outputs(files.simulation) == {"s-1": 820}


def through_gateway(id, prefix="u"):
    """Four responses with 1, 10, 100 and 1000 tokens of output. The last two have the same prompt."""
    call = {"type": "tool_use"}
    rows = [
        reply(counts(0, 0), id, stop=None),
        reply(counts(100, 1), id, stop="tool_use", block=call),
        result(),
        reply(counts(100, 1), id, stop="tool_use", block=call),
        result(),
        reply(counts(200, 10), id, block={"type": "thinking"}),
        reply(counts(200, 10), id),
        reply(counts(300, 100), id),
        claude_says("Again"),
        reply(counts(300, 1000), id),
    ]
    return [row | {"uuid": f"{prefix}{number}"} for number, row in enumerate(rows)]


@pytest.mark.parametrize("id", ["relay", ID])
def test_a_gateway_may_give_every_response_one_id(files, id):
    write(files, *through_gateway(id))
    write(files, *through_gateway(id, "v"), id="s-2")
    assert [each.output for each in files.bought()] == [1, 10, 100, 1000] * 2
    assert outputs(files.simulation) == {"s-1": 1111, "s-2": 1111}


@pytest.mark.parametrize(("id", "in_subagent"), [("relay", False), (ID, False), (ID, True)])
def test_request_ids_tell_apart_responses_with_one_id(files, id, in_subagent):
    write(files, *(reply(id=id, requestId=f"req_{number}", isSidechain=in_subagent) for number in (1, 1, 2, 2, 3)))
    assert len(files.bought()) == 3


@pytest.mark.parametrize("id", ["relay", "msg_000000000000000000000000"])
def test_request_ids_tell_apart_two_conversations_responses_with_one_id(files, id):
    for conversation in ("s-1", "s-2"):
        write(files, reply(id=id, requestId=f"req_{conversation}"), id=conversation)
    assert len(files.bought()) == 2


def test_a_gateways_one_id_may_look_like_anthropics(files):
    for conversation, sizes in (("s-1", (100, 200)), ("s-2", (300, 400))):
        write(files, *(reply(counts(size), requestId=f"relay-{size}") for size in sizes), id=conversation)
    assert [each.input for each in files.bought()] == [100, 200, 300, 400]


def test_block_numbers_tell_apart_equal_responses_with_one_id(files):
    write(files, *(reply(id="relay", uuid=f"u{n}", apiBlockIndex=index) for n, index in enumerate((0, 1, 0, 0, 1))))
    assert len(files.bought()) == 3


COPIES = {
    "fork": lambda row: row | {"sessionId": "s-2", "session_id": "s-1"},
    "older resume": lambda row: row | {"sessionId": "s-1"},
    "branch": lambda row: row | {"uuid": f"new-{row['uuid']}", "forkedFrom": {"messageUuid": row["uuid"]}},
}


@pytest.mark.parametrize("kind", COPIES)
def test_copies_count_under_the_original_whichever_is_read_first(files, kind):
    rows = [*through_gateway("relay"), reply(counts(output=10_000), requestId="req_1", uuid="last")]
    write(files, *map(COPIES[kind], rows), reply(counts(output=7), "relay", uuid="own"), id="s-2")
    files.bought()
    write(files, *rows)
    assert len(files.bought()) == 6
    assert outputs(files.simulation) == {"s-1": 11_111, "s-2": 7}


def test_a_side_question_that_repeats_a_response_does_not_count_it_again(files):
    write(files, reply(requestId="req_1"))
    aside = claude_transcript().with_suffix("") / "subagents" / "agent-aside_question-1.jsonl"
    files.write(aside, [reply(requestId="req_2", isSidechain=True)])
    assert len(files.bought()) == 1


def test_what_the_first_release_stored_under_a_gateways_id_is_replaced(simulation):
    simulation.send(*claude("UserPromptSubmit"))
    stored = Response("relay", simulation.now_us, OPUS, Usage(300, 0, 0, 1000), terms=Terms(partial=True))
    with simulation.parts.database.transaction():
        add_responses(simulation.parts.database, "claude", simulation.only()["key"], [stored])
    simulation.append(claude_transcript(), *through_gateway("relay"))
    simulation.wait(1)
    assert sorted(each.output for each in bought(simulation)) == [1, 10, 100, 1000]
