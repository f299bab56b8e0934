"""Asks git which derivations hold: by both patch ids, or by merging again and comparing trees."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from pensieve.evidence.changes import changes_of
from pensieve.evidence.forge.claims import ClaimReader, Hint
from pensieve.evidence.forge.coverage import Origin
from pensieve.evidence.forge.leads import Leads, authorship, picked_from
from pensieve.evidence.forge.remerge import delta, remerge
from pensieve.evidence.forge.workbench import Commit, Workbench
from pensieve.evidence.format.bodies import Change, Relation

MOST_SQUASHED = 1000
_MOST_FOLDED = 100
_MOST_COPIES = 10
_MOST_TRIED = 200
_GUESSED_COMMITS, _GUESSED_HEADS = 10, 20

Origins = dict[str, list[Origin]]


class Tracer:
    def __init__(self, bench: Workbench, reader: ClaimReader, leads: Leads) -> None:
        self._bench, self._reader, self._leads = bench, reader, leads
        self._claims = reader.claims
        self._guesses = _GUESSED_COMMITS

    def trace(self, commits: Sequence[Commit], unsigned: set[str]) -> Origins:
        """The likeliest origin of each comes first."""
        found: Origins = defaultdict(list)

        def add(pairs: Iterator[tuple[Commit, Origin]]) -> None:
            for commit, origin in pairs:
                if origin not in found[commit.sha]:
                    found[commit.sha].append(origin)

        def unexplained() -> list[Commit]:
            return [each for each in single if all(one.delta for one in found[each.sha])]

        def inexact() -> list[Commit]:
            return [e for e in single if all(one.delta or not one.exact for one in found[e.sha])]

        single, leads = [each for each in commits if len(each.parents) == 1], self._leads
        add(self._merges([each for each in commits if len(each.parents) > 1]))
        copies = list(self._copies([each for each in commits if len(each.parents) < 2]))
        add((commit, origin) for commit, origin, is_twin in copies if is_twin)
        add(
            self._squashes([(e, head) for e in single for head in self._named(e)], shows_delta=True)
        )
        given = [(each, head) for each in inexact() for head in leads.given][-_MOST_TRIED:]
        add(self._squashes(given, shows_delta=len(commits) == 1))
        add(self._squashes([(each, head) for each in inexact() for head in leads.same_tree(each)]))
        add((commit, origin) for commit, origin, _ in copies)
        add(self._folds(inexact()))
        guessed = [each for each in reversed(unexplained()) if each.sha in unsigned]
        del guessed[self._guesses :]
        self._guesses -= len(guessed)
        add(self._squashes([(e, head) for e in guessed for head in leads.newest(_GUESSED_HEADS)]))
        add(self._amendments(unexplained()))
        return found

    def _hints(self, commit: Commit, *relations: Relation) -> list[Hint]:
        return [
            each for each in self._claims.hints.get(commit.sha, ()) if each.relation in relations
        ]

    def _named(self, commit: Commit) -> list[str]:
        hinted = [each.sources[-1] for each in self._hints(commit, "squashed-from") if each.sources]
        return list(dict.fromkeys([*hinted, *self._leads.named_by(commit)]))

    def _merges(self, merges: Sequence[Commit]) -> Iterator[tuple[Commit, Origin]]:
        merged = remerge(self._bench, (each.parents for each in merges))
        for each in merges:
            paths = delta(self._bench, merged[each.parents], each.tree)
            yield each, Origin("merge-of", each.parents, paths)

    def _squashes(
        self, pairs: Sequence[tuple[Commit, str]], *, shows_delta: bool = False
    ) -> Iterator[tuple[Commit, Origin]]:
        heads = self._bench.commits(head for _, head in pairs)
        trees = self._bench.sizes(each.tree for each in heads.values())
        pairs = [
            (each, head) for each, head in pairs if head in heads and heads[head].tree in trees
        ]
        merged = remerge(self._bench, ((each.parents[0], head) for each, head in pairs))
        for commit, head in pairs:
            result = merged[commit.parents[0], head]
            if shows_delta or result.gives(commit.tree):
                sources = self._bench.between([head], commit.parents)
                if 0 < len(sources) <= MOST_SQUASHED and commit.sha not in sources:
                    paths = delta(self._bench, result, commit.tree)
                    yield commit, Origin("squashed-from", tuple(sources), paths)

    def _copies(self, commits: Sequence[Commit]) -> Iterator[tuple[Commit, Origin, bool]]:
        """With whether the source has the same author, date and subject."""
        changes = changes_of(self._bench.root, (each.sha for each in commits))
        self._reader.read(f"patch:{each.patch_id}" for each in changes.values() if each.patch_id)
        leads = {}
        for commit in commits:
            hints = self._hints(commit, "amended-from", "rebased-from", "cherry-picked-from")
            recorded = self._reader.by_patch.get(changes[commit.sha].verbatim_patch_id or "", [])
            shas = [sha for each in hints for sha in each.sources] + picked_from(commit)
            shas += self._leads.twins(commit) + [each.sha for each in recorded[-_MOST_COPIES:]]
            leads[commit.sha] = [sha for sha in dict.fromkeys(shas) if sha != commit.sha]
        present = self._bench.whole(self._bench.commits(s for each in leads.values() for s in each))
        changes |= changes_of(self._bench.root, present.keys() - changes.keys())
        for commit in commits:
            for sha in leads[commit.sha]:
                source = changes.get(sha) or self._recorded(sha)
                if source and _has_same_patch(source, own := changes[commit.sha]):
                    relation = self._relation(commit, own, source)
                    is_twin = sha in present and authorship(present[sha]) == authorship(commit)
                    yield commit, Origin(relation, (sha,), exact=False), is_twin

    def _relation(self, commit: Commit, own: Change, source: Change) -> Relation:
        """Git cannot tell a rebase from a cherry-pick, so the name is whatever was said."""
        hints = self._hints(commit, "rebased-from", "cherry-picked-from")
        if said := next((each.relation for each in hints if source.sha in each.sources), None):
            return said
        if source.sha in picked_from(commit):
            return "cherry-picked-from"
        return "amended-from" if own.parents == source.parents else "rebased-from"

    def _folds(self, commits: Sequence[Commit]) -> Iterator[tuple[Commit, Origin]]:
        """Recorded commits that lead from the parent's tree to this one, as after a fixup.

        They need not have been pushed: git has both ends, and the evidence has each step between.
        """
        self._reader.read(f"tree:{each.tree}" for each in commits)
        parents = self._bench.commits(each.parents[0] for each in commits)
        walks = [
            (commit, [last])
            for commit in commits
            for last in self._reader.by_tree.get(commit.tree, [])[-_MOST_COPIES:]
            if last.sha not in (commit.sha, *commit.parents)
        ]
        for _ in range(_MOST_FOLDED):
            walks = [(commit, steps) for commit, steps in walks if len(steps[0].parents) == 1]
            below = [steps[0].parents[0] for _, steps in walks]
            self._reader.read(f"commit:{sha}" for sha in below)
            present, going = self._bench.commits(below), []
            for (commit, steps), sha in zip(walks, below, strict=True):
                recorded = self._recorded(sha)
                if (base := present.get(sha) or recorded) and (
                    base.tree == parents[commit.parents[0]].tree
                ):
                    alone: Relation = "amended-from" if sha in commit.parents else "rebased-from"
                    sources = tuple(each.sha for each in steps)
                    yield commit, Origin("squashed-from" if steps[1:] else alone, sources)
                elif recorded:
                    going.append((commit, [recorded, *steps]))
            walks = going

    def _amendments(self, commits: Sequence[Commit]) -> Iterator[tuple[Commit, Origin]]:
        for commit in commits:
            shas = (sha for each in self._hints(commit, "amended-from") for sha in each.sources)
            for source in self._bench.whole(self._bench.commits(shas)).values():
                if source.parents == commit.parents and source.sha != commit.sha:
                    paths = self._bench.difference(source.tree, commit.tree)
                    yield commit, Origin("amended-from", (source.sha,), paths)

    def _recorded(self, sha: str) -> Change | None:
        return next((each.commit for each in self._claims.seals.get(sha, ())), None)


def _has_same_patch(one: Change, other: Change) -> bool:
    """The stable id alone ignores indentation, and so joins programs that differ."""
    ids = one.patch_id, one.verbatim_patch_id
    return all(ids) and ids == (other.patch_id, other.verbatim_patch_id)
