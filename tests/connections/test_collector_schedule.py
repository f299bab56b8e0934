import math

import psutil
import pytest
from msgspec.structs import replace

from pensieve.app.connections.collecting import run
from pensieve.app.connections.collecting.standing import Standing, due_at, failed
from pensieve.core.errors import InvalidRequestError
from pensieve.mcp_client.records import Limits

from scripted import ALL, Service, connected, issue, note, plan, plan_jobs, state
from support import eventually, is_alive

FIVE = [issue(f"ABC-{n}") for n in range(1, 6)]
DONE = Standing(began=900, ended=1000)


@pytest.mark.parametrize(
    ("last", "hours", "due"),
    [
        (Standing(), 0, 0),
        (DONE, 6, 1000 + 6 * 3600),
        (DONE, 0, math.inf),
        (replace(DONE, began=1500), 6, 0),
        (replace(DONE, ended=9e9), 6, 0),
        (failed(DONE, 1000, "died", "", None), 6, 1060),
        (failed(replace(DONE, failures=2), 1000, "died", "", None), 6, 1240),
        (failed(replace(DONE, failures=5000), 1000, "died", "", None), 6, 1000 + 6 * 3600),
        (failed(DONE, 1000, "rate_limited", "", 700), 6, 1700),
        (failed(DONE, 1000, "rate_limited", "", 1e12), 6, 1000 + 86_400),
        (failed(DONE, 1000, "died", "", None), 0, math.inf),
    ],
)
def test_when_a_connection_is_due(last, hours, due):
    assert due_at(last, hours, 2000) == due


def windows(service):
    return [
        each["updatedAt"]
        for each in service.calls()
        if "updatedAt" in each and "cursor" not in each
    ]


@pytest.mark.slow
def test_the_position_moves_only_after_a_complete_read(app, home):
    app.configure(connections_days=10)
    service = Service(home, "tracker", issues=FIVE, fault="die", fault_at=4).add_to(app)
    app.inner.collector.wait()
    now = state(app, "tracker")
    assert (now.state, now.trouble, now.items, now.last_success) == ("failed", "died", 4, None)
    assert now.next_run == now.last_run + 60
    assert [each for each in app.inner.status().problems if "tracker" in each]
    service.set(issues=FIVE)
    app.inner.sync()
    app.restart()
    assert (app.inner.sync().problems, state(app, "tracker").items) == ([], 5)
    app.configure(connections_days=90)
    app.inner.sync()
    days = [int(each[2:-1]) for each in windows(service)]
    assert days == pytest.approx([10, 10, 1, 90], abs=1)


@pytest.mark.slow
def test_the_schedule_collects_again_unasked(app, home):
    service = connected(app, home, "tracker", issues=FIVE[:1])
    service.set(issues=FIVE)
    app.configure(connections_every_hours=0)
    assert state(app, "tracker").next_run is None
    app.configure(connections_every_hours=0.0001)
    eventually(lambda: len(list((app.data / "connections/tracker").iterdir())) == 5)


@pytest.mark.slow
def test_a_rate_limit_is_obeyed_by_sync_and_after_a_restart(app, home):
    service = Service(home, "tracker", issues=FIVE, fault="429. Retry after 3000").add_to(app)
    app.inner.collector.wait()
    app.restart()
    app.inner.sync()
    now = state(app, "tracker")
    assert (now.trouble, now.next_run) == ("rate_limited", now.last_run + 3000)
    assert len(service.calls()) == 1


def servers():
    return [
        each
        for each in psutil.Process().children(recursive=True)
        if is_alive(each) and "scripted_server" in " ".join(each.cmdline())
    ]


@pytest.mark.slow
def test_a_bad_server_is_shown_as_such_and_holds_up_no_other(app, home, monkeypatch):
    monkeypatch.setattr(run, "MOST_ITEMS", 5)
    hanging = Service(home, "hanging", issues=FIVE, fault="hang").add_to(app)
    faults = {"died": "die", "flooded": "flood", "sign_in": "401 Unauthorized"}
    for name, fault in faults.items():
        Service(home, name, issues=FIVE, fault=fault).add_to(app)
    Service(home, "endless", issues=[issue(f"X-{n}") for n in range(9)]).add_to(app)
    Service(home, "good", issues=FIVE).add_to(app)
    for name in (*faults, "endless", "good"):
        assert app.inner.collector.wait(name, 50)
    assert [state(app, name).trouble for name in (*faults, "endless")] == [*faults, "flooded"]
    assert (state(app, "good").state, state(app, "hanging").state) == ("ok", "collecting")
    assert app.inner.status().busy

    eventually(hanging.calls)
    app.inner.registry.switch("hanging", on=False)
    assert app.inner.collector.wait("hanging", 30)
    assert (state(app, "hanging").error, servers()) == (None, [])
    monkeypatch.setattr(app.inner.registry, "_limits", Limits(call_seconds=2))
    app.inner.registry.switch("hanging", on=True)
    app.inner.collector.wait()
    assert state(app, "hanging").trouble == "hung"


def test_a_server_with_no_recipe_waits_for_a_plan_and_again_when_its_tools_change(app, home):
    service = Service(home, "wiki", notes=[note("1", "Herons")]).add_to(app)
    assert "pending_work" in app.inner.sync().problems[0]
    app.restart()
    assert (state(app, "wiki").state, service.calls()) == ("needs_plan", [])
    (job,) = plan_jobs(app)
    assert "list_notes" in job.prompt
    assert "delete_note" not in job.prompt
    for answer, reason in (("Sure!", "not the JSON"), (plan(tool="delete_note"), "read-only")):
        with pytest.raises(InvalidRequestError, match=reason):
            app.inner.work.desk.submit(job.id, answer, ALL)
    app.inner.work.desk.submit(job.id, f"Here:\n```json\n{plan('page')}\n```", ALL)
    app.inner.collector.wait()
    assert (app.titles("herons kind:page"), plan_jobs(app)) == (["Herons"], [])

    service.set(notes=[note("2", "Egrets")], tools=["search_notes"])
    app.inner.sync()
    assert (state(app, "wiki").state, app.titles("herons")) == ("needs_plan", ["Herons"])
    (job,) = plan_jobs(app)
    app.inner.work.desk.submit(job.id, plan("page", "search_notes"), ALL)
    app.inner.collector.wait()
    assert app.titles("egrets") == ["Egrets"]
    service.set(tools=["delete_note"])
    assert "no read-only tool" in app.inner.sync().problems[0]
    assert service.calls("delete_note") == []


@pytest.mark.slow
def test_a_kill_loses_no_item_and_a_stop_waits_for_no_server(cli, home):
    service = Service(home, "tracker", issues=FIVE, fault="hang", fault_at=4)
    cli.run("connections", "add", "tracker", "--", *service.command)
    folder = cli.data / "connections/tracker"
    eventually(lambda: len(list(folder.glob("*.md"))) == 4)
    psutil.Process(cli.json("status")["pid"]).kill()
    eventually(lambda: not cli.processes())

    assert len(cli.json("search", "cart", "--kind", "ticket")["hits"]) == 4
    eventually(lambda: len(windows(service)) == 2)
    assert windows(service)[0] == windows(service)[1]
    assert cli.json("status")["busy"]
    assert (cli.run("stop").returncode, cli.processes()) == (0, [])

    service.set(issues=FIVE)
    assert cli.json("sync")["problems"] == []
    assert len(cli.json("threads", "--all")["threads"]) == 5
