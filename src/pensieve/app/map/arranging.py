"""Gives the atlas's items their topics and places, moving as few as it can. Runs in the child."""

import secrets
import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pensieve.app.map.atlas import WORDS, Atlas, fact
from pensieve.insights import features, layout, topics
from pensieve.insights.features import Numbers, Rows
from pensieve.insights.keywords import Bag, Vocabulary

_KEY_WORDS = 8
_LABEL_WORDS = 3
_FEWEST_FOR_AN_ISLAND = 12


class _Member(NamedTuple):
    key: int
    project: str
    kind: str
    is_minor: bool
    topic: str | None
    was_grouped: bool
    was_projected: bool
    """These two say that it took part when all were last done together."""
    x: float | None
    y: float | None
    z: float | None
    spellings: str
    stems: bytes
    counts: bytes
    vector: bytes | None

    @property
    def bag(self) -> Bag:
        return Bag(self.spellings, self.stems, self.counts)


def group(atlas: Atlas, database: sqlite3.Connection) -> None:
    projects = [project for (project,) in database.execute("SELECT project FROM changed")]
    for done, project in enumerate(projects):
        atlas.report("grouping", done, len(projects))
        with database:
            _group_project(database, project)
            database.execute("DELETE FROM changed WHERE project = ?", (project,))


def _group_project(database: sqlite3.Connection, project: str) -> None:
    members = _members(database, "project = ?", project)
    earlier = dict(database.execute("SELECT id, words FROM topics WHERE project = ?", (project,)))
    named, found = [], []
    if members:
        vocabulary = Vocabulary([each.bag for each in members])
        rows = _rows(database, members, vocabulary)
        is_afresh = _is_mostly_new([each.was_grouped for each in members])
        ids = _regrouped(rows, members) if is_afresh else _extended(rows, members)
        minor = [each.is_minor for each in members]
        typical = (topics.typicality(rows, _numbered(ids)) - minor).tolist()
        for id, group in _positions(ids).items():
            likely = vocabulary.key_words(group, _KEY_WORDS * 2)
            words = _steady(list(likely), [] if is_afresh else earlier.get(id, "").split())
            bits = dict.fromkeys(group, 0)
            for bit, word in enumerate(words):
                for at in likely[word]:
                    bits[at] |= 1 << bit
            named.append((id, project, " ".join(words)))
            found += [
                (id, bits[at], typical[at], is_afresh or members[at].was_grouped, members[at].key)
                for at in group
            ]
    # Nothing is written before this, so that the daemon can read while the work is done.
    database.execute("DELETE FROM topics WHERE project = ?", (project,))
    database.executemany("INSERT INTO topics VALUES (?, ?, ?)", named)
    database.execute("UPDATE points SET topic = NULL WHERE project = ?", (project,))
    database.executemany(
        "UPDATE points SET topic = ?, key_words = ?, typicality = ?, was_grouped = ? WHERE key = ?",
        found,
    )


def _regrouped(rows: Rows, members: Sequence[_Member]) -> list[str]:
    groups = topics.grouped(rows, np.array([each.is_minor for each in members], bool)).tolist()
    heirs = topics.heirs(groups, [each.topic for each in members])
    ids = {group: heirs.get(group) or secrets.token_hex(5) for group in set(groups)}
    return [ids[group] for group in groups]


def _extended(rows: Rows, members: Sequence[_Member]) -> list[str]:
    ids = np.array([each.topic or "" for each in members], object)
    if (is_new := ids == "").any():
        names, groups = np.unique(ids[~is_new], return_inverse=True)
        ids[is_new] = names[topics.joined(rows[is_new], rows[~is_new], groups)]
    return list(ids)


def _steady(likely: list[str], earlier: list[str]) -> list[str]:
    """A label stays as it is for as long as it is nearly the best."""
    label = earlier[:_LABEL_WORDS]
    label = label if set(label) <= set(likely[:_KEY_WORDS]) else []
    return list(dict.fromkeys([*label, *likely]))[:_KEY_WORDS]


def place(atlas: Atlas, database: sqlite3.Connection) -> None:
    total, placed, projected = database.execute(
        "SELECT count(*), count(x), sum(was_projected) FROM points WHERE topic IS NOT NULL"
    ).fetchone()
    if not total or (placed == total and projected * 2 >= total):
        return
    atlas.report("placing")
    members = _members(database, "topic IS NOT NULL")
    rows = _rows(database, members)
    is_afresh = _is_mostly_new([each.was_projected for each in members])
    groups = _numbered([each.topic or "" for each in members])
    places = layout.laid_out(rows, groups) if is_afresh else _fitted_in(rows, groups, members)
    if is_afresh:
        # Those that wait for a vector must not keep a place in the picture that has gone.
        database.execute("UPDATE points SET x = NULL, y = NULL, z = NULL")
    database.executemany(
        "UPDATE points SET x = ?, y = ?, z = ?, was_projected = ? WHERE key = ?",
        (
            (*spot, is_afresh, each.key)
            for each, spot in zip(members, places.tolist(), strict=True)
            if is_afresh or each.x is None
        ),
    )


def _fitted_in(rows: Rows, groups: Numbers, members: Sequence[_Member]) -> features.Dense:
    places = np.array([(each.x, each.y, each.z) for each in members], np.float32)
    is_placed = ~np.isnan(places[:, 0])
    for positions in _positions([each.project for each in members]).values():
        new = [at for at in positions if not is_placed[at]]
        if len(new) >= _FEWEST_FOR_AN_ISLAND and len(new) * 2 > len(positions):
            places[new] = layout.placed_beside(rows[new], groups[new], places[is_placed])
            is_placed[new] = True
    if not is_placed.all():
        places[~is_placed] = layout.placed_among(
            rows[~is_placed], rows[is_placed], places[is_placed]
        )
    return places


def _is_mostly_new(took_part: Sequence[bool]) -> bool:
    return sum(took_part) * 2 < len(took_part)


def _members(database: sqlite3.Connection, where: str, *values: Any) -> list[_Member]:
    usable = "length(counts)" if fact(database, "basis") == WORDS else "vector IS NOT NULL"
    query = f"""SELECT {", ".join(_Member._fields)} FROM points JOIN gists USING (key)
        WHERE {where} AND {usable} ORDER BY source, path"""
    return list(map(_Member._make, database.execute(query, values)))


def _rows(
    database: sqlite3.Connection, members: Sequence[_Member], vocabulary: Vocabulary | None = None
) -> Rows:
    if fact(database, "basis") == WORDS:
        return (vocabulary or Vocabulary([each.bag for each in members])).weights
    codes = np.frombuffer(b"".join(each.vector or b"" for each in members), np.int8)
    kinds = np.array([each.kind for each in members])
    return features.by_meaning(codes.reshape(len(members), -1), kinds)


def _numbered(names: Sequence[str]) -> Numbers:
    return np.unique(names, return_inverse=True)[1]


def _positions(names: Sequence[str]) -> dict[str, list[int]]:
    positions = defaultdict(list)
    for at, name in enumerate(names):
        positions[name].append(at)
    return positions
