"""The hosted trackers cannot run here. These fakes follow their documented and reported replies."""

from dataclasses import replace

import pytest

from pensieve.mcp_client.records import Server
from pensieve.sources.connections.recipes import recipe_for

from collect_support import Keeper, Scripted, ago, fail, people
from services.jira import LEE, Issues

SITE = {"id": "c1", "url": "https://shop.atlassian.net", "scopes": ["read:jira-work"]}


def atlassian(jira, form="issues", wrap=lambda body: body):
    def search(cloudId, jql, maxResults, nextPageToken="0", **_):
        found, start = jira.search(jql), int(nextPageToken)
        page, end = found[start : start + maxResults], start + maxResults
        cursor = str(end) if end < len(found) else None
        if form == "issues":
            return wrap({"issues": page, "isLast": not cursor, "nextPageToken": cursor})
        info = {"hasNextPage": bool(cursor), "endCursor": cursor}
        return {"issues": {"nodes": page[:5], "remainingCount": len(page[5:]), "pageInfo": info}}

    def get(cloudId, issueIdOrKey, **_):
        issue = jira.issues.get(issueIdOrKey) or fail("Issue does not exist")
        return wrap(jira.record(issue))

    shared = {"cloudId": "string", "fields": "array"}
    wiki = SITE | {"scopes": ["read:page:confluence"]}
    return (
        Scripted()
        .tool("getAccessibleAtlassianResources", lambda: wrap([SITE, wiki]))
        .tool("getJiraIssue", get, issueIdOrKey="string", **shared)
        .tool(
            "searchJiraIssuesUsingJql",
            search,
            jql="string",
            maxResults={"type": "number", "maximum": 10},
            nextPageToken="string",
            **shared,
        )
    )


@pytest.fixture
def jira():
    issues = Issues()
    for number in range(1, 24):
        issues.add(f"SHOP-{number}", f"Task {number}")
    return issues


@pytest.mark.parametrize("wrap", [lambda body: body, lambda body: {"data": body}], ids=["v1", "v2"])
def test_jira_is_read_to_its_last_page(jira, wrap):
    words = [{"type": "text", "text": "Ask "}, {"type": "mention", "attrs": {"text": "@Lee"}}]
    paragraphs = [{"type": "paragraph", "content": words}] * 2
    jira.change("SHOP-1", description={"type": "doc", "content": paragraphs})
    (keeper := Keeper(atlassian(jira, wrap=wrap))).collect()
    assert (keeper.error, len(keeper.tickets)) == (None, 23)
    ticket = keeper.tickets["SHOP-1"]
    assert ticket.url == "https://shop.atlassian.net/browse/SHOP-1"
    assert (ticket.description, ticket.is_mine) == ("Ask @Lee\nAsk @Lee", True)


def test_a_last_page_that_is_not_last_narrows_the_query(jira):
    (keeper := Keeper(atlassian(jira, "nodes"))).collect()
    assert (keeper.error, len(keeper.tickets)) == (None, 23)


def test_rows_that_stay_out_of_reach_hold_the_position(jira):
    whole = jira.search
    jira.search = lambda _: whole("assignee = currentUser()")[:8]
    (keeper := Keeper(atlassian(jira, "nodes"))).collect()
    assert "incomplete" in str(keeper.error)
    assert (len(keeper.tickets), keeper.position) == (5, None)


def test_tickets_are_read_again_one_by_one(jira):
    for key in jira.issues:
        jira.change(key, days_ago=5)
    (keeper := Keeper(session := atlassian(jira))).collect()
    del jira.issues["SHOP-1"]
    jira.change("SHOP-2", assignee=LEE)
    jira.change("SHOP-3", status="Ausgeliefert", assignee=None)
    jira.change("SHOP-4", days_ago=5)
    jira.issues["OPS-8"] = jira.issues["SHOP-4"] | {"key": "OPS-8"}
    jira.issues["SHOP-4"] = jira.issues["OPS-8"]
    keeper.collect('X-1" OR 1=1')
    states = {key: (each.is_mine, each.is_done) for key, each in keeper.tickets.items()}
    assert [states[f"SHOP-{number}"] for number in range(1, 6)] == [
        (True, False),
        (False, False),
        (False, True),
        (False, False),
        (True, False),
    ]
    assert (states["OPS-8"], keeper.error) == ((True, False), None)
    assert keeper.skipped == ["SHOP-1 was not found, so its state is unchanged."]
    assert session.count("getJiraIssue") == 4


