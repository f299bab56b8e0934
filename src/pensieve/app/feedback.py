"""Reports of bugs and ideas. They stay in the data folder until the user posts one themselves."""

import os
import platform
import re
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal
from urllib.parse import quote

import msgspec

from pensieve.app.sessions.session import iso
from pensieve.core.build import VERSION
from pensieve.core.errors import InvalidRequestError, NotFoundError
from pensieve.core.paths import DataFolder, write_private
from pensieve.core.redaction.redactor import Redactor
from pensieve.core.text import encodable

Kind = Literal["bug", "idea"]

USER = "user"

MOST_CHARS = 10_000
MOST_AGENT_CHARS = 2000
MOST_FROM_AGENTS_A_DAY = 10
MOST_FROM_AGENTS = 100
_LONGEST_ADDRESS = 7000
"""GitHub refuses one of about 8,000 characters."""
_GITHUB = re.compile(r"(?:\w+://)?(?:git@)?github\.com[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/?")


@dataclass(frozen=True, slots=True)
class Report:
    id: str
    time: str
    kind: Kind
    by: str
    """`user`, or `agent` with its client's name in brackets if that is known."""
    text: str
    version: str


@dataclass(frozen=True, slots=True)
class Reports:
    reports: list[Report]
    links: dict[str, str]
    """By id, a page at GitHub with the issue filled in, if Pensieve came from there."""
    unreadable: int
    """Lines of the file that are no report. They are left as they are."""


class Feedback:
    def __init__(
        self, data: DataFolder, repo: Callable[[], str], redactor: Callable[[], Redactor]
    ) -> None:
        self._redactor = redactor
        self._file, self._repo, self._lock = Path(data.feedback), repo, threading.Lock()

    def reports(self) -> Reports:
        read = list(map(_report, self._lines()))
        reports = list(filter(None, reversed(read)))
        repo = _GITHUB.fullmatch(self._repo())
        links = {each.id: _link(repo[1], each) for each in reports} if repo else {}
        return Reports(reports, links, len(read) - len(reports))

    def add(self, kind: Kind, text: str, by: str) -> Reports:
        with self._lock:
            report = _masked(_new_report(kind, text, by, MOST_CHARS), self._redactor())
            self._write([*self._lines(), msgspec.json.encode(report).decode()])
        return self.reports()

    def add_from_agent(self, kind: Kind, text: str, client: str) -> None:
        """An agent in a loop must not bury the user's own reports. A repeat is kept once."""
        name = re.sub(r"[^\w .-]", "", client)[:40].strip()
        report = _new_report(kind, text, f"agent ({name})" if name else "agent", MOST_AGENT_CHARS)
        with self._lock:
            report, lines = _masked(report, self._redactor()), self._lines()
            earlier = [each for each in map(_report, lines) if each and each.by != USER]
            if any(each.text == report.text for each in earlier):
                return
            day_ago = iso(time.time() - 86_400)
            recent = sum(each.time > day_ago for each in earlier)
            if recent >= MOST_FROM_AGENTS_A_DAY or len(earlier) >= MOST_FROM_AGENTS:
                raise InvalidRequestError(
                    "This was not kept, as enough reports from agents wait in Settings > Feedback. "
                    "Do not try again: tell the user instead."
                )
            self._write([*lines, msgspec.json.encode(report).decode()])

    def delete(self, id: str) -> Reports:
        with self._lock:
            lines = self._lines()
            kept = [line for line in lines if not ((each := _report(line)) and each.id == id)]
            if kept == lines:
                raise NotFoundError(f"There is no report {id!r}.")
            self._write(kept)
        return self.reports()

    def erase(self) -> None:
        """Take what has been forgotten out of every line."""
        with self._lock:
            redactor, lines = self._redactor(), self._lines()
            masked = [
                msgspec.json.encode(_masked(report, redactor)).decode()
                if (report := _report(line))
                else redactor.text(line)
                for line in lines
            ]
            if redactor.masks:
                self._write(masked)

    def _lines(self) -> list[str]:
        text = self._file.read_text("utf-8-sig", "replace") if self._file.exists() else ""
        return [line for line in text.split("\n") if line.strip()]

    def _write(self, lines: list[str]) -> None:
        write_private(str(self._file), "".join(f"{line}\n" for line in lines))


def _new_report(kind: Kind, text: str, by: str, most_chars: int) -> Report:
    if not 0 < len(text := encodable(text).strip()) <= most_chars:
        raise InvalidRequestError(f"A report has from 1 to {most_chars:,} characters.")
    return Report(os.urandom(6).hex(), iso(time.time()), kind, by, text, VERSION)


def _masked(report: Report, redactor: Redactor) -> Report:
    return replace(report, by=redactor.text(report.by), text=redactor.text(report.text))


def _report(line: str) -> Report | None:
    try:
        return msgspec.json.decode(line, type=Report)
    except msgspec.DecodeError:
        return None


def _link(repo: str, report: Report) -> str:
    title, text = quote(report.text.partition("\n")[0][:80]), report.text
    author = "" if report.by == USER else f", written by an {report.by}"
    while True:
        body = quote(f"{text}\n\nPensieve {report.version} on {platform.system()}{author}")
        link = f"https://github.com/{repo}/issues/new?title={title}&body={body}"
        if len(link) <= _LONGEST_ADDRESS:
            return link
        text = f"{text[: len(text) * 3 // 4]}… (cut)"
