"""Picks the kind of store from its address."""

from pathlib import Path

from pensieve.blobs.folder import FolderStore
from pensieve.blobs.store import Store
from pensieve.core.errors import InvalidRequestError
from pensieve.core.extras import missing_extra


def open_store(place: str) -> Store:
    """`place` is a folder, or `s3://BUCKET/PREFIX`."""
    scheme, is_url, rest = place.partition("://")
    if not is_url:
        return FolderStore(Path(place).expanduser().absolute())
    bucket, _, prefix = rest.partition("/")
    if scheme.lower() != "s3" or not bucket or "@" in bucket:
        raise InvalidRequestError("A store must be a folder, s3://BUCKET or s3://BUCKET/PREFIX.")
    try:
        from pensieve.blobs.s3 import S3Store
    except ImportError:
        raise missing_extra("A store on S3", "s3") from None
    return S3Store(bucket, prefix)
