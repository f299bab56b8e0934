"""The current sources, and the ways to change them."""

import os
import threading
import time
from collections.abc import Callable, Iterable, Mapping

from pensieve.app.choices import Choice, Choices
from pensieve.app.indexing.indexer import Indexer
from pensieve.app.source import CONNECTIONS, Source, Sources
from pensieve.app.survey import Survey, is_disabled, reaches, rules_for
from pensieve.core.errors import InvalidRequestError, NotFoundError
from pensieve.core.paths import join, real, relative
from pensieve.core.settings import Settings
from pensieve.core.settings_file import SettingsFile
from pensieve.sources.files.rules import is_odd_name, is_off_limits
from pensieve.sources.git.checkout import find_root, is_root

_SECOND_LOOK_SECONDS = 1


def absolute(path: str) -> str:
    """Resolve a path that a caller gave."""
    if is_odd_name(path) or not os.path.isabs(os.path.expanduser(path)):
        raise InvalidRequestError(f"{path!r} must be an absolute path in printable characters.")
    return real(path)


def existing_folder(path: str) -> str:
    folder = absolute(path)
    if os.path.isfile(folder):
        raise InvalidRequestError(
            f"{folder} is a file. Name its folder, "
            f"and add in:{os.path.basename(folder)} to the query."
        )
    if not os.path.isdir(folder):
        raise NotFoundError(f"There is no folder {folder}.")
    return folder


