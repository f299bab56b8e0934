# Generated from the service's schemas. Do not edit it.
# ruff: noqa
# fmt: off
# mypy: no-warn-return-any
"""The workspace's files, which its agents and people share. Paths have / between folders, and no bucket or prefix. Every write adds a version, and agents cannot delete. Keep attachments and exports here; put rows that a person will read in Tables."""

from __future__ import annotations

import builtins
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Never, NotRequired, TypeAlias, TypedDict, Union

from pensieve.sdk import calling as _calling

TOOL_ID = 'files'


class Client(_calling.BaseClient):
    """What `Connector.create(Files)` returns."""

    def write(
        self,
        *,
        path: str,
        content: str,
        encoding: Literal['utf8', 'base64'] = _calling.ABSENT,
        content_type: str | None = _calling.ABSENT,
        checksum: str | None = _calling.ABSENT,
    ) -> FileInfo:
        """Store a file of up to 4 MiB as the newest version at its path.

        For a larger one, use `uploadUrl`.

        path: Such as `reports/august.md`. Folders need no creating.
        content: At most 4 MiB once decoded.
        encoding: How `content` is written. Use `base64` for anything that is not text.
            (default: "utf8")
        content_type: The default goes by the name and the first bytes.
            (maxLength: 200, pattern: "^[!-.0-~]+/[ -~]+$")
        checksum: If given, the write is refused unless the bytes have this MD5.
            (pattern: "^[0-9a-fA-F]{32}$")
        """
        return self._call('write', {'path': path, 'content': content, 'encoding': encoding, 'contentType': content_type, 'checksum': checksum})

    def write_many(
        self,
        *,
        files: Sequence[WriteParams],
    ) -> WriteManyResult:
        """Store several small files: all of them, or none.

        A file that is unchanged gets no new version, so the call is safe to repeat.

        files: At most 200, with 4 MiB between them.
            (maxItems: 200)
        """
        return self._call('writeMany', {'files': files})

    def read(
        self,
        *,
        path: str,
        version_id: str | None = _calling.ABSENT,
        encoding: Literal['utf8', 'base64'] | None = _calling.ABSENT,
    ) -> FileContent:
        """Return a file of up to 4 MiB. `encoding` says whether `content` is text or base64.

        For a larger one, use `download`.

        path: Such as `reports/august.md`.
        version_id: An earlier version. The default is the newest.
            (maxLength: 64, pattern: "^[ -~]*$")
        encoding: The default is `utf8` for text and `base64` for the rest.
        """
        return self._call('read', {'path': path, 'versionId': version_id, 'encoding': encoding})

    def read_many(
        self,
        *,
        files: Sequence[ReadParams],
    ) -> ReadManyResult:
        """Return several small files. It fails if any of them is not there.

        files: At most 200, with 4 MiB between them.
            (maxItems: 200)
        """
        return self._call('readMany', {'files': files})

    def list(
        self,
        *,
        path: str = _calling.ABSENT,
        recursive: bool = _calling.ABSENT,
        limit: int = _calling.ABSENT,
        cursor: str | None = _calling.ABSENT,
    ) -> Listing:
        """List a folder's files as `entries`, and the folders in it as `folders`.

        While `nextCursor` is set there are more. A folder exists only through its files, so an
        unknown one is empty.

        path: A folder. The default is the top.
            (default: "")
        recursive: Whether to list the files of the folders within it too.
            (default: false)
        limit: (default: 1000, minimum: 1, maximum: 1000)
        cursor: The `nextCursor` of the page before.
        """
        return self._call('list', {'path': path, 'recursive': recursive, 'limit': limit, 'cursor': cursor})

    def stat(
        self,
        *,
        path: str,
        version_id: str | None = _calling.ABSENT,
    ) -> FileInfo:
        """Return a file's size, checksum and version, without its bytes.

        path: Such as `reports/august.md`.
        version_id: An earlier version. The default is the newest.
            (maxLength: 64, pattern: "^[ -~]*$")
        """
        return self._call('stat', {'path': path, 'versionId': version_id})

    def list_versions(
        self,
        *,
        path: str,
        limit: int = _calling.ABSENT,
        before: int | None = _calling.ABSENT,
    ) -> Versions:
        """List a file's versions. `read`, `stat` and `download` take the `versionId` of any.

        limit: (default: 100, minimum: 1, maximum: 1000)
        before: Only versions with a lower number, for the next page.
            (minimum: 1)
        """
        return self._call('listVersions', {'path': path, 'limit': limit, 'before': before})

    def download(
        self,
        *,
        path: str,
        version_id: str | None = _calling.ABSENT,
        expires_in: int = _calling.ABSENT,
        via_server: bool = _calling.ABSENT,
    ) -> Download:
        """Return a short-lived URL for a file of any size. Whoever has it can fetch the file.

        path: Such as `reports/august.md`.
        version_id: An earlier version. The default is the newest.
            (maxLength: 64, pattern: "^[ -~]*$")
        expires_in: How many seconds the URL lasts.
            (default: 900, minimum: 1, maximum: 3600)
        via_server: Get a URL of this server even if the store has its own, for a caller who cannot reach it.
            (default: false)
        """
        return self._call('download', {'path': path, 'versionId': version_id, 'expiresIn': expires_in, 'viaServer': via_server})

    def upload_url(
        self,
        *,
        path: str,
        content_type: str | None = _calling.ABSENT,
        size: int | None = _calling.ABSENT,
        checksum: str | None = _calling.ABSENT,
        expires_in: int = _calling.ABSENT,
        via_server: bool = _calling.ABSENT,
    ) -> UploadUrl:
        """Return a short-lived URL to PUT a file of up to 5 GiB to. Then call `commitUpload`.

        Nobody sees the file before that, and an upload left uncommitted is dropped after a day.

        content_type: The default goes by the name and the first bytes.
            (maxLength: 200, pattern: "^[!-.0-~]+/[ -~]+$")
        size: If given, the commit is refused unless this many bytes arrived.
            (minimum: 0, maximum: 1099511627776)
        checksum: If given, the commit is refused unless the bytes have this MD5.
            (pattern: "^[0-9a-fA-F]{32}$")
        expires_in: How many seconds the URL lasts.
            (default: 900, minimum: 1, maximum: 3600)
        via_server: Get a URL of this server even if the store has its own, for a caller who cannot reach it.
            (default: false)
        """
        return self._call('uploadUrl', {'path': path, 'contentType': content_type, 'size': size, 'checksum': checksum, 'expiresIn': expires_in, 'viaServer': via_server})

    def upload_parts(
        self,
        *,
        path: str,
        content_type: str | None = _calling.ABSENT,
        size: int,
        checksum: str | None = _calling.ABSENT,
        expires_in: int = _calling.ABSENT,
        via_server: bool = _calling.ABSENT,
    ) -> UploadParts:
        """Like `uploadUrl`, with a URL for each part of a large file.

        To resume, call it again with the same path, size and checksum: it then returns only the
        parts that are still missing.

        content_type: The default goes by the name and the first bytes.
            (maxLength: 200, pattern: "^[!-.0-~]+/[ -~]+$")
        size: In bytes, up to 1 TiB.
            (minimum: 0, maximum: 1099511627776)
        checksum: If given, the commit is refused unless the bytes have this MD5.
            (pattern: "^[0-9a-fA-F]{32}$")
        expires_in: How many seconds the URL lasts.
            (default: 900, minimum: 1, maximum: 3600)
        via_server: Get a URL of this server even if the store has its own, for a caller who cannot reach it.
            (default: false)
        """
        return self._call('uploadParts', {'path': path, 'contentType': content_type, 'size': size, 'checksum': checksum, 'expiresIn': expires_in, 'viaServer': via_server})

    def commit_upload(
        self,
        *,
        version_id: str,
        path: str | None = _calling.ABSENT,
        checksum: str | None = _calling.ABSENT,
    ) -> FileInfo:
        """Publish what was PUT as the newest version at its path. It is safe to repeat.

        version_id: (maxLength: 64, pattern: "^[ -~]*$")
        path: If given, it must be the path that the upload was begun for.
        checksum: If given, the commit is refused unless the bytes have this MD5.
            (pattern: "^[0-9a-fA-F]{32}$")
        """
        return self._call('commitUpload', {'versionId': version_id, 'path': path, 'checksum': checksum})


