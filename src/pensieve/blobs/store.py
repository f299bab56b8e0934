"""What a store promises. `tests/drive/test_blob_stores.py` holds each kind to it."""

from collections.abc import Generator, Iterable, Sequence
from typing import NamedTuple, Protocol

CHUNK_BYTES = 1024 * 1024
MOST_PARTS = 10_000
MOST_PART_BYTES = 5 * 1024**3
"""S3's limits, which hold for a folder too, so that a client need not know which it has."""


class Upload(NamedTuple):
    key: str
    handle: str
    """The store's own name for it."""


class Presentation(NamedTuple):
    """The headers that a download is sent with."""

    content_type: str
    disposition: str


class Store(Protocol):
    """Blobs under keys that Pensieve makes up, such as `files/3f/3f9a…`: never a user's text.

    A blob is whole or absent, and is durable once the call that made it returns. What is missing
    raises `NotFoundError`, and a store that cannot be used `UnreachableError`.
    """

    def check(self) -> None:
        """Fail unless the store can be used now. It is cheap enough for a readiness probe."""

    def put(self, key: str, content: bytes) -> None: ...

    def read(self, key: str, start: int = 0, stop: int | None = None) -> Generator[bytes]:
        """Yield the bytes from `start`, which lies within the blob, up to `stop`."""

    def delete(self, keys: Sequence[str]) -> None:
        """A key that has no blob is no error."""

    def begin(self, key: str) -> Upload:
        """Start a blob that comes in parts, numbered from 1. All but the last need 5 MiB."""

    def put_part(self, upload: Upload, number: int, chunks: Iterable[bytes]) -> None:
        """Add or replace a part. If `chunks` raises, nothing changes."""

    def parts(self, upload: Upload) -> dict[int, int]:
        """Return the size of each whole part. An upload that has ended is not found."""

    def finish(self, upload: Upload) -> None:
        """Join the parts, after which none can change the blob. It may be called again."""

    def abandon(self, upload: Upload) -> None:
        """Drop the parts, if any are left."""

    def get_url(self, key: str, seconds: int, shown: Presentation) -> str | None:
        """Return a signed address of the store's own, if it has such."""

    def part_url(self, upload: Upload, number: int, seconds: int) -> str | None: ...
