"""Which repo a deleted folder was a working tree of, when neither git nor its name says."""

import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice

from pensieve.app.threads.places import main_checkout
from pensieve.core.paths import join, real, relative
from pensieve.sources.files.reading import read_file
from pensieve.sources.git.checkout import is_root
from pensieve.threads.edits import Edit
from pensieve.threads.lines import MOVED_WEIGHT, plain_lines, weight_of

_MOST_NEIGHBOURS, _MOST_FILES = 1000, 10


def repos_in(folder: str) -> list[str]:
    with suppress(OSError), os.scandir(real(folder)) as entries:
        inside = (each.path for each in islice(entries, _MOST_NEIGHBOURS) if each.is_dir())
        return [main_checkout(each) for each in inside if is_root(each)]
    return []


def former_repo(folder: str, edits: Iterable[Edit], roots: Iterable[str]) -> str | None:
    """Return the only repo whose files have most of the lines that the edits found in theirs."""
    found = _lines_found(folder, edits)
    whole = sum(weight_of(key) for keys in found.values() for key in keys)
    if whole < MOVED_WEIGHT:
        return None
    fitting = [root for root in roots if 2 * _weight_in(root, found) > whole]
    return fitting[0] if len(fitting) == 1 else None


def _lines_found(folder: str, edits: Iterable[Edit]) -> dict[str, set[bytes]]:
    """By path, the plain lines that were there before the session came."""
    found: dict[str, set[bytes]] = defaultdict(set)
    written: set[bytes] = set()
    for edit in edits:
        path = relative(edit.path, folder) if edit.path.isprintable() else None
        for hunk in edit.hunks():
            context = [hunk.after[at] for at in hunk.context]
            if path and (keys := set(plain_lines([*hunk.removed, *context])) - written):
                found[path] |= keys
            written.update(plain_lines(hunk.added))
    return dict(islice(found.items(), _MOST_FILES))


def _weight_in(root: str, found: dict[str, set[bytes]]) -> int:
    texts = {path: read_file(join(root, path)).text.split("\n") for path in found}
    shared = (found[path].intersection(plain_lines(lines)) for path, lines in texts.items())
    return sum(weight_of(key) for keys in shared for key in keys)
