"""From the edits made in one repo to the patches for those that are nowhere."""

import os
import stat
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from hashlib import sha256
from typing import NamedTuple, Protocol

from bs4.dammit import UnicodeDammit

from pensieve.core.lossless import as_bytes
from pensieve.core.paths import join
from pensieve.sources.files.opening import open_plain
from pensieve.sources.files.reading import MOST_FILE_BYTES, read_file
from pensieve.sources.git.command import git
from pensieve.sources.git.layout import is_root
from pensieve.sources.git.patch_writing import patch_between
from pensieve.threads.claims import Candidate
from pensieve.threads.lost.changes import Change, changes_of, net_of
from pensieve.threads.lost.holdings import Holdings
from pensieve.threads.lost.hunks import MASK, compared, lines_of, stream_of_lines
from pensieve.threads.lost.redoing import Draft
from pensieve.threads.lost.verdict import abandoned_in, is_held, is_in_place, lost_of


class Witness(Protocol):
    """What the transcripts say beyond the edits."""

    def are_kin(self, one: str, other: str) -> bool:
        """Tell whether two sessions are one, or come from one by forks and subagents."""

    def commits_of(self, session: str) -> Sequence[tuple[float, str]]:
        """Return the time and the id of each."""

    def has_discarded(self, by: Candidate) -> bool:
        """Tell whether a later command of the session or its kin threw an edit away."""


class Loss(NamedTuple):
    """What one session lost in one file."""

    edits: list[Candidate]
    root: str
    path: str
    """Where the patch applies, which may be another folder and name than the edits had."""
    patch: str
    added: int
    removed: int
    is_exact: bool
    is_masked: bool
    commit: str | None

    @property
    def id(self) -> str:
        by = self.edits[0]
        named = as_bytes(f"{by.session}\0{by.checkout}\0{by.path}")
        return sha256(named).hexdigest()[:8]


