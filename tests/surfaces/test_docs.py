"""Whatever is public is in the manual, and the manual's links lead somewhere."""

import json
import re

import pytest

import pensieve
from pensieve.sources.files.rules import Skip
from pensieve.threads.card import json_schema

from support import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def page(name):
    return (ROOT / "docs" / name).read_text()


def prose(file):
    return re.sub(r"(?ms)^ *```.*?^ *```|`\[\[.*?`", "", file.read_text())


def anchors(file):
    headings = re.findall(r"(?m)^#+ (.*)", prose(file))
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@pytest.mark.parametrize("kind", ["definitions", pytest.param("servers", marks=pytest.mark.slow)])
def test_the_references_are_up_to_date(kind, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    from scripts.references.pages import of_definitions, of_servers, pages

    wanted = pages(of_servers(tmp_path) if kind == "servers" else of_definitions())
    outdated = [file.name for file, text in wanted.items() if file.read_text() != text]
    assert outdated == [], "run `.venv/bin/python -m scripts.references`"


def test_python_names():
    assert [name for name in pensieve.__all__ if f"`{name}`" not in page("api.md")] == []


def test_the_thread_schema():
    assert json.loads(page("thread.schema.json")) == json.loads(json.dumps(json_schema()))


def test_reasons_for_skipping():
    assert [reason for reason in Skip if f"`{reason}`" not in page("sources.md")] == []


def test_the_readme_leads_to_every_page():
    readme = PAGES[0].read_text()
    assert [file.name for file in PAGES[1:] if f"(docs/{file.name})" not in readme] == []


@pytest.mark.parametrize("file", PAGES, ids=lambda file: file.name)
def test_links(file):
    broken = []
    for link in re.findall(r"\]\(([^)]+)\)", prose(file)):
        path, _, anchor = link.partition("#")
        target = file.parent / path if path else file
        if "://" not in link and not (
            target.exists() and (not anchor or anchor in anchors(target))
        ):
            broken.append(link)
    assert broken == []
