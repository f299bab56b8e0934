"""Signed URLs: the store's own if it has such, else this server's, under `/blobs`."""

import math
import time
from collections.abc import Callable
from typing import NamedTuple

from pensieve.blobs.store import Store
from pensieve.core.errors import ForbiddenError
from pensieve.core.times import instant
from pensieve.core.vault import Vault
from pensieve.workspace.drive.catalog import blob_key
from pensieve.workspace.drive.content import presentation
from pensieve.workspace.drive.drafts import Draft
from pensieve.workspace.drive.records import FileInfo

_PURPOSE = "blobs"


class Terms(NamedTuple):
    origin: str
    seconds: int
    via_server: bool

    def expiry(self) -> str:
        return instant(time.time() + self.seconds)


class Links:
    def __init__(self, vault: Vault, store: Callable[[], Store]) -> None:
        self._vault, self._store = vault, store

    def to_get(self, file: FileInfo, terms: Terms) -> str:
        key, shown = blob_key(file.version_id), presentation(file.name, file.content_type)
        direct = None if terms.via_server else self._store().get_url(key, terms.seconds, shown)
        return direct or self._signed("GET", file.version_id, terms)

    def to_put(self, draft: Draft, number: int, terms: Terms) -> str:
        store = self._store()
        direct = None if terms.via_server else store.part_url(draft.upload, number, terms.seconds)
        return direct or self._signed("PUT", f"{draft.id}/{number}", terms)

    def verify(self, method: str, target: str, expires: str, signature: str) -> None:
        if not self._vault.is_signed(_PURPOSE, f"{method}\n{target}\n{expires}", signature):
            raise ForbiddenError("This URL is not one that the server gave out for this use.")
        if int(expires) < time.time():
            raise ForbiddenError("This URL has expired. Ask for a new one.")

    def _signed(self, method: str, target: str, terms: Terms) -> str:
        expires = math.ceil(time.time()) + terms.seconds
        signature = self._vault.sign(_PURPOSE, f"{method}\n{target}\n{expires}")
        return f"{terms.origin}/blobs/{target}?expires={expires}&signature={signature}"
