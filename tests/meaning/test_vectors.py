"""The pure parts: what is embedded, the filter in memory, and the order of a half-filled index."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pensieve.search.documents import tag, tags_of
from pensieve.search.filters import Selection
from pensieve.search.items import Item, item_key
from pensieve.search.meaning import shelf as shelves
from pensieve.search.meaning.matrix import Matrix
from pensieve.search.meaning.pieces import Shape, Stage, pieces_of, place_of_window, window_at
from pensieve.search.meaning.sense import in_fair_order
from pensieve.search.meaning.shelf import Embedded, Mark, Shelf, quantized, unit
from pensieve.search.roles import Role
from pensieve.search.scope import Area, Scope

CODE = '''# Copyright somebody.

class HttpCache:
    # Called by the janitor.
    def evictOldest(self, max_size):
        """Drop entries until the cache fits."""
        while self.size > max_size:
            self.entries.pop()
'''


def item(path, kind="code", language="python", **more):
    return Item(path, kind, "repo", path, path, 0, language, **more)


def test_a_definition_has_an_outline_and_later_a_body():
    first, whole = (pieces_of(item("net/cache.py"), Role.SOURCE, CODE, stage) for stage in Stage)
    assert [(piece.place, piece.shape) for piece in whole] == [
        (1, Shape.OUTLINE),
        (3, Shape.OUTLINE),
        (5, Shape.CODE),
    ]
    assert [piece.texts for piece in first] == [piece.texts[:1] for piece in whole]
    outline, body = (each.text for each in whole[2].texts)
    assert outline.startswith("net cache: http cache evict oldest. Called by the janitor. Drop")
    assert outline.endswith("max size while size entries pop")
    assert body.endswith("\nself.entries.pop()")
    assert "somebody" not in repr(whole)
    assert len(pieces_of(item("test_cache.py"), Role.TEST, CODE, Stage.WHOLE)) == 1


FRAGMENTS = ["def a():", "class B:", "\n", "\n", "    ", "# c", '"""', "@d", "é" * 9, "x_y " * 300]


@given(st.lists(st.sampled_from(FRAGMENTS)).map("".join), st.sampled_from(["code", "doc"]))
def test_pieces_are_in_order_inside_the_text_and_bounded(text, kind):
    pieces = pieces_of(item("a.py", kind), Role.SOURCE, text, Stage.WHOLE)
    places = [piece.place for piece in pieces]
    assert places == sorted(places)
    assert all(1 <= place <= text.count("\n") + 1 for place in places)
    assert all(0 < len(each.text) < 6000 for piece in pieces for each in piece.texts)


@pytest.mark.parametrize(
    ("start", "end", "shown"),
    [(0, 4.4, "0:00-0:04"), (750, 780, "12:30-13:00"), (3584, 3616, "59:44-1:00:16")],
)
def test_windows(start, end, shown):
    assert window_at(place_of_window(start, end)) == shown


@given(st.permutations(range(12)), st.sets(st.integers(0, 11)))
def test_an_item_with_no_vectors_keeps_its_rank(by_both, filled):
    merged = in_fair_order(range(12), by_both, filled.__contains__)
    assert all(merged[rank] == rank for rank in set(range(12)) - filled)
    assert [each for each in merged if each in filled] == [e for e in by_both if e in filled]


ITEMS = [
    item(f"{folder}/{n}.{ext}", facets=(f"ext:{ext}",), private=n == 0)
    for folder in ("a", "a/b", "c")
    for ext in ("py", "md")
    for n in range(3)
]
KEYS = st.frozensets(st.sampled_from([item_key(each.id) for each in ITEMS]))
VECTORS = unit(np.random.default_rng(1).standard_normal((len(ITEMS), 20)))
MATRIX = Matrix(
    Embedded(item_key(each.id), Mark(0, 2), tags_of(each), [1], bytes([n % 2]), quantized(v[None]))
    for n, (each, v) in enumerate(zip(ITEMS, VECTORS, strict=True))
)


@given(
    st.lists(st.tuples(st.sampled_from(["", "a", "a/b", "none"]), KEYS), max_size=2),
    st.booleans(),
    st.sets(st.sampled_from(["py", "md"])),
    st.none() | KEYS,
    KEYS,
)
def test_the_matrix_lets_through_what_the_selection_does(areas, private, exts, keys, banned):
    scope = Scope(tuple(Area("repo", "/", "", None, *each) for each in areas), private)
    labels = [[tag(f"ext:{ext}") for ext in exts]] if exts else []
    selection = Selection(scope, labels, keys=keys, banned_keys=banned)
    expected = {
        item_key(each.id)
        for each in ITEMS
        if scope.area_of(each) and each.path[-2:] in (exts or each.path)
    }
    expected = (expected if keys is None else expected & keys) - banned
    found = MATRIX.nearest(VECTORS[0], MATRIX.passing(selection), 50)
    assert {near.key for near in found} == expected


def test_a_vector_goes_two_weeks_after_its_last_use(tmp_path, monkeypatch):
    shelf, code = Shelf(tmp_path / "files.db"), np.ones((1, 8), np.int8)
    used, dropped, restored = (letter * 12 for letter in (b"u", b"d", b"r"))
    shelf.cache(dict.fromkeys([used, dropped, restored], code[0]))

    def pruned(day, digests):
        monkeypatch.setattr(shelves.time, "time", lambda: day * 86_400)
        shelf.put([(Embedded(1, Mark(0, 2), "", [1], b"\0", code), digests)])
        shelf.prune()
        return set(shelf.cached([used, dropped, restored]))

    assert pruned(1, [used]) == pruned(14, [used]) == {used, dropped, restored}
    assert pruned(16, [used, restored]) == {used, restored}
    shelf.close()
