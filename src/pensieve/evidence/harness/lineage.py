"""Which commits a trail of HEAD made, and which earlier ones each of them carries.

A reflog says that a commit was picked or folded, but not from what. That is found among the
commits that were in play: by author, date and subject, or else by the lines that they changed.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from pensieve.core.programs import TooMuchOutputError
from pensieve.evidence.forge.workbench import Commit, Workbench
from pensieve.evidence.format.bodies import Relation
from pensieve.evidence.harness.marks import Brought, Moved
from pensieve.sources.git import patches

_MAKING = frozenset(("commit", "revert", "merge", "pull", "rebase", "cherry-pick"))
_ONLY_MOVING = frozenset(("start", "finish", "abort", "reset", "fast-forward"))
_MOST_CANDIDATES = 1000


class Made(NamedTuple):
    sha: str
    relation: Relation | None
    sources: tuple[str, ...]
    is_by_hand: bool
    """The command chose its content, as `git commit` does, and did not merely replay a change."""


def commits_made(bench: Workbench, moves: Sequence[Moved], brought: Brought) -> list[Made]:
    """Oldest first. Raises `GitError` if a commit is no longer there."""
    reading = _Reading(bench, moves, brought)
    for move in moves:
        reading.follow(*move)
    return list(reading.made.values())


class _Reading:
    def __init__(self, bench: Workbench, moves: Sequence[Moved], brought: Brought) -> None:
        self._bench = bench
        self._known = bench.commits(sha for move in moves for sha in move[:2])
        self._picked = list(bench.commits(brought["picked"]).values())
        self._squashed = list(bench.commits(brought["squashed"]))
        self._rebased: list[Commit] = []
        self._unborn = {move[1] for move in moves if makes(*move[3:])}
        self._lines: dict[tuple[str, str], set[tuple[str, bool, str]]] = {}
        self.made: dict[str, Made] = {}
        self._stopped = brought["stopped"]
        self._rebased_tips = list(bench.commits(brought["rebased"]))
        if self._rebased_tips and moves[0][0] in self._known:
            self._begin_rebase(moves[0][0], moves[0][0])

    def follow(self, old: str, new: str, _: float, verb: str, phase: str) -> None:
        if phase == "start":
            self._begin_rebase(old, new)
        elif phase in ("finish", "abort"):
            self._rebased, self._stopped = [], ""
        elif verb == "reset":
            self._squashed.append(old)
        elif makes(verb, phase) and old != new:
            commit = self._known.get(new) or Commit(new, "", (old,))
            if made := self._explain(self._known.get(old), commit, verb, phase):
                self.made[new] = made
            self._unborn.discard(new)
            self._stopped = ""

    def _begin_rebase(self, tip: str, onto: str) -> None:
        tips, most = [tip, *self._rebased_tips], f"--max-count={_MOST_CANDIDATES}"
        shas = self._bench.between(tips, [onto], most, "--no-merges")
        self._rebased = list(self._bench.commits(shas).values())

    def _explain(self, old: Commit | None, new: Commit, verb: str, phase: str) -> Made | None:
        is_by_hand = verb in ("commit", "revert", "merge") or phase == "continue"
        is_replacement = old and old.sha not in new.parents and old.parents == new.parents
        if old and is_replacement and verb == "commit":
            return Made(new.sha, "amended-from", (old.sha,), is_by_hand)
        if len(new.parents) > 1:
            return Made(new.sha, "merge-of", new.parents, is_by_hand)
        if old and is_replacement and (old.sha in self.made or phase != "pick"):
            return self._folded(old, new, is_by_hand)
        is_plain = verb in ("commit", "revert") and phase not in ("cherry-pick", "rebase")
        # A conflict that is resolved with `git commit` loses its author.
        if source := (is_plain and self._stopped) or self._twin(new, self._rebased, is_plain):
            return Made(new.sha, "rebased-from", (source,), is_by_hand)
        if source := self._twin(new, self._picked, is_plain):
            return Made(new.sha, "cherry-picked-from", (source,), is_by_hand)
        return self._gathered(new) or Made(new.sha, None, (), True) if is_plain else None

    def _twin(self, new: Commit, candidates: Iterable[Commit], is_plain: bool) -> str | None:
        """A copy keeps its author and date. Two commits of one second are told apart further."""
        alike = [
            each
            for each in candidates
            if (each.author, each.authored) == (new.author, new.authored)
            and each.sha not in self._unborn
        ]
        namesakes = [each for each in alike if each.subject == new.subject]
        alike = namesakes if namesakes or is_plain else alike
        if len(alike) > 1:
            alike.sort(key=lambda each: -self._likeness(each, _parent(new), new.sha))
        return alike[0].sha if alike else None

    def _folded(self, old: Commit, new: Commit, is_by_hand: bool) -> Made | None:
        """A rebase has reworded a commit, or added another to it. Only the result is recorded."""
        earlier = self.made.get(old.sha)
        sources = earlier.sources if earlier and earlier.sources else (old.sha,)
        if old.tree == new.tree:
            self.made.pop(old.sha, None)
            relation = earlier.relation if earlier else None
            return Made(new.sha, relation or "rebased-from", sources, is_by_hand)
        others = [each for each in self._rebased if each.sha not in sources]
        added = max(others, key=lambda each: self._likeness(each, old.sha, new.sha), default=None)
        if not added or not self._likeness(added, old.sha, new.sha):
            # `rebase --continue` amends, where it had stopped for an edit.
            return Made(new.sha, "amended-from", (old.sha,), True) if is_by_hand else None
        self.made.pop(old.sha, None)
        is_by_hand = is_by_hand or bool(earlier and earlier.is_by_hand)
        return Made(new.sha, "squashed-from", (*sources, added.sha), is_by_hand)

    def _gathered(self, new: Commit) -> Made | None:
        """A plain commit may follow `merge --squash`, `reset --soft` or `cherry-pick -n`."""
        tips, self._squashed = self._squashed, []
        picked = [each for each in self._picked if each.sha not in self._unborn]
        if not new.parents or not (tips or picked):
            return None
        changed = self._changed(new.parents[0], new.sha)

        def is_carried(base: str, tip: str) -> bool:
            lines = self._changed(base, tip)
            return bool(lines) and 2 * len(lines & changed) >= len(lines)

        sources = [each.sha for each in picked if is_carried(_parent(each), each.sha)]
        relation: Relation = "cherry-picked-from" if len(sources) == 1 else "squashed-from"
        for tip in tips:
            # A branch that the command has yet to make is not one that it squashes now.
            base = self._bench.git("merge-base", new.parents[0], tip).strip()
            if base and tip not in self._unborn and is_carried(base, tip):
                relation = "squashed-from"
                sources += self._bench.between([tip], new.parents, "--no-merges")
            elif tip in self._unborn:
                self._squashed.append(tip)
        return Made(new.sha, relation, tuple(dict.fromkeys(sources)), True) if sources else None

    def _likeness(self, candidate: Commit, base: str, tip: str) -> float:
        one, other = self._changed(_parent(candidate), candidate.sha), self._changed(base, tip)
        return len(one & other) / max(len(one | other), 1)

    def _changed(self, base: str, tip: str) -> set[tuple[str, bool, str]]:
        if (base, tip) not in self._lines:
            start = base or self._bench.git("hash-object", "-t", "tree", "--stdin").strip()
            try:
                self._lines[base, tip] = set(_lines(patches.between(self._bench.root, start, tip)))
            except TooMuchOutputError:
                self._lines[base, tip] = set()
        return self._lines[base, tip]


def makes(verb: str, phase: str) -> bool:
    return verb in _MAKING and phase not in _ONLY_MOVING


def _parent(commit: Commit) -> str:
    return commit.parents[0] if commit.parents else ""


def _lines(changes: patches.Changes) -> Iterator[tuple[str, bool, str]]:
    for path, change in changes.items():
        for hunk in change.hunks:
            yield from ((path, False, line) for line in hunk.removed if line.strip())
            yield from ((path, True, line) for line in hunk.added if line.strip())
