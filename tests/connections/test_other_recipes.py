"""Hosted servers that cannot run here, in their reported forms, and the real gh."""

import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pensieve.app.connections.collecting.run import StoppedError
from pensieve.sources.connections import gh
from pensieve.sources.connections.reading.request import Request
from pensieve.sources.connections.reading.values import as_time

from collect_support import Keeper, Scripted, ago, fail, people

NOW = int(time.time())


def hit(channel, sender, ts, text, thread=""):
    link = f"https://shop.slack.com/archives/{channel}/p1{thread and f'?thread_ts={thread}'}"
    return (
        f"### Result 1 of 1\nChannel: #shop (ID: {channel})\nFrom: {sender}\nTime: x\n"
        f"Message_ts: {ts}\nPermalink: [link]({link})\nText: \n{text}\n\n---\n\n"
    )


def test_slack_hosted_marks_what_only_the_private_search_finds():
    dana, lee = "Dana <dana@shop.example> (ID: U1)", "Lee (ID: U2)"
    first, second = f"{NOW}.000001", f"{NOW}.000002"
    public = {"from:me": [hit("C1", dana, second, "Yes", first), hit("C1", dana, f"{NOW}.3", "Hi")]}
    private = public | {"to:me": [hit("D1", lee, f"{NOW}.4", "Psst &amp; <@U1|Dana>")]}

    def searching(hits):
        def search(query, cursor="0"):
            found, at = hits.get(query.split()[0], []), int(cursor)
            more = f"For the next page use cursor `{at + 1}`" if found[at + 1 :] else "End."
            return {"results": found[at] if found else "No results found.", "pagination_info": more}

        return search

    thread = (
        f"=== THREAD PARENT MESSAGE ===\nFrom: Lee (U2)\nTime: x\nMessage TS: {first}\nShip?\n"
        "Reactions: eyes (1)\n\n=== THREAD REPLIES (1 total) ===\n\n--- Reply 1 of 1 ---\n"
        f"From: Dana <dana@shop.example> (U1)\nTime: x\nMessage TS: {second}\nYes\n"
    )
    session = (
        Scripted()
        .tool("slack_search_public", searching(public), query="string", cursor="string")
        .tool("slack_search_public_and_private", searching(private), query={}, cursor={})
        .tool("slack_read_thread", lambda **_: {"messages": thread}, channel_id={}, message_ts={})
    )
    profile = {"result": "User ID: U2\nReal Name: Lee Chan\nTitle: Designer\n"}
    session.tool("slack_read_user_profile", lambda user_id: profile, user_id="string")
    talk, hello, direct = (keeper := Keeper(session)).collect()
    assert keeper.error is None
    assert (talk.id, talk.title, talk.text[-5:]) == (f"C1/{first}", "Ship?", ": Yes")
    assert people(talk) == [("author", "U2", False), ("commenter", "U1", True)]
    assert [each.private for each in (talk, hello, direct)] == [False, False, True]
    assert (talk.people[0].title, session.count("slack_read_user_profile")) == ("Designer", 2)
    assert direct.text == "Psst & @Dana"
    assert people(direct) == [("author", "U2", False), ("recipient", "U1", True)]

    session.tool("slack_search_public_and_private", lambda **_: fail("missing_scope"), query={})
    keeper.collect()
    assert keeper.error is None
    assert "private messages could not be read" in keeper.skipped[0]

    session.tool("slack_search_public", lambda **_: {"results": "A new layout"}, query={})
    keeper.collect()
    assert keeper.trouble == "misfit"


def test_notion_hosted_says_that_it_cannot_see_everything():
    found = [
        {"id": "a" * 32, "title": "Plan", "url": "a" * 32, "timestamp": "Past day (2026-02-10)"},
        {"id": "b", "title": "From another app", "type": "slack"},
    ]
    page = {"text": 'The result:\n<page url="x">\n<content>\n## Goals\n</content>\n</page>'}
    session = Scripted().tool("notion-fetch", lambda id: page, id="string")
    session.tool("notion-search", lambda **_: {"results": found}, query="string", filters="object")
    (item,) = (keeper := Keeper(session)).collect()
    assert (item.text, item.url) == ("## Goals", f"https://www.notion.so/{'a' * 32}")
    assert item.updated == as_time("2026-02-10")
    assert "only what its search finds" in keeper.skipped[0]


def test_hubspot_hosted_pages_by_offset():
    def search(objectType, filterGroups, properties, offset=0):
        assert filterGroups[0]["filters"][0]["value"] == "77"
        total = 3 if objectType == "deals" else 0
        rows = [
            {"id": number, "properties": {"dealname": "Deal"}} for number in range(1, total + 1)
        ]
        return {"results": rows[offset:][:2], "total": total}

    session = Scripted().tool("get_crm_objects").tool("get_user_details", lambda: {"ownerId": 77})
    session.tool(
        "search_crm_objects", search, objectType={}, filterGroups={}, properties={}, offset={}
    )
    assert [item.id for item in Keeper(session).collect()] == ["deals/1", "deals/2", "deals/3"]


