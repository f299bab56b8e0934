"""Reads and analyses documents. This runs only in child processes that do nothing else."""

from dataclasses import replace

from pensieve.app.indexing.tasks import (
    Batch,
    Outcome,
    Task,
    each_task,
    item_of,
    outcome_of,
    without_forgotten,
)
from pensieve.core.memory import limit_memory
from pensieve.sources.files.extraction import extract
from pensieve.sources.files.filetypes import as_document, file_type
from pensieve.sources.files.ledger import Row, State
from pensieve.sources.files.reading import read_file

MOST_SECONDS = 60
MOST_MEMORY_BYTES = 1 << 30


def parse_batch(batch: Batch) -> list[Outcome]:
    """Do tasks whose `known` row is the one that they were left `WAITING` with."""
    limit_memory(MOST_MEMORY_BYTES)
    return each_task(batch, _parse)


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
