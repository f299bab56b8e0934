"""Examines what a source gives, under one checkpoint."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from pensieve.evidence.format.bodies import ToolCall
from pensieve.evidence.ports import Source
from pensieve.evidence.verify.problems import Problem
from pensieve.evidence.verify.results import Examined, Run, Segment
from pensieve.evidence.verify.trust import Trust


class Examiner:
    problems: list[Problem]
    """Those of the log as a whole: its checkpoint, its keys and its store. They fail everything."""

    def __init__(self, source: Source, trust: Trust, now: datetime | None = None) -> None:
        raise NotImplementedError

    def find(self, labels: Sequence[str]) -> Iterator[Examined]:
        """The entries with any of the labels, in the log's order."""
        raise NotImplementedError

    def run(self, name: str) -> Run:
        raise NotImplementedError

    def segment(self, sealing: Examined) -> Segment:
        """The segment of a `commit-evidence` record that `find` gave."""
        raise NotImplementedError

    def calls(self, segment: Segment) -> Iterator[ToolCall]:
        raise NotImplementedError

    def payload(self, examined: Examined) -> bytes:
        raise NotImplementedError
