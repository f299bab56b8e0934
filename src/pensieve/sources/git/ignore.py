"""Git's own answer to which files belong to a working tree."""

import zlib
from array import array
from bisect import bisect_left
from collections.abc import Collection

from pensieve.sources.git.command import git, records


def tracked_files(root: str) -> set[str]:
    return set(records(git(root, "ls-files", "-z")))


def ignored_by_rules(root: str, paths: Collection[str]) -> set[str]:
    """Return the paths that an ignore rule matches, whether or not they are tracked."""
    if not paths:
        return set()
    # The leading ./ stops a name that starts with a colon from being read as pathspec magic.
    asked = "".join(f"./{path}\0" for path in paths)
    answer = git(root, "check-ignore", "-z", "--stdin", "--no-index", stdin=asked)
    return {path.removeprefix("./") for path in records(answer)}


def _with_folders(listed: str) -> set[str]:
    paths = set(records(listed))
    for path in list(paths):
        while (path := path.rpartition("/")[0]) and path not in paths:
            paths.add(path)
    return paths


class GitIgnore:
    """Says what is ignored: that which a rule matches and which holds nothing tracked.

    One lives as long as its source, so it keeps the paths packed: a set takes 200 bytes for each.
    """

    def __init__(self, root: str) -> None:
        self._root = root
        self._packed, self._hashes = zlib.compress(b""), array("q")

    def reload(self) -> set[str]:
        """Read git's index again, and return the paths that entered or left it."""
        before = zlib.decompress(self._packed).decode(errors="surrogatepass")
        now = git(self._root, "ls-files", "-z")
        if now == before:
            return set()
        paths = _with_folders(now)
        self._packed = zlib.compress(now.encode(errors="surrogatepass"), 1)
        self._hashes = array("q", sorted(map(hash, paths)))
        paths ^= _with_folders(before)
        return paths

    def ignored(self, paths: Collection[str]) -> set[str]:
        return ignored_by_rules(self._root, [path for path in paths if not self._is_tracked(path)])

    def _is_tracked(self, path: str) -> bool:
        place = bisect_left(self._hashes, wanted := hash(path))
        return place < len(self._hashes) and self._hashes[place] == wanted
