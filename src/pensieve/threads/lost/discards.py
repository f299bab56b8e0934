"""The commands by which a session throws its own edits away."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from pensieve.core.paths import relative
from pensieve.sources.transcripts import events as ev
from pensieve.threads.commands import simple_commands
from pensieve.threads.edits import Edit
from pensieve.threads.trace import workdir_of

_OF_INTEREST = re.compile(r"\b(?:git|gh|rm|mv|cp|unlink|trash|patch)\s")


class Discard(NamedTuple):
    time: float
    path: str = ""
    """A file, a folder or a pattern. Empty is anywhere."""
    takes_commits: bool = False
    branch: str = ""
    since: float = 0.0
    """The session's last commit before it."""

    def covers(self, edit: Edit) -> bool:
        if self.time < edit.time or (edit.time <= self.since and not self.takes_commits):
            return False
        if self.branch and edit.branch and self.branch != edit.branch:
            return False
        is_within = not self.path or relative(edit.target, self.path) is not None
        return is_within or any(fnmatchcase(edit.target, self.path + end) for end in ("", "/*"))


def discards_in(events: Iterable[ev.Event]) -> Iterator[Discard]:
    cwd, committed, calls = "", 0.0, dict[str, ev.Call]()
    for event in events:
        match event:
            case ev.Place():
                cwd = event.cwd or cwd
            case ev.Commit():
                committed = event.time
            case ev.Call(tool="ExitWorktree") if '"remove"' in event.input:
                yield Discard(event.time, cwd, takes_commits=True)
            case ev.Call():
                calls[event.id] = event
            case ev.Command() if _OF_INTEREST.search(event.text):
                folder = workdir_of(calls.pop(event.call, None), cwd)
                # A failure may be that of a later step, such as the tests, so it counts too.
                for each in _by_command(event.text, folder):
                    yield each._replace(time=event.time, since=committed)


def _by_command(command: str, folder: str) -> Iterator[Discard]:
    for program, *words in simple_commands(command):
        names = [word for word in words if not word.startswith("-")]
        if program in ("cd", "pushd") and names:
            folder = _path(folder, names[0])
        elif program == "git":
            yield from _by_git(words, folder)
        elif program in ("rm", "unlink", "trash", "mv"):
            yield from _each(folder, names, takes_commits=True)
        elif program == "cp":
            yield from _each(folder, [n for n in names[-1:] if os.path.splitext(n)[1]])
        elif program == "patch" and _has(words, "R", "--reverse"):
            yield Discard(0)
        elif program == "gh" and names[:1] == ["pr"] and _has(words, "d", "--delete-branch"):
            yield Discard(0, takes_commits=True)


def _by_git(words: Sequence[str], folder: str) -> Iterator[Discard]:
    while words and words[0].startswith("-"):
        folder = _path(folder, "".join(words[1:2])) if words[0] == "-C" else folder
        words = words[2 if words[0] in ("-C", "-c") else 1 :]
    verb, *rest = words or [""]
    names = [word for word in rest if not word.startswith("-")]
    if verb == "reset" and "--hard" in rest:
        yield Discard(0, takes_commits=names not in ([], ["HEAD"]))
    elif (
        (verb in ("checkout", "switch") and _has(rest, "f", "--force", "--discard-changes"))
        or (verb == "stash" and names[:1] in (["drop"], ["clear"]))
        or (verb == "apply" and _has(rest, "R", "--reverse"))
    ):
        yield Discard(0)
    elif "--abort" in rest or "--skip" in rest:
        yield Discard(0, takes_commits=verb == "rebase")
    elif verb == "clean" and not _has(rest, "n", "--dry-run"):
        yield from _each(folder, names or ["."])
    elif verb in ("checkout", "restore", "rm", "mv"):
        if not _has(rest, "S", "--staged", "--cached") or _has(rest, "W", "--worktree"):
            yield from _each(folder, names)
    elif verb == "branch" and (_has(rest, "D") or _has(rest, "d", "--delete")):
        yield from (Discard(0, takes_commits=True, branch=name) for name in names)
    elif verb == "worktree" and names[:1] == ["remove"]:
        yield from _each(folder, names[1:])


def _has(words: Sequence[str], letter: str, *long: str) -> bool:
    return any(w in long or (re.fullmatch(r"-[A-Za-z]+", w) and letter in w) for w in words)


def _each(folder: str, names: Iterable[str], *, takes_commits: bool = False) -> Iterator[Discard]:
    return (Discard(0, _path(folder, name), takes_commits) for name in names)


def _path(folder: str, name: str) -> str:
    return os.path.normpath(os.path.join(folder, os.path.expanduser(name.replace("\0", ""))))
