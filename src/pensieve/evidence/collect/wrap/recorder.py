"""Masks and spools a command's output on a thread of its own, so that the output never waits."""

import queue
import threading
import time
from collections.abc import Callable

from pensieve.evidence.collect.masking import Masking
from pensieve.evidence.collect.pieces import Pieces
from pensieve.evidence.collect.profile import Rule

_AGE_SECONDS = 2.0
_MOST_READS_WAITING = 512
"""Of up to 64 KB each. Only a command that outruns the disk by this much is slowed."""


class Recorder:
    def __init__(
        self,
        rules: list[Rule],
        keep: Callable[[str, bytes, list[str]], None],
        beat: Callable[[], None],
    ) -> None:
        """`keep` is given a stream's name, a piece and its rules. Neither callback may raise."""
        self._masking, self._keep, self._beat = Masking(rules), keep, beat
        self._streams: dict[str, Pieces] = {}
        self._reads: queue.Queue[tuple[str, bytes] | None] = queue.Queue(_MOST_READS_WAITING)
        self._thread = threading.Thread(target=self._run, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def add(self, stream: str, content: bytes) -> None:
        self._reads.put((stream, content))

    def finish(self) -> None:
        self._reads.put(None)
        self._thread.join()

    def _run(self) -> None:
        due = time.monotonic() + _AGE_SECONDS
        while True:
            try:
                read = self._reads.get(timeout=max(due - time.monotonic(), 0))
            except queue.Empty:
                read = ("", b"")
            if read is None:
                break
            if read[1]:
                pieces = self._streams.setdefault(read[0], Pieces(self._masking))
                self._give(read[0], pieces.add(read[1]))
            if time.monotonic() >= due:
                for stream, pieces in self._streams.items():
                    self._give(stream, pieces.age())
                self._beat()
                due = time.monotonic() + _AGE_SECONDS
        for stream, pieces in self._streams.items():
            self._give(stream, pieces.finish())

    def _give(self, stream: str, piece: bytes) -> None:
        if piece:
            fired, self._masking.fired = self._masking.fired, set()
            self._keep(stream, piece, sorted(fired))
