"""`sessions`, `session`, `projects` and `usage`."""

from __future__ import annotations

import re
import shutil
import sys
import textwrap
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import TYPE_CHECKING

from pensieve.cli.progress import FOREVER, with_progress
from pensieve.cli.terminal import (
    client_for,
    harmless,
    home_path,
    print_json,
    print_table,
    styled,
    tell,
)
from pensieve.core.errors import InvalidRequestError
from pensieve.core.text import counted

if TYPE_CHECKING:
    from pensieve.client.calls.base import Json
    from pensieve.client.client import Client

_SHOWN = 30
_ID_LENGTHS = (8, 13, 18)
_TOKENS = ("input", "output", "cache_read", "cache_write")
_SPEAKERS = {"typed": "You", "slash": "You", "shell": "You ran", "brief": "Parent agent"}


def local_time(iso: str) -> str:
    return datetime.fromisoformat(iso).astimezone().strftime("%Y-%m-%d %H:%M")


def outcome_lines(record: Json) -> list[str]:
    label = record.get("outcome")
    return [f"{label.replace('_', ' ').capitalize()}. {record['outcome_reason']}"] if label else []


def say_why_empty(client: Client, what: str) -> None:
    now = client.status()
    if any(agent["state"] == "on" for agent in now["agents"]):
        tell(f"No {what}.")
    elif not now["setup"]:
        tell("No sessions are read until you run `pensieve setup threads`.")
    else:
        tell(
            "Every agent is switched off." if now["agents"] else "No agent has left sessions here."
        )


def _chosen(arguments: Namespace) -> Json:
    return {name: getattr(arguments, name) for name in ("repo", "project", "since", "until")}


def sessions(arguments: Namespace) -> None:
    client, chosen = client_for(arguments), _chosen(arguments) | {"agent": arguments.agent}
    if arguments.limit is not None and arguments.limit < 1:
        raise InvalidRequestError("The limit must be 1 or more.")
    # A list for a person shortens the ids, and needs all of them to know by how much.
    limit = arguments.limit if arguments.json else None
    listing = with_progress(
        client, lambda: client.sessions(**chosen, limit=limit, scope="all", wait=FOREVER)
    )
    if arguments.json:
        print_json(listing)
        return
    found = listing["sessions"]
    shown = found[: arguments.limit or _SHOWN]
    short = short_ids([each["id"] for each in found])
    rows = []
    for each in shown:
        outcome = (each["outcome"] or "").replace("_", " ")
        labels = filter(None, (each["relation"], each["archived"] and "archived", outcome))
        title = "".join(f"[{label}] " for label in labels) + each["title"]
        id = short[each["id"]]
        rows.append((id, local_time(each["updated"]), each["agent"], each["project"], title))
    print_table(("ID", "Last active", "Agent", "Project", "Title"), rows)
    if not found:
        say_why_empty(client, "sessions")
    elif len(shown) < len(found):
        tell(f"{len(shown):,} of {len(found):,}. --limit N shows more.")


def tell_if_none_are_read(client: Client) -> None:
    if not any(agent["state"] == "on" for agent in client.status()["agents"]):
        tell("No agent's sessions are read. `pensieve setup threads` switches them on.")


def short_ids(ids: list[str]) -> dict[str, str]:
    """Ids that start with a time share their first characters, and need more to tell them apart."""
    short: dict[str, str] = {}
    left = set(ids)
    short |= {id: id for id in left if not re.match("[0-9a-f]{8}", id)}
    left -= short.keys()
    for length in _ID_LENGTHS:
        starts = Counter(id[:length] for id in left)
        short |= {id: id[:length] for id in left if starts[id[:length]] == 1}
        left -= short.keys()
    return short | {id: id for id in left}


def _pages(get: Callable[[int], Json]) -> Iterator[Json]:
    start = 1
    while start:
        yield (page := get(start))
        start = page["next"]


def session(arguments: Namespace) -> None:
    client = client_for(arguments)
    if arguments.replaced and not arguments.raw:
        raise InvalidRequestError("--replaced goes with --raw.")
    if arguments.json and (arguments.markdown or arguments.raw):
        raise InvalidRequestError("Choose one of --json, --markdown and --raw.")
    detail = with_progress(client, lambda: client.session(arguments.id, scope="all", wait=FOREVER))
    id = detail["id"]
    if arguments.markdown or arguments.raw:

        def get(start: int) -> Json:
            if arguments.raw:
                return client.session_raw(id, start, replaced=arguments.replaced, scope="all")
            return client.session_markdown(id, start, scope="all")

        for page in _pages(get):
            sys.stdout.write(harmless(page["text"]) if sys.stdout.isatty() else page["text"])
    elif arguments.json:
        print_json(detail)
    else:
        _print_facts(detail)
        first = detail["inherited_turns"] + 1
        for page in _pages(lambda start: client.session_turns(id, max(start, first), scope="all")):
            for turn in page["turns"]:
                _print_turn(turn)


