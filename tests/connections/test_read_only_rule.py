import pytest
from hypothesis import given
from hypothesis import strategies as st

from pensieve.mcp_client.records import Server, ServerError, Tool
from pensieve.sources.connections.read_only import verbs
from pensieve.sources.connections.read_only.gate import Gate
from pensieve.sources.connections.read_only.rule import is_private, is_read_only, name_reads, words
from pensieve.sources.connections.recipes import RECIPES, recipe_for

from collect_support import Scripted

READS = """
    get_invoice listInvoices crm.search-leads GetHTTPStatus describe_table wiki_search pods_list
    read_file find_symbol lookup_owner query_loki_logs list_merge_requests get_merge_request
    get_commit get_tag list_releases list_workflow_runs list_archived_boards get_deleted_items
    search_by_tag get_order_and_items get_settings list_addresses get_asset list_datasets
    list_directory_with_sizes git_show ticket_read list_unread_threads get_sender
"""
WRITES = """
    get_or_create_user getOrCreate get_or_build find_or_book read_and_archive fetch_then_frob
    get_issue_and_comment describe_and_tag find_one_and_update search_replace get.and.set
    mark_read markAsRead message_read read_all_notifications set_read_status
    list_add list_share list_tag list_item_done list_archive_all reorder_list shuffle_list
    frobnicate_list comment_list_items reprioritize_list_items creates_list list_deleted
    fetch_to_file list_nft_for_sale search_index search_reindex list_unsubscribe show_notification
    check_in checkout git_fetch fetch_origin execute_query run_query query sql_query query_database
    getorcreate list_additem search_andreplace bulkdelete_list list2delete LIST_DELETE
    list_dеlete ｇｅｔ_user get_user\u200b_del\u200bete list_löschen usergroups_me do_it
    list_tag_items search_index_documents view_fork_branch conversation_read list_restrict_access
    get_session_token show_message
"""


def test_names_that_read_pass():
    assert [name for name in READS.split() if not name_reads(name)] == []


def test_names_that_may_write_are_refused():
    assert [name for name in [*WRITES.split(), "", "get_x\n"] if name_reads(name)] == []


@given(
    st.sampled_from(READS.split()),
    st.sampled_from(sorted(verbs.WRITES)),
    st.sampled_from(["_", "-", ".", "camel"]),
    st.data(),
)
def test_a_write_verb_anywhere_refuses_a_name(name, verb, joint, data):
    parts = words(name)
    parts.insert(data.draw(st.integers(0, len(parts))), verb)
    spelt = "".join(map(str.title, parts)) if joint == "camel" else joint.join(parts)
    assert not name_reads(spelt) or verb == "merge"


def test_hints_only_make_the_rule_stricter():
    assert is_read_only(Tool("get_user", read_only_hint=True, destructive_hint=False))
    assert not is_read_only(Tool("get_user", read_only_hint=False))
    assert not is_read_only(Tool("get_user", read_only_hint=True, destructive_hint=True))
    assert not is_read_only(Tool("delete_user", read_only_hint=True, destructive_hint=False))


def test_a_description_only_makes_the_rule_stricter():
    writes = ["Marks a chat as read", "Use this tool to send it", "**Delete and return** one"]
    reads = ["", "Reads what was marked", "Execute a search", "Set of messages", "Address book"]
    assert [each for each in writes if is_read_only(Tool("readMessages", each))] == []
    assert [each for each in reads if not is_read_only(Tool("readMessages", each))] == []
    assert not is_read_only(Tool("send_message", "Reads messages"))


def test_a_named_read_holds_only_for_its_own_server():
    search = Tool("API-post-search", destructive_hint=True)
    notion = recipe_for(None, [search, Tool("API-retrieve-a-page"), Tool("API-get-block-children")])
    assert is_read_only(search, notion.named_reads)
    assert not is_read_only(Tool(search.name, read_only_hint=False), notion.named_reads)
    assert recipe_for(Server(command=("notion",)), [search, Tool("get_user")]) is None


def test_every_call_of_every_recipe_passes_the_rule():
    for recipe in RECIPES:
        feeds = [feed for feed in (*recipe.feeds, recipe.reread) if feed]
        calls = [recipe.sites, recipe.profile, *recipe.lookups.values()]
        calls += [call for feed in feeds for call in (feed.call, *feed.details.values())]
        names = {name for call in calls if call for name in call.names}
        assert [name for name in names if not is_read_only(Tool(name), recipe.named_reads)] == []


def test_the_gate_lets_through_only_listed_tools_that_read():
    session = Scripted().tool("get_user", dict).tool("delete_user", dict).tool("get_twin", dict)
    session.listed["twin"] = Tool("get_twin", destructive_hint=True)
    gate = Gate(session)
    assert [tool.name for tool in gate.tools()] == ["get_user"]
    for name in ("delete_user", "get_twin", "get_unlisted"):
        with pytest.raises(ServerError):
            gate.call(name, {})
    gate.call("get_user", {})
    assert session.calls == [("get_user", {})]


def test_tools_that_reach_private_messages():
    assert all(map(is_private, ["search_private", "getDMs", "gmail_list", "read_direct_messages"]))
    assert not any(map(is_private, ["list_admins", "search_public", "get_image"]))
