"""Reads and analyses files. This runs in child processes, so it shares nothing."""

import logging
import os
from functools import cache
from hashlib import sha1
from typing import NamedTuple

from pensieve.app.source import item_id
from pensieve.core.paths import join
from pensieve.core.redaction.fingerprints import Fingerprint, find_forgotten
from pensieve.core.redaction.spans import masked
from pensieve.search.documents import Prepared, prepare
from pensieve.search.items import Item
from pensieve.sources.files.filetypes import file_type, script_language
from pensieve.sources.files.ledger import Row, State
from pensieve.sources.files.reading import digest_of_bytes, read_file
from pensieve.sources.files.rules import Skip

log = logging.getLogger(__name__)


class Recipe(NamedTuple):
    """The settings that decide what is made of a file's text."""

    chunk_chars: int
    max_chunks: int
    by_extension: tuple[tuple[str, str], ...]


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
    resolve = cache(os.path.realpath)
    outcomes = []
    for task in batch.tasks:
        full = join(batch.root, task.path)
        try:
            # A folder may have been swapped for a link since it was listed.
            is_direct = resolve(os.path.dirname(full)) == os.path.dirname(full)
            outcomes.append(_do(batch, task, full) if is_direct else Outcome(Row(Skip.LINK)))
        except Exception:
            log.exception("Cannot index %r.", full)
            outcomes.append(Outcome(Row(Skip.FAILED)))
    return outcomes


def _do(batch: Batch, task: Task, full: str) -> Outcome:
    recipe, filetype = batch.recipe, file_type(task.path)
    wanted = dict(recipe.by_extension).get(filetype.extension)
    name_only = wanted == "name" if wanted else not filetype.has_text
    content = read_file(
        full, name_only=name_only, long_lines=filetype.kind == "doc" or wanted == "content"
    )
    if content.skip and not content.skip.keeps_name:
        return Outcome(Row(content.skip, content.stamp))

    digest = content.skip or sha1(content.text.encode(), usedforsecurity=False).hexdigest()
    if filetype.medium:
        # Checkouts are compared by digest. Elsewhere that is not worth reading hours of video for.
        digest = digest_of_bytes(full) if batch.in_repo else f"{task.size}:{content.modified}"
    if digest == task.base_digest:
        return Outcome(Row(State.SAME, content.stamp, digest))
    # In a plain folder an item's time is the file's, so there even a touch is a change.
    if task.known and task.known.has_item and task.known.digest == digest and batch.in_repo:
        return Outcome(task.known._replace(stamp=content.stamp))

    item = Item(
        id=item_id(batch.source, task.path),
        kind="other" if content.skip == Skip.BINARY else filetype.kind,
        source=batch.source,
        path=task.path,
        title=task.path,
        time=content.modified,
        language=filetype.language or script_language(content.text),
        facets=filetype.facets,
    )
    text = content.text
    if batch.forgotten:
        raw = text.encode()
        text = masked(raw, find_forgotten(raw, batch.forgotten)).decode(errors="replace")
    prepared = prepare(item, text, recipe.chunk_chars, recipe.max_chunks)
    state = content.skip or (State.TRUNCATED if prepared.truncated else State.TEXT)
    return Outcome(Row(state, content.stamp, digest), prepared)
