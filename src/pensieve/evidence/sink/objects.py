"""The store's objects, many at a time: keeping them under their digests, and reading them."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import datetime
from typing import TypeVar

from pensieve.blobs.locked.store import Locked, LockedStore, Version
from pensieve.core.errors import UnreachableError
from pensieve.evidence.format.canonical import digest_of
from pensieve.evidence.format.records import MOST_PAYLOAD_BYTES
from pensieve.evidence.format.statements import Stored
from pensieve.evidence.ports import Fetched

CALLS_AT_ONCE = 16
ABSENT = Fetched(None, False, None, False, False, False)

_In = TypeVar("_In")
_Out = TypeVar("_Out")


class Objects:
    def __init__(self, store: LockedStore) -> None:
        self.store = store
        self._pool = ThreadPoolExecutor(CALLS_AT_ONCE, "evidence-store")

    def close(self) -> None:
        self._pool.shutdown()

    def each(self, call: Callable[[_In], _Out], items: Iterable[_In]) -> list[_Out]:
        """Call in parallel. After a failure no more are begun, and none is left running."""
        futures = [self._pool.submit(call, item) for item in items]
        try:
            return [future.result() for future in futures]
        except BaseException:
            wait([future for future in futures if not future.cancel()])
            raise

    def keep(self, key: str, content: bytes, until: datetime, *, is_known: bool = False) -> Stored:
        """Store bytes once and lock them. The deadline returned is the store's own word."""
        store = self.store
        version = (
            (None if is_known else store.put(key, content, until))
            or self._reused(key, content, until)
            or store.put(key, content, until, again=True)
        )
        lock = store.head(key, version) if version else None
        if not (version and lock) or (
            store.is_locking and not (lock.until and lock.until >= until)
        ):
            raise UnreachableError(
                f"The store did not confirm a lock in compliance mode on {key}. It must support "
                "Object Lock, and let the sink read retention (s3:GetObjectRetention)."
            )
        return Stored(digest_of(content), version, lock.until)

    def read(self, key: str, version: str, digest: str) -> bytes | None:
        """None unless the store has these very bytes."""
        found = self.get(key, version)
        return found.content if found and digest_of(found.content) == digest else None

    def versions(self, key: str) -> list[Version]:
        return [each for each in self.store.versions(key) if each.key == key]

    def fetch(self, wanted: Sequence[tuple[str, str]], *, content: bool = True) -> list[Fetched]:
        """As a `Source` does."""
        return self.each(lambda each: self._fetched(*each, with_content=content), wanted)

    def get(self, key: str, version: str) -> Locked | None:
        """One byte more than any record or payload has is enough to show that it is not one."""
        return self.store.get(key, version, MOST_PAYLOAD_BYTES + 1)

    def _reused(self, key: str, content: bytes, until: datetime) -> str | None:
        """Whoever can write to the store can put anything under a key, so the bytes are read."""
        for version in self.versions(key):
            found = None if version.is_marker else self.get(key, version.id)
            if found and found.content == content:
                if not found.lock.until or found.lock.until < until:
                    self.store.extend(key, version.id, until)
                return version.id
        return None

    def _fetched(self, key: str, version: str, *, with_content: bool) -> Fetched:
        store = self.store
        # A folder has no other versions, and listing one costs as much as it has files.
        listed = self.versions(key) if store.is_locking else [Version(key, version, False)]
        is_hidden = bool(listed) and listed[-1].is_marker
        ids = [each.id for each in listed if not each.is_marker]
        if version not in ids:
            return ABSENT._replace(is_hidden=is_hidden)
        found = self.get(key, version) if with_content or ids[1:] else None
        if not (lock := found.lock if found else store.head(key, version)):
            return ABSENT
        others = (self.get(key, id) for id in ids if id != version)
        is_overwritten = any(found and other and other.content != found.content for other in others)
        content = found.content if found and with_content else None
        return Fetched(content, True, lock.until, lock.is_held, is_hidden, is_overwritten)
