"""The real Claude Code and Codex, given only the URL, sign in through Chromium and recall."""

import os
from contextlib import ExitStack

import httpx2
import pytest

from browser import Visit, chromium
from rig import programs, sandbox, terminal
from rig.play import Stage, prepare
from rig.script import Mcp, Say, Start
from support import Cli, eventually, need, write
from team_server import TeamServer

PASSWORD = "several unrelated words"
PAGE = {"content": "# Kettle\n\nDescale the kettle with citric acid.", "summary": "first"}


def personal_daemon(stack, browser, home):
    home.mkdir()
    cli = Cli(home)
    stack.callback(cli.run, "stop")
    cli.client().update_settings({"memory": True})
    way_in = cli.client().sign_in_link()
    return cli, way_in["url"], Visit(browser, way_in["url"]).sign_in(way_in["link"])


def teams_server(stack, browser, home):
    team = stack.enter_context(TeamServer(home))
    page = Visit(browser, team.url).page
    page.goto(team.link)
    for label, text in (("Name", "root"), ("Password", PASSWORD), ("The same again", PASSWORD)):
        page.get_by_label(label).fill(text)
    page.get_by_role("button").click()
    page.wait_for_url(lambda url: "/join" not in url)
    return team.cli, team.url, page


def sign_in_and_recall(folder, name, is_team):
    driver, opened = prepare(folder, name), folder / "opened"
    write(folder, {"browser": f'#!/bin/sh\nprintf %s "$1" > {opened}\n'})
    (folder / "browser").chmod(0o755)
    driver.environment |= {"BROWSER": str(folder / "browser"), "DISPLAY": ":0"}
    # Chromium keeps a socket there, and the sandbox's path is too long for one.
    del os.environ["TMPDIR"]
    with ExitStack() as stack:
        start = teams_server if is_team else personal_daemon
        cli, url, page = start(stack, stack.enter_context(chromium()), folder / "server")
        owner = {"Authorization": f"Bearer {(cli.data / 'token').read_text()}"}
        httpx2.put(
            f"{url}/api/pages/Kettle", json=PAGE, headers=owner, timeout=60
        ).raise_for_status()
        if name == "codex":
            command = ["codex", "mcp", "add", "pensieve", "--url", f"{url}/mcp"]
        else:
            driver.run("claude", "mcp", "add", "--transport", "http", "pensieve", f"{url}/mcp")
            command = ["claude", "mcp", "login", "pensieve"]
        with terminal.interactive(driver, *command) as screen:
            page.goto(eventually(lambda: opened.exists() and opened.read_text(), 60))
            page.get_by_role("button", name="Allow").click()
            screen.wait_for("Successfully logged in" if name == "codex" else "Authenticated")
        if name == "codex":
            with (driver.home / ".codex/config.toml").open("a") as config:
                config.write("required = true\n")
        else:
            driver.accept_pensieve()
        steps = (Mcp("pensieve", "recall", {"question": "descale the kettle"}), Say("Done."))
        Stage(driver).play(Start("recalling", "How do we clean it?", steps))
        sent = [str(each.body) for each in driver.model.requests if each.has_tools]
        return {
            "recalled": "citric acid" in sent[-1],
            "tokens": cli.json("token", "list")["tokens"],
        }


@pytest.mark.slow
@pytest.mark.parametrize(("name", "is_team"), [("claude-code", False), ("codex", True)])
def test_a_real_agent_signs_in_and_recalls(tmp_path, name, is_team):
    for program in ("unshare", "chromium", str(programs.program(name))):
        need(program)
    outcome = sandbox.call(sign_in_and_recall, tmp_path, name, is_team)
    [app] = outcome["tokens"]
    assert app["scopes"] == ["find"] * (not is_team) + ["memory:read", "memory:write"]
    assert outcome["recalled"]