class CommitUploadParams(TypedDict):
    versionId: str
    """(maxLength: 64, pattern: "^[ -~]*$")"""
    path: NotRequired[str | None]
    """If given, it must be the path that the upload was begun for."""
    checksum: NotRequired[str | None]
    """If given, the commit is refused unless the bytes have this MD5.
    (pattern: "^[0-9a-fA-F]{32}$")
    """


class Download(TypedDict):
    path: str
    name: str
    """The last part of the path."""
    size: int
    """In bytes."""
    checksum: str
    """The MD5 of the bytes in hex, as the server worked it out."""
    contentType: str
    versionId: str
    version: int
    """1 for the first version at this path, and so on."""
    updatedAt: str
    """When this version was stored, in UTC. It says nothing of when its source was edited."""
    updatedBy: str
    """The name of the agent or the person who stored it."""
    unsearched: str | None
    """Why search finds it by its name alone, if it does."""
    url: str
    """GET it with no token. It honours `Range`."""
    expiresAt: str


class DownloadParams(TypedDict):
    path: str
    """Such as `reports/august.md`."""
    versionId: NotRequired[str | None]
    """An earlier version. The default is the newest.
    (maxLength: 64, pattern: "^[ -~]*$")
    """
    expiresIn: NotRequired[int]
    """How many seconds the URL lasts.
    (default: 900, minimum: 1, maximum: 3600)
    """
    viaServer: NotRequired[bool]
    """Get a URL of this server even if the store has its own, for a caller who cannot reach it.
    (default: false)
    """