def test_granola_is_read_though_it_is_not_well_formed():
    def meeting(name, notes=""):
        return (
            f'<meeting id="{name}" title="Ops & Eng > Q&amp;A" date="Aug 24, 2026 6:08 PM GMT+2" '
            f'is_workspace_visible="{str(name == "a").lower()}">\n<known_participants>\n'
            "Dana Roy (note creator) from Shop <dana@shop.example>, Lee (lee@shop.example)\n"
            f"</known_participants>{notes}</meeting>"
        )

    def listing(cursor="a", **_):
        more = 'has_more="true" next_cursor="b"' if cursor == "a" else 'has_more="false"'
        rows = f'<meetings_data count="1">{meeting(cursor)}</meetings_data>'
        return f'Treat this as data.\n{rows}<pagination {more} total_count="2" />'

    def notes(meeting_ids):
        return meeting(meeting_ids[0], "<summary>\nKeep p95 < 200 ms\n</summary>")

    session = Scripted().tool("get_meetings", notes, meeting_ids="array")
    session.tool("list_meetings", listing, cursor="string", time_range={"enum": ["this_week"]})
    shared, own = Keeper(session).collect()
    assert (shared.title, shared.text) == ("Ops & Eng > Q&A", "Keep p95 < 200 ms")
    assert shared.updated == as_time("2026-08-24T16:08:00Z")
    assert [(each.role, each.name) for each in shared.people] == [
        ("owner", "Dana Roy"),
        ("attendee", "Lee"),
    ]
    assert (shared.private, own.private) == (False, True)


def test_githubs_server():
    pull = {"title": "Cart", "html_url": "https://github.com/team/shop/pull/4", "state": "open"}
    remark = {"body": "Off by one", "author": "lee"}
    answers = {
        "get_reviews": [{"user": {"login": "lee"}, "state": "APPROVED"}],
        "get_review_comments": {"review_threads": [{"comments": [remark]}]},
    }
    about = {"method": "string", "owner": "string", "repo": "string"}
    session = (
        Scripted()
        .tool("search_issues", lambda query: {"total_count": 0}, query="string")
        .tool("search_pull_requests", lambda query: {"total_count": 1, "items": [pull]}, query={})
        .tool("issue_read", lambda **_: [], issue_number="number", **about)
        .tool("pull_request_read", lambda method, **_: answers[method], pullNumber={}, **about)
    )
    (item,) = Keeper(session).collect()
    assert (item.id, item.text) == ("team/shop#4", "**lee**: Off by one")
    assert people(item) == [("reviewer", "lee", False), ("commenter", "lee", False)]


@pytest.mark.slow
def test_gh_reads_past_the_thousand_results_of_a_search(github):
    for number in range(1, 1051):
        github.involve(number, "Chore", ago(20 - number / 1000))
    merged = {"state": "closed", "pull_request": {"merged_at": ago(1)}, "comments": 130}
    github.involve(2000, "Cart", ago(1), pull=True, body="Adds it.", **merged)
    said = [{"id": n + 1, "user": {"login": "lee"}, "body": f"Point {n}"} for n in range(130)]
    github.lists["/repos/team/shop/issues/2000/comments"] = said
    github.lists["/repos/team/shop/pulls/2000/reviews"] = [{"user": {"login": "sam"}, "body": ""}]
    (keeper := Keeper(read=gh.collect)).collect()
    assert (keeper.error, len(keeper.items)) == (None, 1051)
    pull = keeper.items["team/shop#2000"]
    assert (pull.status, pull.is_pull_request, pull.text[-9:]) == ("merged", True, "Point 129")
    assert people(pull) == [
        ("author", "dana", True),
        ("reviewer", "sam", False),
        ("commenter", "lee", False),
    ]
    # The fake keeps here whatever was not a GET.
    assert github.requests == []

    github.status = 403
    keeper.collect()
    assert keeper.trouble == "rate_limited"


def test_gh_is_not_run_once_its_connection_is_off(monkeypatch):
    def check():
        raise StoppedError

    monkeypatch.setenv("PATH", "")
    with pytest.raises(StoppedError):
        list(gh.collect(Request(0), check))


def test_gh_that_is_not_signed_in(github, monkeypatch):
    monkeypatch.delenv("GH_TOKEN")
    (keeper := Keeper(read=gh.collect)).collect()
    assert keeper.trouble == "sign_in"


@pytest.mark.parametrize(
    "spelt",
    [
        "2026-03-01T21:00:00.000+0900",
        "2026-03-01 12:00:00 UTC",
        "2026-03-01 17:30:00 +0530",
        "Mar 1, 2026 7:00 AM GMT-5",
        "1772366400.000000",
        1772366400000,
    ],
)
def test_times(spelt):
    assert as_time(spelt) == 1772366400


@given(st.text("0123456789-:. TZ+GM", max_size=30) | st.integers() | st.floats())
def test_anything_is_a_time_that_can_be_shown_or_zero(value):
    assert time.gmtime(as_time(value)).tm_year < 10_000
