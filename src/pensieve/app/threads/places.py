"""Which clone and working tree a folder is in, or was in before it was deleted."""

import os
import tempfile

from pensieve.app.sessions.projects import AGENT_WORKTREE, Projects
from pensieve.core.paths import ancestors, real, relative
from pensieve.sources.git.checkout import find_root, is_root
from pensieve.sources.git.layout import git_dirs
from pensieve.threads.work import Home, Spot

_TEMPORARY = ("/tmp", "/var/tmp", "/var/folders")


def main_checkout(root: str) -> str:
    """Return the working tree that a linked one belongs to. Any other stands for itself."""
    common = git_dirs(root)[1]
    return os.path.dirname(common) if os.path.basename(common) == ".git" else root


class Places:
    """What the disk said when first asked. Make a new one to ask again."""

    def __init__(self, projects: Projects, *, with_scratch: bool = False) -> None:
        """`with_scratch` also finds the repos in temporary folders, which get no threads."""
        self._projects, self._with_scratch = projects, with_scratch
        self._spots: dict[tuple[str, str, bool], Spot | None] = {}
        self._roots: dict[str, tuple[str, str | None]] = {}
        self._homes: dict[str, Home] = {}
        self._repos = {each.root: each.repo for each in projects.by_folder.values() if each.repo}
        self._user = real("~")
        self._temporary = {real(each) for each in (*_TEMPORARY, tempfile.gettempdir())}

    def is_left_out(self, cwd: str) -> bool:
        """Apps and scripts start sessions in temporary folders and under ~/Library."""
        if not os.path.isabs(cwd) or not cwd.isprintable():
            return False
        folder = self._resolve(cwd)[0]
        if relative(folder, os.path.join(self._user, "Library")) is not None:
            # People do keep projects in iCloud Drive, Dropbox and the like.
            return {"Mobile Documents", "CloudStorage"}.isdisjoint(folder.split(os.sep))
        return self._is_scratch(folder) and self.locate(cwd, cwd, "") is None

    def locate(self, folder: str, cwd: str, branch: str) -> Spot | None:
        key = (folder, cwd, branch not in ("", "HEAD"))
        if key not in self._spots:
            is_a_path = os.path.isabs(folder) and folder.isprintable()
            spot = self._locate(*key) if is_a_path else None
            self._spots[key] = None if spot and self._is_scratch_repo(spot.home) else spot
        return self._spots[key]

    def home_at(self, root: str) -> Home | None:
        if not is_root(root):
            return None
        if root not in self._homes:
            common, main = git_dirs(root)[1], main_checkout(root)
            known = next((each for each in self._homes.values() if each.id == common), None)
            repo = self._repos.get(main) or self._repos.get(root) or common
            self._homes[root] = known or Home(common, main, True, repo)
        return self._homes[root]

    def _resolve(self, folder: str) -> tuple[str, str | None]:
        if folder not in self._roots:
            path = os.path.realpath(folder)
            self._roots[folder] = (path, find_root(path))
        return self._roots[folder]

    def _locate(self, given: str, cwd: str, was_in_repo: bool) -> Spot | None:
        folder, root = self._resolve(given)
        spot = None
        if root and (home := self.home_at(root)):
            removed = _agents_worktree(folder)
            is_removed = removed and relative(removed, root) and not is_root(removed)
            spot = Spot(home, removed if removed and is_removed else root)
        elif os.path.isabs(cwd) and cwd.isprintable():
            top = self._resolve(cwd)[0]
            top = _agents_worktree(top) or top
            if not os.path.isdir(top) and relative(folder, top) is not None:
                spot = self._where_it_was(top, cwd, was_in_repo)
        return spot and spot._replace(inner=relative(folder, spot.checkout) or "")

    def _where_it_was(self, top: str, cwd: str, was_in_repo: bool) -> Spot | None:
        project = self._projects.of(cwd)
        if not (project.repo or was_in_repo):
            return None
        if relative(top, project.root) and not _agents_worktree(top):
            top = project.root
        if home := self.home_at(project.root):
            return Spot(home, top)
        for root, repo in sorted(self._repos.items(), key=lambda each: -len(each[0])):
            if repo == project.repo and (home := self.home_at(root)):
                return Spot(home, top, is_guess=True)
        # People name a worktree after its repo, and git forgets it when it is removed.
        names = os.path.basename(top), os.path.basename(os.path.dirname(top))
        for root in sorted(self._repos.keys() | _namesakes(top), key=len, reverse=True):
            is_named = any(name.startswith(os.path.basename(root)) for name in names)
            if is_named and not project.repo and (home := self.home_at(root)):
                return Spot(home, top, is_guess=True)
        return Spot(Home(project.root, project.root, False, project.repo), top)

    def _is_scratch(self, folder: str) -> bool:
        is_temporary = any(relative(folder, each) is not None for each in self._temporary)
        return is_temporary and relative(folder, self._user) is None

    def _is_scratch_repo(self, home: Home) -> bool:
        """Where the home folder is itself temporary, as in a sandbox, so are the real repos."""
        is_sandbox = any(relative(self._user, each) is not None for each in self._temporary)
        return self._is_scratch(home.root) and not (is_sandbox or self._with_scratch)


def _agents_worktree(folder: str) -> str | None:
    inside = [each for each in ancestors(folder) if AGENT_WORKTREE.fullmatch(each)]
    return next((each for each in inside if is_root(each)), inside[-1] if inside else None)


def _namesakes(folder: str) -> set[str]:
    """For `shop-fix-login`, the folders `shop-fix` and `shop` beside it."""
    parent, name = os.path.split(folder)
    return {os.path.join(parent, name[:at]) for at, char in enumerate(name) if at and char in "-_."}
