"""Each page's `sh` and `python` blocks run as written, in order, in an empty folder."""

import os
import re
import subprocess
import sys
from itertools import groupby
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.DOTALL | re.MULTILINE)
RUNNERS = {"sh": ["bash", "-euo", "pipefail", "-c"], "python": [sys.executable, "-c"]}


def programs(page):
    """Neighbouring blocks of one language share their variables."""
    blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
    for language, group in groupby(blocks, key=lambda block: block[0]):
        yield [*RUNNERS[language], "".join(code for _, code in group)]


@pytest.mark.slow
@pytest.mark.parametrize("page", [p for p in PAGES if any(programs(p))], ids=lambda p: p.stem)
def test_the_commands_on_a_page_work(page, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    for program in programs(page):
        done = subprocess.run(
            program, cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]


def test_links_between_pages_lead_somewhere():
    links = [
        page.parent / target
        for page in PAGES
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    ]
    assert links
    assert [link for link in links if not link.exists()] == []
