"""Removes a session, or a piece of text, from every store, and for good.

What to forget is written down first. Erasing is then safe to repeat, and a kill only delays it.
"""

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial

from sqlalchemy import Engine

from pensieve.app.connections.collector import Collector
from pensieve.app.feedback import Feedback
from pensieve.app.freshness import Progress
from pensieve.app.indexing.indexer import Indexer
from pensieve.app.journal.journalist import Journalist
from pensieve.app.meaning.embedding import Embedding
from pensieve.app.sessions.access import SESSION_ID, SHORTEST_ID
from pensieve.app.sessions.projects import Projects
from pensieve.app.sessions.recorder import Recorder
from pensieve.app.threads.keeper import Keeper
from pensieve.app.work.control import Work
from pensieve.core.database import erase_deleted
from pensieve.core.errors import InvalidRequestError, NotFoundError
from pensieve.core.redaction.fingerprints import FORGOTTEN, find_forgotten, fingerprints
from pensieve.core.redaction.redactor import Redactor
from pensieve.core.text import encodable
from pensieve.memory.store.purging import LocalPurger
from pensieve.sources.transcripts.archive import Archive, Transcript
from pensieve.sources.transcripts.erasure import (
    Opening,
    Tombstones,
    blanker,
    fate_of,
    lines_of,
    read_opening,
)
from pensieve.sources.transcripts.intake import compress
from pensieve.sources.transcripts.listing import is_memory
from pensieve.sources.transcripts.turns import Reading
from pensieve.threads import ledger

SHORTEST_TEXT, LONGEST_TEXT = 6, 10_000
_ONLY_MASKS = re.compile(r"(?:\[REDACTED:[\w-]+\]|\W)*+")
_LONGEST_WAIT = 86_400
_OWN_RUNS = "The transcripts that an agent kept of writing summaries, which may quote it."
_SERVICES = "The services that those items came from. It is masked whenever it is read again."
_OUT_OF_REACH = "Any backup or other copy of the data folder, and anything exported from it."


@dataclass(frozen=True, slots=True)
class Forgotten:
    dry_run: bool
    sessions: list[str]
    """Those removed whole: the one named, and its subagents."""
    changed: list[str]
    """Those that stay, less the text or the turns that they inherited."""
    originals: list[str]
    """The agents' own files, which still hold it. Pensieve never changes those."""
    untouched: list[str]
    """What else may still hold it."""
    items: int = 0
    """Collected tickets, messages and pages that stay, less the text."""
    pages: tuple[str, ...] = ()
    """The pages of this machine's wiki that have the text in some revision."""