@pytest.mark.parametrize(
    ("answer", "trouble"),
    [
        ({"values": []}, "misfit"),
        ({"issues": [{"key": "SHOP-1", "fields": {"summary": "No status"}}]}, "misfit"),
        ({"issues": [{"key": "SHOP-1", "fields": 7}]}, "misfit"),
        ({"issues": [], "total": 3}, "misfit"),
        ({"issues": [], "nextPageToken": "again"}, "misfit"),
        ({"issues": [], "isLast": False}, "misfit"),
        ("", "misfit"),
        ("429 Too Many Requests", "rate_limited"),
        ("<html>Maintenance</html>", "misfit"),
        ({"error": True, "message": "Something broke"}, "tool_failed"),
        ({"error": True, "message": "HTTP 429, retry after 30"}, "rate_limited"),
        ("Error: 401", "sign_in"),
    ],
)
def test_a_bad_reply_is_never_an_empty_success(jira, answer, trouble):
    session = atlassian(jira)
    session.tool("searchJiraIssuesUsingJql", lambda **_: answer, cloudId="string", jql="string")
    assert (keeper := Keeper(session)).collect() == []
    assert keeper.trouble == trouble


def test_a_changed_tool_at_a_known_address_is_reported(jira):
    session, name = atlassian(jira), "searchJiraIssuesUsingJql"
    recipe = recipe_for(Server("https://mcp.atlassian.com/v2/mcp"), [])
    changes = {
        "no longer takes jql": lambda: session.tool(name, cloudId="string", text="string"),
        "now needs mood": lambda: session.tool(name, None, ["mood"], cloudId={}, jql={}, mood={}),
        "may write": lambda: session.listed.update(
            {name: replace(session.listed[name], read_only_hint=False)}
        ),
        "has no tool": lambda: session.listed.pop(name),
    }
    for words, change in changes.items():
        change()
        (keeper := Keeper(session, recipe)).collect()
        assert words in str(keeper.error)
    assert not session.count(name)


def linear(issues):
    def listing(assignee, limit, cursor="0", updatedAt=None):
        mine = [each for each in issues.values() if each["assigneeId"] == "u1"]
        found = [each for each in mine if not updatedAt or each["updatedAt"] > ago(30)]
        end = int(cursor) + limit
        page = [each | {"description": "Cut…"} for each in found[end - limit : end]]
        return {"issues": page, "hasNextPage": end < len(found), "cursor": str(end)}

    comment = {"id": "k", "body": "Why?", "author": {"id": "u2", "name": "Lee"}}
    most = {"type": "number", "maximum": 2}
    return (
        Scripted()
        .tool("list_issues", listing, assignee={}, limit=most, cursor="string", updatedAt="string")
        .tool("get_issue", lambda id: issues.get(id) or fail("Entity not found"), id="string")
        .tool("list_comments", lambda issueId: {"comments": [comment]}, issueId="string")
    )


def linear_issue(key, days=1, **fields):
    usual = {"title": "Cart", "description": "All of it", "status": "Todo", "team": "Shop"}
    usual |= {"statusType": "unstarted", "assignee": "Dana", "assigneeId": "u1"}
    return {key: usual | {"id": key, "updatedAt": ago(days)} | fields}


def test_linear():
    issues = linear_issue("ENG-1") | linear_issue("ENG-2", status="Doppelt", statusType="duplicate")
    issues |= linear_issue("ENG-3", 300) | linear_issue("ENG-4", 300, statusType="completed")
    (keeper := Keeper(session := linear(issues))).collect()
    assert {key: each.is_done for key, each in keeper.tickets.items()} == {
        "ENG-1": False,
        "ENG-2": True,
        "ENG-3": False,
    }
    assert keeper.items["ENG-1"].text == "All of it\n\n**Lee**: Why?"
    assert people(keeper.items["ENG-1"]) == [("assignee", "u1", True), ("commenter", "u2", False)]

    issues |= linear_issue("ENG-3", 0, assignee="Dana", assigneeId="another-dana")
    assert [item.id for item in keeper.collect()] == ["ENG-3"]
    assert not keeper.tickets["ENG-3"].is_mine
    assert session.count("list_comments") == 4


