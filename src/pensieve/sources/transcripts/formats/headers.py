"""The first records of a transcript on disk, for formats that name a parent only by its file."""

import json
from itertools import islice
from pathlib import Path

from pensieve.sources.transcripts.formats.base import Record

_LONGEST_HEADER = 2**20


def first_record(path: Path, skipping: int = 0) -> Record:
    """Raises `OSError` or `ValueError` if there is none."""
    if not path.is_file():
        raise FileNotFoundError(path)
    with path.open("rb") as file:
        lines = iter(lambda: file.readline(_LONGEST_HEADER), b"")
        record = json.loads(next(islice(lines, skipping, None), b""))
    if not isinstance(record, dict):
        raise ValueError(f"{path} does not start with records")
    return record
