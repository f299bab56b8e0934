"""How much of a branch, as it stands, each of its sessions wrote."""

from collections import Counter
from collections.abc import Iterator, Mapping

from pensieve.threads.clone import Clone
from pensieve.threads.lines import MarksByFile, shares
from pensieve.threads.trees import Tree
from pensieve.threads.work import Work

_MOST_UNCOMMITTED = 500


def branch_shares(
    clone: Clone, tip: str, tree: Tree | None, works: Mapping[str, Work]
) -> dict[str, float]:
    """A line is the latest session's that wrote its text, or else the one's that committed it.

    Lines that no session can be shown to have written are nobody's.
    """
    lines = {path: Counter(found) for path, found in (clone.surviving(tip) if tip else {}).items()}
    if tree:
        for path in sorted(tree.changed | tree.untracked)[:_MOST_UNCOMMITTED]:
            lines.setdefault(path, Counter()).update(tree.balance(path))
    if not lines:
        return dict.fromkeys(works, 0.0)
    latest_first = sorted(works.items(), key=lambda each: -each[1].started)

    def claims() -> Iterator[tuple[str, MarksByFile]]:
        yield from ((id, work.lines_by_file()) for id, work in latest_first)
        for id, work in latest_first:
            # A commit that was since rewritten still shows what the session put in it.
            for sha in clone.resolve(deed.name for deed in work.commits).values():
                for commit in clone.commits(sha)[:1]:
                    yield id, {path: lines.marks for path, lines in commit.lines.items()}

    return shares({path: list(found.elements()) for path, found in lines.items()}, claims())