class Finder:
    def __init__(
        self,
        roots: Sequence[str],
        witness: Witness,
        edits: Sequence[Candidate],
        wanted: Collection[str],
    ) -> None:
        """The first root is the clone's main checkout, and the others are other clones of its repo.

        Only the `wanted` sessions' edits are sought. Those of others may have revised them.
        """
        own = [each for each in edits if each.session in wanted]
        paths, self._wanted, self._witness = {each.path for each in own}, wanted, witness
        self._edits = sorted((e for e in edits if e.path in paths), key=lambda e: e.edit.time)
        sessions = {each.session for each in self._edits}
        commits = {sha for each in sessions for _, sha in witness.commits_of(each)}
        self._holdings = Holdings(roots, min((e.edit.time for e in own), default=0), commits)
        self._kept: set[Change] = set()
        self.problems: list[str] = []
        self._stream = cache(lambda file: stream_of_lines([read_file(file, long_lines=True).text]))
        self._root = cache(lambda checkout: checkout if is_root(checkout) else roots[0])

    def lost(self) -> list[list[Change]]:
        """Return, for each session and file, the changes to make again."""
        holdings, groups = self._holdings, defaultdict(list)
        for change in self._changes():
            groups[change.by.session, change.by.checkout, change.by.path].append(change)
            if is_in_place(change, self._stream(self._file(change.by))):
                self._kept.add(change)
        # Each step asks more of git, about fewer changes.
        doubted = [each for each in groups.values() if not self._kept.issuperset(each)]
        holdings.read_files({changes[0].by.path for changes in doubted})
        lost = [each for each in self._lost(doubted) if self._is_not_discarded(each[1])]
        if lost:
            holdings.read_around([change for _, some in lost for change in some])
            lost = self._lost([changes for changes, _ in lost])
        self.problems += dict.fromkeys(holdings.problems)
        left = ([c for c in some if not self._witness.has_discarded(c.by)] for _, some in lost)
        return list(filter(None, left))

    def _file(self, by: Candidate) -> str:
        return join(self._root(by.checkout), by.path)

    def _changes(self) -> Iterator[Change]:
        edits, wanted = self._edits, self._wanted
        blind = [
            by
            for by in edits
            if by.edit.kind == "substitute" or (by.edit.is_blind and not by.edit.is_creation)
        ]
        asked = [(self._root(each.checkout), each.path, each.edit.time) for each in blind]
        earlier = dict(zip(map(id, blind), self._holdings.earlier(asked), strict=True))
        by_path = defaultdict(list)
        for by in edits:
            by_path[by.path].append((by, list(changes_of(by, earlier.get(id(by))))))
        for made in by_path.values():
            yield from (c for c in net_of(made, self._is_revision) if c.by.session in wanted)

    def _is_revision(self, earlier: Candidate, later: Candidate) -> bool:
        """Another session revises what was committed, and destroys what was not."""
        if self._witness.are_kin(earlier.session, later.session):
            return True
        times = (t for by in (earlier, later) for t, _ in self._witness.commits_of(by.session))
        is_aimed = later.edit.kind in ("replace", "patch", "substitute")
        return is_aimed and any(earlier.edit.time <= time <= later.edit.time for time in times)

    def _lost(self, groups: Sequence[list[Change]]) -> list[tuple[list[Change], list[Change]]]:
        """Return each group that has lost something, by what has been read, with what that is."""
        found, holdings = [], self._holdings
        for changes in groups:
            own = holdings.of_file((first := changes[0].by).path)
            for each in (each for each in changes if each not in self._kept):
                if is_held(
                    each, own, holdings.elsewhere(each), holdings.soon_after(each.by.edit.time)
                ):
                    self._kept.add(each)
            today = self._stream(join(self._root(first.checkout), self._name(first)))
            if some := lost_of(changes, today, self._kept.__contains__):
                found.append((changes, some))
        return found

    def _is_not_discarded(self, changes: Sequence[Change]) -> bool:
        self._kept.update(each for each in changes if self._witness.has_discarded(each.by))
        return not self._kept.issuperset(changes)

    def _name(self, by: Candidate) -> str:
        """Return what the file is called today."""
        names, root = self._holdings.names_of(by.path), self._root(by.checkout)
        return next((name for name in names if os.path.lexists(join(root, name))), by.path)

    def loss(self, changes: Sequence[Change]) -> Loss | None:
        """None if they would change nothing, or if the file cannot be patched."""
        root, path = self._root(changes[0].by.checkout), self._name(changes[0].by)
        try:
            before = _bytes_of(join(root, path))
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", None) or error
            self.problems.append(
                f"Edits to {join(root, path)} are lost, and get no patch: {reason}."
            )
            return None
        encoding = _encoding_of(before or b"")
        whole = (before or b"").decode(encoding)
        mark, text = ("\ufeff", whole[1:]) if whole[:1] == "\ufeff" else ("", whole)
        after = (draft := Draft(text)).redo(changes)
        rows = [row for each in compared(lines_of(text), lines_of(after), 0) for row in each.rows]
        if not rows:
            return None
        hash = "sha1" if encoding == "utf-8" else git(root, "rev-parse", "--show-object-format")
        own = self._holdings.of_file(changes[0].by.path)
        return Loss(
            *([each.by for each in changes], root, path),
            patch=patch_between(
                path, before, (mark + after).encode(encoding, "backslashreplace"), hash.strip()
            ),
            added=sum(row[0] == "+" for row in rows),
            removed=sum(row[0] == "-" for row in rows),
            is_exact=draft.is_exact,
            is_masked=any(row[0] == "+" and MASK.search(row) for row in rows),
            commit=abandoned_in(changes[-1], own),
        )


def _bytes_of(file: str) -> bytes | None:
    try:
        status = os.lstat(file)
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(status.st_mode) or status.st_size > MOST_FILE_BYTES:
        raise ValueError("it is now a link, a folder or over 10 MB")
    with open_plain(file) as opened:
        return opened.read()


def _encoding_of(data: bytes) -> str:
    """Return one that gives the same bytes back."""
    guess = None if data.isascii() else UnicodeDammit(data).original_encoding
    for encoding in filter(None, ("utf-8", guess)):
        try:
            if data.decode(encoding).encode(encoding) == data:
                return encoding
        except (UnicodeError, LookupError):
            continue
    return "latin-1"
