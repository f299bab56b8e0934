"""Each session's fates, read again only when its work has changed or a commit touches its lines.

They are kept beside the sessions' index, so that a restart reads no history twice.
"""

import logging
import sqlite3
from array import array
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from hashlib import blake2b
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from pensieve.app.sessions.projects import Projects
from pensieve.app.sessions.store import Store
from pensieve.app.threads import traces
from pensieve.app.threads.board import Item
from pensieve.app.threads.places import Places
from pensieve.core.errors import GitError
from pensieve.core.integrity import will_pass
from pensieve.sources.git.refs import Ref
from pensieve.threads.fates import Asked, Fate, Fates, changed_between
from pensieve.threads.lines import Marks
from pensieve.threads.work import Work, sort_work

log = logging.getLogger(__name__)

VERSION = 2
"""Raise this whenever the same history would be judged differently."""

_AT_ONCE = 25
_SCHEMA = "PRAGMA synchronous=OFF; CREATE TABLE IF NOT EXISTS fates (id TEXT PRIMARY KEY, kept)"


class Trunks(NamedTuple):
    default: tuple[str, ...]
    others: tuple[str, ...]

    @classmethod
    def of(cls, refs: Sequence[Ref]) -> "Trunks":
        """A clone lists its default branch first."""
        default = {each.sha: None for each in refs if each.name == refs[0].name}
        return cls(tuple(default), tuple(each.sha for each in refs if each.sha not in default))


class Judged(NamedTuple):
    fates: list[Fate]
    writers: set[str]
    """Those of its subagents that changed something."""


class _Kept(Struct, array_like=True, frozen=True, gc=False):
    key: bytes
    trunks: Trunks
    fate: Fate
    paths: tuple[str, ...]
    marks: bytes
    writers: tuple[str, ...]

    def is_touched_by(self, changed: Mapping[str, Marks]) -> bool:
        touched = [changed[path] for path in self.paths if path in changed]
        # Before its lines have come, part of a line is all that some of them are known by.
        if touched and self.fate.found < self.fate.written:
            return True
        return any(not each.isdisjoint(array("I", self.marks)) for each in touched)


