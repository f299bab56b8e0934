"""A store in an S3 bucket. The endpoint, region and credentials are found as AWS's tools do.

What is sent to a signed URL is always a part of a multipart upload, even when it is the only one:
completing the upload kills the URL, whereas that of a plain PUT could replace the blob.
"""

from base64 import b64encode
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from hashlib import md5
from tempfile import SpooledTemporaryFile
from typing import TYPE_CHECKING, Any

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from botocore.handlers import add_expect_header

from pensieve.blobs.store import CHUNK_BYTES, Presentation, Upload
from pensieve.core.errors import NotFoundError, UnreachableError, first_line

if TYPE_CHECKING:
    from types_boto3_s3 import S3Client
    from types_boto3_s3.type_defs import PartTypeDef

_MISSING = ("NoSuchKey", "NoSuchUpload", "NoSuchVersion", "404")
_MOST_DELETED_AT_ONCE = 1000
_CONFIG = Config(
    signature_version="s3v4",
    max_pool_connections=64,
    connect_timeout=5,
    retries={"mode": "standard"},
    # Not every S3 server knows the newer checksums. All of them check Content-MD5.
    request_checksum_calculation="when_required",
    response_checksum_validation="when_required",
    parameter_validation=False,
)


class S3Store:
    def __init__(self, bucket: str, prefix: str) -> None:
        self._bucket, self._prefix = bucket, f"{prefix.strip('/')}/".lstrip("/")
        self._s3 = connect()

    def check(self) -> None:
        with self._failures():
            self._s3.list_objects_v2(Bucket=self._bucket, Prefix=self._prefix, MaxKeys=1)

    def put(self, key: str, content: bytes) -> None:
        digest = b64encode(md5(content, usedforsecurity=False).digest()).decode()
        with self._failures():
            self._s3.put_object(**self._blob(key), Body=content, ContentMD5=digest)

    def read(self, key: str, start: int = 0, stop: int | None = None) -> Generator[bytes]:
        where = self._blob(key)
        if start or stop is not None:
            where["Range"] = f"bytes={start}-{'' if stop is None else stop - 1}"
        with self._failures(), closing(self._s3.get_object(**where)["Body"]) as body:
            yield from body.iter_chunks(CHUNK_BYTES)

    def delete(self, keys: Sequence[str]) -> None:
        for start in range(0, len(keys), _MOST_DELETED_AT_ONCE):
            some = keys[start : start + _MOST_DELETED_AT_ONCE]
            with self._failures():
                answer = self._s3.delete_objects(
                    Bucket=self._bucket,
                    Delete={"Objects": [{"Key": self._prefix + key} for key in some]},
                )
            if refused := answer.get("Errors"):
                raise UnreachableError(f"S3 refused to delete: {refused[0]['Code']}.")

    def begin(self, key: str) -> Upload:
        with self._failures():
            return Upload(key, self._s3.create_multipart_upload(**self._blob(key))["UploadId"])

    def put_part(self, upload: Upload, number: int, chunks: Iterable[bytes]) -> None:
        # S3 wants the length first, and a retry reads the bytes again.
        with SpooledTemporaryFile(CHUNK_BYTES) as spool, self._failures():
            for chunk in chunks:
                spool.write(chunk)
            spool.seek(0)
            self._s3.upload_part(**self._upload(upload), PartNumber=number, Body=spool)

    def parts(self, upload: Upload) -> dict[int, int]:
        return {part["PartNumber"]: part["Size"] for part in self._listed(upload)}

    def finish(self, upload: Upload) -> None:
        try:
            listed = self._listed(upload)
            with self._failures():
                self._s3.complete_multipart_upload(
                    **self._upload(upload),
                    MultipartUpload={
                        "Parts": [
                            {"PartNumber": part["PartNumber"], "ETag": part["ETag"]}
                            for part in listed
                        ]
                    },
                )
        except NotFoundError:
            with self._failures():
                self._s3.head_object(**self._blob(upload.key))

    def abandon(self, upload: Upload) -> None:
        with suppress(NotFoundError), self._failures():
            self._s3.abort_multipart_upload(**self._upload(upload))

    def get_url(self, key: str, seconds: int, shown: Presentation) -> str:
        headers = {
            "ResponseContentType": shown.content_type,
            "ResponseContentDisposition": shown.disposition,
        }
        with self._failures():
            return self._s3.generate_presigned_url("get_object", self._blob(key) | headers, seconds)

    def part_url(self, upload: Upload, number: int, seconds: int) -> str:
        part = self._upload(upload) | {"PartNumber": number}
        with self._failures():
            return self._s3.generate_presigned_url("upload_part", part, seconds)

    def _listed(self, upload: Upload) -> "list[PartTypeDef]":
        with self._failures():
            pages = self._s3.get_paginator("list_parts").paginate(**self._upload(upload))
            return [part for page in pages for part in page.get("Parts", [])]

    def _blob(self, key: str) -> dict[str, Any]:
        return {"Bucket": self._bucket, "Key": self._prefix + key}

    def _upload(self, upload: Upload) -> dict[str, Any]:
        return self._blob(upload.key) | {"UploadId": upload.handle}

    def _failures(self) -> AbstractContextManager[None]:
        return failures(self._bucket)


def connect() -> "S3Client":
    try:
        client = boto3.Session().client("s3", config=_CONFIG)
    except (BotoCoreError, ValueError) as error:
        raise UnreachableError(f"S3 is not set up right: {first_line(error)}") from error
    # Asking leave to send each body would cost a small file a second round trip.
    client.meta.events.unregister("before-call.s3", add_expect_header)
    return client


@contextmanager
def failures(bucket: str) -> Iterator[None]:
    try:
        yield
    except (BotoCoreError, ClientError) as error:
        if isinstance(error, ClientError) and error.response["Error"]["Code"] in _MISSING:
            raise NotFoundError("The store does not have these bytes.") from error
        message = f"The bucket {bucket} cannot be used: {first_line(error)}"
        raise UnreachableError(message) from error
