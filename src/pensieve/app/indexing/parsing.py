"""Reads and analyses documents. This runs only in child processes that do nothing else."""

import sys
from dataclasses import replace
from functools import cache

import psutil

from pensieve.app.indexing.tasks import (
    Batch,
    Outcome,
    Task,
    each_task,
    item_of,
    outcome_of,
    without_forgotten,
)
from pensieve.sources.files.extraction import extract
from pensieve.sources.files.filetypes import as_document, file_type
from pensieve.sources.files.ledger import Row, State
from pensieve.sources.files.reading import read_file

MOST_SECONDS = 60
MOST_MEMORY_BYTES = 1 << 30


def parse_batch(batch: Batch) -> list[Outcome]:
    """Do tasks whose `known` row is the one that they were left `WAITING` with."""
    _limit_memory()
    return each_task(batch, _parse)


@cache
def _limit_memory() -> None:
    # Other systems accept this limit and do not enforce it.
    if sys.platform == "linux":
        import resource

        most = psutil.Process().memory_info().data + MOST_MEMORY_BYTES
        _, hard = resource.getrlimit(resource.RLIMIT_DATA)
        if hard == resource.RLIM_INFINITY or most < hard:
            resource.setrlimit(resource.RLIMIT_DATA, (most, hard))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def _parse(batch: Batch, task: Task, full: str) -> Outcome:
    assert task.known
    filetype, modified = as_document(file_type(task.path)), read_file(full, name_only=True).modified
    found = extract(full, filetype.reader, batch.recipe.chunk_chars * batch.recipe.max_chunks)
    if found.skip and not found.skip.keeps_name:
        return Outcome(Row(found.skip, task.known.stamp))

    texts, marks, line = [], [], 1
    for section in found.sections:
        if section.label:
            marks.append((line, without_forgotten(batch, section.label)))
        texts.append(without_forgotten(batch, section.text))
        line += texts[-1].count("\n")
    item = item_of(batch, task, filetype, modified, found.skip, found.author)
    row = task.known._replace(state=found.skip or State.TEXT)
    return outcome_of(batch, replace(item, marks=tuple(marks)), "".join(texts), row)
