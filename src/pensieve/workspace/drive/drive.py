"""Puts the drive's parts together, and does what people may do and agents may not."""

from collections.abc import Callable, Generator, Sequence

from sqlalchemy import Engine

from pensieve.blobs.store import Store
from pensieve.core.access import Principal, Right
from pensieve.core.drive_paths import file_path, folder_path, names_a_folder
from pensieve.core.errors import ForbiddenError, InvalidRequestError, NotFoundError
from pensieve.core.vault import Vault
from pensieve.workspace.drive.catalog import Catalog, blob_key
from pensieve.workspace.drive.drafts import Drafts
from pensieve.workspace.drive.feed import FilesFeed
from pensieve.workspace.drive.inline import Inline
from pensieve.workspace.drive.links import Links
from pensieve.workspace.drive.records import FileInfo, FileParams, Listing, ListParams, Usage
from pensieve.workspace.drive.uploads import Uploads

_DELETED_AT_ONCE = 1000


class Drive:
    def __init__(self, database: Engine, vault: Vault, store: Callable[[], Store]) -> None:
        """`store` is not called until bytes are needed."""
        self._store = store
        self.catalog, self.drafts = Catalog(database), Drafts(database, store)
        self.links = Links(vault, store)
        self.inline = Inline(self.catalog, self.drafts, store)
        self.uploads = Uploads(self.catalog, self.drafts, store)
        self.feed = FilesFeed(self.catalog, self.inline)

    def find(self, wanted: Sequence[FileParams]) -> list[FileInfo]:
        named = [(file_path(each.path), each.version_id) for each in wanted]
        newest = self.catalog.newest(path for path, version in named if not version)
        earlier = self.catalog.by_id(version for _, version in named if version)
        found = []
        for path, version in named:
            file = earlier.get(version) if version else newest.get(path)
            if not file or file.path != path:
                which = f"version {version} of" if version else "file"
                raise NotFoundError(f"There is no {which} {path}.")
            found.append(file)
        return found

    def listing(self, params: ListParams, principal: Principal) -> Listing:
        principal.require(Right.FILES)
        folder, start = folder_path(params.path), params.cursor or ""
        if start and not folder_path(start).startswith(folder):
            raise InvalidRequestError("The cursor is not from a listing of this folder.")
        return self.catalog.page(folder, start, params.limit, recursive=params.recursive)

    def version(self, version_id: str) -> FileInfo:
        if not (file := self.catalog.by_id([version_id]).get(version_id)):
            raise NotFoundError("This file has been deleted.")
        return file

    def stream(self, file: FileInfo, start: int, stop: int) -> Generator[bytes]:
        if start < stop:
            yield from self._store().read(blob_key(file.version_id), start, stop)

    def usage(self, principal: Principal) -> Usage:
        principal.require(Right.FILES)
        return self.catalog.usage()

    def delete(self, given: str, principal: Principal) -> int:
        """Erase a file with all its versions, or a folder. Return how many files went."""
        principal.require(Right.FILES)
        if not principal.may(Right.MANAGE) or principal.agent:
            raise ForbiddenError("Only a person can delete files, in the app.")
        if not (path := folder_path(given) if names_a_folder(given) else file_path(given)):
            raise InvalidRequestError("Name the file or the folder to delete.")
        total = 0
        while count := self.catalog.remove(path, _DELETED_AT_ONCE):
            total += count
        if not total:
            raise NotFoundError(f"There is nothing at {path}.")
        self.drafts.sweep_now_or_later()
        return total

    def start(self) -> None:
        self.drafts.start()

    def stop(self) -> None:
        self.drafts.stop()
