"""The issues and pull requests that involve the user. `gh` answers to the same recipe."""

import re
from collections.abc import Sequence

from pensieve.sources.connections.reading.recipe import Call, Feed, Paging, Recipe, Row, Shape, Who
from pensieve.sources.connections.reading.values import as_text, pick

_LINK = re.compile(r"https?://[^/]+/([\w.-]+)/([\w.-]+)/(issues|pull)/(\d+)", re.ASCII)
_PAGE = {"page?": "{page}", "perPage?": "{size}"}
_BY_PAGE = Paging(by_count=True, full_means_more=True)


def _derive(row: Row) -> Row:
    if not (link := _LINK.fullmatch(as_text(pick("html_url || url", row)))):
        return {}
    owner, repo, kind, number = link.groups()
    is_merged = pick("pull_request.merged_at || merged", row)
    return {
        "owner": owner,
        "repo": repo,
        "number": int(number),
        "name": f"{owner}/{repo}#{number}",
        "place": f"{owner}/{repo}",
        "link": link[0],
        "is_pull": kind == "pull",
        "status": "merged" if is_merged else as_text(row.get("state")).lower(),
    }


def _later(rows: Sequence[Row]) -> Row:
    return {"start": rows[-1]["updated_at"]}


_ISSUE = Shape(
    "ticket",
    id="name",
    title="title",
    text="body",
    url="link",
    updated="updated_at",
    status="status",
    place="place",
    is_pull_request="is_pull",
    who=Who(id="login", picture="avatar_url"),
    people={"author": "user", "assignee": "assignees", "reviewer": "reviews[].user"},
    comments=(
        "[discussion, reviews, remarks][] | [?body]"
        ".{by: user || {login: author}, at: created_at || submitted_at, text: body}"
    ),
    derive=_derive,
)

_OF_REPO = {"owner": "{row.owner}", "repo": "{row.repo}", **_PAGE}
_OF_PULL = {**_OF_REPO, "pullNumber": "{row.number}"}
_DISCUSSION = Call(
    "issue_read|get_issue_comments",
    {**_OF_REPO, "method?": "get_comments", "issue_number": "{row.number}"},
    rows="not_null(comments, @)",
    paging=_BY_PAGE,
    when="row.comments != `0`",
    adds="comments",
)
_REVIEWS = Call(
    "pull_request_read|get_pull_request_reviews",
    {**_OF_PULL, "method?": "get_reviews"},
    rows="not_null(reviews, @)",
    paging=_BY_PAGE,
    adds="reviews",
)
_REMARKS = Call(
    "pull_request_read|get_pull_request_review_comments",
    {**_OF_PULL, "method?": "get_review_comments", "after?": "{cursor}"},
    rows="not_null(review_threads[].comments[], @)",
    paging=Paging(
        "pageInfo.endCursor", "pageInfo.hasNextPage", by_count=True, full_means_more=True
    ),
    adds="review comments",
)
_OF_PULLS = {"discussion": _DISCUSSION, "reviews": _REVIEWS, "remarks": _REMARKS}


def _search(tool: str, query: str) -> Call:
    return Call(
        tool,
        {
            "query|q": f"{query} updated:>={{start}}",
            "sort?": "updated",
            "order?": "asc",
            "search_type?": "lexical",
            **_PAGE,
        },
        # The server leaves out an empty list.
        rows="not_null(items, total_count == `0` && `[]`)",
        paging=Paging(
            total="total_count",
            withheld="incomplete_results && `1`",
            by_count=True,
            most=1000,
            narrow=_later,
        ),
    )


SERVER = Recipe(
    "github",
    "github",
    hosts=["api.githubcopilot.com"],
    marks=frozenset({"search_issues", "search_pull_requests"}),
    lookups={"user": Call("get_me", adds="marks of your own items")},
    me="user.login",
    feeds=[
        Feed(
            _search("search_issues", "is:issue involves:@me"), _ISSUE, {"discussion": _DISCUSSION}
        ),
        *(
            Feed(_search("search_pull_requests", f"is:pr {how}:@me"), _ISSUE, _OF_PULLS)
            for how in ("involves", "reviewed-by", "review-requested")
        ),
    ],
    seen_only=[
        Feed(Call("issue_read|pull_request_read|get_issue|get_pull_request"), _ISSUE),
        Feed(Call("list_issues|list_pull_requests", rows="not_null(issues, @)"), _ISSUE),
    ],
)
