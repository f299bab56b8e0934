"""A real MinIO on loopback. `python -m minio_server` installs it, and rclone for the benchmark."""

import os
import subprocess
import tempfile
import uuid
from contextlib import contextmanager, suppress

import boto3
import httpx2

from databases import free_port
from rig.programs import FOLDER
from support import eventually, need

PROGRAMS = FOLDER / "minio"
VERSIONS = {"minio-server": "2025.01.20", "rclone": "1.73.3"}
KEY, SECRET = "testkey", "testsecret123"


def install():
    if not all(list(PROGRAMS.glob(f"conda-meta/{n}-{v}*.json")) for n, v in VERSIONS.items()):
        create = ["micromamba", "create", "-y", "-q", "-p", PROGRAMS, "-c", "conda-forge"]
        subprocess.run([*create, *(f"{n}={v}" for n, v in VERSIONS.items())], check=True)


def program(name):
    if (PROGRAMS / "bin" / name).exists():
        return str(PROGRAMS / "bin" / name)
    need(name)
    return name


class Minio:
    def __init__(self, folder):
        self._folder, self.port = folder, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        # With these set, boto3 has no cause to look for credentials or a region anywhere else.
        self.environment = {
            "AWS_ENDPOINT_URL": self.url,
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "NO_PROXY": "127.0.0.1",
        }
        self.client = boto3.Session(KEY, SECRET, region_name="us-east-1").client(
            "s3", endpoint_url=self.url
        )

    def start(self):
        variables = {"MINIO_ROOT_USER": KEY, "MINIO_ROOT_PASSWORD": SECRET, "HOME": self._folder}
        variables |= {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off", "PATH": os.environ["PATH"]}
        place = [f"{self._folder}/data", "--address", f"127.0.0.1:{self.port}"]
        command = [program("minio"), "server", "--quiet", *place]
        self.process = subprocess.Popen(command, env=variables, stdout=subprocess.DEVNULL)
        eventually(self._is_ready, 60)

    def _is_ready(self):
        assert self.process.poll() is None, "MinIO has exited"
        try:
            return httpx2.get(f"{self.url}/minio/health/cluster", trust_env=False).is_success
        except httpx2.TransportError:
            return False

    def stop(self):
        self.process.kill()
        self.process.wait()

    def new_bucket(self):
        self.client.create_bucket(Bucket=(name := f"test-{uuid.uuid4().hex}"))
        return name

    def contents(self, bucket):
        """The keys of its objects, and of its unfinished uploads."""
        objects = self.client.list_objects_v2(Bucket=bucket).get("Contents", [])
        uploads = self.client.list_multipart_uploads(Bucket=bucket).get("Uploads", [])
        own = (each for each in uploads if self._is_in(bucket, each))
        return [each["Key"] for each in (*objects, *own)]

    def _is_in(self, bucket, upload):
        """MinIO lists the uploads of every bucket."""
        with suppress(self.client.exceptions.NoSuchUpload):
            return self.client.list_parts(
                Bucket=bucket, Key=upload["Key"], UploadId=upload["UploadId"]
            )


@contextmanager
def running_minio(folder=None):
    with tempfile.TemporaryDirectory(prefix="pensieve-minio-", dir=folder) as data:
        server = Minio(data)
        server.start()
        try:
            yield server
        finally:
            server.stop()


if __name__ == "__main__":
    install()
