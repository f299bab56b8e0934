"""RFC 9162's Merkle tree, over hashes that may lie in memory or in a database."""

from collections.abc import Iterator, Sequence
from functools import reduce
from hashlib import sha256
from typing import NamedTuple


class Node(NamedTuple):
    """A full subtree, of `2 ** level` leaves. Its hash never changes."""

    level: int
    position: int


Span = tuple[int, int]


def leaf_hash(leaf: bytes) -> bytes:
    return sha256(b"\0" + leaf).digest()


def _parent(left: bytes, right: bytes) -> bytes:
    return sha256(b"\1" + left + right).digest()


class Frontier:
    """The right edge of a growing tree, which is all that it takes to go on."""

    def __init__(self, size: int = 0, hashes: Sequence[bytes] = ()) -> None:
        """`hashes` are those of `nodes_of((0, size))`."""
        self.size, self._hashes = size, list(hashes)

    def append(self, leaf: bytes) -> dict[Node, bytes]:
        """Return the nodes that this leaf completes."""
        node, hashed = Node(0, self.size), leaf_hash(leaf)
        completed = {node: hashed}
        while node.position % 2:
            node = Node(node.level + 1, node.position // 2)
            completed[node] = hashed = _parent(self._hashes.pop(), hashed)
        self._hashes.append(hashed)
        self.size += 1
        return completed

    @property
    def edge(self) -> tuple[bytes, ...]:
        return tuple(self._hashes)

    def root(self) -> bytes:
        return joined(self._hashes)


def nodes_of(span: Span) -> Iterator[Node]:
    """The full subtrees that make up a span of a proof, or a whole tree."""
    start, stop = span
    while start < stop:
        level = (stop - start).bit_length() - 1
        yield Node(level, start >> level)
        start += 1 << level


def joined(hashes: Sequence[bytes]) -> bytes:
    """The hash of a span, from those of its nodes."""
    if not hashes:
        return sha256().digest()
    return reduce(lambda right, left: _parent(left, right), reversed(hashes))


def inclusion_spans(index: int, size: int) -> list[Span]:
    """The spans whose hashes prove a leaf, from the leaf up."""
    return _descend(index, size, to_leaf=True)[0]


def consistency_spans(old: int, size: int) -> list[Span]:
    """The spans whose hashes prove that the tree of `old` leaves, at least one, grew into this."""
    siblings, last = _descend(old - 1, size, to_leaf=False)
    return [last, *siblings] if last[0] else siblings


def is_included(leaf: bytes, index: int, size: int, proof: Sequence[bytes], root: bytes) -> bool:
    if not 0 <= index < size or len(spans := inclusion_spans(index, size)) != len(proof):
        return False
    hashed = leaf_hash(leaf)
    for (start, _), sibling in zip(spans, proof, strict=True):
        hashed = _parent(sibling, hashed) if start < index else _parent(hashed, sibling)
    return hashed == root


def is_consistent(
    old: int, old_root: bytes, size: int, root: bytes, proof: Sequence[bytes]
) -> bool:
    if not 0 < old <= size:
        return False
    siblings, last = _descend(old - 1, size, to_leaf=False)
    hashes = list(proof) if last[0] else [old_root, *proof]
    if len(hashes) != len(siblings) + 1:
        return False
    before = after = hashes[0]
    for (start, _), sibling in zip(siblings, hashes[1:], strict=True):
        if start < old:
            before, after = _parent(sibling, before), _parent(sibling, after)
        else:
            after = _parent(after, sibling)
    return (before, after) == (old_root, root)


def _descend(index: int, size: int, *, to_leaf: bool) -> tuple[list[Span], Span]:
    """Go down to a leaf, or to the largest subtree that ends with it. Return those passed by."""
    start, stop, passed = 0, size, []
    while stop - start > 1 and (to_leaf or stop != index + 1):
        middle = start + (1 << ((stop - start - 1).bit_length() - 1))
        if index < middle:
            passed.append((middle, stop))
            stop = middle
        else:
            passed.append((start, middle))
            start = middle
    return passed[::-1], (start, stop)
