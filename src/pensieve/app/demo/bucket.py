"""Makes a bucket with Object Lock once its server is up, for `evidence demo` and its compose file.

It is a process of its own, so that boto3 finds only the credentials that it was handed.
"""

import sys
import time

from pensieve.blobs.s3 import connect, failures
from pensieve.core.errors import UnreachableError

_PATIENCE_SECONDS, _PAUSE_SECONDS = 60, 0.2


def make_bucket(name: str) -> None:
    deadline, s3 = time.monotonic() + _PATIENCE_SECONDS, connect()
    while True:
        try:
            with failures(name):
                if name not in (each.get("Name") for each in s3.list_buckets()["Buckets"]):
                    s3.create_bucket(Bucket=name, ObjectLockEnabledForBucket=True)
                return
        except UnreachableError as error:
            if time.monotonic() > deadline:
                sys.exit(str(error))
            time.sleep(_PAUSE_SECONDS)


if __name__ == "__main__":
    make_bucket(sys.argv[1])
