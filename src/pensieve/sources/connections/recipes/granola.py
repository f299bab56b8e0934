"""Granola's meeting notes. Its replies look like XML, but hold bare `<` and `&`."""

import html
import re

from pensieve.sources.connections.reading.recipe import Call, Feed, Paging, Recipe, Row, Shape

_ATTRIBUTE = re.compile(r'\b(\w{1,40})="([^"]*)"')
_OPENING = re.compile(r'(?:[^">]|"[^"]*")*+')
_EMAIL = re.compile(r"[<(]([^\s<>()@]+@[^\s<>()]+)[>)]")
_NOTES = ("summary", "enhanced_notes", "notes", "private_notes")


def _meetings(text: str) -> Row:
    if "<meetings_data" not in text and "<meeting " not in text:
        raise ValueError("no meetings")
    meetings = []
    for piece in text.split("<meeting ")[1:]:
        attributes = _attributes(piece)
        meetings.append(
            {
                **attributes,
                "people": _people(_inside(piece, "known_participants")),
                "notes": [_inside(piece, tag) for tag in _NOTES],
            }
        )
    page = _attributes(text.rpartition("<pagination ")[2]) if "<pagination " in text else {}
    said = _attributes(text.partition("<meetings_data")[2]).get("count", "")
    return {
        "meetings": meetings,
        "cursor": page.get("next_cursor"),
        "more": {"true": True, "false": False}.get(page.get("has_more", "")),
        "total": page.get("total_count"),
        "withheld": int(said) - len(meetings) if said.isdecimal() else 0,
    }


def _attributes(tag: str) -> dict[str, str]:
    opening = _OPENING.match(tag)
    found = _ATTRIBUTE.findall(opening[0] if opening else "")
    return {name: html.unescape(value) for name, value in found}


def _inside(text: str, tag: str) -> str:
    return html.unescape(text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0])


def _people(text: str) -> list[Row]:
    """Each reads as `Sam Lee (note creator) from Acme <sam@acme.example>`."""
    pieces = _EMAIL.split(text)
    return [
        {
            "name": re.split(r" \(| from ", about.strip(" ,\n").rpartition("\n")[2])[0],
            "email": email,
            "is_creator": "(note creator)" in about,
        }
        for about, email in zip(pieces[::2], pieces[1::2], strict=False)
    ]


_MEETING = Shape(
    "page",
    id="id",
    title="title",
    text="whole[0].notes || notes",
    url="url || join('', ['https://notes.granola.ai/d/', id])",
    updated="updated_at || meeting_at || date",
    private="is_workspace_visible == 'false'",
    people={"owner": "people[?is_creator]", "attendee": "people[?!is_creator]"},
)

_NOTES_OF = Call("get_meetings", {"meeting_ids": ["{row.id}"]}, rows="meetings", decode=_meetings)

HOSTED = Recipe(
    "granola",
    "granola",
    hosts=["mcp.granola.ai"],
    marks=frozenset({"list_meetings", "get_meetings"}),
    feeds=[
        Feed(
            Call(
                "list_meetings",
                {
                    # Every plan may ask for this range.
                    "time_range?": "last_30_days",
                    "updated_after?": "{start}",
                    "cursor?": "{cursor}",
                },
                rows="meetings",
                paging=Paging("cursor", "more", "total", "withheld"),
                decode=_meetings,
            ),
            _MEETING,
            {"whole": _NOTES_OF},
            # The time may be the meeting's start, and its notes come later.
            settles=24 * 3600,
        )
    ],
    seen_only=[Feed(_NOTES_OF, _MEETING)],
)
