"""Stores of either kind, and a project whose calls and bytes all go through faulty proxies."""

import json
from contextlib import ExitStack
from hashlib import file_digest, md5

from faulty_proxy import FaultyProxy
from support import Cli
from team_server import TeamServer


def checksum(content):
    return md5(content).hexdigest()


def checksums(folder):
    found = {}
    for path in (each for each in folder.rglob("*") if each.is_file()):
        with path.open("rb") as file:
            found[path.relative_to(folder).as_posix()] = file_digest(file, "md5").hexdigest()
    return found


class FolderPlace:
    minio = None

    def __init__(self, folder):
        self.folder, self.address, self.environment = folder, str(folder), {}

    def contents(self):
        files = [each.name for each in self.folder.rglob("*") if each.is_file()]
        return files + [each.name for each in self.folder.glob(".uploads/*")]


class S3Place:
    def __init__(self, minio):
        self.minio, self.bucket = minio, minio.new_bucket()
        self.address, self.environment = f"s3://{self.bucket}/some/prefix", minio.environment

    def contents(self):
        return self.minio.contents(self.bucket)


class Site(ExitStack):
    """`front` stands before the server. With `faulty`, `back` stands before MinIO."""

    def __init__(self, folder, place, database="", *, faulty=True):
        super().__init__()
        self.front = self.enter_context(FaultyProxy())
        self.back, self.proxies, variables = None, [self.front], dict(place.environment)
        if place.minio and faulty:
            self.back = self.enter_context(FaultyProxy(place.minio.port))
            self.proxies.append(self.back)
            variables["AWS_ENDPOINT_URL"] = self.back.url
        options = ("--store", place.address, *(("--url", self.front.url) if faulty else ()))
        self.server = TeamServer(folder / "team", database, *options, **variables)
        self.enter_context(self.server)
        self.front.target_port = self.server.port
        (folder / "home").mkdir()
        self.cli, self.url = Cli(folder / "home"), self.front.url if faulty else self.server.url
        self.token = self.server.cli.json("token", "create", "copier")["token"]
        done = self.cli.run("setup", "--server", self.url, "--token", self.token)
        assert done.returncode == 0, done.stderr

    def decide(self, decide):
        """Only the command's requests fail, and not the server's own to MinIO."""
        self.front.decide = decide
        if self.back:
            self.back.decide = lambda each: decide(each) if is_presigned(each) else None

    def forget(self):
        for proxy in self.proxies:
            proxy.counts.clear()
            proxy.requests.clear()

    def count(self, name):
        return sum(proxy.counts[name] for proxy in self.proxies)

    def signed_requests(self, method):
        asked = (each for proxy in self.proxies for each in proxy.requests)
        return [each for each in asked if each.method == method and is_signed(each)]

    def files(self, *arguments, **options):
        done = self.cli.run("files", *arguments, "--json", **options)
        assert done.stdout, done.stderr
        return json.loads(done.stdout) | {"status": done.returncode}

    def call(self, method, **params):
        answer = self.server.http.post(f"/api/v1/workspace/services/files/{method}", json=params)
        assert answer.is_success, answer.text
        return answer.json()


def is_presigned(request):
    return "X-Amz-Signature=" in request.path


def is_signed(request):
    return is_presigned(request) or request.path.startswith("/blobs/")
