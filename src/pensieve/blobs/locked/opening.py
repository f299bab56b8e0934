"""Picks the kind of write-once store from its address."""

from pathlib import Path

from pensieve.blobs.locked.folder import UnlockedFolder
from pensieve.blobs.locked.store import LockedStore
from pensieve.blobs.opening import bucket_of
from pensieve.core.extras import missing_extra


def open_locked_store(place: str) -> LockedStore:
    """`place` is a folder, or `s3://BUCKET/PREFIX`. Opening reads and writes nothing."""
    if not (in_bucket := bucket_of(place)):
        return UnlockedFolder(Path(place).expanduser().absolute())
    try:
        from pensieve.blobs.locked.s3 import LockedBucket
    except ImportError:
        raise missing_extra("A store on S3", "s3") from None
    return LockedBucket(*in_bucket)
