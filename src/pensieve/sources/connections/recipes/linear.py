"""Linear's own server."""

from pensieve.sources.connections.reading.recipe import Call, Feed, Paging, Recipe, Shape

# Types, then the usual names, for a reply that has no type.
_FINAL = "['completed', 'canceled', 'duplicate', 'Done', 'Canceled', 'Duplicate']"
_PAGING = Paging(
    cursor="cursor || nextCursor || pageInfo.endCursor",
    more="not_null(hasNextPage, pageInfo.hasNextPage)",
)
_PAGE = {"limit|first?": "{size}", "cursor|after?": "{cursor}"}

_ISSUE = Shape(
    "ticket",
    id="identifier || id",
    title="title",
    text="whole.description || description",
    url="url",
    updated="updatedAt",
    status="status || state",
    place="team",
    key="identifier || id",
    done=f"contains({_FINAL}, statusType || state.type || status) || completedAt || canceledAt",
    people={
        "assignee": "assignee.id && assignee || {id: assigneeId, name: assignee}",
        "author": "createdBy.id && createdBy || {id: createdById, name: createdBy}",
    },
    comments="discussion[].{by: author || user, at: createdAt, text: body}",
)

_COMMENTS = Call(
    "list_comments",
    {"issueId|issue": "{row.id}", **_PAGE},
    rows="not_null(comments, @)",
    paging=_PAGING,
    adds="comments",
)
_DETAILS = {
    # A list cuts descriptions short.
    "whole": Call("get_issue", {"id|issueId": "{row.id}"}, when="row.description"),
    "discussion": _COMMENTS,
}


def _mine(arguments: dict[str, object], *, is_backlog: bool = False) -> Feed:
    arguments = {"assignee|assigneeId": "me", **_PAGE, **arguments}
    call = Call("list_issues", arguments, rows="not_null(issues, @)", paging=_PAGING)
    return Feed(call, _ISSUE, _DETAILS, mine="assignee", is_backlog=is_backlog)


HOSTED = Recipe(
    "linear",
    "linear",
    hosts=["mcp.linear.app"],
    marks=frozenset({"list_issues", "get_issue", "list_comments"}),
    feeds=[
        _mine({"updatedAt|updatedAfter": "-P{days}D"}),
        _mine({"includeArchived?": False}, is_backlog=True),
    ],
    reread=Feed(Call("get_issue", {"id|issueId": "{key}"}), _ISSUE, {"discussion": _COMMENTS}),
)
