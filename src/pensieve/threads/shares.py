"""How much of a branch, as it stands, each of its sessions wrote."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

from pensieve.core.paths import join
from pensieve.sources.files.reading import read_file
from pensieve.threads.clone import Clone
from pensieve.threads.lines import mark_of, plain_lines
from pensieve.threads.origins import Origin
from pensieve.threads.trees import Tree
from pensieve.threads.work import Work

_MOST_UNCOMMITTED = 500


class Question(NamedTuple):
    path: str
    lines: Sequence[str]
    origins: Mapping[int, Origin]
    """The lines asked about, by number from 1."""


Judge = Callable[[str, Collection[str], Sequence[Question]], Sequence[Mapping[int, str]]]
"""Given a working tree and some sessions, says which of them wrote each line, as `why` does."""


class _Tally(NamedTuple):
    written: Counter[str]
    """By session."""
    rest: Counter[int]


class Shares:
    """For one clone. A file is judged again only when it, or what was done to it, has changed."""

    def __init__(self, judge: Judge) -> None:
        self._judge = judge
        self._tallies: dict[Hashable, _Tally] = {}
        self._older: dict[Hashable, _Tally] = {}

    def forget_unused(self) -> None:
        self._older, self._tallies = self._tallies, {}

    def of(
        self,
        clone: Clone,
        tip: str,
        tree: Tree | None,
        works: Mapping[str, Work],
        sessions: Mapping[str, Collection[str]],
    ) -> dict[str, float]:
        """A line is the thread's that wrote it, or else the one's that committed it, or nobody's.

        `works` and `sessions` go by thread.
        """
        added = _added(clone, tip, tree)
        thread_of = {name: id for id in works for name in sessions.get(id, ())}
        counts, rest = Counter[str](), {}
        for path, tally in self._tally(clone, tip, tree, added, works, thread_of):
            rest[path] = tally.rest.copy()
            for name, count in tally.written.items():
                counts[thread_of[name]] += count
        for id, work in sorted(works.items(), key=lambda each: -each[1].started) if added else ():
            # A commit that was since rewritten still shows what the session put in it.
            for sha in clone.resolve(deed.name for deed in work.commits).values():
                for commit in clone.commits(sha)[:1]:
                    for path in commit.lines.keys() & rest.keys():
                        counts[id] += sum(rest[path].pop(m, 0) for m in commit.lines[path].marks)
        total = sum(each.total() for each in added.values())
        return {id: counts[id] / total if total else 0.0 for id in works}

    def _tally(
        self,
        clone: Clone,
        tip: str,
        tree: Tree | None,
        added: Mapping[str, Counter[int]],
        works: Mapping[str, Work],
        names: Collection[str],
    ) -> Iterator[tuple[str, _Tally]]:
        edited: dict[str, tuple[float, ...]] = {}
        for work in works.values():
            for (_, path), each in work.edits.items():
                edited[path] = (*edited.get(path, ()), each.time)
        who = frozenset(names)
        keys = {
            path: (path, who, edited.get(path), hash(frozenset(marks.items())))
            for path, marks in added.items()
        }
        self._tallies |= {key: self._older[key] for key in keys.values() if key in self._older}
        if unknown := [path for path, key in keys.items() if key not in self._tallies]:
            asked = list(_questions(clone, tip, tree, {path: added[path] for path in unknown}))
            answers = self._judge(tree.root if tree else clone.root, names, asked)
            for question, authors in zip(asked, answers, strict=True):
                tally = _Tally(Counter(), added[question.path].copy())
                marks = list(map(mark_of, plain_lines(question.lines)))
                for number, name in authors.items():
                    if (mark := marks[number - 1]) and tally.rest[mark]:
                        tally.rest[mark] -= 1
                        tally.written[name] += 1
                self._tallies[keys[question.path]] = tally
        return ((path, self._tallies[key]) for path, key in keys.items())


def _added(clone: Clone, tip: str, tree: Tree | None) -> dict[str, Counter[int]]:
    lines = {path: Counter(found) for path, found in (clone.surviving(tip) if tip else {}).items()}
    for path in sorted(tree.changed | tree.untracked)[:_MOST_UNCOMMITTED] if tree else ():
        lines.setdefault(path, Counter()).update(tree.balance(path) if tree else ())
    return {path: +found for path, found in lines.items() if +found}


def _questions(
    clone: Clone, tip: str, tree: Tree | None, added: Mapping[str, Counter[int]]
) -> Iterator[Question]:
    """The branch counts as one change, which spares a blame of each of its files."""
    committed = [path for path in added if not (tree and tree.is_dirty(path))]
    before, now = clone.texts(clone.start_of(tip), added), clone.texts(tip, committed)
    for path, marks in added.items():
        is_dirty = tree and tree.is_dirty(path)
        text = read_file(join(tree.root, path)).text if tree and is_dirty else now.get(path, "")
        lines = text.removesuffix("\n").split("\n")
        replaced = sorted(set(before.get(path, "").split("\n")).difference(lines))
        numbers = (at for at, key in enumerate(plain_lines(lines), 1) if mark_of(key) in marks)
        yield Question(path, lines, dict.fromkeys(numbers, Origin(None, (path,), replaced)))
