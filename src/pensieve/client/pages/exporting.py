"""Writes the wiki's pages into a folder, and replaces only what the wiki still has."""

from __future__ import annotations

import errno
import json
import os
import re
import unicodedata
from collections.abc import Callable, Collection
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

from pensieve.client.pages.encoding import decoded, encoded
from pensieve.client.pages.folder import TITLES_FILE, read_titles, stand_in, title_by_name, walk
from pensieve.core.errors import InvalidRequestError
from pensieve.core.paths import relative, replace_file
from pensieve.core.text import encodable
from pensieve.memory.text.files import digest_of, is_plain_path

if TYPE_CHECKING:
    from pensieve.client.calls.base import Json

_BAD_NAME = (errno.ENAMETOOLONG, errno.EINVAL, errno.EILSEQ)
# Windows gives no error for some of these: a colon opens a hidden stream, and NUL swallows it.
_REFUSED_BY_WINDOWS = re.compile(
    r"[:*?<>|\"]|[. ]/|(?:^|/)(?:con|prn|aux|nul|com\d|lpt\d) *[./]", re.I
)
_DIFFERS = "The file has text that the wiki never had. Import it first, or use --force."


def export_folder(
    root: str, fetch: Callable[[str], Json], force: bool, progress: Callable[[int, int], None]
) -> Json:
    os.makedirs(root, exist_ok=True)
    folder, after, done = _Folder(root, force), "", 0
    while after is not None:
        batch = fetch(after)
        folder.write(batch["pages"], batch["digests"])
        after, done = batch["next"], done + len(batch["pages"])
        progress(done, max(done, batch["total"]))
    return folder.report | {"others": folder.others()}


class _Folder:
    def __init__(self, root: str, force: bool) -> None:
        self._root, self._force, self._titles = root, force, read_titles(root)
        self._taken: dict[str, list[str]] = {}
        self._usable = {"": True}
        self.report: Json = {"written": 0, "unchanged": 0, "renamed": [], "skipped": []}

    def write(self, pages: list[Json], digests: dict[str, list[str]]) -> None:
        """Two names that may be one file are only told apart once the first is there."""
        waiting = pages
        while waiting:
            firsts = {_folded(_wanted(page)): page for page in reversed(waiting)}
            placed = [(page, self._place(page)) for page in reversed(firsts.values())]
            waiting = [page for page in waiting if firsts[_folded(_wanted(page))] is not page]
            self._note_titles({path: page["title"] for page, path in placed})
            for page, path in placed:
                try:
                    self.report[self._save(page, path, digests.get(page["title"], ()))] += 1
                except (OSError, InvalidRequestError) as error:
                    if getattr(error, "errno", None) in (errno.ENOSPC, errno.EROFS):
                        raise
                    reason = f"{error.strerror}." if isinstance(error, OSError) else str(error)
                    self.report["skipped"].append({"path": path, "reason": reason})

    def others(self) -> list[str]:
        """Markdown files that are no page's, such as those of pages since renamed or deleted."""
        found = (path for path, reason in walk(self._root) if not reason and title_by_name(path))
        return [encodable(path) for path in found if not self._is_taken(path)]

    def _place(self, page: Json) -> str:
        path = wanted = _wanted(page)
        if not self._is_usable(path.rpartition("/")[0]):
            path = f"{page['title']}.md"
        if self._is_refused(path) or self._is_taken(path):
            path = stand_in(f"{path[: path.rfind('/') + 1]}{page['title']}.md")
        if path != wanted:
            self.report["renamed"].append({"title": page["title"], "path": path})
        self._taken.setdefault(_folded(path), []).append(path)
        return path

    def _is_usable(self, folder: str) -> bool:
        if folder not in self._usable:
            whole, self._usable[folder] = os.path.join(self._root, folder), False
            with suppress(OSError):
                # A link in the way would lead out of the folder.
                if relative(os.path.realpath(whole), self._root) == folder:
                    os.makedirs(whole, exist_ok=True)
                    self._usable[folder] = True
        return self._usable[folder]

    def _is_refused(self, path: str) -> bool:
        if os.name == "nt" and _REFUSED_BY_WINDOWS.search(path):
            return True
        try:
            os.lstat(os.path.join(self._root, path))
        except OSError as error:
            return error.errno in _BAD_NAME
        return False

    def _is_taken(self, path: str) -> bool:
        for other in self._taken.get(_folded(path), ()):
            with suppress(OSError):
                if other == path or Path(self._root, other).samefile(Path(self._root, path)):
                    return True
        return False

    def _note_titles(self, titles: dict[str, str]) -> None:
        """Before the files, so that a kill leaves none that would be imported under a wrong one."""
        before = dict(self._titles)
        for path, title in titles.items():
            self._titles.pop(path, None)
            if title_by_name(path) != title:
                self._titles[path] = title
        if self._titles != before:
            text = json.dumps(self._titles, ensure_ascii=False, indent=2, sort_keys=True)
            _replace(os.path.join(self._root, TITLES_FILE), text.encode(), None)

    def _save(self, page: Json, path: str, earlier: Collection[str]) -> str:
        file, data = os.path.join(self._root, path), encoded(page["content"], page["encoding"])
        with suppress(FileNotFoundError):
            if (there := Path(file).read_bytes()) == data:
                return "unchanged"
            if not self._force:
                text = decoded(there)[0]
                if text != page["content"] and digest_of(text) not in earlier:
                    raise InvalidRequestError(_DIFFERS)
        _replace(file, data, page["modified"])
        return "written"


def _wanted(page: Json) -> str:
    """The server checks these too, and is not trusted to have."""
    for path in (page["path"], f"{page['title']}.md"):
        if path and is_plain_path(path):
            return str(path)
    raise InvalidRequestError(f"The server sent a page with the bad title {page['title']!r:.200}.")


def _folded(path: str) -> str:
    return unicodedata.normalize("NFKD", path).casefold()


def _replace(file: str, data: bytes, modified: float | None) -> None:
    """The draft's name is the same each time, so that a rerun clears what a kill left."""
    folder, name = os.path.split(file)
    draft = os.path.join(folder, f".{sha256(name.encode()).hexdigest()[:16]}.tmp")
    with open(draft, "wb") as output:
        output.write(data)
    if modified:
        os.utime(draft, (modified, modified))
    replace_file(draft, file)
