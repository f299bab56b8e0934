"""Whose change this is: each uncommitted hunk of a working tree, with the session that made it."""

import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field

from pensieve.app.library import absolute
from pensieve.app.sessions.access import Access, Sight
from pensieve.app.sessions.session import iso
from pensieve.app.threads.authors import Authors, authors_in
from pensieve.app.threads.browser import Browser
from pensieve.app.views import Caller, View, Views
from pensieve.core.access import Right
from pensieve.core.errors import InvalidRequestError, NotFoundError, OutOfScopeError
from pensieve.core.paths import join, relative
from pensieve.core.programs import TooMuchOutputError
from pensieve.core.redaction.redactor import Redactor
from pensieve.sources.files.reading import read_file
from pensieve.sources.files.rules import Rules, Skip
from pensieve.sources.git.checkout import find_root
from pensieve.sources.git.command import readable
from pensieve.sources.git.commits import head_of
from pensieve.sources.git.history import last_committed
from pensieve.sources.git.provenance import Swap, exact_swaps
from pensieve.sources.git.worktree import status
from pensieve.sources.transcripts import events as ev
from pensieve.threads.claims import Candidate
from pensieve.threads.credit import NO_CREDIT, Confidence, Credit
from pensieve.threads.hunks import Part, parts_of

MOST_FILES, MOST_LINES = 100, 5000
_REMOVING = re.compile(r"(?:^|[\s;&|(])rm\s")
_RESTORING = re.compile(r"\bgit\b.*\b(?:restore|checkout)\b")


@dataclass(kw_only=True)
class Hunk:
    """Neighbouring changed lines of one session."""

    line: int
    """Where it is in the file as it stands."""
    added: int
    removed: int
    diff: str
    """Its lines, each after a `-` or a `+`, with secrets masked."""
    session: str | None = None
    """The agent's own id. None is unknown, which need not mean that a person made it."""
    agent: str | None = None
    title: str | None = None
    turn: int | None = None
    id: str | None = None
    """The turn's, for `read`."""
    time: str | None = None
    confidence: Confidence | None = None
    basis: str = NO_CREDIT


@dataclass
class ChangedFile:
    path: str
    name: str
    """Within its working tree."""
    status: str
    """`modified`, `added` or `deleted`."""
    hunks: list[Hunk] = field(default_factory=list)
    skipped: str | None = None
    """Why it has no hunks."""


@dataclass(frozen=True, slots=True)
class Changes:
    files: list[ChangedFile]
    left_out: int
    """Changed files past the limit."""
    current: bool
    """False while sessions are still being read."""


class Whose:
    def __init__(
        self, browser: Browser, access: Access, views: Views, redactor: Callable[[], Redactor]
    ) -> None:
        self._browser, self._access, self._views, self._redactor = browser, access, views, redactor

    def changes(
        self, caller: Caller, path: str | None, thread: str | None, wait: float | None = None
    ) -> Changes:
        """Of a file or a folder, or else of the files that a thread has waiting."""
        if path and thread:
            raise InvalidRequestError("Give a path or a thread, and not both.")
        view = self._views.of(caller)
        wanted = self._of_thread(thread, caller, wait) if thread else _at(path, view, caller)
        allowed = [each for each in wanted if view.allows(join(*each[:2]))]

        def read(sight: Sight) -> Changes:
            with authors_in(sight.store, sight.projects) as authors:
                reader = _Reader(sight, authors, self._redactor().text)
                files = [reader.file(*each) for each in allowed[:MOST_FILES]]
            return Changes(files, len(allowed) - len(files), not sight.indexing)

        return self._access.look(view, read, wait)

    def _of_thread(
        self, id: str, caller: Caller, wait: float | None
    ) -> list[tuple[str, str, bool]]:
        subject, found = self._browser.look(caller, wait).subject(id), []
        edited = {key for e in subject.members for w in e.story.works.values() for key in w.edits}
        for folder in subject.thread.folders:
            if folder.uncommitted_count and os.path.isdir(folder.path):
                # A thread names only its first few files. On a branch of its own, it has them all.
                is_own = any(each.name == folder.branch for each in subject.thread.branches)
                has_more = folder.uncommitted_count > len(folder.uncommitted)
                found += [
                    each
                    for each in _changed(folder.path)
                    if each[1] in folder.uncommitted
                    or (has_more and (is_own or each[:2] in edited))
                ]
        return list(_within_reach(found, self._views.of(caller), caller))


def _at(path: str | None, view: View, caller: Caller) -> list[tuple[str, str, bool]]:
    """With no path, the whole working tree that the caller is in."""
    if not (start := path or caller.cwd):
        raise InvalidRequestError("Give a path in a repo, or a thread.")
    place = absolute(os.path.join(caller.cwd or "", os.path.expanduser(start)))
    if not (view.allows(place) and _may_read(place, view, caller)):
        raise OutOfScopeError(f"{start} is outside this scope ({view.name}).")
    if not (root := find_root(place if os.path.isdir(place) else os.path.dirname(place))):
        raise InvalidRequestError(f"{place} is not in a git repo.")
    top = place if path else root
    found = [each for each in _changed(root) if relative(join(*each[:2]), top) is not None]
    if not (found or os.path.lexists(place)):
        raise NotFoundError(f"There is no file or folder {place}.")
    return list(_within_reach(found, view, caller))


