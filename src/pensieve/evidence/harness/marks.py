"""How HEAD moved while a command ran, read from the reflog as soon as the command has ended.

A reflog expires, and goes with its worktree, so this cannot wait for the courier. In the usual
case it starts no program. Marks and trails are plain JSON, and hold no commit's message.
"""

import os
import re
import time
from collections.abc import Iterable, Sequence
from typing import TypedDict
from zlib import crc32

from pensieve.core.errors import GitError
from pensieve.core.lossless import as_bytes, as_text
from pensieve.sources.git.layout import Move, find_root, git_dirs, moves_in, text_of

_TAIL_BYTES = 8192
_SECONDS = 5
_MOST_NAMES = 20
_SQUASHED = re.compile(r"^commit ([0-9a-f]{40,64})$", re.MULTILINE)
_ACTION = re.compile(r"[a-z-]*")
_PHASE = re.compile(r"\((\w[\w-]*)\)\Z")

Moved = tuple[str, str, float, str, str]
"""The old and the new commit, the time, git's verb, and its phase, such as `amend` or `pick`."""


class Brought(TypedDict):
    """Existing commits whose changes a new one may carry."""

    picked: list[str]
    squashed: list[str]
    rebased: list[str]
    stopped: str
    """The one at whose conflict a rebase has stopped."""


class Mark(TypedDict):
    root: str
    size: int
    last: int | None
    """A checksum of the reflog's last entry, for when the file has been rewritten."""
    brought: Brought


class Marks(TypedDict):
    at: float
    folders: list[str]
    picked: list[str]
    squashed: list[str]
    trees: dict[str, Mark]


class Trail(TypedDict):
    root: str
    common: str
    has_log: bool
    moves: list[Moved]
    brought: Brought


def root_of(path: str) -> str | None:
    return find_root(os.path.realpath(path))


def roots_of(folders: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(root_of, filter(os.path.isdir, folders)))))


def mark(folders: Sequence[str], picked: Sequence[str] = (), squashed: Sequence[str] = ()) -> Marks:
    """Call it before the command. `picked` and `squashed` are as `reach_of` gives them."""
    marks = Marks(
        at=time.time(),
        folders=[*folders],
        picked=[*picked[:_MOST_NAMES]],
        squashed=[*squashed[:_MOST_NAMES]],
        trees={},
    )
    for root in roots_of(folders):
        own, _ = git_dirs(root)
        size, tail = _log(root, own, -_TAIL_BYTES)
        brought = _under_way(root, own)
        if tail and tail[-1].message.startswith("reset: "):
            brought["squashed"].append(tail[-1].old)
        _add_named(root, marks, brought)
        last = _checksum(tail[-1]) if tail else None
        marks["trees"][own] = Mark(root=root, size=size, last=last, brought=brought)
    return marks


def trails_since(marks: Marks, folders: Sequence[str] = ()) -> list[Trail]:
    """Call it after the command, with any folders that it turned out to reach."""
    trails = []
    for root in roots_of([*marks["folders"], *folders]):
        own, common = git_dirs(root)
        before = marks["trees"].get(own)
        size, moves = _new_moves(root, own, before, marks["at"])
        brought = (
            before["brought"] if before else Brought(picked=[], squashed=[], rebased=[], stopped="")
        )
        if moves:
            _add_named(root, marks, brought)
        if any("(start): " in move.message for move in moves):
            # `git rebase main topic` begins on whatever branch was checked out.
            brought["rebased"] += filter(None, [_pseudoref(root, own, "ORIG_HEAD")])
        if not brought["picked"]:
            brought["picked"] = _namesakes(root, moves)
        moved = list(map(_moved, moves))
        trails.append(
            Trail(root=root, common=common, has_log=size > 0, moves=moved, brought=brought)
        )
    return trails


def _new_moves(root: str, own: str, before: Mark | None, at: float) -> tuple[int, list[Move]]:
    if before:
        size, moves = _log(root, own, before["size"])
        _, tail = _log(root, own, max(before["size"] - _TAIL_BYTES, 0), before["size"])
        if before["last"] == (_checksum(tail[-1]) if tail else None):
            return size, moves
    size, moves = _log(root, own, 0)
    checksums = list(map(_checksum, moves))
    if before and before["last"] in checksums:
        moves = moves[checksums.index(before["last"]) + 1 :]
    # This repo was not there before, or `git gc` has rewritten its log.
    return size, [move for move in moves if move.time >= int(at)]


