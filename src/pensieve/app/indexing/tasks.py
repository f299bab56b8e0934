"""Reads and analyses files. This runs in child processes, so it shares nothing."""

import logging
import os
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from hashlib import sha1
from typing import NamedTuple

from pensieve.app.indexing.collected import as_collected
from pensieve.app.source import CONNECTIONS, item_id
from pensieve.core.paths import join
from pensieve.core.redaction.fingerprints import Fingerprint, find_forgotten
from pensieve.core.redaction.spans import masked
from pensieve.search.documents import Prepared, prepare
from pensieve.search.items import Item
from pensieve.sources.files.filetypes import (
    FileType,
    as_document,
    file_type,
    is_template,
    script_language,
)
from pensieve.sources.files.formats.registry import READERS
from pensieve.sources.files.ledger import Row, State
from pensieve.sources.files.owners import owner_of
from pensieve.sources.files.reading import Content, digest_of_bytes, read_file, reason_for
from pensieve.sources.files.rules import Skip

log = logging.getLogger(__name__)


class Recipe(NamedTuple):
    """The settings that decide what is made of a file's text."""

    chunk_chars: int
    max_chunks: int
    by_extension: tuple[tuple[str, str], ...]


COLLECTED = Recipe(1500, 0, ())
"""For a connection's items, which were cut to size when they came."""


class Task(NamedTuple):
    path: str
    size: int
    known: Row | None
    base_digest: str


class Batch(NamedTuple):
    source: str
    root: str
    in_repo: bool
    recipe: Recipe
    tasks: list[Task]
    forgotten: tuple[Fingerprint, ...] = ()


class Outcome(NamedTuple):
    row: Row
    prepared: Prepared | None = None
    """None with a row that has an item means that the item is unchanged."""


def do_batch(batch: Batch) -> list[Outcome]:
    """Index plain text, and the names of other files. A document comes back `WAITING`."""
    return each_task(batch, _do)


def each_task(batch: Batch, do: Callable[[Batch, Task, str], Outcome]) -> list[Outcome]:
    resolve = cache(os.path.realpath)
    outcomes = []
    for task in batch.tasks:
        full = join(batch.root, task.path)
        try:
            # A folder may have been swapped for a link since it was listed.
            is_direct = resolve(os.path.dirname(full)) == os.path.dirname(full)
            outcomes.append(do(batch, task, full) if is_direct else Outcome(Row(Skip.LINK)))
        except OSError as error:
            outcomes.append(Outcome(Row(reason_for(error))))
        except Exception:
            log.exception("Cannot index %r.", full)
            outcomes.append(Outcome(Row(Skip.FAILED)))
    return outcomes


def failed(batch: Batch, task: Task, row: Row, filetype: FileType) -> Outcome:
    """Index a file by name after a failure. With its stamp it is left alone until it changes."""
    modified = read_file(join(batch.root, task.path), name_only=True).modified
    row = row._replace(state=Skip.FAILED)
    return outcome_of(batch, item_of(batch, task, filetype, modified, Skip.FAILED), "", row)


def _do(batch: Batch, task: Task, full: str) -> Outcome:
    filetype, content = _read(batch, task, full)
    if content.skip and not content.skip.keeps_name:
        return Outcome(Row(content.skip, content.stamp))

    digest = content.skip or sha1(content.text.encode(), usedforsecurity=False).hexdigest()
    if filetype.medium or content.skip == Skip.WAITING:
        # Checkouts are compared by digest. Elsewhere that is not worth reading every byte for.
        digest = digest_of_bytes(full) if batch.in_repo else f"{task.size}:{content.modified}"
    if digest == task.base_digest:
        return Outcome(Row(State.SAME, content.stamp, digest))
    # In a plain folder an item's time is the file's, so there even a touch is a change.
    if task.known and task.known.has_item and task.known.digest == digest and batch.in_repo:
        return Outcome(task.known._replace(stamp=content.stamp))

    if content.skip == Skip.BINARY:
        filetype = filetype._replace(kind="other")
    filetype = filetype._replace(language=filetype.language or script_language(content.text))
    item = item_of(batch, task, filetype, content.modified, content.skip)
    if batch.source.startswith(f"{CONNECTIONS}/"):
        item = as_collected(item, content.text)
    row = Row(content.skip or State.TEXT, content.stamp, digest)
    return outcome_of(batch, item, without_forgotten(batch, content.text), row)


def _read(batch: Batch, task: Task, full: str) -> tuple[FileType, Content]:
    filetype = file_type(task.path)
    wanted = dict(batch.recipe.by_extension).get(filetype.extension)
    if filetype.kind == "code" and filetype.extension in READERS and not batch.in_repo:
        text = read_file(full, name_only=wanted == "name", long_lines=True).text
        filetype = filetype if is_template(task.path, text) else as_document(filetype)
    if filetype.reader and wanted != "name":
        content = read_file(full, name_only=True)
        is_there = content.skip == Skip.NAME_ONLY
        return filetype, replace(content, skip=Skip.WAITING) if is_there else content
    name_only = wanted == "name" if wanted else not filetype.has_text
    # Outside a repo these are data that some program saved, often on one line.
    is_data = filetype.language in ("json", "xml") and not batch.in_repo
    long_lines = filetype.kind == "doc" or is_data or wanted == "content"
    return filetype, read_file(full, name_only=name_only, long_lines=long_lines)


def item_of(
    batch: Batch,
    task: Task,
    filetype: FileType,
    modified: float,
    skip: Skip | None,
    author: str = "",
) -> Item:
    # A repo's files all belong to whoever cloned it, which says nothing of who wrote them.
    if filetype.kind == "doc" and not (author or batch.in_repo):
        author = owner_of(join(batch.root, task.path))
    author = without_forgotten(batch, author)
    return Item(
        id=item_id(batch.source, task.path),
        kind=filetype.kind,
        source=batch.source,
        path=task.path,
        title=task.path,
        time=modified,
        language=filetype.language,
        people=(author,) if author else (),
        facets=filetype.facets,
        unread=skip.phrase if skip else None,
    )


def without_forgotten(batch: Batch, text: str) -> str:
    if not batch.forgotten:
        return text
    raw = text.encode()
    return masked(raw, find_forgotten(raw, batch.forgotten)).decode(errors="replace")


def outcome_of(batch: Batch, item: Item, text: str, row: Row) -> Outcome:
    prepared = prepare(item, text, batch.recipe.chunk_chars, batch.recipe.max_chunks)
    state = State.TRUNCATED if prepared.truncated else row.state
    passages = len(prepared.passages) if item.kind == "doc" else 0
    return Outcome(row._replace(state=state, passages=passages), prepared)
