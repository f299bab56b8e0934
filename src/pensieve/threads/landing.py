"""Proves by content that a branch's changes are in another, after a squash, rebase or cherry-pick.

Lines are compared exactly, whitespace included. In doubt the answer is no.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from pensieve.sources.git.patches import Change, Changes, Commit, Hunk


def has_landed(net: Changes, ours: Sequence[Commit], theirs: Sequence[Commit]) -> bool:
    """`net` is what `ours` add up to. `theirs` are the other branch's commits since they parted."""
    our_files, their_files = _by_file(ours), _by_file(theirs)
    has_merges = any(len(commit.parents) > 1 for commit in ours)
    if not net and (has_merges or not our_files):
        return False
    for path in net.keys() | our_files.keys():
        whole, steps, taken = net.get(path), our_files[path], their_files[path]
        by_steps = not has_merges and _contains(taken, _hunks(steps))
        if whole is None:
            # A branch that undid all that it did has landed only if each of its steps did.
            is_there = bool(net) or by_steps
        else:
            is_same_file = any(whole.blob == each.blob != "" for each in taken)
            is_there = by_steps or _contains(taken, whole.hunks)
            is_there = is_there or (is_same_file and not _changes_mode(whole))
        if not is_there or _kept_what_we_undid(whole, steps, taken):
            return False
    return True


def _by_file(commits: Iterable[Commit]) -> defaultdict[str, list[Change]]:
    files = defaultdict(list)
    for commit in commits:
        for path, change in commit.changes.items():
            files[path].append(change)
    return files


def _hunks(changes: Iterable[Change]) -> list[Hunk]:
    return [hunk for change in changes for hunk in change.hunks]


def _changes_mode(change: Change) -> bool:
    return any(not hunk.removed and hunk.added[0][:1] == "\0" for hunk in change.hunks)


def _contains(taken: Iterable[Change], wanted: Sequence[Hunk]) -> bool:
    """Each hunk needs its own twin, with a neighbour in common to show that it is the same spot."""
    twins = defaultdict(list)
    for hunk in _hunks(taken):
        twins[hunk.removed, hunk.added].append(hunk)
    for hunk in wanted:
        same = twins[hunk.removed, hunk.added]
        twin = next((t for t in same if t.before == hunk.before or t.after == hunk.after), None)
        if twin is None:
            return False
        same.remove(twin)
    return bool(wanted)


def _net_lines(changes: Iterable[Change]) -> Counter[str]:
    net: Counter[str] = Counter()
    for hunk in _hunks(changes):
        net.update(hunk.added)
        net.subtract(hunk.removed)
    return net


def _kept_what_we_undid(whole: Change | None, steps: list[Change], taken: list[Change]) -> bool:
    """Tell whether they have an earlier state of our work, and not the change that took it back."""
    if len(steps) < 2 or not taken:
        return False
    ours, theirs = _net_lines([whole] if whole else []), _net_lines(taken)
    added = {line for hunk in _hunks(steps) for line in hunk.added}
    removed = {line for hunk in _hunks(steps) for line in hunk.removed}
    return any(theirs[line] and not ours[line] for line in added & removed if line.strip())
