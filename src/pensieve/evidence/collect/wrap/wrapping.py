"""Runs a command as one attempt of a run, and leaves its events in the spool."""

import os
import signal
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from pensieve.core.errors import first_line
from pensieve.core.programs import find_program
from pensieve.evidence.collect.inbox import key_of
from pensieve.evidence.collect.masking import Masking
from pensieve.evidence.collect.naming import ATTEMPT, RUN, checked_run
from pensieve.evidence.collect.owners import owner_of
from pensieve.evidence.collect.pieces import rules_for
from pensieve.evidence.collect.spool import PROFILE, URL, Spool
from pensieve.evidence.collect.wrap import process
from pensieve.evidence.collect.wrap.recorder import Recorder
from pensieve.evidence.collect.wrap.watching import Watch
from pensieve.evidence.harness.marks import Trail


class Wrapped(NamedTuple):
    ending: process.Ending
    stream: str
    problem: str | None
    """Why some event is not in the spool."""


class Wrapping:
    """Nothing that goes wrong with the spool stops the command."""

    def __init__(self, spool: Spool, run: str, environ: Mapping[str, str]) -> None:
        profile, self._spool, self._stream = spool.profile(), spool, os.urandom(16).hex()
        self._append = partial(spool.append, "wrap", checked_run(run, profile), stream=self._stream)
        self._rules = rules_for(profile, environ)
        # So that `evidence attach` and an agent's hooks in there find the same spool.
        ours = {RUN: run, ATTEMPT: self._stream, "PENSIEVE_HOME": spool.data.path}
        named = {PROFILE: spool.named_profile, URL: spool.named_sink}
        self._environ = {**environ, **ours, **{name: each for name, each in named.items() if each}}
        self._problem: str | None = None
        self._lost: set[str] = set()
        """A full disk may refuse even the empty file that declares a loss."""
        self._has_news = False

    def run(self, command: Sequence[str]) -> Wrapped:
        folder, masking = os.getcwd(), Masking(self._rules)
        call = {"arguments": list(command), "cwd": folder, "program": find_program(command[0])}
        start = {"phase": "start"} | masking.value(call)
        watch = Watch(command, folder, self._environ)
        facts = watch.facts | {"owner": owner_of(os.getpid())}
        recorder = Recorder(self._rules, self._keep_output, self._beat)
        with process.sheltered() as signals:
            with self._keeping("session"):
                self._append("session", start, facts, masked_by=sorted(masking.fired))
            began = time.monotonic()
            ending = process.run(command, self._environ, signals, recorder.start, recorder.add)
            end = _described(ending, time.monotonic() - began)
            trails = self._keep_changes(watch)
            recorder.finish()
            with self._keeping("session"):
                self._append("session", end, {"trails": trails, "lost": sorted(self._lost)})
        return Wrapped(ending, key_of(self._stream), self._problem)

    def _keep_changes(self, watch: Watch) -> list[Trail]:
        trails = []
        with self._keeping("commit-evidence"):
            trails = watch.trails()
        with self._keeping("patch"):
            root, patch = watch.uncommitted()
            if patch := (masking := Masking(self._rules)).raw(patch):
                self._append("patch", {}, {"root": root}, patch, masked_by=sorted(masking.fired))
        return trails

    def _keep_output(self, stream: str, piece: bytes, rules: list[str]) -> None:
        with self._keeping("log"):
            self._append("log", {"stream": stream}, {}, piece, masked_by=rules)

    @contextmanager
    def _keeping(self, kind: str) -> Iterator[None]:
        try:
            yield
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
