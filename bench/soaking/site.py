"""One Pensieve as its users reach it, and the sorting of its failures into fair and unfair."""

import http.client
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlencode

from soaking.processes import end_leftovers

from daemon import COMMAND, Sandbox

PATIENCE = float(os.environ.get("SOAK_PATIENCE", 180))
"""Seconds without an answer, after which Pensieve counts as stuck."""

T = TypeVar("T")


class BreachError(Exception):
    """A promise was broken."""


class RefusedError(Exception):
    """No answer, or a clear error. A write may have been made or not."""


class MissingError(RefusedError):
    pass


class Tally:
    def __init__(self) -> None:
        self.done: Counter[str] = Counter()
        self.refusals: Counter[str] = Counter()
        self.breaches: list[str] = []
        self._lock = threading.Lock()

    def count(self, what: str, amount: int = 1) -> None:
        with self._lock:
            self.done[what] += amount

    def refused(self, error: RefusedError) -> None:
        with self._lock:
            self.refusals[re.sub(r"/\S+|\S*\d\S*", "…", str(error))[:160]] += 1

    def breach(self, what: str) -> None:
        self.breaches.append(what)
        print(f"{time.strftime('%X')} BREACH: {what[:1500]}", flush=True)

    def show(self) -> None:
        for what, number in sorted(self.done.items()):
            print(f"{number:>8}  {what}")
        for said, number in self.refusals.most_common():
            print(f"{number:>8}  refused: {said}")
        print(f"{len(self.breaches):>8}  breaches", flush=True)


class Site:
    def __init__(self, home: Path) -> None:
        self.box, self.home, self.tally = Sandbox(home), home, Tally()
        self.data = self.box.data
        self.variables = {"HF_HUB_OFFLINE": "1", "GIT_CONFIG_NOSYSTEM": "1"}
        self.is_writing = threading.Event()
        """Set as a write is sent, for a killer who wants to come in the middle of one."""

    def start(self, *arguments: str, **options: Any) -> subprocess.Popen[bytes]:
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        environment = self.box.environment | self.variables
        return subprocess.Popen(
            [COMMAND, *arguments], env=environment, cwd=self.home, **pipes | options
        )

    def attempt(self, *arguments: str, stdin: str = "") -> tuple[int, str, str]:
        process = self.start(*arguments)
        try:
            output, errors = process.communicate(stdin.encode(), PATIENCE)
        except subprocess.TimeoutExpired:
            process.kill()
            raise BreachError(f"pensieve {arguments[:3]} is stuck") from None
        said = errors.decode(errors="replace").strip()
        if process.returncode and not (said or output):
            raise BreachError(f"pensieve {arguments[:3]} gave {process.returncode} and no reason")
        _check_wording(said, f"pensieve {arguments[:3]}")
        return process.returncode, output.decode(), said

    def command(self, *arguments: str, stdin: str = "") -> Any:
        status, output, said = self.attempt(*arguments, "--json", stdin=stdin)
        if status:
            raise RefusedError(said or output)
        return json.loads(output)

    def stop(self) -> None:
        self.command("stop")
        for left in end_leftovers(sparing="postgres"):
            self.tally.breach(f"`pensieve stop` left {left}")

    def conclude(self) -> int:
        """Print the summary and return the number of breaches. After any, the home is kept."""
        self.tally.show()
        if not self.tally.breaches:
            shutil.rmtree(self.home)
        return len(self.tally.breaches)

    def get(self, route: str, **parameters: object) -> Any:
        return json.loads(self.fetch("GET", f"{route}?{urlencode(parameters)}"))

    def send(self, method: str, route: str, **fields: object) -> Any:
        return json.loads(self.fetch(method, route, json.dumps(fields)) or "null")

    def service(self, name: str, /, **fields: object) -> Any:
        return self.send("POST", f"workspace/services/{name}", **fields)

    def fetch(self, method: str, target: str, body: str | None = None) -> bytes:
        """Ask once, and start no daemon."""
        try:
            token, port = (self.data / "token").read_text(), self.box.card()["port"]
            connection = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE)
            try:
                headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
                connection.request(method, f"/api/v1/{target}", body, headers)
                reply = connection.getresponse()
                content = reply.read()
            finally:
                connection.close()
        except TimeoutError:
            raise BreachError(f"{method} {target} is stuck") from None
        except (OSError, http.client.HTTPException):
            raise RefusedError("no answer over HTTP") from None
        if reply.status < 400:
            return content
        _check_wording(said := content.decode(errors="replace"), f"{method} {target}")
        if '"error":{' not in said:
            raise BreachError(f"{method} {target} gave {reply.status}: {said}")
        message = json.loads(said)["error"]["message"]
        raise (MissingError if reply.status == 404 else RefusedError)(message)


class Agent:
    """`pensieve mcp`, kept open as an agent keeps it."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._process: subprocess.Popen[bytes] | None = None

    def call(self, tool: str, **arguments: object) -> str:
        process = self._process = self._process or self._site.start("mcp", stderr=None)
        assert process.stdin
        assert process.stdout
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
        line = json.dumps(request | {"params": {"name": tool, "arguments": arguments}})
        process.stdin.write(f"{line}\n".encode())
        process.stdin.flush()
        (deadline := threading.Timer(PATIENCE, process.kill)).start()
        answer = process.stdout.readline()
        deadline.cancel()
        if not answer:
            self.close()
            raise BreachError(f"the MCP tool {tool} is stuck, or its server has gone")
        result = (reply := json.loads(answer)).get("result", {})
        said = "".join(block["text"] for block in result.get("content", ()))
        if "error" in reply or result.get("isError"):
            _check_wording(said := said or reply["error"]["message"], f"the MCP tool {tool}")
            raise RefusedError(said)
        return said

    def close(self) -> None:
        if process := self._process:
            self._process = None
            process.communicate()


def scratch_site() -> Site:
    """The suite's own git gets that home too, or it would run the user's hooks."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("Stopped."))
    home = Path(tempfile.mkdtemp(prefix="pensieve-soak-")).resolve()
    for name in [name for name in os.environ if name.startswith(("GIT_", "XDG_"))]:
        del os.environ[name]
    os.environ |= {"HOME": str(home), "GIT_CONFIG_NOSYSTEM": "1"}
    return Site(home)


def _check_wording(said: str, who: str) -> None:
    """Python's own words, and the one for a failure that nobody foresaw, help no user."""
    if re.search(r"Traceback|Pensieve failed \(|Error executing tool \w+$|\w+Error: ", said):
        raise BreachError(f"{who} said: {said[-1200:]}")


def persisting(ask: Callable[[], T], seconds: float = PATIENCE) -> T:
    """Ask until there is an answer, as there must be soon after a fault has ended."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            return ask()
        except RefusedError as error:
            if time.monotonic() > deadline:
                raise BreachError(f"still failing after {seconds} s: {error}") from None
            time.sleep(0.5)
