"""A versioned bucket with Object Lock, in compliance mode: S3 itself, or MinIO."""

from base64 import b64encode
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from datetime import UTC, datetime
from hashlib import sha256
from itertools import groupby
from math import ceil
from typing import Any

from botocore.exceptions import ClientError, ConnectionClosedError

from pensieve.blobs.locked.store import MOST_BYTES, Lock, Locked, Version
from pensieve.blobs.s3 import connect, failures
from pensieve.core.errors import NotFoundError, SettingsError, UnreachableError

_TAKEN = ("PreconditionFailed", "ConditionalRequestConflict")
_MOST_DEAD_CONNECTIONS = 20


class LockedBucket:
    is_locking = True

    def __init__(self, bucket: str, prefix: str) -> None:
        self._bucket, self._prefix = bucket, f"{prefix.strip('/')}/".lstrip("/")
        self._s3 = connect()
        self._s3.meta.events.register_first("needs-retry.s3", _pause_after_dead_connection)

    def check(self) -> None:
        with failures(self._bucket):
            try:
                answer = self._s3.get_object_lock_configuration(Bucket=self._bucket)
                if answer["ObjectLockConfiguration"].get("ObjectLockEnabled") == "Enabled":
                    return
            except ClientError as error:
                if _code(error) != "ObjectLockConfigurationNotFoundError":
                    raise
        raise SettingsError(
            f"There is no bucket {self._bucket} with Object Lock, which evidence needs. "
            "Make one with `aws s3api create-bucket --object-lock-enabled-for-bucket` "
            "or `mc mb --with-lock`."
        )

    def put(self, key: str, content: bytes, until: datetime, *, again: bool = False) -> str | None:
        where = {"Bucket": self._bucket, "Key": self._prefix + key}
        request: dict[str, Any] = where if again else where | {"IfNoneMatch": "*"}
        with failures(self._bucket):
            try:
                return self._s3.put_object(
                    **request,
                    Body=content,
                    ChecksumSHA256=b64encode(sha256(content).digest()).decode(),
                    ObjectLockMode="COMPLIANCE",
                    ObjectLockRetainUntilDate=_rounded_up(until),
                )["VersionId"]
            except ClientError as error:
                if _code(error) in _TAKEN and not again:
                    return None
                raise

    def is_used(self, key: str) -> bool:
        with failures(self._bucket):
            try:
                self._s3.head_object(Bucket=self._bucket, Key=self._prefix + key)
            except ClientError as error:
                if _code(error) != "404":
                    raise
                headers = error.response["ResponseMetadata"]["HTTPHeaders"]
                return headers.get("x-amz-delete-marker") == "true"
        return True

    def head(self, key: str, version: str) -> Lock | None:
        with suppress(NotFoundError), failures(self._bucket):
            return _lock(self._s3.head_object(**self._version(key, version)))
        return None

    def get(self, key: str, version: str, most: int = MOST_BYTES) -> Locked | None:
        with suppress(NotFoundError), failures(self._bucket):
            answer = self._s3.get_object(**self._version(key, version))
            with closing(answer["Body"]) as body:
                return Locked(
                    body.read(most if answer["ContentLength"] > most else None), _lock(answer)
                )
        return None

    def versions(self, prefix: str, after: str = "") -> Iterator[Version]:
        for _, of_key in groupby(self._newest_first(prefix, after), lambda each: each.key):
            yield from reversed(list(of_key))

    def extend(self, key: str, version: str, until: datetime) -> None:
        try:
            with failures(self._bucket):
                self._s3.put_object_retention(
                    **self._version(key, version),
                    Retention={"Mode": "COMPLIANCE", "RetainUntilDate": _rounded_up(until)},
                )
        except UnreachableError:
            # Stores refuse to shorten a lock, each with an error of its own.
            lock = self.head(key, version)
            if not (lock and lock.until and lock.until >= until):
                raise

    def hold(self, key: str, version: str, *, on: bool) -> None:
        with failures(self._bucket):
            self._s3.put_object_legal_hold(
                **self._version(key, version), LegalHold={"Status": "ON" if on else "OFF"}
            )

    def dispose(self, key: str, version: str) -> None:
        with suppress(NotFoundError), failures(self._bucket):
            self._s3.delete_object(**self._version(key, version))

    def _newest_first(self, prefix: str, after: str) -> Iterator[Version]:
        request: dict[str, Any] = {"KeyMarker": self._prefix + after} if after else {}
        pages = self._s3.get_paginator("list_object_versions")
        with failures(self._bucket):
            for page in pages.paginate(
                Bucket=self._bucket, Prefix=self._prefix + prefix, **request
            ):
                # The SDK parts markers from versions, and only their times can join them again.
                listed: list[tuple[Any, bool]] = [(e, False) for e in page.get("Versions", [])]
                listed += [(each, True) for each in page.get("DeleteMarkers", [])]
                listed.sort(key=lambda e: (e[0]["IsLatest"], e[0]["LastModified"]), reverse=True)
                for each, is_marker in sorted(listed, key=lambda e: e[0]["Key"]):
                    if (key := each["Key"].removeprefix(self._prefix)) > after:
                        yield Version(key, each["VersionId"], is_marker)

    def _version(self, key: str, version: str) -> dict[str, Any]:
        return {"Bucket": self._bucket, "Key": self._prefix + key, "VersionId": version}


def _pause_after_dead_connection(
    attempts: int, caught_exception: Exception | None, **_: object
) -> Any:
    """MinIO hangs up, unannounced, after it refuses a put because the key is taken.

    The pool may then hold more dead connections than the SDK has attempts.
    """
    is_dead = isinstance(caught_exception, ConnectionClosedError)
    return 0.01 if is_dead and attempts <= _MOST_DEAD_CONNECTIONS else None


def _lock(answer: Mapping[str, Any]) -> Lock:
    # An administrator can lift a lock in governance mode.
    is_binding = answer.get("ObjectLockMode") == "COMPLIANCE"
    until = answer["ObjectLockRetainUntilDate"].astimezone(UTC) if is_binding else None
    return Lock(until, answer.get("ObjectLockLegalHoldStatus") == "ON")


def _rounded_up(moment: datetime) -> datetime:
    """Stores cut a deadline to whole seconds."""
    return datetime.fromtimestamp(ceil(moment.timestamp()), UTC)


def _code(error: ClientError) -> str:
    return error.response["Error"]["Code"]
