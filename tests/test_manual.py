"""What the manual points to exists."""

import re
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_leads_to_a_file_and_a_heading(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_each_promise_names_tests_that_exist():
    section = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8").split("## Promises")[1].split("\n## ")[0]
    guards = [re.findall(r"`(\S+\.py)::(\w+)`", promise) for promise in re.split(r"\n\d\. ", section)[1:]]
    assert len(guards) == 5
    assert all(guards)
    for file, name in (guard for promise in guards for guard in promise):
        assert hasattr(import_module(f"tests.{file.removesuffix('.py').replace('/', '.')}"), name), name


@pytest.mark.parametrize("page", ["docs/architecture.md", "CONTRIBUTING.md"])
def test_each_module_named_for_maintainers_exists(page):
    files = [path.as_posix() for top in ("tray_monitor", "tests", "installer") for path in (ROOT / top).rglob("*.py")]
    named = set(re.findall(r"`([\w/]+\.py)`", (ROOT / page).read_text(encoding="utf-8")))
    assert named
    assert [name for name in named if not any(file.endswith(f"/{name}") for file in files)] == []
