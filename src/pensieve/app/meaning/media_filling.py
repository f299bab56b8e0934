"""Lists the pictures and recordings among the files, and embeds them a window at a time."""

import hashlib
import zlib
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pensieve.app.freshness import is_plain_file
from pensieve.app.indexing.indexer import Indexer
from pensieve.app.meaning.feeds import Listed, Tier, keys_in
from pensieve.app.meaning.filling import Job
from pensieve.app.meaning.media import embed_window, windows
from pensieve.app.meaning.space import Space, Stock
from pensieve.app.source import Sources
from pensieve.core.errors import ModelError
from pensieve.core.paths import join
from pensieve.search.documents import tag, tags_of
from pensieve.search.index import all_of, any_of
from pensieve.search.meaning.pieces import Shape, Text, place_of_window
from pensieve.search.meaning.shelf import Embedded, digest_of, quantized

_Found = dict[bytes, tuple[int, Shape, NDArray[np.int8]]]
"""By digest: the place, shape and vector of each window."""


@dataclass(frozen=True)
class MediaFeed:
    indexer: Indexer
    kinds: frozenset[str]
    by_name_only: frozenset[str]
    """Extensions."""
    name: str = "media"

    def mark(self) -> object:
        return self.indexer.storage, self.indexer.storage.revision

    def listing(self, in_use: Collection[str]) -> list[Listed]:
        items = self.indexer.storage.words.snapshot.items
        wanted = any_of(items.term("tags", tag(f"kind:{kind}")) for kind in self.kinds)
        unwanted = [items.term("tags", tag(f"ext:{each}")) for each in self.by_name_only]
        addresses, used = items.every(all_of(wanted, without=unwanted)), keys_in(items, in_use)
        columns = (items.numbers(name, addresses) for name in ("key", "revision", "time"))
        # Switching sound on adds windows to a video.
        salt = zlib.crc32(b"audio" * ("audio" in self.kinds))
        return [
            Listed(key, revision ^ salt, Tier.MEDIA, time, key in used)
            for key, revision, time in zip(*columns, strict=True)
        ]


@dataclass(frozen=True)
class MediaFiller:
    feed: MediaFeed
    space: Space
    sources: Callable[[], Sources]

    def fill(self, stock: Stock, jobs: Sequence[Job]) -> Iterator[int]:
        for job in jobs:
            entry = self.feed.indexer.storage.words.snapshot.with_key(job.key)
            if entry and (source := self.sources().by_id.get(entry.item.source)):
                found: _Found = {}
                try:
                    problem = yield from self._read(
                        stock, join(source.root, entry.item.path), found
                    )
                except OSError as error:
                    problem = f"unreadable: {error.strerror}"
                except ModelError:
                    self.space.check()
                    problem = "reading it failed or took too long"
                places, shapes, codes = zip(*found.values(), strict=True) if found else ((),) * 3
                rows = np.stack(codes) if found else np.zeros((0, 0), np.int8)
                problem = problem and f"{entry.item.path} - {problem}"
                item = Embedded(*job, tags_of(entry.item), places, bytes(shapes), rows, problem)
                stock.put([(item, found)])
            yield 1

    def _read(self, stock: Stock, path: str, found: _Found) -> Generator[int, None, str]:
        """Return why the file cannot be read, if it cannot."""
        if not is_plain_file(path):
            return "not a plain file"
        host = self.space.filler(self.feed.kinds)
        if isinstance(parts := windows(host, path, self.feed.kinds), str):
            return parts
        with open(path, "rb") as file:
            content = hashlib.file_digest(file, "sha256").hexdigest()
        for window in parts:
            digest = digest_of(Text(f"{content} {window}", 0))
            codes = stock.shelf.cached([digest])
            if not codes and (vectors := embed_window(host, path, window)) is not None:
                codes = {digest: quantized(vectors)[0]}
                stock.shelf.cache(codes)
            if codes:
                place = place_of_window(window.start, window.end)
                found[digest] = (place, Shape[window.kind.upper()], codes[digest])
            yield 0
        return "" if found else "silent or damaged"
