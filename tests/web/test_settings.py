"""What Settings changes, and the programs that the app starts."""

import os

import pytest
from playwright.sync_api import expect

from chat import Chat
from support import eventually, git, make_repo, write

pytestmark = pytest.mark.slow


def hits(cli, query, scope="all"):
    return cli.client().search(query, scope=scope, wait=30)["hits"]


def test_the_length_of_documents_and_its_limit(page, cli, home):
    folder = write(home / "f", {"a.md": "short", "b.md": "A paragraph of filler.\n\n" * 300})
    cli.json("search", "short", folder)
    page.goto("/settings/sources")
    expect(page.get_by_text("2 documents: each read to its end")).to_be_visible()
    expect(page.get_by_role("row", name="4–10 1")).to_be_visible()
    length, limit = page.get_by_label("Passage length"), page.get_by_label("Most passages")
    length.fill("5")
    length.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("200")
    limit.fill("2")
    limit.press("Enter")
    expect(page.get_by_role("row", name="over 2 1")).to_be_visible()
    expect(page.get_by_text("1 longer than the limit")).to_be_visible()


def test_sources_file_types_and_scopes(page, visit, cli, home):
    make_repo(home / "shop", {"a.py": "needle", "b.csv": "needle", ".env": "x"})
    Chat(home).turn("haystack").save()
    cli.json("setup", "threads")
    page.goto("/settings/sources")
    entry = page.get_by_label("The path to add")
    entry.fill("~/shoq")
    entry.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("There is no folder")
    visit.excuse("404")
    entry.fill("~/shop")
    entry.press("Enter")
    expect(page.get_by_text("2 files · 12 B")).to_be_visible()
    page.get_by_text("1 skipped").click()
    expect(page.get_by_text(".env")).to_be_visible()

    for name, word, count in (("~/shop", "needle", 2), ("Claude Code", "haystack", 1)):
        for expected in (0, count):
            page.get_by_role("switch", name=name).click()
            eventually(lambda: len(hits(cli, word)) == expected)  # noqa: B023
            expect(page.get_by_role("switch", name=name)).to_be_checked(checked=bool(expected))

    page.get_by_role("link", name="File types").click()
    page.get_by_role("radiogroup", name=".csv files").get_by_label("Skip").check()
    eventually(lambda: len(hits(cli, "needle")) == 1)

    page.get_by_role("link", name="Scopes").click()
    page.get_by_role("button", name="New scope").click()
    page.get_by_label("Name").fill("the/shop")
    page.get_by_role("checkbox", name="~/shop").check()
    page.get_by_role("button", name="Save").click()
    page.get_by_label("The default scope").select_option("the/shop")
    page.keyboard.press("Control+k")
    expect(page.get_by_text("scope: the/shop")).to_be_visible()
    page.keyboard.type("haystack")
    expect(page.get_by_text("Nothing found")).to_be_visible()
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Edit the/shop").click()
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_text("No scope yet")).to_be_visible()


@pytest.fixture
def started(cli, home):
    """An editor and a terminal that write their arguments down. List this before `page`."""
    for name in ("code", "tmux"):
        write(home / "bin", {name: f'#!/bin/sh\necho {name} "$@" >>"{home}/started"\n'})
        (home / "bin" / name).chmod(0o755)
    cli.environment["PATH"] = f"{home / 'bin'}{os.pathsep}{cli.environment['PATH']}"
    return (write(home, {"started": ""}) / "started").read_text


def test_the_editor_and_the_terminal_are_started(started, page, cli, home):
    repo = make_repo(home / "shop", {"a.py": "first\nsecond\nneedle = 1\n"})
    Chat(home, repo, when="2999-01-01T00:00:00").turn("Think aloud").save()
    cli.json("setup", "agents", repo)
    cli.json("sync")
    page.goto("/settings")
    page.get_by_label("Editor").select_option("VS Code")
    page.get_by_label("Terminal").select_option("tmux")
    eventually(lambda: cli.client().settings()["terminal"] == "tmux")
    page.keyboard.press("Control+k")
    page.keyboard.type("needle\n")
    eventually(lambda: started() == f"code --goto {repo}/a.py:3\n")

    page.goto("/threads?state=all&days=all")
    page.get_by_role("button", name="Resume session").click()
    expect(page.get_by_text("Claude Code is starting in tmux")).to_be_visible()
    assert "tmux new-window" in started()


def test_the_version_privacy_and_feedback(page, cli, home):
    git(releases := make_repo(home / "releases", {}), "tag", "v99.0")
    cli.json("settings", "set", "release_repo", releases)
    page.goto("/settings/privacy")
    expect(page.get_by_role("switch")).to_have_count(6)
    expect(page.get_by_role("switch", name="New releases")).not_to_be_checked()
    page.get_by_role("switch", name="New releases").click()
    page.get_by_role("link", name="Version 99.0 is out").click()
    expect(page.get_by_text("Version 99.0 is out. Install")).to_be_visible()

    page.get_by_role("link", name="Feedback").click()
    page.get_by_label("Your report").fill("Search missed a file")
    page.get_by_role("button", name="Save the report").click()
    expect(page.locator(".report")).to_contain_text("Search missed a file")
    page.get_by_role("button", name="Delete the report").click()
    expect(page.get_by_text("No reports")).to_be_visible()