def _log(root: str, own: str, start: int, end: int | None = None) -> tuple[int, list[Move]]:
    """Its size, and a slice of it. These count bytes, or in a reftable entries."""
    if _is_reftable(own):
        lines = _ask(root, "reflog", "show", "--date=unix", "--format=%H %gd %gs", "HEAD", "--")
        moves: list[Move] = []
        for new, name, message in (line.split(" ", 2) for line in reversed(lines)):
            old = moves[-1].new if moves else "0" * len(new)
            moves.append(Move(old, new, float(name.partition("{")[2][:-1]), message))
        return len(moves), moves[start:end]
    try:
        with open(os.path.join(own, "logs", "HEAD"), "rb") as file:
            size = os.fstat(file.fileno()).st_size
            start, end, _ = slice(start, end).indices(size)
            file.seek(start)
            return size, moves_in(as_text(file.read(max(end - start, 0))))
    except FileNotFoundError:
        return 0, []


def _is_reftable(own: str) -> bool:
    return os.path.isdir(os.path.join(own, "reftable"))


def _pseudoref(root: str, own: str, name: str) -> str:
    if _is_reftable(own):
        return "".join(_ask(root, "rev-parse", "-q", "--verify", name))
    return text_of(own, name)


def _checksum(move: Move) -> int:
    return crc32(as_bytes(f"{move.new} {move.time} {move.message}"))


def _moved(move: Move) -> Moved:
    action, _, rest = move.message.partition(": ")
    verb, phase = _ACTION.findall(action)[0], "".join(_PHASE.findall(action))
    if verb not in ("commit", "revert") and rest.lower().partition(" (")[0] == "fast-forward":
        phase = "fast-forward"
    return move.old, move.new, move.time, verb, phase


def _under_way(root: str, own: str) -> Brought:
    """What a cherry-pick, a squash or a rebase that has stopped halfway has left in the folder."""
    tips = [text_of(own, each, "orig-head") for each in ("rebase-merge", "rebase-apply")]
    picked = [_pseudoref(root, own, "CHERRY_PICK_HEAD")] if text_of(own, "MERGE_MSG") else []
    is_in_conflict = any(tips) and not text_of(own, "rebase-merge", "amend")
    picked += re.findall(r"^pick ([0-9a-f]+)", text_of(own, "sequencer", "todo"), re.MULTILINE)
    return Brought(
        picked=list(filter(None, picked)),
        squashed=_SQUASHED.findall(text_of(own, "SQUASH_MSG"))[:1],
        rebased=list(filter(None, tips)),
        stopped=_pseudoref(root, own, "REBASE_HEAD") if is_in_conflict else "",
    )


def _add_named(root: str, marks: Marks, brought: Brought) -> None:
    """The command may make a branch that it names, or delete it, so this is asked twice."""
    for names, found in ((marks[key], brought[key]) for key in ("picked", "squashed")):
        if names:
            asked = ("rev-list", "--no-walk", "--ignore-missing", "--max-count=1000")
            found += [sha for sha in _ask(root, *asked, *names, "--") if sha not in found]


def _namesakes(root: str, moves: Sequence[Move]) -> list[str]:
    """What a script may have cherry-picked. The reflog has only its subject."""
    prefix = "cherry-pick: "
    subjects = {m.message.removeprefix(prefix) for m in moves if m.message.startswith(prefix)}
    greps = [f"--grep={subject}" for subject in sorted(subjects)[:_MOST_NAMES]]
    asked = ("rev-list", "--all", "--reflog", "--fixed-strings", "--max-count=200")
    return _ask(root, *asked, *greps) if greps else []


def _ask(root: str, *arguments: str) -> list[str]:
    from pensieve.sources.git.command import git

    try:
        return [line for line in git(root, *arguments, seconds=_SECONDS).split("\n") if line]
    except GitError:
        return []
