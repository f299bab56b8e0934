"""A daemon with a home and a data folder of its own, for the length of one benchmark."""

import http.client
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

COMMAND = str(Path(sys.executable).with_name("pensieve"))
_FOR_DOWNLOADS = ("HF_HUB_", "HF_ENDPOINT", "SSL_CERT_", "HTTPS_PROXY")


@dataclass(frozen=True)
class Sandbox:
    home: Path

    @property
    def data(self) -> Path:
        return self.home / ".pensieve"

    @property
    def environment(self) -> dict[str, str]:
        downloads = {n: value for n, value in os.environ.items() if n.startswith(_FOR_DOWNLOADS)}
        own = {"HOME": str(self.home), "PATH": os.environ["PATH"], "PENSIEVE_PORT": "0"}
        return downloads | own

    def start(self, *arguments: str) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [COMMAND, *arguments, "--json"],
            env=self.environment,
            cwd=self.home,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )

    def run(self, *arguments: str) -> Any:
        process = self.start(*arguments)
        output, _ = process.communicate()
        if process.returncode:
            raise SystemExit(f"pensieve {arguments} exited with {process.returncode}")
        return json.loads(output)

    def card(self) -> dict[str, Any]:
        return json.loads((self.data / "daemon.json").read_bytes())

    def get(self, route: str, **parameters: object) -> Any:
        """Make one request on a new connection, as a script would."""
        connection = http.client.HTTPConnection("127.0.0.1", self.card()["port"])
        token = (self.data / "token").read_text()
        target = f"/api/v1/{route}?{urlencode(parameters)}"
        connection.request("GET", target, headers={"Authorization": f"Bearer {token}"})
        reply = connection.getresponse()
        content = json.load(reply)
        connection.close()
        if reply.status != 200:
            raise SystemExit(f"{target} gave {reply.status}: {content}")
        return content


@contextmanager
def sandbox(kept: Path | None = None) -> Iterator[Sandbox]:
    """A home that is `kept` spares a later run the downloads and the embedding."""
    with tempfile.TemporaryDirectory(prefix="pensieve-bench-") as home:
        box = Sandbox((kept or Path(home)).resolve())
        box.home.mkdir(parents=True, exist_ok=True)
        try:
            yield box
        finally:
            box.run("stop")
