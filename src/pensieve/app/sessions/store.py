"""The catalog and the sessions' words index together, kept consistent through a kill."""

import json
import logging
import sys
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pensieve.app.index_folders import READY, open_sound, start_afresh
from pensieve.app.sessions.cards import Cards, item_of, own_title
from pensieve.app.sessions.catalog import COLUMNS, Catalog, Row, encode_head, slots
from pensieve.app.sessions.jobs import Derived
from pensieve.core.errors import DamagedIndexError
from pensieve.search.conversations.index import ConversationIndex, ConversationSnapshot
from pensieve.search.conversations.slots import summary_slot, title_slot
from pensieve.sources.transcripts.archive import Transcript
from pensieve.sources.transcripts.intake import compress
from pensieve.sources.transcripts.lineage import Member, descents
from pensieve.sources.transcripts.listing import is_memory
from pensieve.sources.transcripts.turns import Head, Turn

log = logging.getLogger(__name__)

VERSION = 1
"""Raise this whenever a transcript would be parsed differently. The archive is then read again."""

SHOWN = ("session", "memory")


class Progress(NamedTuple):
    """How far a transcript's archive has been parsed."""

    generation: int
    position: int
    kind: str
    cwd: str
    """Its passages are indexed under these two."""

    @classmethod
    def of(cls, generation: int, position: int, kind: str, cwd: str) -> "Progress":
        return cls(generation, position, sys.intern(kind), sys.intern(cwd))


def _kind(transcript: Transcript, head: Head) -> str:
    if is_memory(transcript.path):
        return "memory"
    return "own_run" if head.is_own_run else "session" if head.turns else "empty"


