"""The store itself as a `Source`. It writes nothing there, and needs only leave to read."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

from pensieve.blobs.locked.opening import open_locked_store
from pensieve.core.paths import DataFolder
from pensieve.evidence.format.canonical import digest_of, hex_of
from pensieve.evidence.format.log import block_key, parse_block
from pensieve.evidence.format.merkle import consistency_spans, inclusion_spans
from pensieve.evidence.ports import Entry, Fetched
from pensieve.evidence.sink.objects import Objects
from pensieve.evidence.verify.objects import check_key
from pensieve.evidence.verify.problems import Problem, tampered, unguarded
from pensieve.evidence.verify.stored.blocks import BLOCKS_AT_ONCE, walk
from pensieve.evidence.verify.stored.catalog import VERSION, Catalog, Shelved

Progress = Callable[[str], None]
"""Hears how far a long read has got, in words."""


class StoredLog:
    def __init__(self, objects: Objects, catalog: Catalog, progress: Progress) -> None:
        self.objects, self.catalog = objects, catalog
        self.damage: dict[Problem, None] = {}
        """What is wrong with the blocks that were read so far."""
        if (size := catalog.tip.size) and not self._is_unchanged(catalog.block_at(size - 1)):
            catalog.clear()
        for found in walk(objects, catalog.tip):
            if isinstance(found, Problem):
                self.damage[found] = None
            else:
                catalog.add(found)
                progress(f"Reading the log: {found.tip.size:,} entries")
        catalog.keep()

    def checkpoint(self) -> bytes | None:
        return self.catalog.tip.checkpoint or None

    def entries(self, labels: Sequence[str], size: int, start: int = 0) -> list[Entry]:
        """Their blocks are read again, so what the catalog saw earlier excuses nothing."""
        blocks: dict[Shelved, list[int]] = {}
        for position in self.catalog.positions(labels, start, size):
            blocks.setdefault(self.catalog.block_at(position), []).append(position)
        entries, hash_of, shelved = [], cache(self.catalog.hash_of), list(blocks)
        for at in range(0, len(shelved), BLOCKS_AT_ONCE):
            some = shelved[at : at + BLOCKS_AT_ONCE]
            fetched = self.fetch([(block_key(each.first), each.version) for each in some])
            for block, each in zip(some, fetched, strict=True):
                if statements := self._statements(block, each):
                    for position in blocks[block]:
                        proof = list(map(hash_of, inclusion_spans(position, size)))
                        entries.append(Entry(position, statements[position - block.first], proof))
        return entries

    def consistency(self, old: int, size: int) -> list[bytes]:
        return list(map(self.catalog.hash_of, consistency_spans(old, size)))

    def fetch(self, wanted: Sequence[tuple[str, str]], *, content: bool = True) -> list[Fetched]:
        return self.objects.fetch(wanted, content=content)

    def _is_unchanged(self, block: Shelved) -> bool:
        [found] = self.fetch([(block_key(block.first), block.version)])
        return digest_of(found.content or b"") == block.digest

    def _statements(self, block: Shelved, fetched: Fetched) -> Sequence[bytes]:
        name, problems = f"The log's block {block_key(block.first)}", []
        statements: Sequence[bytes] = ()
        if fetched.content is None:
            problems.append(tampered("missing-block", f"{name} is gone."))
        elif digest_of(fetched.content) != block.digest:
            problems.append(
                tampered("changed-block", f"{name} was changed since it was last read.")
            )
        else:
            statements = parse_block(fetched.content).statements
            # The sink writes its block over a stranger's, so a second version means nothing here.
            problems += check_key(name, fetched._replace(is_overwritten=False))
            until = fetched.locked_until.timestamp() if fetched.locked_until else 0
            if until < (block.needed_until or 0):
                said = f"{name} is not locked for as long as its records."
                problems.append(unguarded("not-locked", said))
        self.damage |= dict.fromkeys(problems)
        return statements


@contextmanager
def open_stored(
    place: str, data: DataFolder | None = None, progress: Progress = lambda _: None
) -> Iterator[StoredLog]:
    """`data` is where the catalog is kept between verifications. Without it, all is read anew."""
    name = hex_of(digest_of(place.encode(errors="surrogateescape")))[:32]
    folder = Path(data.index, f"evidence-log-{VERSION}", name) if data else None
    with closing(Objects(open_locked_store(place))) as objects, closing(Catalog(folder)) as catalog:
        yield StoredLog(objects, catalog, progress)
