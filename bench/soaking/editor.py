"""A programmer at work in git repos, who searches for what they have just saved."""

import shutil
import threading
from pathlib import Path

from soaking.ledger import User
from soaking.site import BreachError, Site

from support import git

_BRANCHES = ("main", "feature", "fix")
_FILES_AT_FIRST, _FILES_IN_A_LIBRARY = 60, 40


class Editor(User):
    def __init__(self, site: Site, seed: int, repos: list[Path]) -> None:
        super().__init__(site, seed)
        self._repos = repos
        self.words: list[str] = []
        """Each was written once, and may be gone by now."""
        self.wants_much = threading.Event()
        """Asks for a change that is too large to be read without a worker."""
        for repo in repos:
            for _ in range(_FILES_AT_FIRST):
                self._create(repo)
            self._commit(repo)
            for branch in _BRANCHES[1:]:
                git(repo, "branch", branch)

    def step(self) -> None:
        actions = {self._edit: 50, self._create: 12, self._rename: 8, self._delete: 8}
        actions |= {self._commit: 8, self._switch: 4}
        action = self.text.choices([*actions], [*actions.values()])[0]
        if self.wants_much.is_set():
            self.wants_much.clear()
            action = self._replace_library
        path = action(repo := self.text.choice(self._repos))
        self.site.tally.count("changes in repos")
        if path and self.text.random() < 0.5:
            self._find(repo, path, self.words[-1])

    def _find(self, repo: Path, path: Path, word: str) -> None:
        found = self.site.get("search", q=f'"{word}"', path=repo)
        is_warned = found["indexing"] or any("out of date" in note for note in found["notes"])
        if not is_warned and str(path) not in [hit["path"] for hit in found["hits"]]:
            raise BreachError(f"{word} was saved in {path}, and a search gave {found}")

    def _module(self, parts: int = 1) -> str:
        self.words.append(word := self.text.rare_word())
        lines = [line for _ in range(parts) for line in self.text.module()]
        return "\n".join([*lines, f"# {word}", ""])

    def _new_path(self, repo: Path) -> Path:
        folder, name = self.text.choice(("", "api", "api/v2", "jobs")), self.text.rare_word()
        path = repo / "app" / folder / f"{self.text.names(1)[0]}_{name}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def _some_file(self, repo: Path) -> Path:
        return self.text.choice(sorted(repo.glob("app/**/*.py")))

    def _create(self, repo: Path) -> Path | None:
        (path := self._new_path(repo)).write_text(self._module())
        return path

    def _edit(self, repo: Path) -> Path | None:
        lines = (path := self._some_file(repo)).read_text().splitlines(keepends=True)
        content = "".join(lines[: self.text.randrange(len(lines))]) + self._module()
        # Some editors write in place, and others rename a draft over the file.
        draft = path.with_suffix(self.text.choice((".py", ".py~")))
        draft.write_text(content)
        draft.replace(path)
        return path

    def _rename(self, repo: Path) -> Path | None:
        self._some_file(repo).rename(self._new_path(repo))
        return None

    def _delete(self, repo: Path) -> Path | None:
        self._some_file(repo).unlink()
        return None

    def _commit(self, repo: Path) -> Path | None:
        git(repo, "add", "-A")
        git(repo, "-c", "gc.auto=0", "commit", "-q", "--allow-empty", "-m", self.text.sentence())
        return None

    def _switch(self, repo: Path) -> Path | None:
        self._commit(repo)
        git(repo, "checkout", "-q", self.text.choice(_BRANCHES))
        return None

    def _replace_library(self, repo: Path) -> Path | None:
        shutil.rmtree(folder := repo / "library", ignore_errors=True)
        folder.mkdir()
        page = f"<html><body><p>{self.text.prose(20)} {self.text.rare_word()}</p></body></html>"
        (folder / "manual.html").write_text(page)
        for number in range(_FILES_IN_A_LIBRARY):
            (path := folder / f"part{number}.py").write_text(self._module(25))
        return path
