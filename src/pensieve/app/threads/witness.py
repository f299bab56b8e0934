"""What the transcripts and the disk can add, once an edit's text is found to fit a line."""

import ntpath
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from pensieve.app.sessions.catalog import Catalog
from pensieve.app.sessions.session import Session
from pensieve.core.errors import GitError
from pensieve.core.paths import join
from pensieve.core.programs import TooMuchOutputError
from pensieve.sources.files.reading import read_file
from pensieve.sources.git.checkout import is_root
from pensieve.sources.git.layout import git_dirs, reflog
from pensieve.sources.git.patches import files_at
from pensieve.sources.git.provenance import Blamed, files_with, has_commits_since, last_before
from pensieve.sources.transcripts import events as ev
from pensieve.threads.claims import Candidate
from pensieve.threads.edits import Edit
from pensieve.threads.lines import stream_of
from pensieve.threads.origins import Origin
from pensieve.threads.trace import Deed, Trace

_TURNS_BACK = 5
_SAME_COMMIT_SECONDS = 120
_LINE_NUMBER = re.compile(r"^ *\d+(?:\t|→|: ?|\| ?)", re.MULTILINE)
_READING = re.compile(r"(?:^|[;&|\n] *)(?:cat|head|tail|nl|bat|sed -n|Get-Content) (?![<>])")


def made(deed: Deed, commit: Blamed) -> bool:
    """A rewritten commit keeps its subject and its author's time."""
    if deed.kind not in ("commit", "amend"):
        return False
    is_at_once = abs(deed.time - commit.author_time) < _SAME_COMMIT_SECONDS
    return bool(deed.name and commit.sha.startswith(deed.name)) or (
        is_at_once and deed.subject == commit.subject
    )


@dataclass
class Records:
    root: str | None
    catalog: Catalog
    session: Callable[[str], Session | None]
    edits_of: Callable[[str], Sequence[Edit]]
    trace_of: Callable[[str], Trace]
    _before: dict[tuple[str, str, str], list[bytes]] = field(default_factory=dict)
    _dated: dict[tuple[str, float], bytes] = field(default_factory=dict)
    _at: dict[tuple[str, tuple[str, ...]], bytes] = field(default_factory=dict)
    _files: dict[str, bytes] = field(default_factory=dict)
    _holders: dict[str, list[str]] = field(default_factory=dict)

    def has_committed(self, candidate: Candidate, origin: Origin) -> bool:
        deeds, commit = self.trace_of(candidate.session).deeds, origin.commit
        return any(commit and made(d, commit) for d in deeds if d.time >= candidate.edit.time)

    def files_with(self, line: str) -> list[str]:
        if line not in self._holders:
            self._holders[line] = files_with(self.root, line) if self.root else []
        return self._holders[line]

    def text_today(self, path: str) -> bytes:
        if path not in self._files:
            file = join(self.root, path) if self.root else path
            self._files[path] = stream_of(read_file(file, long_lines=True).text)
        return self._files[path]

    def text_by_the_clock(self, candidate: Candidate) -> bytes:
        if (key := (candidate.path, candidate.edit.time)) not in self._dated:
            text = self._committed(candidate)
            if text is None and self.root:
                # With no reflog, only a history that had ended by then says what the file had.
                with suppress(GitError, TooMuchOutputError):
                    if not has_commits_since(self.root, candidate.edit.time):
                        text = "".join(t for _, t in files_at(self.root, "HEAD", [candidate.path]))
            self._dated[key] = stream_of(text or "")
        return self._dated[key]

    def text_at(self, origin: Origin) -> bytes:
        if not (self.root and origin.commit):
            return b""
        if (key := (origin.commit.sha, origin.paths)) not in self._at:
            self._at[key] = b""
            with suppress(GitError, TooMuchOutputError):
                self._at[key] = stream_of("".join(text for _, text in files_at(self.root, *key)))
        return self._at[key]

    def found_before(self, candidate: Candidate) -> list[bytes]:
        key = (candidate.session, candidate.edit.call, candidate.path)
        if key not in self._before:
            committed, read = self._committed(candidate), self._read(candidate)
            texts = read if committed is None else [committed, *read]
            self._before[key] = list(map(stream_of, texts))
        return self._before[key]

    def in_history_before(self, candidate: Candidate, origin: Origin) -> list[bytes]:
        if not (self.root and origin.commit) or candidate.edit.is_creation:
            return []
        key = (candidate.session, candidate.edit.call, f"{origin.commit.sha}:{candidate.path}")
        if key not in self._before:
            self._before[key] = []
            with suppress(GitError, TooMuchOutputError):
                if sha := last_before(self.root, origin.commit.sha, candidate.edit.time):
                    texts = files_at(self.root, sha, [candidate.path])
                    self._before[key] = [stream_of(text) for _, text in texts]
        return self._before[key]

    def _committed(self, candidate: Candidate) -> str | None:
        """Return the file as its checkout's HEAD had it then, if a reflog still says."""
        if is_root(root := candidate.checkout):
            moves = reflog(git_dirs(root)[0], "HEAD")
            if earlier := [move for move in moves if move.time + 1 <= candidate.edit.time]:
                with suppress(GitError, TooMuchOutputError):
                    return "".join(t for _, t in files_at(root, earlier[-1].new, [candidate.path]))
        return None

    def _read(self, candidate: Candidate) -> list[str]:
        """Return what the session had been shown of the file."""
        edit, session = candidate.edit, self.session(candidate.session)
        if not session or edit.is_creation:
            return []
        named = re.compile(rf"(?<![\w.-]){re.escape(ntpath.basename(edit.path))}(?![\w.-])")
        readings, shown = set(), []
        for _, event in session.events(self.catalog, max(edit.turn - _TURNS_BACK, 1), edit.turn):
            if isinstance(event, ev.Call):
                if event.id == edit.call:
                    break
                is_reading = "read" in event.tool.lower() or _READING.search(event.command)
                if is_reading and named.search(event.input) and "<<" not in event.command:
                    readings.add(event.id)
            elif isinstance(event, ev.Result) and event.call in readings and event.outcome == "ok":
                shown.append(_LINE_NUMBER.sub("", event.text))
            elif isinstance(event, ev.Edit | ev.Command) and event.call == edit.call:
                break
        return shown
