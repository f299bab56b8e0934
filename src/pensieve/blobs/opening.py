"""Picks the kind of store from its address."""

from pathlib import Path

from pensieve.blobs.folder import FolderStore
from pensieve.blobs.store import Store
from pensieve.core.errors import InvalidRequestError
from pensieve.core.extras import missing_extra


def open_store(place: str) -> Store:
    """`place` is a folder, or `s3://BUCKET/PREFIX`."""
    if not (in_bucket := bucket_of(place)):
        return FolderStore(Path(place).expanduser().absolute())
    try:
        from pensieve.blobs.s3 import S3Store
    except ImportError:
        raise missing_extra("A store on S3", "s3") from None
    return S3Store(*in_bucket)


def bucket_of(place: str) -> tuple[str, str] | None:
    """Return the bucket and the prefix, or None for a folder."""
    scheme, is_url, rest = place.partition("://")
    if not is_url:
        return None
    bucket, _, prefix = rest.partition("/")
    if scheme.lower() != "s3" or not bucket or "@" in bucket:
        raise InvalidRequestError("A store must be a folder, s3://BUCKET or s3://BUCKET/PREFIX.")
    return bucket, prefix
