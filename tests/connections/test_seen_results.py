import json

from hypothesis import given
from hypothesis import strategies as st

from pensieve.sources.connections.recipes import RECIPES
from pensieve.sources.connections.results import items_of

from services.jira import Issues

TABLE = "MsgID,UserID,UserName,RealName,Channel,ThreadTs,Text\n1772366400.1,U2,lee,,#shop,,Hello\n"


def test_a_known_tool_is_read_by_its_recipe_whatever_the_server_is_called():
    (jira := Issues()).add("SHOP-1", "Cart")
    result = json.dumps(jira.record(jira.issues["SHOP-1"]))
    (item,) = items_of("work", "getJiraIssue", {"issueIdOrKey": "SHOP-1"}, result, 5)
    assert (item.id, item.ticket.title, item.ticket.is_mine) == ("jira/SHOP-1", "Cart", False)


def test_two_services_with_one_tool_name_are_told_apart():
    issue = {"id": 7, "title": "Cart", "html_url": "https://github.com/team/shop/issues/7"}
    (item,) = items_of("work", "get_issue", {}, json.dumps(issue | {"state": "open"}), 5)
    assert (item.service, item.ticket) == ("github", None)


def test_any_other_read_is_one_plain_item_for_each_question():
    result = json.dumps({"body": "Grüße\nLee"})
    first, again, other = (
        items_of("wiki", "get_page", {"name": name}, result, 5)[0] for name in ("a", "a", "b")
    )
    assert first.id == again.id != other.id
    assert (first.title, first.updated, first.private) == ("get_page: a", 5, False)
    assert "Grüße\nLee" in first.text


def test_writes_and_empty_results_are_not_items():
    assert items_of("wiki", "create_page", {}, "Made it.", 5) == []
    assert items_of("wiki", "conversations_history", {}, TABLE, 5) == []
    assert items_of("wiki", "get_page", {}, " ", 5) == []


def test_messages_are_private_unless_they_are_known_not_to_be():
    for tool in ("conversations_search_messages", "conversations_history", "slack_read_channel"):
        assert [item.private for item in items_of("slack", tool, {}, TABLE, 5)] == [True]


TOOLS = sorted(
    {
        name
        for recipe in RECIPES
        for feed in (*recipe.feeds, recipe.reread, *recipe.seen_only)
        for name in (feed.call.names if feed else ())
    }
)
FIELDS = """id key gid title name summary status state fields issues data results items nodes text
    properties assignee comments html_url updated messages type content completed""".split()
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["", "A-1", "doc", "\ud800"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(FIELDS), inner),
    max_leaves=12,
)


@given(st.sampled_from(TOOLS), VALUES)
def test_no_result_raises_or_gives_text_that_cannot_be_stored(tool, value):
    for item in items_of("any", tool, {}, json.dumps(value), 5):
        assert f"{item.id}{item.title}{item.text}".encode()
