"""Makes a thread fit to send: nothing private, nothing that works only on this machine."""

import ntpath
import os
import re
from collections.abc import Callable, Iterable
from typing import Any

import msgspec
from msgspec.structs import replace

from pensieve.core.quoting import shell_line
from pensieve.threads import card
from pensieve.threads.links import reach_of
from pensieve.threads.privacy import title_hider, without_private_tickets

HIDDEN = "[local path]"

_REST = r"[^\s\"'`<>|]*+(?: (?:[^\s\"'`<>|/\\]++ ){0,2}[^\s\"'`<>|/\\:]++[/\\][^\s\"'`<>|]*+)*+"
"""A path goes on past a space if a slash follows soon."""
_PATH = re.compile(
    r"(?:\b(?!ssh:|git:)[a-z][\w+-]{1,20}://(?:/|file/)"
    r"|(?<![\w/.:~\\-])(?:~[/\\]|[A-Za-z]:[/\\]|\\\\|/(?=[^\s/]++/))"
    r"|(?<=\w[:=])/(?=[^\s/]++/))" + _REST
)
_URL = re.compile(r"(https?://[^\s\"'`<>]+)")
_UNSHARED = ("local", "private")


def shared(
    thread: card.Thread, ask: str = "", is_private_link: Callable[[str], bool] = lambda _: False
) -> card.Thread:
    hide_titles, thread = title_hider(thread), without_private_tickets(thread)
    said = thread.core.problem if thread.core else ""
    kept, dropped = list[card.Resource](), list[card.Resource]()
    for each in thread.resources:
        # A pasted link belongs to its prompt, and only the first prompt is shared.
        is_pasted = each.reach == "restricted" and each.relevance == "used"
        is_private = each.reach in _UNSHARED or (is_pasted and each.ref["url"] not in said)
        # With the name of its branch hidden, the command that clones it would not work.
        is_telling = hide_titles(branch := each.ref.get("branch", "")) != branch
        is_private = is_private or (each.kind == "branch" and is_telling)
        if is_private or is_private_link(each.ref.get("url", "")):
            dropped.append(each)
        else:
            # A collected item's file is only here.
            ref = {k: v for k, v in each.ref.items() if k != "path" or "source" not in each.ref}
            kept.append(replace(each, ref=ref))
    withheld = {each.title for each in dropped if "url" in each.ref}
    start = [
        shell_line(["git", "clone", f"--branch={each.ref['branch']}", "--", each.ref["git"]])
        for each in kept
        if each.kind == "branch"
    ]
    steps = [
        replace(step, command="" if "git -C" in step.command else step.command)
        for step in thread.steps
        if step.action not in ("start", "todo", "recover")
    ]
    why = thread.state.why if thread.state.set_by == "auto" else "Set by hand."
    following = steps[0].text if steps and thread.state.value != "complete" else ""
    plain = replace(
        thread,
        locality="shared",
        ask=ask,
        resources=kept,
        state=replace(thread.state, why=why),
        core=thread.core and replace(thread.core, state=why, next=following),
        history=[
            each if each.by == "auto" else replace(each, reason="") for each in thread.history
        ],
        handoff=card.Handoff(following, start),
        last_words="",
        local=None,
        timeline=[each for each in thread.timeline if not (each.private or each.title in withheld)],
        sessions=[],
        steps=steps,
        folders=[],
        cwd="",
        related=[],
        files=[],
        coverage=None,
        clashes=[],
    )
    folders = [thread.cwd, *(each.path for each in thread.folders)]
    folders += [each.ref["path"] for each in dropped if "path" in each.ref]
    # Its host cannot tell a public channel's link from a private one's, but its connection can.
    vouched = {each.ref.get("url") for each in kept if "source" in each.ref}

    def is_hidden(url: str) -> bool:
        if url in vouched:
            return False
        is_private = is_private_link(url.rstrip(".,;:!?)]")) or hide_titles(url) != url
        return is_private or reach_of(url) in _UNSHARED

    scrubber = _Scrubber(folders, is_hidden, hide_titles)
    return msgspec.convert(scrubber.clean(msgspec.to_builtins(plain)), card.Thread)


class _Scrubber:
    def __init__(
        self, folders: Iterable[str], is_hidden: Callable[[str], bool], hide: Callable[[str], str]
    ) -> None:
        """Known paths are replaced first, so that what follows one is left as a relative path."""
        self._is_hidden, self._hide = is_hidden, hide
        self._names = {each: ntpath.basename(each) for each in folders if len(each) > 1}
        self._names[os.path.expanduser("~").rstrip("/") or "~"] = "~"
        known = "|".join(map(re.escape, sorted(self._names, key=len, reverse=True)))
        self._known = re.compile(rf"(?<![\w/])(?:{known})(?![\w-])")

    def clean(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self.clean(each) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return list(map(self.clean, value))
        if not isinstance(value, str):
            return value
        pieces = _URL.split(self._known.sub(lambda found: self._names[found[0]], value))
        pieces[::2] = [_PATH.sub(HIDDEN, self._hide(text)) for text in pieces[::2]]
        pieces[1::2] = ["[private link]" if self._is_hidden(u) else u for u in pieces[1::2]]
        return "".join(pieces)
