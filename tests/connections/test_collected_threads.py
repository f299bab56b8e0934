import json
import re

import pytest

from pensieve.core.errors import InvalidRequestError
from pensieve.sources.connections.tickets import Ticket
from pensieve.threads.tickets import branch_for

from scripted import ALL, Service, connected, issue, note, state
from workshop import Shop, listed, state_of, thread_of


def states(app):
    app.inner.sync()
    return {each["id"]: each["state"]["value"] for each in listed(app)}


def merged(home, branch):
    shop = Shop(home)
    session = shop.session(branch=branch).write("a.py").commit().push().end()
    shop.merge(branch)
    return session


@pytest.mark.slow
def test_a_ticket_is_a_to_do_then_on_a_thread_and_closes_it(threads, home):
    service = connected(threads, home, "tracker", issues=[issue("ABC-12")])
    assert states(threads) == {"t:ABC-12": "todo"}
    session = merged(home, "abc-12-cart")
    assert list(states(threads).values()) == ["open"]

    for trouble in ({"issues": []}, {"issues": [issue("ABC-12", status="Done")], "fault": "die"}):
        service.set(**trouble)
        assert list(states(threads).values()) == ["open"]
    # It is now someone else's, so only reading it again by its key can tell.
    service.set(issues=[issue("ABC-12", status="Done", assignee="Bo", days=0)])
    threads.inner.sync()
    assert state_of(threads, session) == "complete"
    service.file.with_suffix(".calls").unlink()
    threads.inner.sync()
    assert service.calls("get_issue") == []


@pytest.mark.slow
def test_a_key_that_was_never_collected_is_read_before_its_thread_can_close(threads, home):
    session = merged(home, "abc-9-and-abc-404")
    issues = [issue("ABC-12"), issue("ABC-9", "Theirs", assignee="Bo")]
    service = Service(home, "tracker", issues=issues).add_to(threads)
    threads.inner.sync()
    thread = thread_of(threads, session)
    assert (thread["state"]["value"], thread["ticket_details"][0]["title"]) == ("open", "Theirs")
    assert {each["id"] for each in service.calls("get_issue")} == {"ABC-9", "ABC-404"}
    now = state(threads, "tracker")
    assert now.skipped == ["ABC-404 was not found, so its state is unchanged."]
    assert now.next_run == now.last_run + 6 * 3600


@pytest.mark.slow
def test_a_thread_does_not_close_for_good_while_its_tracker_cannot_say(threads, home):
    service = connected(threads, home, "tracker", issues=[issue("ABC-12")])
    service.set(issues=[], fault="die")
    session = merged(home, "abc-9")
    assert states(threads)[session_thread := thread_of(threads, session)["id"]] == "complete"
    service.set(issues=[issue("ABC-12"), issue("ABC-9", assignee="Bo")])
    assert states(threads)[session_thread] == "open"

    threads.inner.connections.switch("tracker", on=False)
    assert states(threads) == {session_thread: "open"}
    assert "was last on" in thread_of(threads, session)["state"]["why"]
    threads.inner.connections.remove("tracker")
    threads.restart()
    assert states(threads) == {session_thread: "open"}
    threads.inner.connections.remove("tracker", delete_items=True)
    assert states(threads) == {session_thread: "complete"}


@pytest.mark.slow
def test_a_key_that_its_tracker_does_not_have_lets_the_thread_close(threads, home):
    connected(threads, home, "tracker", issues=[issue("ABC-12")])
    session = merged(home, "abc-404")
    threads.inner.sync()
    assert [each["state"] for each in thread_of(threads, session)["history"]][-1:] == ["complete"]


@pytest.mark.slow
def test_the_same_ticket_from_two_connections_is_one_and_the_later_holds(threads, home):
    connected(threads, home, "old", issues=[issue("ABC-1", days=5), issue("ABC-2")])
    connected(threads, home, "new", issues=[issue("ABC-1", "Renamed")])
    threads.tickets = (Ticket("XYZ-1", "Given", source="other", is_mine=True),)
    assert states(threads) == dict.fromkeys(["t:ABC-1", "t:ABC-2", "t:XYZ-1"], "todo")
    assert threads.inner.threads.thread("ABC-1", ALL).title == "Renamed"
    threads.inner.registry.switch("old", on=False)
    assert set(states(threads)) == {"t:ABC-1", "t:XYZ-1"}


def exports(app, id):
    forms = ("html", "json", "agent")
    return [app.inner.threads.export(id, ALL, each, is_shared=True, wait=60) for each in forms]


def test_messages_join_by_key_and_by_link_and_the_private_ones_are_never_shared(threads, home):
    notes = [
        note("open", "Cart rounding agreed", "About ABC-12."),
        note("dm1", "Layoffs touch ABC-12", private=True),
        note("dm2", "Salary bands leak", private=True),
        note("other", "Lunch on Friday", "UTF-8 and ABC-120"),
    ]
    prompt = "See https://chat.example/m/dm2?from=copy (Salary bands leak), then fix it"
    session = Shop(home).session(prompt, branch="abc-12-cart").write("a.py").commit().end()
    connected(threads, home, "tracker", issues=[issue("ABC-12")])
    connected(threads, home, "chat", notes=notes)
    threads.inner.sync()
    joined = [
        each for each in thread_of(threads, session)["resources"] if each["kind"] == "message"
    ]
    assert sorted((each["title"], each["reach"], each["relevance"]) for each in joined) == [
        ("Cart rounding agreed", "mcp", "related"),
        ("Layoffs touch ABC-12", "private", "related"),
        ("Salary bands leak", "private", "used"),
    ]
    for text in (*exports(threads, session.id), *exports(threads, "abc-12-cart")):
        assert "https://chat.example/m/open" in text
        assert [w for w in ("Layoffs", "Salary", "dm1", "dm2", ".pensieve") if w in text] == []
    threads.inner.registry.switch("chat", on=False)
    threads.inner.sync()
    assert not any("dm2" in text for text in exports(threads, session.id))


def test_a_private_ticket_is_left_out_of_a_shared_thread(threads, home):
    url, about = "https://t.example/HR-1", "Move the payroll by March."
    ticket = Ticket(
        "HR-1",
        "Close the Oslo office",
        url,
        about,
        "jira",
        "Embargoed",
        is_mine=True,
        is_private=True,
    )
    threads.tickets = (ticket,)
    with pytest.raises(InvalidRequestError, match="private ticket"):
        exports(threads, "HR-1")
    assert branch_for(ticket) == "hr-1"
    prompt, branch, shop = f"{ticket.title}\n\n{url}\n\n{about}", "hr-1-close-the-oslo", Shop(home)
    session = shop.session(prompt, branch=branch).write("close_the_oslo_office.py").commit().push()
    session.end()
    shop.session("Go on").write("b.py").commit().end()
    assert "Embargoed" in json.dumps(thread_of(threads, session))
    for text in (*exports(threads, session.id), *exports(threads, branch)):
        assert re.findall("[Oo]slo|payroll|t.example|Embargoed|HR-1", text) == []
