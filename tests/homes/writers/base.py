"""What the writers share: a clock, and the lines of one transcript."""

import os
import re
from abc import ABC, abstractmethod
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from homes.repos import Checkout
from homes.steps import Response
from homes.text import Text

encode = msgspec.json.Encoder().encode


def as_json(value: object) -> str:
    return encode(value).decode()


def dashed(path: str | Path) -> str:
    return re.sub(r"[^A-Za-z0-9]", "-", str(path))


class Writer(ABC):
    agent: str
    path: Path
    writes_cache = reads_by_shell = False

    def __init__(self, home: Path, checkout: Checkout, text: Text, time: float) -> None:
        self.home, self.checkout, self.text, self.time = home, checkout, text, time
        self.cwd = str(checkout.cwd)
        self.id = text.uuid()
        self.lines: list[bytes] = []
        self.begin()

    @abstractmethod
    def begin(self) -> None:
        """Set `path`, and write any header."""

    @abstractmethod
    def prompt(self, words: str) -> None: ...

    @abstractmethod
    def respond(self, response: Response) -> None: ...

    @abstractmethod
    def compact(self, summary: str) -> None: ...

    def end_turn(self) -> None:
        self.time += 1

    def tick(self) -> str:
        self.time += 0.01 + self.text.random() * 2
        return datetime.fromtimestamp(self.time, UTC).isoformat(timespec="milliseconds")[:-6] + "Z"

    @property
    def milliseconds(self) -> int:
        return int(self.time * 1000)

    def add(self, record: dict) -> None:
        self.lines.append(encode(record))

    def save(self, title: str) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_bytes(b"\n".join([*self.lines, b""]))
        os.utime(self.path, (self.time, self.time))
