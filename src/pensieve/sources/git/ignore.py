"""Git's own answer to which files belong to a working tree."""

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


class GitIgnore:
    """Says what is ignored: that which a rule matches and which holds nothing tracked."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._tracked: set[str] = set()

    def reload(self) -> set[str]:
        """Read git's index again, and return the paths that entered or left it."""
        tracked = tracked_files(self._root)
        for path in list(tracked):
            while (path := path.rpartition("/")[0]) and path not in tracked:
                tracked.add(path)
        changed, self._tracked = tracked ^ self._tracked, tracked
        return changed

    def ignored(self, paths: Collection[str]) -> set[str]:
        return ignored_by_rules(self._root, [path for path in paths if path not in self._tracked])