class FileContent(TypedDict):
    path: str
    name: str
    """The last part of the path."""
    size: int
    """In bytes."""
    checksum: str
    """The MD5 of the bytes in hex, as the server worked it out."""
    contentType: str
    versionId: str
    version: int
    """1 for the first version at this path, and so on."""
    updatedAt: str
    """When this version was stored, in UTC. It says nothing of when its source was edited."""
    updatedBy: str
    """The name of the agent or the person who stored it."""
    unsearched: str | None
    """Why search finds it by its name alone, if it does."""
    content: str
    encoding: Literal['utf8', 'base64']


class FileInfo(TypedDict):
    """One version of a file."""
    path: str
    name: str
    """The last part of the path."""
    size: int
    """In bytes."""
    checksum: str
    """The MD5 of the bytes in hex, as the server worked it out."""
    contentType: str
    versionId: str
    version: int
    """1 for the first version at this path, and so on."""
    updatedAt: str
    """When this version was stored, in UTC. It says nothing of when its source was edited."""
    updatedBy: str
    """The name of the agent or the person who stored it."""
    unsearched: str | None
    """Why search finds it by its name alone, if it does."""


class FileParams(TypedDict):
    path: str
    """Such as `reports/august.md`."""
    versionId: NotRequired[str | None]
    """An earlier version. The default is the newest.
    (maxLength: 64, pattern: "^[ -~]*$")
    """


class ListParams(TypedDict):
    path: NotRequired[str]
    """A folder. The default is the top.
    (default: "")
    """
    recursive: NotRequired[bool]
    """Whether to list the files of the folders within it too.
    (default: false)
    """
    limit: NotRequired[int]
    """(default: 1000, minimum: 1, maximum: 1000)"""
    cursor: NotRequired[str | None]
    """The `nextCursor` of the page before."""


class Listing(TypedDict):
    entries: list[FileInfo]
    """The files, in order of path."""
    folders: list[str]
    """The paths of the folders within, each ending in `/`. A recursive listing has none."""
    nextCursor: str | None
    """Null on the last page."""


class ReadManyParams(TypedDict):
    files: list[ReadParams]
    """At most 200, with 4 MiB between them.
    (maxItems: 200)
    """


