"""The real command and daemon, and the real mcp-atlassian in front of a fake Jira."""

import time

import pytest

from rig import sandbox
from services import servers
from services.jira import Jira
from support import Cli, eventually
from workshop import Shop


def journey(folder):
    cli = Cli(folder / "home")
    try:
        with Jira() as jira:
            _follow_a_ticket(cli, jira)
            return jira.writes()
    finally:
        cli.run("stop")


def _follow_a_ticket(cli, jira):
    def run(*arguments):
        done = cli.run(*arguments)
        assert done.returncode == 0, (arguments, done.stdout, done.stderr)
        return done.stdout

    def of_the_ticket():
        threads = cli.json("threads", "--all")["threads"]
        (thread,) = [each for each in threads if "SHOP-7" in each["tickets"]]
        return thread | {"state": thread["state"]["value"]}

    shop = Shop(cli.home, days_ago=0)
    jira.add("SHOP-7", "Free shipping", description="Charge nothing for a heavy basket.")
    server = servers.atlassian(jira)
    variables = [f"--env={name}={value}" for name, value in server.environment.items()]
    run("setup", "threads")
    run("connections", "add", "work", *variables, "--", *server.command)
    # `collect` would start the server a second time, after the collection that `add` began.
    client = cli.client()
    eventually(lambda: client.connections()["connections"][-1]["last_run"] or time.sleep(0.3), 120)

    to_do = of_the_ticket()
    assert (to_do["state"], to_do["sessions"]) == ("todo", []), to_do
    hits = cli.json("search", "heavy basket", "--kind", "ticket")["hits"]
    assert "Free shipping" in hits[0]["title"], hits

    run("start", "SHOP-7", "--repo", shop.root, "--print")
    worktree = shop.root / ".claude/worktrees/shop-7-free-shipping"
    session = shop.session("Make shipping free", at=worktree).write("shipping.py").commit()
    session.push().end()
    under_way = of_the_ticket()
    assert under_way["sessions"] == [session.id], under_way
    assert under_way["state"] not in ("todo", "complete"), under_way

    shop.merge("shop-7-free-shipping")
    merged = of_the_ticket()
    assert "close_ticket" in [step["action"] for step in merged["steps"]], merged
    assert merged["state"] != "complete", merged

    jira.change("SHOP-7", status="Done")
    jira.refusal = (429, {"errorMessages": ["Rate limit exceeded"]})
    assert cli.run("connections", "collect", "work").returncode == 1
    assert of_the_ticket()["state"] == merged["state"]

    jira.refusal = None
    run("connections", "collect", "work")
    closed = of_the_ticket()
    assert (closed["state"], closed["sessions"]) == ("complete", [session.id]), closed


@pytest.mark.slow
def test_a_ticket_goes_from_assigned_to_closed_and_jira_sees_no_write(tmp_path):
    servers.need()
    assert sandbox.call(journey, tmp_path) == []
