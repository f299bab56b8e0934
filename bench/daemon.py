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
_INHERITED = ("HF_HUB_", "HF_ENDPOINT", "SSL_CERT_", "HTTPS_PROXY", "PYTHONPATH")
"""What downloads need, and where the code under test is."""


@dataclass(frozen=True)
class Sandbox:
    home: Path

    @property
    def data(self) -> Path:
        return self.home / ".pensieve"

    @property
    def environment(self) -> dict[str, str]:
        inherited = {n: value for n, value in os.environ.items() if n.startswith(_INHERITED)}
        own = {"HOME": str(self.home), "PATH": os.environ["PATH"], "PENSIEVE_PORT": "0"}
        return inherited | own

    def start(self, *arguments: str, errors: int = subprocess.DEVNULL) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [COMMAND, *arguments, "--json"],
            env=self.environment,
            cwd=self.home,
            stdout=subprocess.PIPE,
            stderr=errors,
        )

    def run(self, *arguments: str) -> Any:
        process = self.start(*arguments, errors=subprocess.PIPE)
        output, errors = process.communicate()
        if process.returncode:
            said = errors.decode(errors="replace")[-2000:]
            raise SystemExit(f"pensieve {arguments} exited with {process.returncode}: {said}")
        return json.loads(output)

    def card(self) -> dict[str, Any]:
        return json.loads((self.data / "daemon.json").read_bytes())

    def get(self, route: str, **parameters: object) -> Any:
        return self._request("GET", f"/api/v1/{route}?{urlencode(parameters)}")

    def post(self, route: str, **fields: object) -> Any:
        return self._request("POST", f"/api/v1/{route}", json.dumps(fields))

    def recall(self, question: str) -> Any:
        return self._request("GET", f"/api/recall?{urlencode({'q': question})}")

    def ask_mcp(self, repo: Path, method: str, **parameters: object) -> Any:
        """Make the request that `pensieve mcp` makes for an agent that works in a repo."""
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters}
        target = f"/mcp?{urlencode({'scope': 'auto', 'cwd': repo})}"
        reply = self._request("POST", target, json.dumps(request))
        if "error" in reply or reply["result"].get("isError"):
            raise SystemExit(f"{request} gave {reply}")
        return reply["result"]

    def call_tool(self, repo: Path, name: str, **arguments: object) -> str:
        result = self.ask_mcp(repo, "tools/call", name=name, arguments=arguments)
        return "".join(block["text"] for block in result["content"])

    def _request(self, method: str, target: str, body: str | None = None) -> Any:
        """Make one request on a new connection, as a script would."""
        connection = http.client.HTTPConnection("127.0.0.1", self.card()["port"])
        headers = {"Authorization": f"Bearer {(self.data / 'token').read_text()}"}
        if body:
            headers |= {"Accept": "application/json", "Content-Type": "application/json"}
        connection.request(method, target, body, headers)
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
