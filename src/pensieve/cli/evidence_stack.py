"""MinIO and a team's server on loopback, for `pensieve evidence demo`. Neither outlives it."""

import os
import secrets
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from importlib.util import find_spec
from typing import NamedTuple

from pensieve.cli.demo import sample_environment
from pensieve.client.sink_link import SinkLink
from pensieve.core.auth import ensure_token
from pensieve.core.errors import DaemonError, PensieveError, UnreachableError
from pensieve.core.extras import missing_extra
from pensieve.core.paths import HOST, DataFolder
from pensieve.core.programs import find_program
from pensieve.core.supervised import Supervised
from pensieve.server.residence import listen

PYTHON = (sys.executable, "-P", "-m")
_BUCKET = "evidence"
_PATIENCE_SECONDS, _POLL_SECONDS, _MOST_SAID = 120, 0.1, 2000


class Running(NamedTuple):
    url: str
    token: str
    """An admin's."""
    check: Callable[[], None]
    """Raises if a part has stopped."""


@contextmanager
def locked_sink(port: int) -> Iterator[Running]:
    minio = _find_minio()
    # Both at once, so that they differ, and so that a port which is taken is said at once.
    with listen(port) as for_sink, listen(0) as for_store:
        port, store = for_sink.getsockname()[1], f"{HOST}:{for_store.getsockname()[1]}"
    user, password = secrets.token_hex(8), secrets.token_hex(20)
    to_store = {
        "AWS_ENDPOINT_URL": f"http://{store}",
        "AWS_ACCESS_KEY_ID": user,
        "AWS_SECRET_ACCESS_KEY": password,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "NO_PROXY": HOST,
    }
    of_minio = {"MINIO_ROOT_USER": user, "MINIO_ROOT_PASSWORD": password}
    of_minio |= {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off"}
    with ExitStack() as stack:
        parts = _Parts(stack)
        parts.start("MinIO", [minio, "server", "--quiet", "--address", store, "data"], of_minio)
        making = parts.start(
            "Making the bucket", [*PYTHON, "pensieve.app.demo.bucket", _BUCKET], to_store
        )
        parts.wait_until(lambda: making.exit_code == 0)

        token = ensure_token(data := DataFolder(_new_folder()))
        options = ["--data", data.path, "--port", str(port), "--evidence-store", f"s3://{_BUCKET}"]
        parts.start("The server", [*PYTHON, "pensieve", "serve", *options], to_store, data.path)
        url = f"http://{HOST}:{port}"
        parts.wait_until(lambda: _answers(SinkLink(data, url, lambda: None)))
        yield Running(url, token, parts.check)


class _Parts:
    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self._running: dict[str, Supervised] = {}

    def start(
        self, name: str, command: list[str], variables: Mapping[str, str], folder: str = ""
    ) -> Supervised:
        """Its folder is its home too, and is deleted when it ends."""
        folder = folder or _new_folder()
        environment = sample_environment(folder, os.environ) | dict(variables)
        self._running[name] = part = Supervised(command, environment, folder)
        self._stack.callback(lambda: self._running.pop(name, None) and part.end())
        return part

    def check(self) -> None:
        for name, part in self._running.items():
            if part.exit_code:
                said = "".join(self._running.pop(name).end(_MOST_SAID))
                raise DaemonError(f"{name} failed, with status {part.exit_code}.\n{said}".strip())

    def wait_until(self, is_ready: Callable[[], bool]) -> None:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not is_ready():
            self.check()
            if time.monotonic() > deadline:
                raise DaemonError(f"The demo was not ready within {_PATIENCE_SECONDS} seconds.")
            time.sleep(_POLL_SECONDS)


def _find_minio() -> str:
    if not (minio := find_program("minio")):
        raise PensieveError(
            "This needs `minio` on PATH. conda-forge has it as `minio-server`. With Docker, "
            "`docker compose -f compose.evidence.yaml up` in Pensieve's clone does the same."
        )
    if not find_spec("boto3"):
        raise missing_extra("A store on S3", "s3")
    return os.path.abspath(minio)


def _new_folder() -> str:
    return tempfile.mkdtemp(prefix="pensieve-demo-")


def _answers(sink: SinkLink) -> bool:
    with suppress(UnreachableError):
        return bool(sink.evidence_sink())
    return False
