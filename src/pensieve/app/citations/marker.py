"""Gives recall its marks without holding it up: git runs aside, and its answers are remembered."""

import logging
import threading
import time
from collections.abc import Hashable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pensieve.app.citations.inquiry import Inquiry
from pensieve.app.citations.past import Past, head_stamp
from pensieve.app.citations.present import Present
from pensieve.app.citations.witness import Witness
from pensieve.app.freshness import Freshness
from pensieve.app.indexing.indexer import Indexer
from pensieve.app.library import Library
from pensieve.app.views import Caller, View
from pensieve.core.access import Principal, Right
from pensieve.core.errors import PensieveError
from pensieve.memory.recall.citing import Cited, cited_in
from pensieve.memory.recall.records import RecalledPassage, Recollection, StaleCitation
from pensieve.search.feeds import Entry
from pensieve.search.index import catching_panics
from pensieve.search.sections import sections_of
from pensieve.sources.git.checkout import Checkout

log = logging.getLogger(__name__)

UNCHECKED = "Some of the code that these passages cite has not been checked for changes yet."
_LONGEST_WAIT, _SHARE_OF_TIME = 1.0, 0.1
"""One recall may wait this long for git, and a run of them a tenth of their time."""
_MOST_REMEMBERED, _MOST_WAITING = 2000, 48
_JUST_WRITTEN_SECONDS = 120


class _Verdict(NamedTuple):
    marks: tuple[StaleCitation, ...] = ()
    stamps: tuple[tuple[Checkout, object], ...] = ()

    def holds(self) -> bool:
        return all(head_stamp(checkout) == stamp for checkout, stamp in self.stamps)


class Marker:
    def __init__(self, index: Path, library: Library, freshness: Freshness, indexer: Indexer):
        self._library, self._freshness, self._indexer = library, freshness, indexer
        self._past, self._witness = Past(), Witness(index)
        self._threads = ThreadPoolExecutor(2, "citations")
        self._verdicts: dict[Hashable, Future[_Verdict]] = {}
        self._waiting: set[Future[_Verdict]] = set()
        self._lock = threading.Lock()
        self._patience, self._counted_at = _LONGEST_WAIT, time.monotonic()

    def marked(
        self, recalled: Recollection, principal: Principal, scope: str | None, cwd: str | None
    ) -> Recollection:
        """A mark tells of the code, so it is only for those who may search that."""
        if not (principal.may(Right.FIND) and self._has_repos()):
            return recalled
        cited = dict(_cited(recalled.passages))
        if not cited:
            return recalled
        began, patience = time.monotonic(), self._patience_left()
        view, progress = self._freshness.view(
            Caller(scope, cwd), 0 if self._indexer.has_long_work() else patience
        )
        # With files still to be read, what has only moved would seem to have gone.
        asked = (
            {}
            if progress
            else {n: self._ask(recalled.passages[n], c, view) for n, c in cited.items()}
        )
        done, _ = wait(filter(None, asked.values()), max(began + patience - time.monotonic(), 0))
        self._patience -= time.monotonic() - began
        marks = {n: each.result().marks for n, each in asked.items() if each and each in done}
        passages = (
            replace(each, stale=marks.get(n, ())) for n, each in enumerate(recalled.passages)
        )
        notes = (*recalled.notes, *[UNCHECKED] * (len(marks) < len(cited)))
        return replace(recalled, passages=tuple(passages), notes=notes)

    def take_note(self, entry: Entry) -> None:
        """Look at the code that a page cites, while that is still as its writer saw it."""
        if time.time() - entry.item.time < _JUST_WRITTEN_SECONDS and self._has_repos():
            self._submit(partial(self._note, entry))

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _has_repos(self) -> bool:
        return any(each.checkout for each in self._library.sources)

    def _patience_left(self) -> float:
        with self._lock:
            earned = (time.monotonic() - self._counted_at) * _SHARE_OF_TIME
            self._patience = min(max(self._patience, 0) + earned, _LONGEST_WAIT)
            self._counted_at = time.monotonic()
            return self._patience

    def _ask(self, passage: RecalledPassage, cited: Cited, view: View) -> Future[_Verdict] | None:
        about = f"{passage.title} {passage.heading} {passage.text}"
        key = (hash(about), cited, passage.updated_at, view.scope, view.home, self._revision())
        known = self._verdicts.get(key)
        if known and (not known.done() or known.result().holds()):
            return known
        if len(self._verdicts) >= _MOST_REMEMBERED:
            self._verdicts.clear()
        if future := self._submit(partial(self._judge, cited, passage.updated_at, view, about)):
            self._verdicts[key] = future
        return future

    def _submit(self, work: partial[_Verdict]) -> Future[_Verdict] | None:
        with self._lock:
            self._waiting = {each for each in self._waiting if not each.done()}
            if len(self._waiting) >= _MOST_WAITING or self._indexer.is_stopping:
                return None
            self._waiting.add(future := self._threads.submit(_or_no_marks, work))
            return future

    def _judge(self, cited: Cited, updated_at: str, view: View, about: str) -> _Verdict:
        found = list(self._inquiry(cited, updated_at, view, about).marks())
        stamps = tuple((checkout, head_stamp(checkout)) for checkout, _ in found)
        return _Verdict(tuple(mark for _, mark in found), stamps)

    def _note(self, entry: Entry) -> _Verdict:
        view, item = self._freshness.as_it_is(Caller("all")), entry.item
        for text in sections_of(item, entry.text):
            self._inquiry(cited_in(text), item.when, view, f"{item.title} {text}").take_note()
        return _Verdict()

    def _inquiry(self, cited: Cited, updated_at: str, view: View, about: str) -> Inquiry:
        revision, snapshot = self._revision(), self._indexer.storage.words.snapshot
        present = Present(snapshot, self._library.sources, view, about)
        written = datetime.fromisoformat(updated_at).timestamp()
        return Inquiry(cited, written, present, self._past, self._witness, revision)

    def _revision(self) -> Hashable:
        storage = self._indexer.storage
        return id(storage), storage.revision


def _cited(passages: tuple[RecalledPassage, ...]) -> Iterator[tuple[int, Cited]]:
    """What a page's front matter gives as its sources counts for its first passage."""
    for number, passage in enumerate(passages):
        is_first = not number or passages[number - 1].title != passage.title
        cited = cited_in("\n".join([*passage.sources * is_first, passage.heading, passage.text]))
        if cited.files or any(not each.is_plain for each in cited.symbols):
            yield number, cited


def _or_no_marks(work: partial[_Verdict]) -> _Verdict:
    try:
        with catching_panics():
            return work()
    except PensieveError as error:
        log.warning("A page's citations could not be checked: %s", error)
    except Exception:
        log.exception("A page's citations could not be checked.")
    return _Verdict()
