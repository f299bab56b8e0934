"""`pensieve evidence demo`: one scripted run, from the collector to a locked store and back."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from contextlib import ExitStack, suppress
from pathlib import Path

from pensieve.app.demo.errand import FILES
from pensieve.app.demo.repo import Repo
from pensieve.app.demo.scenario import Commit, Seed, Teammate
from pensieve.app.demo.transcript import Clock
from pensieve.cli.demo import on_ending, sample_environment
from pensieve.cli.evidence_stack import PYTHON, Running, locked_sink
from pensieve.cli.terminal import print_json, tell
from pensieve.client.calls.access import Access
from pensieve.client.sink_link import SinkLink
from pensieve.core.errors import InvalidRequestError, PensieveError
from pensieve.core.paths import DataFolder, chosen_port, real
from pensieve.evidence.collect.naming import new_run
from pensieve.evidence.remote.finding import (
    KEY,
    TOKEN,
    TOKEN_FILE,
    URL,
    Place,
    find_place,
    read_text,
)

_LIFE = "1d"
_SETTING = "$env:{}='{}'" if sys.platform == "win32" else "{}={} \\"
_POLL_SECONDS = 0.2
_FOR_A_SINK_ELSEWHERE = ("HTTPS_PROXY", "NO_PROXY", "SSL_CERT_FILE")


class _Admin(SinkLink, Access):
    pass


def demo(arguments: Namespace) -> int:
    if arguments.data or arguments.repos:
        raise InvalidRequestError("The demo has its own data and repo, so it takes neither option.")
    on_ending(signal.default_int_handler)
    with ExitStack() as stack:
        try:
            sink = _named(arguments.sink) if arguments.sink else _started(arguments, stack)
            with tempfile.TemporaryDirectory(prefix="pensieve-demo-") as home:
                result = _play(sink, Path(real(home)))
            stays = not (arguments.sink or arguments.once)
            _announce(result, arguments, stays=stays)
            if stays:
                _stay(sink)
        finally:
            # A second Ctrl-C would not wait for the servers to go.
            on_ending(signal.SIG_IGN)
    return 0


def _started(arguments: Namespace, stack: ExitStack) -> Running:
    tell("Starting MinIO with Object Lock, and a team's server that keeps evidence in it.")
    return stack.enter_context(locked_sink(chosen_port(arguments.port or 0)))


def _named(url: str) -> Running:
    """Only the flag names it, since what the demo writes to a real sink cannot be taken back."""
    place = find_place(Place(url), os.environ)
    token = place.token or (place.token_file and read_text(place.token_file, "The token's file"))
    if not (place.url and token):
        raise InvalidRequestError(f"--sink needs an admin's token, in {TOKEN} or {TOKEN_FILE}.")
    return Running(place.url, token, lambda: None)


def _play(sink: Running, home: Path) -> dict[str, str]:
    admin = _Admin(DataFolder(home / ".pensieve"), sink.url, lambda: sink.token)
    if not (keys := admin.evidence_sink()["keys"]):
        raise InvalidRequestError(f"{sink.url} keeps evidence in a folder, which cannot conform.")
    key, run = keys[-1]["key"], f"demo-{new_run()}"
    # Never an admin's: whoever reads the log of a container must gain little by it.
    invitation = admin.invite("The demo of evidence", expires=_LIFE)["link"]
    repo = Repo(home, "demo", Clock(0), {"you": Teammate("You", "you@example.com")})
    repo.plant(Seed([Commit("Add VAT", 1, files=FILES)]), time.time())
    tokens = {
        role: admin.enrol(f"demo:{role}", role=role, repositories=[repo.id], expires=_LIFE)
        for role in ("collector", "forge", "reader")
    }
    environment = sample_environment(str(home), os.environ) | {URL: sink.url, KEY: key}
    environment |= {name: os.environ[name] for name in _FOR_A_SINK_ELSEWHERE if name in os.environ}

    def step(title: str, role: str, *words: str) -> None:
        tell(f"\n{title}\n$ pensieve {' '.join(words)}")
        status = subprocess.call(
            [*PYTHON, "pensieve", *words],
            stdin=subprocess.DEVNULL,
            stdout=sys.stderr,
            cwd=repo.root,
            env=environment | {TOKEN: tokens[role]["credential"]},
        )
        if status:
            raise PensieveError(f"`pensieve {words[0]}` failed in the demo. The reason is above.")

    before = repo.git("rev-parse", "HEAD")
    agent = (*PYTHON, "pensieve.app.demo.errand")
    wrap = ("wrap", "--strict", "--run", run, "--", *agent)
    step("1. A script stands in for an agent, and commits.", "collector", *wrap)
    repo.git("push", "origin", "main")
    repo.git("remote", "set-head", "origin", "main")
    commit = repo.git("rev-parse", "HEAD")
    update = ("--ref", "refs/heads/main", "--before", before, "--after", commit, "--updater", "you")
    step(
        "2. The commit lands on main, and a gate records what covers it.",
        "forge",
        "gate",
        "landing",
        *update,
    )
    step("3. An auditor checks the run against the public key.", "reader", "verify", f"run/{run}")
    return {
        "url": sink.url,
        "tab": f"{sink.url}/evidence/runs?run={run}",
        "link": invitation.replace("#", "?tab=evidence#"),
        "run": run,
        "commit": commit,
        "key": key,
        "token": tokens["reader"]["credential"],
        "verify": f"pensieve verify run/{run} --sink {sink.url} --key {key}",
    }


def _announce(result: dict[str, str], arguments: Namespace, *, stays: bool) -> None:
    if arguments.json:
        print_json(result)
        sys.stdout.flush()
    elif stays or arguments.sink:
        print(
            f"\nThe run is intact and conforming. To see it, choose a name and a password at\n\n"
            f"  {result['link']}\n\nIt is then at {result['tab']}\n\nTo check it yourself:\n\n"
            f"  {_SETTING.format(TOKEN, result['token'])}\n  {result['verify']}\n",
            flush=True,
        )
    else:
        print(f"\nThe run {result['run']} is intact and conforming, by the key {result['key']}.")
    if stays:
        tell("Ctrl-C stops MinIO and the server, and deletes all that they kept.")


def _stay(sink: Running) -> None:
    with suppress(KeyboardInterrupt):
        while True:
            sink.check()
            time.sleep(_POLL_SECONDS)
