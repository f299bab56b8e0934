"""Jira, through Atlassian's own server or through mcp-atlassian."""

from collections.abc import Sequence
from dataclasses import replace

from pensieve.sources.connections.reading.recipe import Call, Feed, Paging, Recipe, Row, Shape, Who
from pensieve.sources.connections.reading.shaping import KEY
from pensieve.sources.connections.reading.values import as_text, as_url, from_json, pick

_FIELDS = "summary description status resolution assignee reporter project updated comment".split()
# A relative time, because JQL reads a date in the zone of the user's profile.
_CHANGED = "assignee = currentUser() AND updated >= -{days}d {besides} ORDER BY created DESC"
_OPEN = "assignee = currentUser() AND statusCategory != Done {besides} ORDER BY created DESC"
_FINAL_NAMES = "done closed resolved complete completed cancelled canceled rejected".split()


def _besides(rows: Sequence[Row]) -> Row:
    keys = (row["key"] for row in rows if KEY.fullmatch(row["key"]))
    return {"besides": f"AND key NOT IN ({', '.join(keys)})"}


def _is_done(issue: Row) -> bool:
    """Statuses and categories are named in the site's language. Keys and colours are not."""
    if key := pick("status.statusCategory.key", issue):
        return bool(key == "done")
    colour, category = pick("status.color", issue), pick("status.category", issue)
    if category not in (None, "Unknown") or colour:
        return colour in ("green", "success") or category in ("Done", "Complete")
    resolution = as_text(issue.get("resolution"))
    return (
        resolution not in ("", "Unresolved") or as_text(issue.get("status")).lower() in _FINAL_NAMES
    )


def _derive(row: Row) -> Row:
    issue = {**row, **(row.get("fields") or {})}
    site = as_url(pick("given.site.url", row))
    link = pick("browse_url || webUrl", row) or (site and f"{site}/browse/{row.get('key')}")
    derived = {**issue, "is_done": _is_done(issue), "link": link}
    # mcp-atlassian makes up a person of this name.
    if issue.get("assignee") == {"display_name": "Unassigned"}:
        derived["assignee"] = None
    return derived


_ISSUE = Shape(
    "ticket",
    id="key && [given.site.id, key]",
    title="summary",
    text="description",
    url="link",
    updated="updated",
    status="status",
    place="project",
    key="key",
    done="is_done",
    who=Who(
        id="accountId || account_id || key || name",
        name="displayName || display_name",
        email="emailAddress || email",
        picture='avatarUrls."48x48" || avatar_url',
    ),
    people={"assignee": "assignee", "author": "reporter"},
    comments="(comment.comments || comments)[].{by: author, at: created, text: body}",
    derive=_derive,
)


def _feeds(search: Call) -> list[Feed]:
    changed, still_open = (
        replace(search, arguments={**search.arguments, "jql": jql}) for jql in (_CHANGED, _OPEN)
    )
    return [
        Feed(changed, _ISSUE, mine="assignee"),
        Feed(still_open, _ISSUE, mine="assignee", is_backlog=True),
    ]


def _hosted(text: str) -> object:
    """Version 2 puts each reply under `data`."""
    return pick("not_null(data, @)", from_json(text))


def _one(text: str) -> object:
    return pick("issues.nodes[0] || @", _hosted(text))


def _sites(text: str) -> object:
    """A site is listed once for each product, with that product's scopes."""
    listed = pick("not_null(resources, @)", _hosted(text))
    if not isinstance(listed, list):
        return listed
    return [
        {"id": pick("id || cloudId", site), "url": site.get("url")}
        for site in listed
        if not site.get("scopes") or "jira" in as_text(site["scopes"])
    ]


_AT_SITE = {"cloudId": "{site.id}", "fields?": _FIELDS, "responseContentFormat?": "markdown"}
_PAGE = "not_null(issues.pageInfo, pageInfo, @)"

HOSTED = Recipe(
    "jira-hosted",
    "jira",
    hosts=["mcp.atlassian.com"],
    marks=frozenset({"searchJiraIssuesUsingJql", "getAccessibleAtlassianResources"}),
    sites=Call("getAccessibleAtlassianResources", rows="@", decode=_sites),
    feeds=_feeds(
        Call(
            "searchJiraIssuesUsingJql",
            {**_AT_SITE, "maxResults|limit?": "{size}", "nextPageToken|cursor?": "{cursor}"},
            rows="not_null(issues.nodes, nodes, issues)",
            paging=Paging(
                cursor=f"nextPageToken || {_PAGE}.endCursor",
                more=f"not_null({_PAGE}.hasNextPage, isLast == `false` || null)",
                total="not_null(issues.totalCount, totalCount, total)",
                withheld=f"not_null(issues.remainingCount, remainingCount, {_PAGE}.remainingCount)",
                narrow=_besides,
            ),
            size=50,
            decode=_hosted,
        )
    ),
    reread=Feed(
        Call("getJiraIssue", {**_AT_SITE, "issueIdOrKey|issueKey": "{key}"}, decode=_one), _ISSUE
    ),
)

LOCAL = Recipe(
    "jira-local",
    "jira",
    marks=frozenset({"jira_search", "jira_get_issue"}),
    feeds=_feeds(
        Call(
            "jira_search",
            {
                "fields?": _FIELDS,
                "limit|maxResults?": "{size}",
                "start_at?": "{offset}",
                "page_token|nextPageToken?": "{cursor}",
            },
            rows="issues",
            paging=Paging(
                cursor="next_page_token",
                total="total",
                by_count=True,
                full_means_more=True,
                narrow=_besides,
            ),
            size=50,
        )
    ),
    reread=Feed(
        Call(
            "jira_get_issue",
            {
                "issue_key|issueIdOrKey": "{key}",
                "fields?": _FIELDS,
                "comment_limit?": 100,
                # Or each reading would join the user's recently viewed issues.
                "update_history?": False,
            },
        ),
        _ISSUE,
    ),
)