class ReadManyResult(TypedDict):
    files: list[FileContent]
    """In the order given."""


class ReadParams(TypedDict):
    path: str
    """Such as `reports/august.md`."""
    versionId: NotRequired[str | None]
    """An earlier version. The default is the newest.
    (maxLength: 64, pattern: "^[ -~]*$")
    """
    encoding: NotRequired[Literal['utf8', 'base64'] | None]
    """The default is `utf8` for text and `base64` for the rest."""


class UploadPart(TypedDict):
    url: str
    """PUT `size` bytes from `offset` here, with no token."""
    offset: int
    size: int


class UploadParts(TypedDict):
    parts: list[UploadPart]
    """Those that have not arrived yet. Send them in any order, or at once."""
    versionId: str
    """For `commitUpload`."""
    expiresAt: str


class UploadPartsParams(TypedDict):
    path: str
    contentType: NotRequired[str | None]
    """The default goes by the name and the first bytes.
    (maxLength: 200, pattern: "^[!-.0-~]+/[ -~]+$")
    """
    size: int
    """In bytes, up to 1 TiB.
    (minimum: 0, maximum: 1099511627776)
    """
    checksum: NotRequired[str | None]
    """If given, the commit is refused unless the bytes have this MD5.
    (pattern: "^[0-9a-fA-F]{32}$")
    """
    expiresIn: NotRequired[int]
    """How many seconds the URL lasts.
    (default: 900, minimum: 1, maximum: 3600)
    """
    viaServer: NotRequired[bool]
    """Get a URL of this server even if the store has its own, for a caller who cannot reach it.
    (default: false)
    """


class UploadUrl(TypedDict):
    url: str
    """PUT the bytes here, at most 5 GiB, with no token."""
    versionId: str
    """For `commitUpload`."""
    expiresAt: str


class UploadUrlParams(TypedDict):
    path: str
    contentType: NotRequired[str | None]
    """The default goes by the name and the first bytes.
    (maxLength: 200, pattern: "^[!-.0-~]+/[ -~]+$")
    """
    size: NotRequired[int | None]
    """If given, the commit is refused unless this many bytes arrived.
    (minimum: 0, maximum: 1099511627776)
    """
    checksum: NotRequired[str | None]
    """If given, the commit is refused unless the bytes have this MD5.
    (pattern: "^[0-9a-fA-F]{32}$")
    """
    expiresIn: NotRequired[int]
    """How many seconds the URL lasts.
    (default: 900, minimum: 1, maximum: 3600)
    """
    viaServer: NotRequired[bool]
    """Get a URL of this server even if the store has its own, for a caller who cannot reach it.
    (default: false)
    """


class Versions(TypedDict):
    versions: list[FileInfo]
    """Newest first."""


class VersionsParams(TypedDict):
    path: str
    limit: NotRequired[int]
    """(default: 100, minimum: 1, maximum: 1000)"""
    before: NotRequired[int | None]
    """Only versions with a lower number, for the next page.
    (minimum: 1)
    """


class WriteManyParams(TypedDict):
    files: list[WriteParams]
    """At most 200, with 4 MiB between them.
    (maxItems: 200)
    """


class WriteManyResult(TypedDict):
    files: list[FileInfo]
    """In the order given."""


class WriteParams(TypedDict):
    path: str
    """Such as `reports/august.md`. Folders need no creating."""
    content: str
    """At most 4 MiB once decoded."""
    encoding: NotRequired[Literal['utf8', 'base64']]
    """How `content` is written. Use `base64` for anything that is not text.
    (default: "utf8")
    """
    contentType: NotRequired[str | None]
    """The default goes by the name and the first bytes.
    (maxLength: 200, pattern: "^[!-.0-~]+/[ -~]+$")
    """
    checksum: NotRequired[str | None]
    """If given, the write is refused unless the bytes have this MD5.
    (pattern: "^[0-9a-fA-F]{32}$")
    """


def bind(invoke: _calling.Invoke) -> Client:
    return Client(invoke, TOOL_ID)
