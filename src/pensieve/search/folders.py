"""Folders and repos as hits. They are worked out from the items in them, so none goes stale."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from tantivy import Query

from pensieve.core.paths import relative
from pensieve.search.documents import Entry
from pensieve.search.filters import Selection, in_scope
from pensieve.search.index import Snapshot, all_of, any_of
from pensieve.search.items import Hit
from pensieve.search.meaning.sense import Sense, ranked_by
from pensieve.search.names import NameMatcher
from pensieve.search.rarity import Terms
from pensieve.search.roles import Role
from pensieve.search.scope import Area, Scope
from pensieve.search.terms import name_parts
from pensieve.search.wording import Wording

_SAMPLE = 200
_NEAREST = 20


@dataclass(frozen=True, slots=True)
class _Folder:
    area: Area
    path: str

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2] or self.area.name

    def hit(self, score: float = 0.0, snippet: str = "") -> Hit:
        where = self.area.locate(self.path)
        kind = "repo" if self.area.repo and not self.path else "folder"
        title = f"{self.path}/" if self.path else self.area.name
        return Hit(
            where, kind, where, 0, title, snippet, score, (), self.area.source, self.area.branch
        )


def _around(entry: Entry, area: Area) -> Iterator[_Folder]:
    """Yield the folders that hold an item, innermost first, as far out as the area reaches."""
    path = entry.item.path
    while path != area.folder:
        path = path.rpartition("/")[0]
        yield _Folder(area, path)


def _entries(
    snapshot: Snapshot, selection: Selection, *queries: Query, limit: int = _SAMPLE
) -> Iterator[tuple[float, Entry, Area]]:
    allowed = selection.query(snapshot.items)
    for score, address in snapshot.items.top(all_of(allowed, *queries), limit):
        entry = snapshot.entry(address)
        if area := selection.scope.area_of(entry.item):
            yield score, entry, area


def named_folder(snapshot: Snapshot, selection: Selection, wording: Wording) -> Hit | None:
    """Return the folder whose path has every word of a query, and whose own name is among them."""
    words = {concept.term for concept in wording.concepts if not concept.compound}
    if not words or wording.has_punctuation:
        return None
    in_path = [snapshot.items.term("folder", word) for word in words]
    for _, entry, area in _entries(snapshot, selection, *in_path, limit=20):
        if entry.role in (Role.TEST, Role.BORROWED) and entry.role not in wording.roles:
            continue
        for folder in _around(entry, area):
            if set(name_parts(folder.name)) <= words <= set(name_parts(folder.path)):
                return folder.hit()
    return None


def search_folders(
    snapshot: Snapshot,
    selection: Selection,
    terms: Terms,
    names: NameMatcher,
    sense: Sense | None,
    *,
    only_repos: bool,
) -> list[Hit]:
    """Rank folders by their path and by the best files in them, by words and by meaning."""
    contents: dict[_Folder, dict[str, float]] = defaultdict(dict)
    for area in selection.scope.areas:
        contents[_Folder(area, area.folder)] = {}
    items, passages = snapshot.items, snapshot.passages
    in_text = passages.top(
        all_of(selection.query(passages), terms.query(passages, "body")), _SAMPLE * 4
    )
    keys = passages.numbers("key", [address for _, address in in_text])
    best_passage = {
        key: score for key, (score, _) in reversed(list(zip(keys, in_text, strict=True)))
    }
    by_text = any_of(
        Query.const_score_query(items.term("key", k), v) for k, v in best_passage.items()
    )
    by_name, by_folder = terms.query(items, "name"), terms.query(items, "folder")
    # Until all that words favour have vectors, meaning would only lift those that do.
    favoured = list(dict.fromkeys(keys))[:_NEAREST]
    sense = sense if sense and len(sense.measure(selection, favoured)) == len(favoured) else None
    by_meaning = any_of(
        Query.const_score_query(items.term("key", key), near.lead)
        for key, near in (ranked_by(sense, selection, _NEAREST) if sense else ())
        if near.lead
    )
    for query, worth in ((by_text, 1.0), (by_name, 0.5), (by_folder, 0.3), (by_meaning, 2.5)):
        found = list(_entries(snapshot, selection, query))
        for score, entry, area in found:
            for distance, folder in enumerate(_around(entry, area)):
                nearness = 1.0 if only_repos else 0.6**distance
                files = contents[folder]
                path = entry.item.path
                files[path] = files.get(path, 0.0) + worth * nearness * score / found[0][0]

    hits = []
    for folder, files in contents.items():
        best = sorted(files, key=files.__getitem__, reverse=True)[:3]
        precision, _ = names.overlap(name_parts(folder.name))
        _, recall = names.overlap(name_parts(folder.path or folder.name))
        score = (
            2 * recall + precision + sum(files[path] * 0.5**n for n, path in enumerate(best)) / 2
        )
        hit = folder.hit(score, ", ".join(path.rpartition("/")[2] for path in best))
        if score and (hit.kind == "repo" or not only_repos):
            hits.append(hit)
    return _distinct(sorted(hits, key=lambda hit: (-hit.score, hit.path)))


def list_folders(snapshot: Snapshot, selection: Selection, *, only_repos: bool) -> list[Hit]:
    """Return every repo, or the folders with the fewest ancestors first."""
    if only_repos:
        roots = [
            _Folder(area, "") for area in selection.scope.areas if area.repo and not area.aside
        ]
        return _distinct([root.hit() for root in roots])
    entries = _entries(snapshot, selection, limit=max(snapshot.items.searcher.num_docs, 1))
    folders = {folder for _, entry, area in entries for folder in _around(entry, area)}
    ordered = sorted(folders, key=lambda each: (bool(each.path), each.path.count("/"), each.path))
    return _distinct([folder.hit() for folder in ordered])


def entries_below(snapshot: Snapshot, scope: Scope, folder: str) -> Iterator[tuple[str, Entry]]:
    """Yield every visible item under a folder on disk, with its path from there."""
    for area in scope.areas:
        inner = relative(folder, area.root)
        if inner is None:
            continue
        if area.folder.startswith(f"{inner}/" if inner else ""):
            narrowed = replace(area, folder=area.folder or inner)
        elif f"{inner}/".startswith(f"{area.folder}/" if area.folder else ""):
            narrowed = replace(area, folder=inner)
        else:
            continue
        visible = in_scope(snapshot.items, replace(scope, areas=(narrowed,)))
        for entry in map(snapshot.entry, snapshot.items.every(visible)):
            yield entry.item.path.removeprefix(inner).removeprefix("/"), entry


def _distinct(hits: list[Hit]) -> list[Hit]:
    first: dict[str, Hit] = {}
    for hit in hits:
        first.setdefault(hit.path, hit)
    return list(first.values())