class Hindsight:
    """For one thread at a time."""

    def __init__(self, store: Store, projects: Projects) -> None:
        self.store, self._projects = store, projects
        self._file = Path(store.folder, f"fates-{VERSION}-{traces.VERSION}.db")
        self._kept: dict[str, _Kept] = {}
        with suppress(sqlite3.Error, msgspec.MsgspecError, TypeError), self._open() as db:
            rows = db.execute("SELECT id, kept FROM fates")
            self._kept = {id: msgspec.msgpack.decode(kept, type=_Kept) for id, kept in rows}

    def review(
        self, families: Mapping[str, Sequence[Item]], trunks: Mapping[str, Sequence[Ref]]
    ) -> Iterator[dict[str, Judged]]:
        """Yield what is known already, then the rest, newest first. What git fails on is not."""
        tips = {root: Trunks.of(refs) for root, refs in trunks.items() if refs}
        changes: dict[tuple[str, tuple[str, ...]], dict[str, Marks] | None] = {}
        owed: defaultdict[str, dict[str, bytes]] = defaultdict(dict)
        # Of a clone that is gone or cannot be read, what was last known stands.
        roots = {
            name: {root for root in _roots(items) if root in tips or f"{name} {root}" in self._kept}
            for name, items in families.items()
        }
        for name in sorted(families, key=lambda name: -families[name][0].story.started):
            for root in roots[name] & tips.keys():
                key = _key(families[name], root)
                if not self._holds(f"{name} {root}", key, root, tips[root], changes):
                    owed[root][name] = key
        waiting = {(name, root) for root, names in owed.items() for name in names}

        def judged(names: Sequence[str]) -> dict[str, Judged]:
            ready = (n for n in names if not any((n, root) in waiting for root in roots[n]))
            kept = {n: [self._kept[f"{n} {root}"] for root in roots[n]] for n in ready}
            return {
                name: Judged([e.fate for e in each], {w for e in each for w in e.writers})
                for name, each in kept.items()
            }

        yield judged(list(families))
        for root, keys in owed.items():
            names = list(keys)
            try:
                for start in range(0, len(names), _AT_ONCE):
                    some = {name: families[name] for name in names[start : start + _AT_ONCE]}
                    waiting -= {(name, root) for name in self._read(root, tips[root], some, keys)}
                    yield judged(list(some))
            except (GitError, OSError) as error:
                log.warning("Sessions in %s have no outcome for now: %s", root, error)

    def _holds(
        self,
        id: str,
        key: bytes,
        root: str,
        trunks: Trunks,
        changes: dict[tuple[str, tuple[str, ...]], dict[str, Marks] | None],
    ) -> bool:
        if (kept := self._kept.get(id)) is None or kept.key != key:
            return False
        if kept.trunks.others != trunks.others and kept.fate.committed and not kept.fate.found:
            return False
        if (old := kept.trunks.default) != trunks.default:
            if (root, old) not in changes:
                changes[root, old] = None
                with suppress(GitError, OSError):
                    changes[root, old] = changed_between(root, old, trunks.default)
            if (changed := changes[root, old]) is None or kept.is_touched_by(changed):
                return False
            self._kept[id] = replace(kept, trunks=trunks)
        return True

    def _read(
        self,
        root: str,
        trunks: Trunks,
        families: Mapping[str, Sequence[Item]],
        keys: Mapping[str, bytes],
    ) -> list[str]:
        places, asked, writers = Places(self._projects), {}, {}
        with traces.Traces(self.store) as traced:
            for name, items in families.items():
                work, writers[name] = _work(items, root, traced, places)
                asked[name] = Asked(work, (*_branch_tips(items, root), *trunks.others))
        since = min(each.work.started for each in asked.values())
        made = {}
        for name, (fate, paths, marks) in Fates(root, trunks.default, since).of(asked):
            packed = array("I", marks).tobytes()
            made[name] = _Kept(keys[name], trunks, fate, paths, packed, writers[name])
        rows = {f"{name} {root}": kept for name, kept in made.items()}
        self._kept |= rows
        with suppress(sqlite3.Error, UnicodeError), self._open() as db, db:
            encoded = ((id, msgspec.msgpack.encode(kept)) for id, kept in rows.items())
            db.executemany("REPLACE INTO fates VALUES (?, ?)", encoded)
        return list(made)

    def _open(self) -> closing[sqlite3.Connection]:
        db = sqlite3.connect(self._file)
        try:
            db.executescript(_SCHEMA)
        except sqlite3.DatabaseError as error:
            db.close()
            if not will_pass(error):
                self._file.unlink(missing_ok=True)
            raise
        return closing(db)


def _roots(items: Sequence[Item]) -> set[str]:
    return {each.root for item in items for each in item.evidence.findings}


def _branch_tips(items: Sequence[Item], root: str) -> list[str]:
    findings = (each for item in items for each in item.evidence.findings if each.root == root)
    return sorted({branch.tip for each in findings for branch in each.branches if branch.tip})


def _key(items: Sequence[Item], root: str) -> bytes:
    stories = sorted((each.story.updated, each.story.turn, each.story.sessions) for each in items)
    findings = (each for item in items for each in item.evidence.findings if each.root == root)
    facts = (stories, _branch_tips(items, root), sorted((e.proofs, e.lost) for e in findings))
    return blake2b(ascii(facts).encode(), digest_size=8).digest()


def _work(
    items: Sequence[Item], root: str, traced: traces.Traces, places: Places
) -> tuple[Work, tuple[str, ...]]:
    """All that a session did in a clone, of which a closed thread keeps nothing. And who did."""
    first = min((each.story for each in items), key=attrgetter("started"))
    by_time = attrgetter("time")
    found = {name: traced.trace(name) for name in (f"{first.agent}/{id}" for id in first.sessions)}
    writes = sorted((each for trace in found.values() for each in trace.writes), key=by_time)
    deeds = sorted((each for trace in found.values() for each in trace.deeds), key=by_time)
    works = sort_work(writes, deeds, first.started, places.locate).works
    work = next((each for home, each in works.items() if home.root == root), Work(first.started))
    return work, tuple(name for name, trace in list(found.items())[1:] if trace.writes)
