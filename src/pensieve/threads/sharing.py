"""Makes a thread fit to send: nothing private, nothing that works only on this machine."""

import ntpath
import os
import re
from collections.abc import Iterable
from typing import Any

import msgspec
from msgspec.structs import replace

from pensieve.core.quoting import shell_line
from pensieve.threads import card

HIDDEN = "[local path]"

_PATH = re.compile(
    r"file:/++\S*|(?<![\w/.:~\\-])(?:~[/\\]|[A-Za-z]:[/\\]|\\\\|/(?=[^\s/]++/))[^\s\"'`<>|]*"
    r"|(?<=\w[:=])/(?!/)[^\s/]++/[^\s\"'`<>|]*"
)
_URL = re.compile(r"(https?://[^\s\"'`<>]+)")


def shared(thread: card.Thread, ask: str = "") -> card.Thread:
    kept = [each for each in thread.resources if each.reach not in ("local", "private")]
    dropped = [each for each in thread.resources if each.reach in ("local", "private")]
    start = [
        shell_line(["git", "clone", f"--branch={each.ref['branch']}", "--", each.ref["git"]])
        for each in kept
        if each.kind == "branch"
    ]
    steps = [
        replace(step, command="" if "git -C" in step.command else step.command)
        for step in thread.steps
        if step.action != "start"
    ]
    plain = replace(
        thread,
        locality="shared",
        ask=ask,
        resources=kept,
        handoff=card.Handoff(thread.handoff.next if thread.handoff else "", start),
        last_words="",
        local=None,
        timeline=[each for each in thread.timeline if not each.private],
        sessions=[],
        steps=steps,
        folders=[],
        cwd="",
        related=[],
        files=[],
    )
    folders = [thread.cwd, *(each.path for each in thread.folders)]
    folders += [each.ref["path"] for each in dropped if "path" in each.ref]
    hidden = [each.ref["url"] for each in dropped if "url" in each.ref]
    hidden.append(os.path.expanduser("~"))
    return msgspec.convert(
        _Scrubber(folders, hidden).clean(msgspec.to_builtins(plain)), card.Thread
    )


class _Scrubber:
    def __init__(self, folders: Iterable[str], hidden: Iterable[str]) -> None:
        """Known paths are replaced first, since a pattern cannot see past a space in one."""
        names = {each: ntpath.basename(each) for each in folders} | dict.fromkeys(hidden, HIDDEN)
        home = os.path.expanduser("~")
        self._names = {
            text: "[private link]" if _URL.match(text) else name
            for text, name in names.items()
            if len(text) > 1
        } | {home: "~"}
        longest_first = sorted(self._names, key=len, reverse=True)
        self._known = re.compile(
            rf"(?<![\w/])(?:{'|'.join(map(re.escape, longest_first))})(?![\w-])"
        )

    def clean(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self.clean(each) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return list(map(self.clean, value))
        if not isinstance(value, str):
            return value
        pieces = _URL.split(self._known.sub(lambda found: self._names[found[0]], value))
        return "".join(each if n % 2 else _PATH.sub(HIDDEN, each) for n, each in enumerate(pieces))