class Library:
    def __init__(
        self,
        data: str,
        settings: SettingsFile,
        choices: Choices,
        indexer: Indexer,
        run_repos: Iterable[str] = (),
        worked_in: Callable[[], list[str]] = list,
        connections: Callable[[], list[Source]] = list,
    ) -> None:
        self._data, self._settings, self._choices, self._indexer = data, settings, choices, indexer
        self._survey = Survey(indexer.inner_repos)
        self._lock = threading.RLock()
        self._run_repos = list(run_repos)
        self._worked_in, self._connections = worked_in, connections
        self._surveyed_connections: list[Source] = []
        self._surveyed_with: Settings | None = None
        self._surveyed_repos: list[str] = []
        self._named: dict[str, Source] = {}
        self._second_looks: dict[str, float] = {}
        self.sources = Sources()

    def current(self) -> Sources:
        """Return the sources, after taking in any change to the settings or to a repo's layout."""
        self._indexer.flush_events()
        with self._lock:
            moved, now = self._indexer.take_layout_changes(), time.monotonic()
            # Git may have been halfway through making a worktree, so each gets a second look.
            self._second_looks |= dict.fromkeys(moved, now + _SECOND_LOOK_SECONDS)
            for root in [root for root, due in self._second_looks.items() if due <= now]:
                del self._second_looks[root]
                moved.add(root)
            moved |= {
                s.root for s in self.sources if s.state == "missing" and os.path.isdir(s.root)
            }
            is_outdated = self._settings.current() is not self._surveyed_with
            is_outdated = is_outdated or self._connections() != self._surveyed_connections
            if moved or is_outdated or self._worked_in() != self._surveyed_repos:
                self._survey.forget(moved)
                self._resurvey()
            return self.sources

    def sweep(self) -> Sources:
        """Look for repos again, and ask git afresh about the known ones."""
        # With a survey of its own this takes no lock, so searches go on meanwhile.
        survey = Survey(self._indexer.inner_repos)
        named = (self._choices.all(), list(self._run_repos), self._worked_in())
        survey.sources(self._settings.current(), *named)
        with self._lock:
            # What the watcher reported in the meantime is newer than what the sweep saw.
            survey.forget_like(self._survey)
            self._survey = survey
            self._resurvey()
        return self.current()

    def add_for_this_run(self, paths: Iterable[str]) -> None:
        with self._lock:
            if new := [each for each in map(existing_folder, paths) if each not in self._run_repos]:
                self._run_repos += new
                self._resurvey()

    def choices(self) -> Mapping[str, Choice]:
        return self._choices.all()

    def reconsider(self, roots: Iterable[str]) -> None:
        """Take back the skipping or removal of sources that have now been chosen."""
        with self._lock:
            self._choices.clear([root for root in roots if self._choices.all().get(root) != "on"])
            self._resurvey()

    def name(self, path: str) -> Source:
        """Make sure that a folder is in some source, and return that source."""
        folder = existing_folder(path)
        with self._lock:
            self.current()
            if folder not in self._named or self._named[folder].state == "failed":
                source = self._name(folder)
                self._named[folder] = source
            return self._named[folder]

    def _name(self, folder: str) -> Source:
        if (source := self.sources.at(folder)) and source.connection and source.is_searchable:
            return source
        if relative(folder, self._data) is not None:
            raise InvalidRequestError("Pensieve does not index its own data folder.")
        if is_off_limits(folder):
            raise InvalidRequestError(f"{folder} can hold credentials, and is never indexed.")
        root, settings = self._root_for(folder), self._settings.current()
        if is_disabled(settings, root, is_repo=is_root(root)):
            raise InvalidRequestError(f"{root} is switched off by the `disabled` setting.")
        known = self.sources.at(root)
        if known and known.state == "failed":
            self._survey.forget([root])
            self._resurvey()
        elif not known or not known.is_searchable:
            self._choices.set(self._lasting_root(root, settings), "on")
            self._resurvey()
        if source := self.sources.at(root):
            return source
        raise InvalidRequestError(f"{root!r} has a name that cannot be indexed.")

    def _lasting_root(self, root: str, settings: Settings) -> str:
        """Worktrees come and go, so naming one switches on the main checkout that lists it."""
        main, choices = self._survey.main_checkout(root), self._choices.all()
        is_free = root not in choices and choices.get(main, "on") == "on"
        return main if is_free and not is_disabled(settings, main, is_repo=True) else root

    def _root_for(self, folder: str) -> str:
        """Return the repo or source that takes in a folder; failing that, the folder itself."""
        rules, repo = rules_for(self._settings.current()), find_root(folder)
        owner = self.sources.owner(folder)
        if owner and not owner.is_repo and (repo is None or relative(owner.root, repo)):
            return owner.root if reaches(owner.root, folder, rules, is_repo=False) else folder
        return repo if repo and reaches(repo, folder, rules, is_repo=True) else folder

    def source_at(self, path: str) -> Source | None:
        """Return the source that a folder belongs to, whatever its state."""
        folder, sources = absolute(path), self.current()
        source = sources.at(folder) or sources.owner(folder)
        repo = find_root(folder)
        return None if source and repo and relative(repo, source.root) else source

    def choose(self, path: str, choice: Choice) -> Source:
        """Switch on, skip or remove the source at a path. Worktrees follow their main checkout."""
        with self._lock:
            source = self.name(path) if choice == "on" else self.source_at(path)
            if source is None:
                raise NotFoundError(f"{absolute(path)} is not in a source.")
            if source.connection:
                raise InvalidRequestError(
                    f"That folder holds what {source.connection} collected. "
                    "`pensieve connections` switches it on or off, or removes it."
                )
            if not source.is_repo and choice != "on" and source.root != absolute(path):
                raise InvalidRequestError(
                    f"{absolute(path)} is part of the source {source.root}. Name that, "
                    "or leave this folder out with the `exclude` setting."
                )
            earlier, checkout = self._choices.all(), source.checkout
            roots = [source.root]
            if checkout and not checkout.is_linked:
                roots += [root for root in checkout.siblings if root in earlier]
            elif checkout and choice == "on":
                if source.state == "on":
                    return source
                roots += [root for root in checkout.siblings[:1] if earlier.get(root) == "skipped"]
            for root in roots:
                self._choices.set(root, choice)
            self._resurvey()
            return self.sources.at(source.root) or Source(
                source.root, "named", "off", source.is_repo
            )

    def _resurvey(self) -> None:
        settings, repos = self._settings.current(), self._worked_in()
        found = self._survey.sources(settings, self._choices.all(), self._run_repos, repos)
        self._surveyed_connections = self._connections()
        # No setting can make a plain source of these, which hold tokens and private items.
        outside = [each for each in found if not self._is_collected(each.root)]
        self.sources = Sources([*outside, *self._surveyed_connections])
        self._surveyed_with, self._surveyed_repos = settings, repos
        self._named.clear()
        self._indexer.follow(self.sources, settings)

    def _is_collected(self, root: str) -> bool:
        return root == self._data or relative(root, join(self._data, CONNECTIONS)) is not None