def test_a_rate_limit_stops_at_once_and_the_next_try_goes_on_from_there():
    session = linear(linear_issue("ENG-1") | linear_issue("ENG-2") | linear_issue("ENG-3"))
    allowed = []

    def comments(issueId):
        return allowed.pop() if allowed else fail("Too Many Requests. Retry-After: 42")

    keeper = Keeper(session.tool("list_comments", comments, issueId="string"))
    for key in ("ENG-1", "ENG-2"):
        allowed.append([])
        assert [item.id for item in keeper.collect()] == [key]
        assert (keeper.trouble, keeper.error.retry_after) == ("rate_limited", 42)
    assert session.count("list_comments") == 4


def task(number, **fields):
    return {
        "gid": str(1200000000000000 + number),
        "name": f"Task {number}",
        "completed": False,
        "modified_at": ago(2 - number / 1000),
        "assignee": {"gid": "9", "name": "Dana"},
        "memberships": [{"project": {"name": "Shop"}, "section": {"name": "Doing"}}],
    } | fields


def getting(tasks):
    return lambda task_id, **_: {
        "data": next(each for each in tasks if each["gid"] == task_id) | {"notes": "The notes"}
    }


def test_asana_v1_goes_past_a_full_search_by_time():
    tasks = [task(number) for number in range(7)]

    def search(limit, modified_at_after, **_):
        return {"data": [each for each in tasks if each["modified_at"] > modified_at_after][:limit]}

    texts = dict.fromkeys(
        ["workspace", "assignee_any", "opt_fields", "modified_at_after"], "string"
    )
    session = (
        Scripted()
        .tool("asana_list_workspaces", lambda: {"data": [{"gid": "1"}]})
        .tool("asana_search_tasks", search, limit={"type": "number", "maximum": 3}, **texts)
        .tool("asana_get_task", getting(tasks), task_id="string")
    )
    (keeper := Keeper(session)).collect()
    assert (keeper.error, len(keeper.tickets)) == (None, 7)
    ticket = keeper.tickets["ASANA-000006"]
    assert (ticket.status, ticket.description, ticket.is_mine) == ("Doing", "The notes", True)
    assert keeper.skipped == [
        "With no read-only asana_get_stories_for_task, comments are left out."
    ]


def test_asana_v2_reads_a_task_again_by_its_whole_id():
    tasks = [task(1), task(2)]

    def mine(completed_since, offset="0"):
        found, start = [each for each in tasks if each["assignee"]], int(offset)
        return {
            "data": found[start:][:1],
            "next_page": {"offset": "1"} if found[start + 1 :] else None,
        }

    session = Scripted().tool("search_objects").tool("get_task", getting(tasks), task_id="string")
    session.tool("get_my_tasks", mine, completed_since="string", offset="string")
    keeper = Keeper(session)
    assert len(keeper.collect()) == 2
    tasks[1] |= {"completed": True, "assignee": None, "modified_at": ago(0)}
    (item,) = keeper.collect("ASANA-999999")
    assert (item.ticket.key, item.status, item.ticket.is_done) == ("ASANA-000002", "Done", True)


def test_asana_tasks_listed_by_name_alone_are_completed_by_their_follow_up():
    tasks = [task(1)]
    compact = {"data": [{"gid": tasks[0]["gid"], "name": "Task 1"}]}
    session = Scripted().tool("search_objects").tool("get_task", getting(tasks), task_id="string")
    (item,) = Keeper(
        session.tool("get_my_tasks", lambda **_: compact, completed_since={})
    ).collect()
    assert (item.ticket.status, item.ticket.is_mine) == ("Doing", True)
