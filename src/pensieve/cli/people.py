"""`who` and `gaps`."""

from __future__ import annotations

import os
from argparse import Namespace
from collections.abc import Callable

from pensieve.cli.terminal import client_for, print_json, print_table, short_path, tell
from pensieve.core.errors import NotFoundError
from pensieve.core.paths import relative
from pensieve.core.text import counted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pensieve.client.calls.base import Json
    from pensieve.client.client import Client

_SILENT_SECONDS = 1


def who(arguments: Namespace) -> None:
    client = client_for(arguments)
    options = {"limit": arguments.limit, "scope": arguments.scope, "cwd": os.getcwd()}
    topic = arguments.topic
    # From a folder within the repo, a path is typed from that folder.
    if set(topic) & {"/", ".", os.sep} and not arguments.path and os.path.exists(topic):
        topic = os.path.abspath(topic)
    found = _whole(
        client, arguments, lambda wait: client.who(topic, arguments.path, wait=wait, **options)
    )
    if arguments.json:
        print_json(found)
        return
    rows = [
        (
            *(
                each["name"],
                _standing(each),
                round(each["share"] * 100),
                each["lines"],
                each["email"],
            ),
            ", ".join(f"{short_path(file['path'])}:{file['line']}" for file in each["files"]),
        )
        for each in found["people"]
    ]
    print_table(("WHO", "STATE", "SHARE %", "LINES", "EMAIL", "WHERE"), rows)
    is_unexplained = found["complete"] and not (rows or found["notes"])
    _finish(found, "Nobody is credited with code about that." * is_unexplained)


def gaps(arguments: Namespace) -> None:
    client = client_for(arguments)
    options = {"scope": arguments.scope, "cwd": os.getcwd()}
    found = _whole(
        client, arguments, lambda wait: client.gaps(arguments.path, wait=wait, **options)
    )
    if arguments.json:
        print_json(found)
        return
    rows = [
        (
            gap["area"]
            if relative(os.getcwd(), gap["repo"]) is not None
            else short_path(gap["path"]),
            *(gap["lines"], round(gap["inactive_share"] * 100), gap["active_people"]),
            _names([each for each in gap["owners"] if not each["is_active"]][:2]),
            _names(gap["ask"]) or "-",
        )
        for gap in found["gaps"][: max(arguments.limit, 0)]
    ]
    heads = ("AREA", "LINES", "INACTIVE %", "KNOWN TO", "WRITTEN BY", "ASK")
    print_table(heads, rows, shrinking=(-2, -1))
    if more := len(found["gaps"]) - len(rows):
        tell(f"And {counted(more, 'more area')}. Raise --limit to see them.")
    is_clear = found["complete"] and not found["gaps"]
    _finish(found, "No area is mostly by people who are inactive." * is_clear)


def _whole(client: Client, arguments: Namespace, ask: Callable[[float], Json]) -> Json:
    if arguments.path and not os.path.exists(os.path.expanduser(arguments.path)):
        is_word = "topic" in arguments and arguments.path.isidentifier()
        hint = " Put a topic of several words in quotes." * is_word
        raise NotFoundError(f"There is no folder {arguments.path}.{hint}")
    found = ask(0 if arguments.no_wait else _SILENT_SECONDS)
    if found["pending"] and not arguments.no_wait:
        from pensieve.cli.progress import FOREVER, with_progress

        return with_progress(client, lambda: ask(FOREVER), "Reading")
    return found


def _standing(person: Json) -> str:
    if person["is_you"] or person["is_active"]:
        return "you" if person["is_you"] else "active"
    return f"inactive since {person['last_commit'][:7]}" if person["last_commit"] else "inactive"


def _names(people: list[Json]) -> str:
    return ", ".join("you" if each["is_you"] else each["name"] for each in people)


def _finish(found: Json, verdict: str) -> None:
    for each in filter(None, [verdict, *found["notes"]]):
        tell(each)
