"""The manual's examples run, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

import mcmikit as mk

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
EXAMPLES = {name: re.findall(r"(?ms)^```python\n(.*?)^```", page.read_text("utf-8")) for name, page in PAGES.items()}


@pytest.mark.parametrize("name", [name for name in PAGES if EXAMPLES[name]])
def test_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(compile("\n".join(EXAMPLES[name]), name, "exec"), {"__name__": "__main__"})


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", PAGES[name].read_text("utf-8"))
    assert [link for link in links if not (PAGES[name].parent / link).exists()] == []


def test_every_public_name_is_in_the_api_page():
    page = PAGES["api.md"].read_text("utf-8")
    assert [name for name in mk.__all__ if f"`{name}" not in page] == []
