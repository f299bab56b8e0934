"""Puts entries on their pages and takes them off, in whichever wiki the memory is."""

import random
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

from pensieve.core.access import OWNER
from pensieve.core.errors import ConflictError, NotFoundError
from pensieve.core.redaction.redactor import Redactor
from pensieve.memory.access import Memory
from pensieve.memory.journal.entries import Entry, holds, rewritten, with_entry
from pensieve.memory.protocol import Reader
from pensieve.sources.transcripts.erasure import Tombstones

_TRIES = 8
_AT_ONCE = 100


def text_of(reader: Reader, title: str) -> tuple[str, int]:
    """A page that is not there is empty, at revision 0."""
    try:
        page = reader.read(title, visit=False)
    except NotFoundError:
        return "", 0
    return page.content, page.rev


def append(memory: Memory, entry: Entry, author: str) -> None:
    """It may be there already, if an earlier try was stored and only its answer was lost."""

    def extended(content: str) -> str:
        return content if holds(content, entry) else with_entry(content, entry)

    _change(memory, entry.page, extended, author, "Add a journal entry")


def without_forgotten(tombstones: Tombstones) -> Callable[[str], str]:
    mask = Redactor(tombstones.texts).text if tombstones.texts else str

    def kept(subject: str, entry: str) -> str:
        return "" if subject in tombstones.sessions else mask(entry)

    return lambda content: rewritten(content, kept)


def rewrite_all(memory: Memory, change: Callable[[str], str]) -> None:
    for title in titles(memory.reader(OWNER)):
        _change(memory, title, change, "pensieve", "Take out what was forgotten")


def titles(reader: Reader) -> Iterator[str]:
    before = None
    while cards := reader.journal(before=before, limit=_AT_ONCE).pages:
        yield from (each.title for each in cards)
        before = cards[-1].title.partition(" ")[2]


def _change(
    memory: Memory, title: str, change: Callable[[str], str], author: str, summary: str
) -> None:
    for tries in range(_TRIES):
        content, rev = text_of(memory.reader(OWNER), title)
        if (changed := change(content)) == content:
            return
        with suppress(ConflictError):
            memory.writer(OWNER, author).write(title, changed, summary, rev)
            return
        time.sleep(random.random() * 0.02 * 2**tries)
    raise ConflictError(f"{title} keeps changing.")
