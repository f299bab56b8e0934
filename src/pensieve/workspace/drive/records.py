"""What the Files service takes and returns. The docstrings end up in the SDKs."""

from typing import Annotated, Literal

from pydantic import Field

from pensieve.workspace.services import Wire

INLINE_BYTES = 4 * 1024 * 1024
MOST_IN_A_BATCH = 200
MOST_IN_A_PAGE = 1000
MOST_FILE_BYTES = 1024**4
USUAL_URL_SECONDS, MOST_URL_SECONDS = 900, 3600

Encoding = Literal["utf8", "base64"]
Checksum = Annotated[str, Field(pattern=r"^[0-9a-fA-F]{32}$")]
ContentType = Annotated[str, Field(max_length=200, pattern=r"^[!-.0-~]+/[ -~]+$")]
VersionId = Annotated[str, Field(max_length=64, pattern=r"^[ -~]*$")]


class FileInfo(Wire):
    """One version of a file."""

    path: str
    name: str
    """The last part of the path."""
    size: int
    """In bytes."""
    checksum: str
    """The MD5 of the bytes in hex, as the server worked it out."""
    content_type: str
    version_id: str
    version: int
    """1 for the first version at this path, and so on."""
    updated_at: str
    """When this version was stored, in UTC. It says nothing of when its source was edited."""
    updated_by: str
    """The name of the agent or the person who stored it."""
    unsearched: str | None
    """Why search finds it by its name alone, if it does."""


class FileParams(Wire):
    path: str
    """Such as `reports/august.md`."""
    version_id: VersionId | None = None
    """An earlier version. The default is the newest."""


class WriteParams(Wire):
    path: str
    """Such as `reports/august.md`. Folders need no creating."""
    content: str
    """At most 4 MiB once decoded."""
    encoding: Encoding = "utf8"
    """How `content` is written. Use `base64` for anything that is not text."""
    content_type: ContentType | None = None
    """The default goes by the name and the first bytes."""
    checksum: Checksum | None = None
    """If given, the write is refused unless the bytes have this MD5."""


class WriteManyParams(Wire):
    files: list[WriteParams] = Field(max_length=MOST_IN_A_BATCH)
    """At most 200, with 4 MiB between them."""


class WriteManyResult(Wire):
    files: list[FileInfo]
    """In the order given."""


class ReadParams(FileParams):
    encoding: Encoding | None = None
    """The default is `utf8` for text and `base64` for the rest."""


class FileContent(FileInfo):
    content: str
    encoding: Encoding


class ReadManyParams(Wire):
    files: list[ReadParams] = Field(max_length=MOST_IN_A_BATCH)
    """At most 200, with 4 MiB between them."""


class ReadManyResult(Wire):
    files: list[FileContent]
    """In the order given."""


class ListParams(Wire):
    path: str = ""
    """A folder. The default is the top."""
    recursive: bool = False
    """Whether to list the files of the folders within it too."""
    limit: int = Field(MOST_IN_A_PAGE, ge=1, le=MOST_IN_A_PAGE)
    cursor: str | None = None
    """The `nextCursor` of the page before."""


class Listing(Wire):
    entries: list[FileInfo]
    """The files, in order of path."""
    folders: list[str]
    """The paths of the folders within, each ending in `/`. A recursive listing has none."""
    next_cursor: str | None
    """Null on the last page."""


class VersionsParams(Wire):
    path: str
    limit: int = Field(100, ge=1, le=MOST_IN_A_PAGE)
    before: int | None = Field(None, ge=1, lt=2**31)
    """Only versions with a lower number, for the next page."""


class Versions(Wire):
    versions: list[FileInfo]
    """Newest first."""


class DownloadParams(FileParams):
    expires_in: int = Field(USUAL_URL_SECONDS, ge=1, le=MOST_URL_SECONDS)
    """How many seconds the URL lasts."""
    via_server: bool = False
    """Get a URL of this server even if the store has its own, for a caller who cannot reach it."""


class Download(FileInfo):
    url: str
    """GET it with no token. It honours `Range`."""
    expires_at: str


class UploadUrlParams(Wire):
    path: str
    content_type: ContentType | None = None
    """The default goes by the name and the first bytes."""
    size: int | None = Field(None, ge=0, le=MOST_FILE_BYTES)
    """If given, the commit is refused unless this many bytes arrived."""
    checksum: Checksum | None = None
    """If given, the commit is refused unless the bytes have this MD5."""
    expires_in: int = Field(USUAL_URL_SECONDS, ge=1, le=MOST_URL_SECONDS)
    """How many seconds the URL lasts."""
    via_server: bool = False
    """Get a URL of this server even if the store has its own, for a caller who cannot reach it."""


class UploadUrl(Wire):
    url: str
    """PUT the bytes here, at most 5 GiB, with no token."""
    version_id: str
    """For `commitUpload`."""
    expires_at: str


class UploadPartsParams(UploadUrlParams):
    size: int = Field(ge=0, le=MOST_FILE_BYTES)
    """In bytes, up to 1 TiB."""


class UploadPart(Wire):
    url: str
    """PUT `size` bytes from `offset` here, with no token."""
    offset: int
    size: int


class UploadParts(Wire):
    parts: list[UploadPart]
    """Those that have not arrived yet. Send them in any order, or at once."""
    version_id: str
    """For `commitUpload`."""
    expires_at: str


class CommitUploadParams(Wire):
    version_id: VersionId
    path: str | None = None
    """If given, it must be the path that the upload was begun for."""
    checksum: Checksum | None = None
    """If given, the commit is refused unless the bytes have this MD5."""


class Usage(Wire):
    files: int
    bytes: int
    """Those of the newest versions."""
    unsearched: dict[str, int]
    """How many files search knows by their names alone, for each reason."""
