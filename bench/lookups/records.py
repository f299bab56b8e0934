"""Tasks and outcomes, and the files of JSON lines that keep them."""

import hashlib
import os
import re
from pathlib import Path
from typing import TypeVar

import msgspec

STYLES = ("ident", "literal", "mixed", "query", "desc")
FORMAT = "pensieve-lookups/1"
"""Every line starts with this, by which files of answers are kept from the agent."""

RULES = (
    "You are asked where something is in this repository. Change nothing. End your reply with a "
    "line `ANSWER: path`, which names one file, relative to the repository's root.\n"
)
"""These go with the agent's standing instructions, so that a prompt reads as a person's would."""

_QUESTIONS = {
    "ident": "Where is `{}` defined?",
    "literal": "Where does this message come from? {}",
    "mixed": "I half remember a function: {}. Where is it?",
}
_ANSWER = re.compile(r"ANSWER\**:(.+)")
_LINK = re.compile(r"^\[(.+)\]\(.+\)$")
_AFTER_THE_PATH = re.compile(r"(?:[`'\"*].*|(?::|#L)\d.*| \(.*|\.)$")


class _Record(msgspec.Struct, tag_field="format", tag=FORMAT, frozen=True):
    pass


class Task(_Record, frozen=True):
    repo: str
    style: str
    query: str
    answer: str
    """The file's path within the repo."""
    line: int

    @property
    def id(self) -> str:
        facts = "\0".join((self.repo, self.style, self.query, self.answer))
        return hashlib.sha256(facts.encode()).hexdigest()[:12]

    @property
    def prompt(self) -> str:
        return _QUESTIONS.get(self.style, "Where is the code for this? {}").format(self.query)


class Outcome(_Record, frozen=True):
    task: str
    repeat: int
    arm: str
    batch: str
    """The agent, its model and the search model. Only outcomes of one batch are compared."""
    solved: bool
    named: str | None
    calls: int
    pensieve_calls: int
    tokens: int
    """Input, cached input and output, over every request."""
    seconds: float
    cost: float | None
    timed_out: bool


Record = TypeVar("Record", Task, Outcome)


def named_file(reply: str, root: Path) -> str | None:
    """Return the file on a reply's last answer line, without a line number or a remark."""
    if not (answers := _ANSWER.findall(reply)):
        return None
    said = _LINK.sub(r"\1", answers[-1].strip("* \r")).lstrip("`'\"")
    path = _AFTER_THE_PATH.sub("", said).replace("\\", "/")
    return path.removeprefix(f"{root.as_posix()}/").removeprefix("./")


def is_records(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(100).startswith(b'{"format":"%b"' % FORMAT.encode())


def load(path: Path, kind: type[Record]) -> list[Record]:
    records = []
    lines = path.read_bytes().splitlines(keepends=True) if path.exists() else []
    for number, line in enumerate(lines, 1):
        try:
            records += [msgspec.json.decode(line, type=kind)] if line.strip() else []
        except msgspec.DecodeError as error:
            if not _is_torn(line):
                raise SystemExit(f"{path}:{number} is no {kind.__name__}: {error}") from None
    return records


def _is_torn(line: bytes) -> bool:
    """Tell whether a kill may have cut one of our lines short."""
    start, line = b'{"format":"%b"' % FORMAT.encode(), line.strip()
    return start.startswith(line[: len(start)]) and not line.endswith(b"}")


def append(path: Path, record: Task | Outcome) -> None:
    with path.open("a+b") as file:
        file.seek(max(file.tell() - 1, 0))
        lead = b"" if file.read(1) in (b"", b"\n") else b"\n"
        file.write(lead + msgspec.json.encode(record) + b"\n")
        file.flush()
        os.fsync(file.fileno())
