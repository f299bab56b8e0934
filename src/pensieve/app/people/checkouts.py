"""Keeps one checkout's history and blame in step with it, running git only after a change."""

import os
import threading
import time

from pensieve.app.indexing.indexer import Indexer
from pensieve.app.people.blame_store import BlameStore
from pensieve.app.people.blamed import Blamed
from pensieve.app.people.history import History
from pensieve.app.source import Source
from pensieve.core.errors import GitError
from pensieve.people.authorship import YOU
from pensieve.sources.files.filetypes import file_type
from pensieve.sources.files.ledger import State
from pensieve.sources.git import layout
from pensieve.sources.git.checkout import Checkout
from pensieve.sources.git.commits import IGNORED_REVS, configured_email, head_of, is_merging

_KEPT_SECONDS = 1800
"""How long a history stays in memory after a question."""


class Followed:
    def __init__(self, source: Source, checkout: Checkout, indexer: Indexer, store: BlameStore):
        self.source, self._checkout = source, checkout
        self._indexer, self._store = indexer, store
        self.kept_until, self.changes = 0.0, 0
        self._lock = threading.RLock()
        self._head: tuple[object, str | None] = (None, None)
        self._email: tuple[object, str] = (None, "")
        self._counts: tuple[object, str] = (None, "")
        self._history: History | None = None
        self._blamed: tuple[object, Blamed | None] = (None, None)
        self._names: tuple[object, list[tuple[str, str]] | None] = (None, None)

    @property
    def loaded(self) -> tuple[History | None, Blamed | None]:
        return self._history, self._blamed[1]

    def unload(self) -> None:
        self._history, self._blamed = None, (None, None)

    def head(self) -> str | None:
        if (stamp := layout.refs_stamp(self._checkout.common_dir)) != self._head[0]:
            try:
                self._head = (stamp, head_of(self.source.root))
            except GitError:
                self._head = (stamp, None)
        return self._head[1]

    def email(self) -> str:
        """Return the one that a commit made here would have."""
        own = os.environ.get("XDG_CONFIG_HOME") or "~/.config"
        files = ("~/.gitconfig", f"{own}/git/config", f"{self._checkout.common_dir}/config")
        if (stamp := layout.files_stamp(*map(os.path.expanduser, files))) != self._email[0]:
            try:
                self._email = (stamp, configured_email(self.source.root))
            except GitError:
                self._email = (stamp, "")
        return self._email[1]

    def state(self) -> str:
        """Return a value that differs when there may be more to blame."""
        storage = self._indexer.storage
        if (version := (id(storage), storage.revision)) != self._counts[0]:
            counts = storage.ledger.counts(self.source.id)
            self._counts = (version, str(counts.get(State.TEXT, 0) + counts.get(State.SAME, 0)))
        return f"{self.basis()} {self._counts[1]}"

    def history(self, keep_seconds: float = _KEPT_SECONDS) -> History:
        with self._lock:
            self.kept_until = max(self.kept_until, time.monotonic() + keep_seconds)
            head, history = self.head(), self._history
            basis = self._basis_at(head)
            if history is None or basis != history.basis:
                earlier, history = history, History(self._checkout, head, basis, self._store)
                if earlier:
                    history.inherit(earlier)
                self._history = history
                names = [(a.name, a.email) for a in history.authors.values() if not a.is_bot]
                self._store.keep_names(self._checkout.repo, basis, names)
                self._names, self.changes = (basis, names), self.changes + 1
            return history

    def names(self) -> list[tuple[str, str]] | None:
        """Return the authors' names and emails as last read, in this run or an earlier one."""
        if self._names[1] is None and self._store.exists:
            self._names = self._store.names(self._checkout.repo) or self._names
        return self._names[1]

    def has_old_names(self) -> bool:
        return self.names() is None or self._names[0] != self.basis()

    def blamed(self, *, may_miss_edits: bool = False) -> Blamed:
        with self._lock:
            history, storage, (known, blamed) = self.history(), self._indexer.storage, self._blamed
            me = self.me(history)
            own = self._checkout.git_dir
            stamp = (id(storage), storage.revision, layout.index_stamp(own), me, is_merging(own))
            if (
                not blamed
                or blamed.history is not history
                or not (may_miss_edits or stamp == known)
            ):
                blamed = Blamed(self._checkout, history, self._texts(), me, self._store, blamed)
                self._blamed, self.changes = (stamp, blamed), self.changes + 1
            return blamed

    def me(self, history: History) -> str:
        email = self.email()
        mapped = (each.email for each in history.authors.values() if email in each.aliases)
        return email if email in history.authors else next(mapped, email or YOU)

    def basis(self) -> str:
        """Return a value that differs when the history does."""
        return self._basis_at(self.head())

    def _basis_at(self, head: str | None) -> str:
        root, shared = self.source.root, self._checkout.common_dir
        files = (f"{root}/.mailmap", f"{root}/{IGNORED_REVS}", f"{shared}/shallow")
        return " ".join([head or "", *map(layout.lasting_stamp, files)])

    def _texts(self) -> set[str]:
        """The files whose lines are in the index, so neither secrets nor what the user excluded."""
        ledger = self._indexer.storage.ledger

        def with_text(source: str) -> set[str]:
            return {*ledger.in_state(source, State.TEXT), *ledger.in_state(source, State.TRUNCATED)}

        paths = with_text(self.source.id)
        if self.source.base:
            paths |= with_text(self.source.base) & {*ledger.in_state(self.source.id, State.SAME)}
        return {path for path in paths if file_type(path).has_text}
