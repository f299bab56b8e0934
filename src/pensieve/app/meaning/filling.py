"""Brings shelves up to date with their feeds, the most useful items first.

The work is a generator that pauses after each small step. Every step is on disk when it ends, so
the generator can be dropped at any pause, and a kill loses one batch.
"""

import time
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from pensieve.app.freshness import Progress
from pensieve.app.meaning.feeds import Content, Feed, Listed, TextFeed, Tier
from pensieve.app.meaning.space import Space, Stock
from pensieve.core.errors import DamagedIndexError, ModelError
from pensieve.search.meaning.pieces import Stage, Text
from pensieve.search.meaning.shelf import Embedded, Mark, digest_of, quantized, unit

_BATCH_SECONDS = 1.0
_FEWEST_TEXTS, _MOST_TEXTS = 4, 256
_MOST_ITEMS = 200

_Codes = dict[bytes, NDArray[np.int8]]


class Job(NamedTuple):
    key: int
    mark: Mark


class Filler(Protocol):
    """Fills one shelf of one space."""

    @property
    def feed(self) -> Feed: ...

    @property
    def space(self) -> Space: ...

    def fill(self, stock: Stock, jobs: Sequence[Job]) -> Iterator[int]:
        """Yield, after each step, how many more jobs are done."""


@dataclass
class Tally:
    outlines_left: int = 0
    outlines: int = 0
    items_left: int = 0
    items: int = 0
    media_left: int = 0
    media: int = 0

    def progress(self, name: str) -> Progress:
        total = getattr(self, name)
        return Progress(total - getattr(self, f"{name}_left"), total)


class _Due(NamedTuple):
    tier: Tier
    is_idle: bool
    filler: int
    age: float
    job: Job


class Round:
    """The work that is due at one moment."""

    def __init__(self, fillers: Sequence[Filler], in_use: Collection[str]) -> None:
        self.tally, self._fillers = Tally(), fillers
        self._stocks = [each.space.stock(each.feed.name) for each in fillers]
        self._due: list[_Due] = []
        for number, (filler, stock) in enumerate(zip(fillers, self._stocks, strict=True)):
            listing = filler.feed.listing(in_use)
            if stock.matrix.is_mostly_dead:
                stock.compact()
            if gone := stock.matrix.marks.keys() - {each.key for each in listing}:
                stock.remove(gone)
            for listed in listing:
                self._add(number, listed, stock.matrix.marks.get(listed.key))
        self._due.sort()

    def _add(self, filler: int, listed: Listed, known: Mark | None) -> None:
        def due(tier: Tier, stage: Stage) -> None:
            job = Job(listed.key, Mark(listed.revision, stage))
            self._due.append(_Due(tier, not listed.is_in_use, filler, -listed.time, job))
            self._count(tier, stage, left=1)

        if listed.tier == Tier.MEDIA:
            self.tally.media += 1
        else:
            self.tally.items += 1
            self.tally.outlines += listed.tier == Tier.BODIES
        if known == (listed.revision, Stage.WHOLE):
            return
        if known and known.stage == Stage.WHOLE and listed.tier != Tier.MEDIA:
            # It was edited, so it is being worked on, and most of its texts are cached.
            due(Tier.OUTLINES, Stage.WHOLE)
            return
        if listed.tier == Tier.BODIES and known != (listed.revision, Stage.OUTLINES):
            due(Tier.OUTLINES, Stage.OUTLINES)
        due(listed.tier, Stage.WHOLE)

    def _count(self, tier: Tier, stage: int, *, left: int) -> None:
        if tier == Tier.MEDIA:
            self.tally.media_left += left
        elif stage == Stage.OUTLINES:
            self.tally.outlines_left += left
        else:
            self.tally.items_left += left

    def steps(self) -> Iterator[int]:
        for (tier, number, stage), group in groupby(
            self._due, lambda each: (each.tier, each.filler, each.job.mark.stage)
        ):
            jobs = [each.job for each in group]
            for done in self._fillers[number].fill(self._stocks[number], jobs):
                self._count(tier, stage, left=-done)
                yield done
        for stock in self._stocks:
            stock.matrix.prepare()


@dataclass
class TextFiller:
    feed: TextFeed
    space: Space
    _batch_size: int = _FEWEST_TEXTS

    def fill(self, stock: Stock, jobs: Sequence[Job]) -> Iterator[int]:
        group: dict[Job, Content] = {}
        size = done = 0
        for number, job in enumerate(jobs, 1):
            if content := self.feed.read(job.key, Stage(job.mark.stage)):
                group[job] = content
                size += len(content.pieces)
            yield 0
            if size >= self._batch_size or len(group) == _MOST_ITEMS or number == len(jobs):
                yield from self._embed(stock, group)
                yield number - done
                group, size, done = {}, 0, number

    def _embed(self, stock: Stock, group: dict[Job, Content]) -> Iterator[int]:
        texts = (text for each in group.values() for piece in each.pieces for text in piece.texts)
        digests = {text: digest_of(text) for text in texts}
        codes = stock.shelf.cached(digests.values())
        missing: dict[int, list[Text]] = defaultdict(list)
        for text, digest in digests.items():
            if digest not in codes:
                missing[text.tokens].append(text)
        for waiting in missing.values():
            while batch := waiting[: self._batch_size]:
                del waiting[: len(batch)]
                began, made = time.monotonic(), self._codes(batch)
                if any(stock.shelf.width() not in (0, len(c)) for c in islice(made.values(), 1)):
                    stock.is_obsolete = True
                    raise DamagedIndexError("The model now gives vectors of another width.")
                stock.shelf.cache(made)
                codes |= made
                fitting = len(batch) * _BATCH_SECONDS / max(time.monotonic() - began, 1e-3)
                self._batch_size = int(min(max(fitting, _FEWEST_TEXTS), _MOST_TEXTS))
                yield 0
        stock.put([_assembled(job, content, digests, codes) for job, content in group.items()])

    def _codes(self, batch: list[Text]) -> _Codes:
        """A text that the model fails on is left out, and costs no other."""
        try:
            texts, tokens = [each.text for each in batch], batch[0].tokens
            vectors = self.space.filler().embed(texts, tokens=tokens, as_query=False)
        except ModelError:
            self.space.check()
            middle = len(batch) // 2
            return self._codes(batch[:middle]) | self._codes(batch[middle:]) if middle else {}
        return dict(zip(map(digest_of, batch), quantized(vectors), strict=True))


def _assembled(
    job: Job, content: Content, digests: dict[Text, bytes], codes: _Codes
) -> tuple[Embedded, set[bytes]]:
    pieces = [p for p in content.pieces if all(digests[text] in codes for text in p.texts)]
    rows = np.zeros((0, 0), np.int8)
    if pieces:
        # A piece has one text or two.
        first, last = (np.stack([codes[digests[p.texts[n]]] for p in pieces]) for n in (0, -1))
        rows = quantized(unit(first) + unit(last))
    problem = ""
    if lost := len(content.pieces) - len(pieces):
        problem = f"{content.name} - the model failed on {lost} of its pieces"
    places, shapes = [p.place for p in pieces], bytes(p.shape for p in pieces)
    used = {digests[text] for piece in pieces for text in piece.texts}
    return Embedded(*job, content.tags, places, shapes, rows, problem), used
