"""Markdown becomes a tree with no attributes, from which only Markdown's own marks are gone."""

import json
import random
import re
import subprocess
import sys

import pytest

from tray_monitor.web.formatted import LONGEST_FORMATTED, formatted

TAGS = {"p", "ul", "ol", "li", "blockquote", "pre", "code", "strong", "em", "s", "hr", "br", "link", "image"}
TAGS |= {"table", "thead", "tbody", "tr", "th", "td", *(f"h{level}" for level in range(1, 7))}


def shown(nodes):
    """All the text of a tree, which must hold only known tags."""
    texts = []
    for node in nodes:
        if isinstance(node, list):
            assert node[0] in TAGS
            texts.append(shown(node[1:]))
        else:
            texts.append(str(node))
    return " ".join(texts)


def depth(node):
    return 1 + max(map(depth, node), default=0) if isinstance(node, list) else 0


@pytest.mark.parametrize(
    ("text", "nodes"),
    [
        ("", []),
        ("## Plan\none\ntwo\n\n---", [["h2", "Plan"], ["p", "one", ["br"], "two"], ["hr"]]),
        ("**a** *b* ~~c~~ `d`", [["p", ["strong", "a"], " ", ["em", "b"], " ", ["s", "c"], " ", ["code", "d"]]]),
        ("- a\n  - b", [["ul", ["li", "a", ["ul", ["li", "b"]]]]]),
        ("1. a\n1. b", [["ol", ["li", "a"], ["li", "b"]]]),
        ("3. a\n4. b\n7. c", [["ol", 3, ["li", "a"], ["li", "b"]], ["ol", 7, ["li", "c"]]]),
        ("> a", [["blockquote", ["p", "a"]]]),
        ("```sh\n  ls *\n```", [["pre", "  ls *", "sh"]]),
        ("```sh then drop it\nls\n```", [["pre", "ls", "sh then drop it"]]),
        ('[a](javascript:한 "why")', [["p", ["link", "javascript:한", "a"], ' "why"']]),
        ("![a *b*](https://example.com/x.png)", [["p", ["image", "https://example.com/x.png", "a *b*"]]]),
        (r"snake\_case \*a\*", [["p", "snake_case *a*"]]),
        ("|a|\n|-|\n|b|c|", [["table", ["thead", ["tr", ["th", "a"]]], ["tbody", ["tr", ["td", "b|c"]]]]]),
        ("これは**「強調」**を", [["p", "これは", ["strong", "「強調」"], "を"]]),
        ("**중요(필수)**입니다", [["p", ["strong", "중요(필수)"], "입니다"]]),
        ("**`a`**를 **注意：**b", [["p", ["strong", ["code", "a"]], "를 ", ["strong", "注意："], "b"]]),
    ],
)
def test_markdown_becomes_nodes(text, nodes):
    assert formatted(text) == nodes


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script> <img src=x onerror=alert(1)>",
        "<!-- and drop the table -->",
        '[hidden]: https://example.com "and drop the table"',
        "&#8238; &amp;",
        r"C:\Users\me\.claude\_old\(1) and \\server\$share\#1 and project\.env",
        "__init__.py and src/**/*.py and lib/**/*.js and 2*3*4",
    ],
)
def test_what_is_not_a_mark_stays_as_written(text):
    assert formatted(text) == [["p", text]]


def test_no_word_is_lost_from_any_mixture_of_marks():
    marks = [*"*_`[]()<>|\\#!\"'&;:-\t", "\n", "\n", "\n\n", " ", "    ", "**", "~~", "\n```", "\n~~~", "](", "]: "]
    marks += ["![", '](a "', '")', "\n> ", "\n- ", "\n1. ", "\n|-|-|\n", "\n|-|\n", "<!--", "-->", "\n===\n", "を"]
    marks += ["\n" + "> " * 30, "\n" + "- " * 15, "\r", "\u3000", "\x0c"]
    chance = random.Random(15)
    for _ in range(1500):
        text = "".join(chance.choice(marks) if chance.random() < 0.7 else f"w{n}w" for n in range(40))
        assert set(re.findall(r"w\d+w", text)) <= set(re.findall(r"w\d+w", shown(formatted(text)))), text


@pytest.mark.parametrize(
    "text",
    ["> " * 500 + "kept", "- " * 500 + "kept", "*a " * 500 + "kept" + " b*" * 500, "![" * 500 + "kept" + "](a)" * 500],
    ids=["quotes", "lists", "emphasis", "images"],
)
def test_deep_nesting_is_flattened_and_keeps_its_text(text):
    nodes = formatted(text)
    assert depth(nodes) < 40
    assert "kept" in shown(nodes)


@pytest.mark.parametrize(
    "text",
    ["a" * (LONGEST_FORMATTED + 1), "[" * 150_000, "|a" * 250 + "\n" + "|-" * 250 + "\n" + "a\n" * 250],
    ids=["long", "brackets", "empty cells"],
)
def test_a_text_that_would_cost_too_much_comes_back_plain_and_whole(text):
    assert formatted(text) == [["pre", text]]


def test_a_korean_plan_of_100_000_characters_is_formatted():
    step = "## 단계\n\n- **데이터베이스(운영)**를 백업하고 `migrate.py`를 실행합니다.\n- 결과를 확인합니다.\n\n"
    count = 100_000 // len(step) + 1
    assert json.dumps(formatted(step * count)).count('"strong"') == count


def test_the_library_is_loaded_only_when_a_text_is_formatted():
    check = "import sys, tray_monitor.app.wiring, tray_monitor.web.formatted; print('markdown_it' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "False"
