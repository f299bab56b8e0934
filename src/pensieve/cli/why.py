"""`why`."""

from __future__ import annotations

import os
from argparse import Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING

from pensieve.cli.progress import FOREVER, with_progress
from pensieve.cli.sessions import tell_if_none_are_read
from pensieve.cli.terminal import client_for, harmless, minute, print_json, short_path, styled, tell

if TYPE_CHECKING:
    from pensieve.client.calls.base import Json

_LINES_QUOTED = 6


def why(arguments: Namespace) -> None:
    client, here = client_for(arguments), os.getcwd()
    found = with_progress(
        client, lambda: client.why(arguments.place, scope="all", cwd=here, wait=FOREVER)
    )
    if arguments.json:
        print_json(found)
        return
    groups: dict[object, list[Json]] = {}
    for span in found["spans"]:
        groups.setdefault((span["id"], span["reason"], span["commit"]), []).append(span)
    path = short_path(found["path"])
    print("\n\n".join("\n".join(_told(path, spans)) for spans in groups.values()))
    if found["last_line"] < found["total_lines"] and not arguments.place[-1].isdigit():
        tell(f"Lines up to {found['last_line']:,} are shown. Name a range for the others.")
    if not found["session"]:
        tell_if_none_are_read(client)


def _told(path: str, spans: list[Json]) -> Iterator[str]:
    span = spans[0]
    ranges = ("-".join(map(str, dict.fromkeys((s["line"], s["last_line"])))) for s in spans)
    yield f"{styled(path, 'path')}:{styled(','.join(ranges), 'line')}"
    for label, text in _facts(span):
        lines = [line for line in (text or "").splitlines() if line.strip()]
        for at, line in enumerate(lines[:_LINES_QUOTED]):
            cut = " …" * (at + 1 == _LINES_QUOTED < len(lines))
            yield f"  {styled(f'{label * (not at):<9}', 'dim')}{harmless(line)}{cut}"


def _facts(span: Json) -> Iterator[tuple[str, str | None]]:
    if span["session"]:
        when = f"{span['agent']}, turn {span['turn']}, {minute(span['time'])}"
        yield "Session", f"{span['title']}\n{span['session']} ({when})"
        yield "Earlier", span["request"]
        yield "Asked", span["prompt"]
        yield "Said", span["reason"]
        yield span["confidence"].capitalize(), span["basis"]
    else:
        yield "Session", f"Unknown. {span['basis']}"
    for at, commit in enumerate(span["commits"]):
        made = f"{commit['author']}, {commit['time'][:10]}"
        yield "Then" if at else "Commit", f"{commit['sha'][:12]} {commit['subject']} ({made})"
    if span["committed_by"] not in (None, span["session"]):
        yield "By", f"Session {span['committed_by']} made the commit."
    if not span["commits"]:
        yield "Commit", "None yet."
    if pull := span["pull_request"]:
        yield "PR", " ".join(filter(None, (f"#{pull['number']}", pull["title"], pull["url"])))
    for ticket in span["tickets"]:
        yield "Ticket", " ".join(filter(None, (ticket["key"], ticket["title"], ticket["url"])))