def _print_facts(detail: Json) -> None:
    tokens, parent = detail["tokens"], detail["parent"]
    branches = dict.fromkeys(place["branch"] for place in detail["places"] if place["branch"])
    inherited = counted(detail["inherited_turns"], "turn")
    when = ", before the last turns" * detail["summary_outdated"]
    summary = f"{detail['summary']} ({detail['summary_by']}{when})" if detail["summary"] else ""
    facts = {
        "Summary": textwrap.wrap(summary, max(shutil.get_terminal_size().columns - 13, 20)),
        "Session": [f"{detail['id']} ({', '.join([detail['agent'], *detail['models']])})"],
        "Folder": [home_path(detail["cwd"] or "")],
        "Branch": [" → ".join(branches)],
        "Active": [f"{local_time(detail['started'])} to {local_time(detail['updated'])}"],
        "Outcome": outcome_lines(detail),
        "Fork of": [f"{parent}, after {inherited}"] * (detail["relation"] == "fork"),
        "Started by": [parent] * (detail["relation"] == "subagent"),
        "Children": detail["children"],
        "Archived": ["The agent has deleted its transcript."] * detail["archived"],
        "Tokens": [", ".join(f"{tokens[n]:,} {n.replace('_', ' ')}" for n in _TOKENS if tokens[n])],
        "Edited": list(map(home_path, detail["files_edited"])),
        "Commits": [f"{each['sha'][:7]} {each['subject']}".strip() for each in detail["commits"]],
        "Still to do": detail["open_todos"],
    }
    print(styled(detail["title"] or detail["id"], "bold"))
    for name, values in facts.items():
        for number, value in enumerate(filter(None, values)):
            print(
                styled(f"{'' if number else name:<12}", "dim")
                + harmless(" ".join(value.split("\n")))
            )


def _print_turn(turn: Json) -> None:
    """What was said in full, and a line for each thing that was done."""
    print("\n" + styled(f"── Turn {turn['turn']}, {local_time(turn['time'])}", "line"))
    width, speaker = shutil.get_terminal_size((200, 0)).columns - 5, None
    endings = _endings(turn["events"])
    for event in turn["events"]:
        step = " ".join(_step(event, endings)[: width * 4].split())
        if not (step or event["type"] in ("prompt", "reply")):
            continue
        if event["type"] != "notice" and speaker != _SPEAKERS.get(event.get("kind"), "Agent"):
            print(styled(speaker := _SPEAKERS.get(event.get("kind"), "Agent"), "bold"))
        if step:
            print(styled(f"  · {step if len(step) <= width else step[: width - 1] + '…'}", "dim"))
        else:
            print(harmless("\n".join(f"  {line}" for line in event["text"].strip().splitlines())))


def _endings(events: list[Json]) -> dict[str, str]:
    """For each call, how it went, unless that was simply well."""
    endings = {}
    for event in events:
        if event["type"] == "result" and event["outcome"] != "ok":
            endings[event["call"]] = event["outcome"]
        elif event["type"] == "command" and event["exit"]:
            endings[event["call"]] = f"exit {event['exit']}"
        elif event["type"] == "edit":
            endings.setdefault(event["call"], "edited")
    return endings


def _step(event: Json, endings: dict[str, str]) -> str:
    match event["type"]:
        case "call" if (ending := endings.get(event["id"])) != "edited":
            name = "/".join(filter(None, (event["server"], event["tool"])))
            asked = f"$ {event['command']}" if event["command"] else f"{name} {event['input']}"
            return f"[{ending}] {asked}" if ending else asked
        case "edit":
            verb = "deleted" if event["kind"] == "delete" else "edited"
            return f"{verb} {home_path(event['path'])}"
        case "commit":
            return f"committed {event['sha']} {event['subject']}"
        case "compaction":
            return "context compacted"
        case "notice":
            return str(event["text"])
    return ""


def projects(arguments: Namespace) -> None:
    client = client_for(arguments)
    listing = with_progress(client, lambda: client.projects(scope="all", wait=FOREVER))
    if arguments.json:
        print_json(listing)
        return
    rows = [
        (
            *(each["name"], each["sessions"], sum(each["tokens"].values())),
            *(local_time(each["updated"]), home_path(each["root"])),
        )
        for each in listing["projects"]
    ]
    print_table(("Project", "Sessions", "Tokens", "Last active", "Folder"), rows)
    if not rows:
        say_why_empty(client, "projects")


def usage(arguments: Namespace) -> None:
    client, chosen = client_for(arguments), _chosen(arguments)
    used = with_progress(client, lambda: client.usage(**chosen, scope="all", wait=FOREVER))
    if arguments.json:
        print_json(used)
        return
    roots: dict[str, set[str]] = {}
    for day in used["days"]:
        roots.setdefault(day["project"], set()).add(day["root"])
    rows = [
        (
            day["day"],
            day["project"] if len(roots[day["project"]]) == 1 else home_path(day["root"]),
            *map(day["tokens"].get, _TOKENS),
        )
        for day in used["days"]
    ]
    total = [("Total", "", *map(used["total"].get, _TOKENS))] * bool(rows)
    print_table(("Day", "Project", "Input", "Output", "Cache read", "Cache write"), rows + total)
    if not rows:
        say_why_empty(client, "tokens were used")