class Forgetting:
    def __init__(
        self,
        database: Engine,
        archive: Archive,
        recorder: Recorder,
        projects: Projects,
        indexer: Indexer,
        keeper: Keeper,
        embedding: Embedding,
        feedback: Feedback,
        work: Callable[[], Work],
        collector: Collector,
        erase_map: Callable[[], None],
        journalist: Journalist,
        wiki: LocalPurger,
    ) -> None:
        self._collector, self._wiki = collector, wiki
        self._database, self._archive, self._recorder = database, archive, recorder
        self._projects, self._indexer, self._keeper = projects, indexer, keeper
        self._embedding, self._feedback, self._work = embedding, feedback, work
        self._erase_map, self._journalist = erase_map, journalist
        self.progress: Progress | None = None
        indexer.forgotten = archive.tombstones().texts
        if archive.unerased_kinds():
            recorder.alone(self._erase)

    def session(self, id: str, *, dry_run: bool = False) -> Forgotten:
        hit = SESSION_ID.fullmatch(id)
        return self._forget(partial(self._plan_session, hit[2] if hit else id), dry_run)

    def text(self, text: str, *, dry_run: bool = False) -> Forgotten:
        text = encodable(text).strip()
        if not SHORTEST_TEXT <= len(text) <= LONGEST_TEXT or text.lower() in FORGOTTEN:
            raise InvalidRequestError(
                f"The text to forget must have from {SHORTEST_TEXT} to {LONGEST_TEXT:,} "
                f"characters, and be no part of {FORGOTTEN}."
            )
        return self._forget(partial(self._plan_text, text), dry_run)

    def _forget(self, plan: Callable[[], tuple[Tombstones, Forgotten]], dry_run: bool) -> Forgotten:
        # An engine must not go on sending it, nor leave a transcript with it that is read too late.
        with nullcontext() if dry_run else self._work().runner.held(), self._journalist.held:
            self._recorder.wait(_LONGEST_WAIT, for_long_work=True)
            tombstones, report = plan()
            if not dry_run:

                def bury_and_erase() -> None:
                    self._archive.bury(tombstones)
                    self._erase()

                self._recorder.alone(bury_and_erase).result()
        untouched = [*self._journalist.out_of_reach(), *report.untouched]
        return replace(report, dry_run=dry_run, untouched=untouched)

    def _kept(self) -> Iterator[Transcript]:
        kept = [each for each in self._archive.transcripts() if each.state != "forgotten"]
        try:
            for done, transcript in enumerate(kept):
                self.progress = Progress(done, len(kept))
                yield transcript
        finally:
            self.progress = None

    def _lines(self, transcript: Transcript) -> Iterator[bytes]:
        return lines_of(map(self._archive.piece, self._archive.piece_ids(transcript.number)))

    def _opening(self, transcript: Transcript) -> Opening:
        context = json.loads(transcript.context)
        opening = read_opening(transcript.agent, transcript.path, context, self._lines(transcript))
        if is_memory(transcript.path):
            opening.head.id += f"~{transcript.number}"
        return opening

    def _plan_text(self, text: str) -> tuple[Tombstones, Forgotten]:
        marks = fingerprints(text)
        # The archive has it with any secret in it masked.
        if (masked := Redactor().text(text)) != text and not _ONLY_MASKS.fullmatch(masked):
            marks += fingerprints(masked)
        holders = [
            each
            for each in self._kept()
            if any(
                any(find_forgotten(self._archive.piece(id), marks))
                for id in self._archive.piece_ids(each.number, replaced=None)
            )
        ]
        changed = [each.head.id for each in map(self._opening, holders) if not each.is_marked]
        own_runs = [_OWN_RUNS] * any(self._opening(each).is_marked for each in self._kept())
        untouched = [
            "Your own files, and the names of files and folders.",
            *own_runs,
            _OUT_OF_REACH,
        ]
        items = self._collector.holding(Redactor(marks).text)
        untouched += [_SERVICES] * bool(items)
        pages = self._wiki.forget(marks, dry_run=True).pages
        return Tombstones(texts=tuple(marks)), Forgotten(
            False, [], list(dict.fromkeys(changed)), _originals(holders), untouched, items, pages
        )

    def _plan_session(self, id: str) -> tuple[Tombstones, Forgotten]:
        """This goes by the archive, which also has the agents that are switched off."""
        openings = [(each, self._opening(each)) for each in self._kept()]
        name = _the_one_named(id, openings)
        tombstones = Tombstones(sessions=frozenset([name]), turns=self._own_turns(name, openings))
        while True:
            fates = [(each, o.head.id, fate_of(each.agent, o, tombstones)) for each, o in openings]
            names = {
                wanted: frozenset(
                    f"{each.agent}/{id}" for each, id, fate in fates if fate == wanted
                )
                for wanted in ("drop", "blank")
            }
            if (names["drop"], names["blank"]) == (tombstones.sessions, tombstones.heirs):
                break
            tombstones = replace(tombstones, sessions=names["drop"], heirs=names["blank"])
        return tombstones, Forgotten(
            False,
            sorted({id for _, id, fate in fates if fate == "drop"}),
            sorted({id for _, id, fate in fates if fate == "blank"}),
            _originals([each for each, _, fate in fates if fate != "keep"]),
            [*[_OWN_RUNS] * any(o.is_marked for _, o in openings), _OUT_OF_REACH],
        )

    def _own_turns(self, name: str, openings: list[tuple[Transcript, Opening]]) -> frozenset[int]:
        keys: set[int] = set()
        for each, opening in openings:
            if f"{each.agent}/{opening.head.id}" == name and not is_memory(each.path):
                reading, turns = Reading(each.agent, each.path, json.loads(each.context)), []
                for line in self._lines(each):
                    turns += reading.read([line])[0]
                rows = self._recorder.store.catalog.rows("number = ?", each.number)
                inherited = max([reading.head.marked, *(row.inherited for row in rows)])
                keys.update(turn.key for turn in turns[inherited:])
        return frozenset(keys)

    def _erase(self) -> None:
        with self._keeper.emptied():
            self._erase_everywhere()

    def _erase_everywhere(self) -> None:
        """An index keeps what is deleted from it until it is merged, so each is built anew."""
        kinds, tombstones = self._archive.unerased_kinds(), self._archive.tombstones()
        self._recorder.empty_index()
        for transcript in self._kept():
            opening = self._opening(transcript)
            if opening.is_marked:
                # It quotes or paraphrases a session, and nothing says which.
                self._archive.drop(transcript)
            elif "session" in kinds:
                self._erase_session(transcript, opening, tombstones)
            if "text" in kinds and transcript.state != "forgotten":
                self._erase_text(transcript, Redactor(tombstones.texts))
        # Before the files' index is rebuilt, since it reads the items' files.
        had_items = self._collector.erase(text="text" in kinds, sessions="session" in kinds)
        if "text" in kinds:
            folders = {
                f"{cwd} {p.root} {p.repo}": cwd for cwd, p in self._projects.by_folder.items()
            }
            marks = tombstones.texts
            self._projects.replace(
                [cwd for said, cwd in folders.items() if any(find_forgotten(said.encode(), marks))],
                {},
            )
            self._feedback.erase()
            self._wiki.forget(marks)
            self._indexer.forgotten = marks
        if reaches_files := "text" in kinds or had_items:
            self._indexer.rebuild(self._indexer.storage)
        self._embedding.erase(["sessions", *["files"] * reaches_files])
        self._erase_map()
        self._journalist.erase(tombstones)
        self._work().desk.erase(tombstones.sessions)
        ledger.erase(self._database, tombstones.sessions, Redactor(tombstones.texts).text)
        erase_deleted(self._database)
        self._archive.finish_erasing()

    def _erase_session(
        self, transcript: Transcript, opening: Opening, tombstones: Tombstones
    ) -> None:
        fate = fate_of(transcript.agent, opening, tombstones)
        if fate != "keep":
            self._archive.drop(transcript, only_replaced=fate == "blank")
        if fate == "blank":
            place = (transcript.agent, transcript.path, json.loads(transcript.context))
            blank = blanker(*place, self._lines(transcript), tombstones)
            self._rewrite(transcript, lambda data: b"\n".join(map(blank, data.split(b"\n"))))

    def _erase_text(self, transcript: Transcript, redactor: Redactor) -> None:
        context = json.dumps(redactor.value(json.loads(transcript.context)), ensure_ascii=False)
        if context != transcript.context:
            transcript.context = context
            self._archive.save([transcript])
        self._rewrite(transcript, redactor.lines)

    def _rewrite(self, transcript: Transcript, change: Callable[[bytes], bytes]) -> None:
        changed = {}
        for id in self._archive.piece_ids(transcript.number, replaced=None):
            before = self._archive.piece(id)
            if (after := change(before)) != before:
                changed[id] = (len(after), compress(after))
        if changed:
            # Its summary may say the same in other words. This goes first, in case of a kill.
            self._work().desk.drop([f"{transcript.agent}/{self._opening(transcript).head.id}"])
            self._archive.rewrite(transcript, changed)


def _originals(transcripts: list[Transcript]) -> list[str]:
    return [each.path for each in transcripts if os.path.exists(each.path)]


def _the_one_named(id: str, openings: list[tuple[Transcript, Opening]]) -> str:
    ids = {f"{each.agent}/{opening.head.id}": opening.head.id for each, opening in openings}
    names = [name for name, each in ids.items() if each in (id, id.lower())]
    if len(id) >= SHORTEST_ID:
        names = names or [name for name, each in ids.items() if each.startswith((id, id.lower()))]
    if not names:
        raise NotFoundError(f"There is no session {id!r}. To forget a piece of text, use --text.")
    if len(names) > 1:
        raise InvalidRequestError(f"{len(names)} sessions start with {id}. Give more of the id.")
    return names[0]
