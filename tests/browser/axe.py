"""axe-core, which finds accessibility faults. Fetch it once with: python -m tests.browser.axe"""

import os
import shutil
import subprocess
from pathlib import Path

VERSION = "4.14.1"
_USER_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
CACHE = Path(os.environ.get("AGENT_RIG_CACHE") or _USER_CACHE / "agent-rig")
PREFIX = CACHE / f"axe-core-{VERSION}"
SCRIPT = PREFIX / "node_modules" / "axe-core" / "axe.min.js"

_RUN = """async () => (await axe.run({resultTypes: ["violations"], preload: false})).violations.flatMap(
    ({id, impact, nodes}) => nodes.map((node) => `${impact} ${id}: ${node.target} ${node.failureSummary}`))"""


def violations(page):
    """Of every impact, the minor ones too."""
    assert SCRIPT.exists(), "axe-core is missing: run `python -m tests.browser.axe`"
    # Evaluated, since the page's policy refuses a script tag.
    if not page.evaluate("'axe' in window"):
        page.evaluate(SCRIPT.read_text(encoding="utf-8"))
    return page.evaluate(_RUN)


if __name__ == "__main__" and not SCRIPT.exists():
    options = ["--prefix", PREFIX, "--ignore-scripts", "--no-audit", "--no-fund"]
    subprocess.run([shutil.which("npm") or "npm", "install", *options, f"axe-core@{VERSION}"], check=True)