def _may_read(place: str, view: View, caller: Caller) -> bool:
    """Only the owner may have what is not a source read."""
    is_known = any(relative(place, source.root) is not None for source in view.sources)
    return is_known or caller.may(Right.ADMIN)


def _within_reach(
    files: Collection[tuple[str, str, bool]], view: View, caller: Caller
) -> Iterator[tuple[str, str, bool]]:
    return (each for each in files if _may_read(join(*each[:2]), view, caller))


def _changed(root: str) -> list[tuple[str, str, bool]]:
    """Return the root, each file's name, and whether git has no commit of it to compare with."""
    found, is_first = status(root), head_of(root) is None
    untracked = [name for name in found.untracked if not name.endswith("/")]
    new = dict.fromkeys(untracked, True) | dict.fromkeys(found.changed, is_first)
    return [(root, name, new[name]) for name in sorted(new)]


class _Reader:
    def __init__(self, sight: Sight, authors: Authors, mask: Callable[[str], str]) -> None:
        self._sight, self._authors, self._mask, self._rules = sight, authors, mask, Rules()

    def file(self, root: str, name: str, is_new: bool) -> ChangedFile:
        path = join(root, name)
        content = read_file(path, long_lines=True)
        is_gone = content.skip == Skip.VANISHED and not is_new
        file = ChangedFile(path, name, "deleted" if is_gone else "added" if is_new else "modified")
        skip = self._rules.skips_file(os.path.basename(name), path)
        if skip := skip or (None if is_gone else content.skip):
            file.skipped = skip.phrase or str(skip)
            return file
        lines = content.text.removesuffix("\n").split("\n") if content.text else []
        try:
            swaps = [Swap("", 0, [], name, 1, lines)] if is_new else exact_swaps(root, name)
        except TooMuchOutputError:
            file.skipped = "too large to compare"
            return file
        swaps = [_decoded(each, lines) for each in swaps if each.added or each.removed]
        if swaps and swaps[0].old_path == "/dev/null":
            file.status = "added"
        if sum(len(each.added) + len(each.removed) for each in swaps) > MOST_LINES:
            file.skipped = f"over {MOST_LINES:,} changed lines"
        elif not swaps:
            file.skipped = "no lines to compare"
        else:
            file.hunks = list(map(self._hunk, self._parts(root, name, lines, swaps, is_gone)))
        return file

    def _parts(
        self, root: str, name: str, lines: Sequence[str], swaps: Sequence[Swap], is_gone: bool
    ) -> list[Part]:
        numbers = [at for each in swaps for at in range(each.line, each.line + len(each.added))]
        credits, origins = self._authors.of(root, name, lines, numbers) if numbers else ({}, {})
        # Who first wrote a line that was only moved is not who moved it.
        credits = {at: each for at, each in credits.items() if not origins[at].commit}
        edits = self._authors.edits_to(root, name)
        since = last_committed(root, name) if edits else 0
        edits = sorted((e for e in edits if e.edit.time >= since), key=lambda e: e.edit.time)
        if is_gone:
            by = self._deleter(edits[-1]) if edits else None
            return [Part(1, each.removed, (), by) for each in swaps]
        return list(parts_of(swaps, credits, edits))

    def _deleter(self, last: Candidate) -> Credit | None:
        """A trace does not say whether a command removed a file or restored it."""
        edit, session = last.edit, self._authors.session(last.session)
        if edit.kind == "delete":
            return Credit(last.session, edit, "certain", "The session's edit deleted this file.")
        if edit.kind == "undo" and session:
            for _, event in session.events(self._sight.store.catalog, edit.turn, edit.turn):
                text = event.text if type(event) is ev.Command and event.call == edit.call else ""
                if _REMOVING.search(text) and not _RESTORING.search(text):
                    basis = "The session's command removed this file."
                    return Credit(last.session, edit, "likely", basis)
        return None

    def _hunk(self, part: Part) -> Hunk:
        sides = (("-", part.removed), ("+", part.added))
        masked = ((sign, self._mask("\n".join(lines))) for sign, lines in sides if lines)
        diff = "\n".join(sign + line for sign, text in masked for line in text.split("\n"))
        hunk = Hunk(line=part.line, added=len(part.added), removed=len(part.removed), diff=diff)
        session = self._authors.session(part.by.session) if part.by else None
        if (
            part.by
            and session
            and self._sight.reach.holds(session.first.agent, session.first.head.cwd)
        ):
            first, edit = session.first, part.by.edit
            hunk.session, hunk.agent, hunk.title = first.id, first.agent, session.title
            hunk.turn, hunk.id, hunk.time = (
                edit.turn,
                f"session:{first.id}:{edit.turn}",
                iso(edit.time),
            )
            hunk.confidence, hunk.basis = part.by.confidence, part.by.basis
        return hunk


def _decoded(swap: Swap, lines: Sequence[str]) -> Swap:
    """Git gives bytes, and the file as it was read has its encoding worked out."""
    added = list(lines[swap.line - 1 : swap.line - 1 + len(swap.added)]) if swap.added else []
    return swap._replace(
        removed=[readable(e).removesuffix("\r") for e in swap.removed], added=added
    )
