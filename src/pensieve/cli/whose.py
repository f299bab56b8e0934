"""`whose`."""

from __future__ import annotations

import os
from argparse import Namespace
from typing import TYPE_CHECKING

from pensieve.cli.progress import FOREVER, with_progress
from pensieve.cli.sessions import short_ids, tell_if_none_are_read
from pensieve.cli.terminal import client_for, harmless, print_json, short_path, styled, tell
from pensieve.core.text import counted

if TYPE_CHECKING:
    from pensieve.client.calls.base import Json


def whose(arguments: Namespace) -> None:
    client, where = client_for(arguments), {"thread": arguments.thread, "cwd": os.getcwd()}
    found = with_progress(
        client, lambda: client.whose(arguments.path, **where, scope="all", wait=FOREVER)
    )
    if arguments.json:
        print_json(found)
        return
    hunks = [hunk for file in found["files"] for hunk in file["hunks"]]
    short = short_ids([each["session"] for each in hunks if each["session"]])
    for file in found["files"]:
        facts = filter(None, (file["status"] != "modified" and file["status"], file["skipped"]))
        print(styled(short_path(file["path"]), "path"), *(styled(f"[{e}]", "dim") for e in facts))
        for hunk in file["hunks"]:
            print(_heading(hunk, short))
            for line in hunk["diff"].split("\n") if arguments.diff else ():
                print("    " + styled(line, "good" if line[0] == "+" else "warn"))
    if not found["files"]:
        tell("Nothing is uncommitted.")
    if found["left_out"]:
        tell(f"Left out: {counted(found['left_out'], 'more file')}. Name a folder to see them.")
    if hunks and not short:
        tell_if_none_are_read(client)


def _heading(hunk: Json, short: dict[str, str]) -> str:
    size = " ".join(
        f"{s}{hunk[name]}" for s, name in (("+", "added"), ("-", "removed")) if hunk[name]
    )
    start = f"  {styled(format(hunk['line'], '>5'), 'line')}  {size:<10}"
    if not hunk["session"]:
        return f"{start}{styled('unknown', 'dim')}"
    about = [hunk["agent"], f"turn {hunk['turn']}", *["likely"] * (hunk["confidence"] == "likely")]
    facts = styled(f"({', '.join(about)})", "dim")
    return f"{start}{harmless(short[hunk['session']])}  {harmless(hunk['title'])} {facts}"
