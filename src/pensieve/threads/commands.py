"""What an agent's shell command did to branches, files and pull requests."""

import re
import shlex
from collections.abc import Iterator
from typing import Literal, NamedTuple

_OF_INTEREST = re.compile(r"\b(?:git|gh|rm)\s")
_HERE_DOCUMENT = re.compile(r"<<-?\s*+(['\"]?)(\w++)\1[^\n]*+\n(?:(?!\s*+\2\b)[^\n]*+\n)*+")
_LONGEST = 20_000
_SEPARATORS = "();|&\n"
_NEW_BRANCH = {
    "checkout": ("-b", "-B"),
    "switch": ("-c", "-C", "--create"),
    "worktree": ("-b", "-B"),
}
_SWITCHED = re.compile(r"^(?:Switched to (?:a new )?branch|Already on) '(.+)'$", re.MULTILINE)
_NO_BRANCH_PUSHED = frozenset(("--delete", "-d", "--dry-run", "-n", "--tags"))
_REFUSED = re.compile(r"^(?:fatal|error): |rejected\]", re.MULTILINE)
_PULL_URL = re.compile(r"https?://[\w.:-]+/[\w.-]+/[\w.-]+/pull/\d{1,9}\b")


class Act(NamedTuple):
    kind: Literal["commit", "amend", "create", "switch", "push", "remove", "pull"]
    folders: tuple[str, ...]
    """The `cd` and `-C` that led to it, in order."""
    name: str = ""
    """A branch, a file or a pull request's URL."""


def acts_of(command: str, output: str, *, has_succeeded: bool) -> Iterator[Act]:
    if not _OF_INTEREST.search(command):
        return
    folders: tuple[str, ...] = ()
    for program, *words in simple_commands(command):
        names = [word for word in words if not word.startswith("-")]
        if program in ("cd", "pushd") and names:
            folders += (names[0],)
        elif program == "git":
            yield from _git(words, folders, output, has_succeeded)
        elif program == "rm" and has_succeeded:
            yield from (Act("remove", folders, name) for name in names)
        elif program == "gh" and words[:2] == ["pr", "create"]:
            yield from (Act("pull", folders, url) for url in _PULL_URL.findall(output)[-1:])


def _git(words: list[str], folders: tuple[str, ...], output: str, is_ok: bool) -> Iterator[Act]:
    while words and words[0].startswith("-"):
        folders += tuple(words[1:2]) if words[0] == "-C" else ()
        words = words[2 if words[0] in ("-C", "-c") else 1 :]
    verb, *rest = words or [""]
    names = [word for word in rest if not word.startswith("-")]
    if verb in ("commit", "cherry-pick", "revert", "merge", "rebase"):
        yield Act("amend" if "--amend" in rest else "commit", folders)
    elif verb == "push" and is_ok and _NO_BRANCH_PUSHED.isdisjoint(rest):
        source, _, target = "".join(names[1:2]).lstrip("+").partition(":")
        # In a pipeline, the exit status is another program's.
        if (source or not target) and not _REFUSED.search(output):
            yield Act(
                "push", folders, (target or source).removeprefix("refs/heads/").removeprefix("HEAD")
            )
    elif is_ok and (verb in ("rm", "restore") or (verb == "checkout" and "--" in rest)):
        if {"--staged", "-S", "--cached"}.isdisjoint(rest):
            yield from (Act("remove", folders, name) for name in names)
    elif verb in _NEW_BRANCH:
        after = (rest[at + 1 : at + 2] for at, word in enumerate(rest) if word in _NEW_BRANCH[verb])
        made, reported = "".join(next(after, [])), _SWITCHED.findall(output)
        if made and not set(made) & set("$`") and (is_ok or made in reported):
            yield Act("create", folders, made)
            if verb != "worktree":
                yield Act("switch", folders, made)
        elif reported and verb != "worktree":
            yield Act("switch", folders, names[0] if names[:1] == reported[:1] else reported[-1])
        elif verb == "switch" and is_ok and len(names) == 1 and {*rest} <= {*names, "-q"}:
            yield Act("switch", folders, names[0])


def simple_commands(command: str) -> Iterator[list[str]]:
    text = _HERE_DOCUMENT.sub("\n", command[:_LONGEST]).replace("\\\n", " ")
    lexer = shlex.shlex(text, posix=True, punctuation_chars=_SEPARATORS + "<>")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    words: list[str] = []
    is_redirected = False
    try:
        for word in lexer:
            if word and not word.strip(_SEPARATORS):
                yield from filter(None, [words])
                words, is_redirected = [], False
            elif word[:1] in ("<", ">"):
                words, is_redirected = words[:-1] if words[-1:] == ["2"] else words, True
            elif not is_redirected and (words or not re.match(r"\w+=|(?:then|do|env)$", word)):
                words.append(word)
    except ValueError:
        pass  # A quotation is left open, and what came before it still counts.
    yield from filter(None, [words])
