"""`lost`."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from typing import TYPE_CHECKING

from pensieve.cli.progress import FOREVER, with_progress
from pensieve.cli.sessions import tell_if_none_are_read
from pensieve.cli.terminal import (
    client_for,
    harmless,
    home_path,
    minute,
    print_json,
    print_table,
    short_path,
    tell,
)
from pensieve.core.errors import NotFoundError
from pensieve.core.text import counted

if TYPE_CHECKING:
    from pensieve.client.calls.base import Json

_SHOWN = 30
_MASKED = "It has [REDACTED:…] where a secret was. Put the real text back after you apply it."
_INEXACT = "The file has changed around these edits, so check where the patch puts them."


def lost(arguments: Namespace) -> None:
    client = client_for(arguments)
    chosen = {name: getattr(arguments, name) for name in ("repo", "session", "since")}
    report = with_progress(client, lambda: client.lost(**chosen, scope="all", wait=FOREVER))
    if arguments.id:
        report["items"] = [each for each in report["items"] if each["id"] == arguments.id]
        if not report["items"]:
            more = "--repo PATH keeps to one repo" if os.path.exists(arguments.id) else ""
            raise NotFoundError(
                f"No lost edit has the id {arguments.id!r}. {more or '`pensieve lost` lists them'}."
            )
    if arguments.json:
        print_json(report)
    elif arguments.id:
        _print_patch(report["items"][0])
    else:
        _print_list(report, len(report["items"]) if arguments.all else _SHOWN)
        if not report["items"]:
            tell_if_none_are_read(client)


def _print_patch(item: Json) -> None:
    if sys.stdout.isatty():
        print("\n".join(map(harmless, item["patch"].expandtabs().splitlines())))
    else:
        sys.stdout.buffer.write(item["patch"].encode())
        sys.stdout.flush()
    tell(f"It applies in {home_path(item['root'])}.")
    if item["commit"]:
        tell(f"Git still has these edits in {item['commit'][:12]}, which is on no branch.")
    for note in [_MASKED] * item["masked"] + [_INEXACT] * (not item["exact"]):
        tell(note)


def _print_list(report: Json, most: int) -> None:
    items = report["items"]
    rows = [
        (
            *(each["id"], minute(each["time"]), f"+{each['added']} -{each['removed']}"),
            ", ".join(["masked"] * each["masked"] + ["inexact"] * (not each["exact"])),
            *(short_path(each["path"]), each["title"]),
        )
        for each in items[:most]
    ]
    print_table(("ID", "Edited", "Lines", "Note", "File", "Session"), rows, (4, 5))
    if len(items) > most:
        tell(f"{most} of {len(items):,} shown; --all shows the rest.")
    if items:
        tell("`pensieve lost ID` prints a patch, which `git apply` takes at the top of its repo.")
    elif not report["problems"]:
        tell("No edit is lost.")
    if skipped := report["skipped"]:
        tell(
            f"Not checked, for being in no repo or in one that is gone: {counted(skipped, 'edit')}."
        )
    for problem in report["problems"]:
        tell(problem)
