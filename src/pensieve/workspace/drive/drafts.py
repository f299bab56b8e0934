"""Blobs that are not versions. Each is on record before it is written, so none is ever lost track
of, and is erased unless it is published in time."""

import logging
import time
from collections.abc import Callable, Sequence
from threading import Event, Lock, Thread
from typing import NamedTuple

from sqlalchemy import ColumnElement, Engine, delete, insert, select, update

from pensieve.blobs.store import Store, Upload
from pensieve.core.errors import UnreachableError, first_line
from pensieve.core.schema.drive import drive_drafts as drafts
from pensieve.workspace.drive.catalog import blob_key

log = logging.getLogger(__name__)

KEPT_SECONDS = 86_400
_GRACE_SECONDS = 3600
"""Between expiry and erasure, so that a commit on a replica with a slow clock loses nothing."""
_SWEEP_SECONDS = 900
_SWEPT_AT_ONCE = 1000


class Draft(NamedTuple):
    id: str
    path: str
    expires: float
    handle: str | None = None
    """The store's name for the upload. A file that is written inline has none."""
    uploader: str | None = None
    size: int | None = None
    part_size: int | None = None
    checksum: str | None = None
    content_type: str | None = None

    @property
    def upload(self) -> Upload:
        return Upload(blob_key(self.id), self.handle or "")


class Drafts:
    def __init__(self, database: Engine, store: Callable[[], Store]) -> None:
        self._database, self._store = database, store
        self._stopping, self._starting = Event(), Lock()
        self._sweeper: Thread | None = None

    def add(self, added: Sequence[Draft]) -> None:
        with self._database.begin() as connection:
            connection.execute(insert(drafts), [each._asdict() for each in added])
        self._keep_sweeping()

    def get(self, version_id: str) -> Draft | None:
        return self._upload_where(drafts.c.id == version_id)

    def like(self, wanted: Draft) -> Draft | None:
        """Find an unfinished upload of the same bytes, by the same caller, to the same path."""
        same = ("path", "uploader", "size", "part_size", "checksum", "content_type")
        return self._upload_where(*(drafts.c[name] == getattr(wanted, name) for name in same))

    def prolong(self, version_id: str) -> None:
        self._set_expiry(version_id, time.time() + KEPT_SECONDS)

    def discard(self, version_id: str) -> None:
        self._set_expiry(version_id, 0)
        self.sweep_now_or_later()

    def sweep_now_or_later(self) -> None:
        try:
            self.sweep()
        except UnreachableError:
            self._keep_sweeping()

    def sweep(self) -> None:
        due = select(drafts).where(drafts.c.expires < time.time() - _GRACE_SECONDS)
        while not self._stopping.is_set():
            with self._database.connect() as connection:
                found = [Draft(*row) for row in connection.execute(due.limit(_SWEPT_AT_ONCE))]
            if not found:
                return
            for draft in found:
                if draft.handle:
                    self._store().abandon(draft.upload)
            self._store().delete([blob_key(draft.id) for draft in found])
            with self._database.begin() as connection:
                connection.execute(delete(drafts).where(drafts.c.id.in_(e.id for e in found)))

    def start(self) -> None:
        if self._are_any():
            self._keep_sweeping()

    def stop(self) -> None:
        self._stopping.set()

    def _upload_where(self, *conditions: ColumnElement[bool]) -> Draft | None:
        is_live = drafts.c.handle.is_not(None) & (drafts.c.expires > time.time())
        with self._database.connect() as connection:
            row = connection.execute(select(drafts).where(is_live, *conditions).limit(1)).first()
        return Draft(*row) if row else None

    def _set_expiry(self, version_id: str, expires: float) -> None:
        is_live = (drafts.c.id == version_id) & (drafts.c.expires > time.time())
        with self._database.begin() as connection:
            connection.execute(update(drafts).where(is_live).values(expires=expires))

    def _are_any(self) -> bool:
        with self._database.connect() as connection:
            return connection.scalar(select(drafts.c.id).limit(1)) is not None

    def _keep_sweeping(self) -> None:
        with self._starting:
            if not self._sweeper:
                self._sweeper = Thread(target=self._sweep_while_any, name="drafts", daemon=True)
                self._sweeper.start()

    def _sweep_while_any(self) -> None:
        while not self._stopping.is_set():
            try:
                self.sweep()
                if self._stopping.wait(_SWEEP_SECONDS):
                    return
                with self._starting:
                    if not self._are_any():
                        self._sweeper = None
                        return
            except Exception as error:
                log.warning("Abandoned or deleted files were not erased: %s", first_line(error))
                self._stopping.wait(_SWEEP_SECONDS)
