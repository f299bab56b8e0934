"""Runs a command as one attempt of a run, and leaves its events in the spool."""

import os
import re
import shlex
import shutil
import signal
import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from pensieve.core.errors import PensieveError, first_line
from pensieve.evidence.collect.inbox import key_of
from pensieve.evidence.collect.masking import Masking
from pensieve.evidence.collect.naming import ATTEMPT, RUN, checked_run
from pensieve.evidence.collect.owners import owner_of
from pensieve.evidence.collect.pieces import rules_for
from pensieve.evidence.collect.spool import PROFILE, URL, Spool
from pensieve.evidence.collect.wrap import process
from pensieve.evidence.collect.wrap.recorder import Recorder
from pensieve.evidence.harness.marks import Marks, Trail, mark, root_of, trails_since
from pensieve.evidence.harness.reach import reach_of


class Wrapped(NamedTuple):
    ending: process.Ending
    stream: str
    problem: str | None
    """Why some event is not in the spool."""


class Wrapping:
    """Nothing that goes wrong with the spool stops the command."""

    def __init__(self, spool: Spool, run: str, environ: Mapping[str, str]) -> None:
        profile = spool.profile()
        self._spool, self._run, self._stream = (
            spool,
            checked_run(run, profile),
            os.urandom(16).hex(),
        )
        self._rules = rules_for(profile, environ)
        # So that `evidence attach` and an agent's hooks in there find the same spool.
        route = {
            "PENSIEVE_HOME": spool.data.path,
            PROFILE: spool.named_profile,
            URL: spool.named_sink,
        }
        ours = {RUN: run, ATTEMPT: self._stream} | {
            name: each for name, each in route.items() if each
        }
        self._environ = {**environ, **ours}
        self._problem: str | None = None
        self._lost: set[str] = set()
        self._has_news = False

    def run(self, command: Sequence[str]) -> Wrapped:
        folder, masking = os.getcwd(), Masking(self._rules)
        recorder = Recorder(self._rules, self._keep_output, self._beat)
        data = {"arguments": list(command), "cwd": folder, "program": shutil.which(command[0])}
        data = masking.value(data)
        facts, marks = (
            {
                "owner": owner_of(os.getpid()),
                "root": root_of(folder),
                "job": _repository_of_job(self._environ),
            },
            _marks_for(command, folder, self._environ),
        )
        with process.sheltered() as signals:
            self._keep("session", {"phase": "start"} | data, facts, masked_by=sorted(masking.fired))
            began = time.monotonic()
            ending = process.run(command, self._environ, signals, recorder.start, recorder.add)
            seconds = time.monotonic() - began
            recorder.finish()
            trails = self._keep_changes(folder, marks)
            # A full disk may have refused even the empty file that declares a loss.
            self._keep(
                "session",
                _described(ending, seconds),
                {"trails": trails, "lost": sorted(self._lost)},
            )
        return Wrapped(ending, key_of(self._stream), self._problem)

    def _keep_changes(self, folder: str, marks: Marks) -> list[Trail]:
        """Now, since whatever runs next may change the tree again."""
        try:
            trails = trails_since(marks)
        except OSError:
            trails = []
            self._lost.add("commit-evidence")
        if root := root_of(folder):
            from pensieve.core.programs import TooMuchOutputError
            from pensieve.evidence.harness.uncommitted import uncommitted

            try:
                if patch := uncommitted(root, marks["at"]):
                    masking = Masking(self._rules)
                    self._keep(
                        "patch", {}, {"root": root}, masking.raw(patch), sorted(masking.fired)
                    )
            except (OSError, PensieveError, TooMuchOutputError):
                self._lost.add("patch")
        return trails

    def _keep_output(self, stream: str, piece: bytes, rules: list[str]) -> None:
        self._keep("log", {"stream": stream}, {}, piece, rules)

    def _keep(
        self,
        kind: str,
        data: dict[str, Any],
        facts: dict[str, Any],
        payload: bytes | None = None,
        masked_by: list[str] | None = None,
    ) -> None:
        try:
            self._spool.append(
                "wrap",
                self._run,
                kind,
                data,
                facts,
                payload,
                stream=self._stream,
                masked_by=masked_by,
            )
        except Exception as error:
            self._problem = first_line(error)
            self._lost.add(kind)
        self._has_news = True

    def _beat(self) -> None:
        """A short command never gets here, and so leaves no courier behind."""
        try:
            if self._has_news:
                self._has_news = False
                self._spool.wake()
        except OSError:
            self._has_news = True


def _repository_of_job(environ: Mapping[str, str]) -> str | None:
    """A CI job may write only its own repository's evidence, even before it has a checkout."""
    if name := environ.get("GITHUB_REPOSITORY"):
        return f"{environ.get('GITHUB_SERVER_URL', 'https://github.com')}/{name}"
    return environ.get("CI_PROJECT_URL")


def _marks_for(command: Sequence[str], folder: str, environ: Mapping[str, str]) -> Marks:
    is_script = command[-2:-1] and re.fullmatch("-[a-z]*c", command[-2])
    reach = reach_of(command[-1] if is_script else shlex.join(command), folder, environ)
    return mark(reach.folders, reach.picked, reach.squashed)


def _described(ending: process.Ending, seconds: float) -> dict[str, Any]:
    status = ending.status
    name = next((each.name for each in signal.Signals if each == -status), f"signal {-status}")
    return {
        "phase": "end",
        "exit_code": status if status >= 0 else None,
        "signal": name if status < 0 else None,
        "error": ending.error,
        "pid": ending.pid,
        "milliseconds": round(seconds * 1000),
        "streams": list(ending.streams),
        "output_left_open": ending.is_left_open,
    }
