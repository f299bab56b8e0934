"""Asana's own server, in both its versions."""

from collections.abc import Sequence

from pensieve.sources.connections.reading.recipe import Call, Feed, Paging, Recipe, Row, Shape, Who
from pensieve.sources.connections.reading.values import as_iso, as_text, as_time, from_json, pick

_FIELDS = (
    "name notes completed modified_at permalink_url assignee.name assignee.email created_by.name "
    "created_by.email assignee_section.name memberships.section.name memberships.project.name"
).split()
_PAGING = Paging(cursor="next_page.offset")
_ROWS = "not_null(data, @)"


def _derive(row: Row) -> Row:
    task = {**row, **row.get("whole", {})}
    section = pick("memberships[].section.name | [0] || assignee_section.name", task) or "Open"
    # Where a reply does not say whether the task is complete, there is no status.
    status = {True: "Done", False: section, None: ""}[task.get("completed")]
    return {**task, "key": f"ASANA-{as_text(row.get('gid'))[-6:]}", "status": status}


def _task(text: str) -> object:
    return pick(_ROWS, from_json(text))


def _later(rows: Sequence[Row]) -> Row:
    """A search has no pages. The bound is exclusive, so the last row's second is asked again."""
    return {"start": as_iso(as_time(rows[-1]["modified_at"]) - 1)}


_TASK = Shape(
    "ticket",
    id="gid",
    title="name",
    text="notes",
    url="permalink_url",
    updated="modified_at",
    status="status",
    place="memberships[0].project.name",
    key="key",
    done="completed",
    who=Who(id="gid"),
    people={"assignee": "assignee", "author": "created_by"},
    comments="(stories || comments)[?type!='system'].{by: created_by, at: created_at, text: text}",
    derive=_derive,
)


def _get(tool: str, task_id: str, when: str = "") -> Call:
    arguments = {"task_id|task_gid": task_id, "opt_fields?": _FIELDS}
    return Call(tool, arguments, decode=_task, when=when)


_STORIES = {
    "stories": Call(
        "asana_get_stories_for_task",
        {"task_id|task_gid": "{row.gid}", "limit?": "{size}", "offset?": "{cursor}"},
        rows=_ROWS,
        paging=_PAGING,
        adds="comments",
    )
}


def _search(*, is_backlog: bool) -> Feed:
    call = Call(
        "asana_search_tasks",
        {
            "workspace|workspace_gid?": "{site.gid}",
            "assignee_any": "me",
            "opt_fields?": _FIELDS,
            "sort_by?": "modified_at",
            "sort_ascending?": True,
            "limit?": "{size}",
            "modified_at_after?": "{start}",
            **({"completed?": False} if is_backlog else {}),
        },
        rows=_ROWS,
        paging=Paging(full_means_more=True, narrow=_later),
    )
    details = {"whole": _get("asana_get_task", "{row.gid}", "row.notes == null"), **_STORIES}
    ever = {"start": "2008-01-01T00:00:00Z"} if is_backlog else {}
    return Feed(call, _TASK, details, mine="assignee", is_backlog=is_backlog, variables=ever)


V1 = Recipe(
    "asana-v1",
    "asana",
    hosts=["mcp.asana.com"],
    marks=frozenset({"asana_list_workspaces", "asana_search_tasks", "asana_get_task"}),
    sites=Call("asana_list_workspaces", {"offset?": "{cursor}"}, rows=_ROWS, paging=_PAGING),
    feeds=[_search(is_backlog=False), _search(is_backlog=True)],
    reread=Feed(_get("asana_get_task", "{id}", when="id"), _TASK, _STORIES),
)

V2 = Recipe(
    "asana-v2",
    "asana",
    hosts=["mcp.asana.com"],
    marks=frozenset({"get_my_tasks", "get_task", "search_objects"}),
    feeds=[
        Feed(
            # This gives every open task, as well as those completed since.
            Call(
                "get_my_tasks",
                {
                    "completed_since": "{start}",
                    "opt_fields?": _FIELDS,
                    "limit?": "{size}",
                    "offset|cursor?": "{cursor}",
                },
                rows=_ROWS,
                paging=_PAGING,
            ),
            _TASK,
            {"whole": _get("get_task", "{row.gid}")},
            mine="assignee",
        )
    ],
    reread=Feed(_get("get_task", "{id}", when="id"), _TASK),
)