class Store:
    """Changes are staged, then committed together. Only the recorder's thread makes them."""

    def __init__(self, folder: Path, *, create: bool) -> None:
        self.folder, self._ready = folder, folder / READY
        self.revision = 0
        """Raised by each commit."""
        self.words = ConversationIndex(folder, create=create)
        self.catalog = Catalog(folder / "catalog.db", create=create)
        self.cards, self._db = Cards(self.catalog), self.catalog.writer
        self._ready.touch()
        self._touched: set[int] = set()
        self._new: set[int] = set()
        self._kin: set[tuple[int | None, str]] = set()
        query = "SELECT number, generation, position, kind, cwd FROM sessions"
        self.progress = {number: Progress.of(*rest) for number, *rest in self._db.execute(query)}
        for (number,) in self._db.execute("SELECT number FROM sessions WHERE is_pending"):
            self.progress[number] = Progress(-1, 0, "", "")

    @classmethod
    def open(cls, index: Path) -> "Store":
        return open_sound(index, "sessions", VERSION, partial(cls, create=False)) or cls.create(
            index
        )

    @classmethod
    def create(cls, index: Path) -> "Store":
        return cls(start_afresh(index, "sessions", VERSION), create=True)

    def exists(self) -> bool:
        return self._ready.exists()

    def is_damaged(self) -> bool:
        try:
            if self.exists():
                self.words.verify()
                self.catalog.verify()
        except DamagedIndexError as error:
            log.warning("The sessions' index is damaged: %s", error)
            return True
        return not self.exists()

    @property
    def snapshot(self) -> ConversationSnapshot:
        words = self.words.snapshot
        return ConversationSnapshot(words.items, words.passages, self.cards)

    @property
    def has_staged(self) -> bool:
        return bool(self._touched)

    def staged_heads(self) -> list[Head]:
        return [row.head for row in self._rows("is_pending AND kind IN ('session', 'memory')")]

    def reading(self, number: int) -> bytes | None:
        row = self._db.execute("SELECT reading FROM readings WHERE number = ?", (number,))
        return next((reading for (reading,) in row), None)

    def stage(self, transcript: Transcript, derived: Derived) -> None:
        number, head, db = transcript.number, derived.head, self._db
        kind, before = _kind(transcript, head), self.progress.get(number)
        if before is None and number not in self._touched:
            self._new.add(number)
        if before and before.kind != "empty" and (before.kind, before.cwd) != (kind, head.cwd):
            self.remove(number)
            return
        if before and derived.parts:
            grown = (derived.parts[0][0], slots(number)[1])
            self.words.remove_passages(*grown)
            self._delete(("parts", "passages", "usage"), *grown)
        db.executemany("INSERT INTO parts VALUES (?, ?, ?, ?)", derived.parts)
        db.executemany("INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?, ?, ?)", derived.usage)
        if kind in SHOWN:
            db.executemany("INSERT INTO passages VALUES (?, ?, ?, ?, ?)", derived.passages)
            self.words.add_passages(
                number, item_of(transcript.agent, kind, head.cwd), derived.terms
            )
        turns = ((number, t.number, t.key, t.time, t.title, t.is_request) for t in derived.turns)
        db.executemany("INSERT INTO turns VALUES (?, ?, ?, ?, ?, ?)", turns)
        db.execute("REPLACE INTO readings VALUES (?, ?)", (number, derived.reading))
        head.updated = head.updated or transcript.modified
        head.started = head.started or head.updated
        id = f"{head.id}~{number}" if kind == "memory" else head.id
        db.execute(
            """REPLACE INTO sessions VALUES (?1, ?, ?, ?, ?, '', '', 0,
                coalesce((SELECT unsearched FROM sessions WHERE number = ?1), 0), ?, ?,
                (SELECT key FROM turns WHERE number = ?1 AND turn = 1), ?, ?, ?, ?, ?, 1)""",
            (
                *(number, transcript.agent, id, kind, encode_head(head), head.cwd, head.updated),
                *(head.parent, head.malformed, json.dumps(head.unknown) if head.unknown else None),
                *(transcript.generation, derived.position),
            ),
        )
        self.progress[number] = Progress.of(transcript.generation, derived.position, kind, head.cwd)
        self._touched.add(number)

    def remove(self, number: int) -> None:
        if self.progress.pop(number, None):
            self._note_kin([number])
            self.words.remove_passages(*slots(number))
            self._delete(("parts", "passages", "usage"), *slots(number))
            for table in ("readings", "turns"):
                self._db.execute(f"DELETE FROM {table} WHERE number = ?", (number,))
            # The row stays until the index has let go of it too.
            self._db.execute(
                """UPDATE sessions SET kind = 'removed', family = NULL, unsearched = 0,
                is_pending = 1 WHERE number = ?""",
                (number,),
            )
            self._touched.add(number)

    def stage_summaries(self, summaries: Mapping[str, str]) -> None:
        """Have the next commit index those, by `agent/id`, that the index lacks."""
        query = "SELECT number FROM sessions WHERE id = ? AND agent = ? AND kind = 'session'"
        for subject, text in summaries.items():
            agent, _, id = subject.partition("/")
            for (number,) in self._db.execute(query, (id, agent)).fetchall():
                held = self.catalog.passages([summary_slot(number)]).values()
                if [each.text for each in held] != [text]:
                    self._db.execute(
                        "UPDATE sessions SET is_pending = 1 WHERE number = ?", (number,)
                    )
                    self._touched.add(number)

    def commit(
        self,
        is_archived: Callable[[int], bool],
        summaries_of: Callable[[Collection[str]], Mapping[str, str]],
    ) -> set[int]:
        """Show what is staged to searches. Return the transcripts that must be parsed afresh."""
        if not self._touched:
            return set()
        self._note_kin(self._touched)
        afresh = self._settle_lineage(is_archived)
        for number in afresh:
            self.remove(number)
        named = self._db.execute("SELECT agent || '/' || id FROM sessions WHERE is_pending")
        summaries = summaries_of([subject for (subject,) in named])
        for number in self._touched:
            if number not in self._new:
                self.words.remove_item(number)
            for row in self._rows("number = ? AND kind IN ('session', 'memory')", number):
                self._index_item(row, summaries.get(f"{row.agent}/{row.id}", ""))
        self._db.commit()
        changed = self._db.execute("SELECT id FROM sessions WHERE is_pending")
        self.cards.renew(self._touched, {id for (id,) in changed} | {id for _, id in self._kin})
        self.words.commit()
        self._db.execute("DELETE FROM sessions WHERE is_pending AND kind = 'removed'")
        self._db.execute("UPDATE sessions SET is_pending = 0 WHERE is_pending")
        self._db.commit()
        self._touched, self._new, self._kin = set(), set(), set()
        self.revision += 1
        return afresh

    def close(self) -> None:
        """Let go of every file. What is staged is dropped."""
        try:
            self.words.rest()
        except (ValueError, OSError):
            log.exception("The index writer did not close cleanly.")
        self.catalog.close()

    def _delete(self, tables: Iterable[str], start: int, end: int) -> None:
        for table in tables:
            self._db.execute(f"DELETE FROM {table} WHERE slot >= ? AND slot < ?", (start, end))

    def _rows(self, where: str, *values: object) -> list[Row]:
        found = self._db.execute(f"SELECT {COLUMNS} FROM sessions WHERE {where}", values)
        return list(map(Row.of, found))

    def _note_kin(self, numbers: Iterable[int]) -> None:
        for number in numbers:
            self._kin.update(
                self._db.execute("SELECT family, id FROM sessions WHERE number = ?", (number,))
            )

    def _settle_lineage(self, is_archived: Callable[[int], bool]) -> set[int]:
        """Work out anew who inherited what, in each family that has changed."""
        families = {family for family, _ in self._kin}
        for _, id in self._kin:
            children = self._db.execute("SELECT family FROM sessions WHERE named_parent = ?", (id,))
            families.update(family for (family,) in children)
        afresh = set()
        for family in families:
            rows = self._rows("family = ? AND kind = 'session'", family)
            members = [
                Member(row.number, row.head, self._turns(row.number), is_archived(row.number))
                for row in (rows if len(rows) > 1 else [])
            ]
            descent = descents(members)
            for row in rows:
                shared, guessed = descent.get(row.number, (0, ""))
                if not self._inherit(row, shared, row.head.parent or guessed):
                    afresh.add(row.number)
        return afresh

    def _turns(self, number: int) -> list[Turn]:
        query = "SELECT turn, key, time FROM turns WHERE number = ? ORDER BY turn"
        return [Turn(*values) for values in self._db.execute(query, (number,))]

    def _inherit(self, row: Row, shared: int, parent: str) -> bool:
        """Return False if turns that were taken out of the index belong in it after all."""
        inherited, query = max(shared, row.head.marked), "id = ? AND agent = ? AND kind = 'session'"
        has_parent = inherited > shared and self._rows(query, parent, row.agent)
        unsearched = inherited if has_parent else shared
        if unsearched < row.unsearched:
            return False
        if (parent, inherited, unsearched) == (row.parent, row.inherited, row.unsearched):
            return True
        self._db.execute(
            """UPDATE sessions SET parent = ?, inherited = ?, unsearched = ?, is_pending = 1
            WHERE number = ?""",
            (parent, inherited, unsearched, row.number),
        )
        self._touched.add(row.number)
        if unsearched:
            start, end = slots(row.number)
            own = "SELECT slot FROM parts WHERE slot >= ? AND slot < ? AND turn > ? LIMIT 1"
            (end,) = self._db.execute(own, (start, end, unsearched)).fetchone() or (end,)
            if self._db.execute(
                "DELETE FROM passages WHERE slot >= ? AND slot < ?", (start, end)
            ).rowcount:
                self.words.remove_passages(start, end)
        return True

    def _index_item(self, row: Row, summary: str) -> None:
        head = row.head
        first = """SELECT title FROM turns WHERE number = ?1 AND title != ''
            ORDER BY turn <= ?2, NOT is_request, turn LIMIT 1"""
        (opening,) = self._db.execute(first, (row.number, row.inherited)).fetchone() or ("",)
        title = head.title or opening
        self._db.execute("UPDATE sessions SET title = ? WHERE number = ?", (title, row.number))
        if head.turns > row.unsearched or row.parent:
            row.title = title
            item = item_of(row.agent, row.kind, head.cwd, own_title(row), head.updated)
            self.words.add_item(row.number, item, f"{head.cwd}/{row.id}", summary)
            texts = {title_slot(row.number): item.title}
            texts |= {summary_slot(row.number): summary} if summary else {}
            for slot, text in texts.items():
                place = (slot, head.updated, compress(text.encode()))
                self._db.execute("REPLACE INTO passages VALUES (?, 0, 0, ?, ?)", place)
