"""Whatever is public is in the manual."""

import json
import re
import runpy

import anyio
import pytest

import pensieve
from pensieve.cli.parser import build_parser
from pensieve.server.http import Server
from pensieve.server.mcp.server import build_server
from pensieve.sources.files.rules import Skip
from pensieve.threads.card import json_schema

from support import ROOT


def page(name):
    return (ROOT / "docs" / name).read_text()


def manual():
    return "".join(file.read_text() for file in ROOT.glob("docs/*.md"))


def usages(parser):
    yield parser.prog
    for action in parser._actions:
        yield from (flag for flag in action.option_strings if flag.startswith("--"))
        for command in action.choices.values() if isinstance(action.choices, dict) else ():
            yield from usages(command)


def test_commands_and_flags():
    text = manual()
    assert [each for each in usages(build_parser()) if each not in text] == []


def test_settings():
    assert runpy.run_path(str(ROOT / "scripts/settings_table.py"))["table"]() in page("settings.md")


def test_routes_and_python_names(shared_app):
    api = Server(shared_app.inner, "token", None, 0, bool)._build_api().openapi()
    names = [
        f"{method.upper()} {path}" for path, methods in api["paths"].items() for method in methods
    ]
    names += [name for name in (*dir(pensieve.Client), *pensieve.__all__) if name[0] != "_"]
    text = manual()
    assert [name for name in names if f"`{name}`" not in text] == []


def test_tools(shared_app):
    tools = anyio.run(build_server(shared_app.inner, all_tools=True).list_tools)
    assert [tool.name for tool in tools if f"`{tool.name}`" not in page("agents.md")] == []


def test_the_thread_schema():
    assert json.loads(page("thread.schema.json")) == json.loads(json.dumps(json_schema()))


def test_reasons_for_skipping():
    assert [reason for reason in Skip if f"`{reason}`" not in page("sources.md")] == []


@pytest.mark.parametrize(
    "file", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda file: file.name
)
def test_links(file):
    targets = re.findall(r"\]\(([^)#]+)", file.read_text())
    assert [
        target for target in targets if not (file.parent / target).exists() and "://" not in target
    ] == []
