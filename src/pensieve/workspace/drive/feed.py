"""Files as search sees them: each by its path, and text files by their text too."""

from collections.abc import Sequence
from datetime import datetime

from pensieve.core.errors import NotFoundError
from pensieve.search.feeds import Entry
from pensieve.search.items import Item
from pensieve.sources.files.filetypes import file_type
from pensieve.workspace.drive.catalog import FEED, Catalog
from pensieve.workspace.drive.inline import Inline, at_once
from pensieve.workspace.drive.records import FileInfo


class FilesFeed:
    name = FEED

    def __init__(self, catalog: Catalog, inline: Inline) -> None:
        self._catalog, self._inline = catalog, inline

    def load(self, keys: Sequence[str]) -> dict[str, Entry]:
        files = self._catalog.newest(keys)
        return dict(zip(files, at_once(self._entry, list(files.values())), strict=True))

    def _entry(self, file: FileInfo) -> Entry:
        from pensieve.sources.files.reading import decode_text

        text, unread = "", file.unsearched
        if file.size and not unread:
            try:
                text = decode_text(self._inline.bytes_of(file))
            except NotFoundError:
                unread = "missing from the store"
        kind = file_type(file.path)
        item = Item(
            id=f"file:{file.path}",
            kind=kind.kind,
            source="workspace",
            path=file.path,
            title=file.name,
            time=datetime.fromisoformat(file.updated_at).timestamp(),
            language=kind.language,
            people=(file.updated_by,),
            facets=kind.facets,
            unread=unread,
        )
        return Entry(item, text)
