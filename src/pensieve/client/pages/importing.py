"""Sends a folder's files to the wiki, a batch at a time."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from typing import TYPE_CHECKING

from pensieve.client.pages.encoding import decoded
from pensieve.client.pages.folder import read_titles, stand_in, title_by_name, walk
from pensieve.core.errors import InvalidRequestError, NotFoundError
from pensieve.core.text import encodable
from pensieve.memory.text.files import MARKED, MOST_PAGE_BYTES, check_file
from pensieve.memory.text.titles import LONGEST_TITLE, key_of, title_problem

if TYPE_CHECKING:
    from pensieve.client.calls.base import Json

_BATCH_FILES, _BATCH_BYTES = 1000, 4_000_000
_WIDEST_BYTES = 4


def import_folder(
    root: str,
    send: Callable[[list[Json]], list[Json]],
    legacy: str | None,
    progress: Callable[[int, int], None],
) -> Json:
    """Each batch is kept as it arrives, so after a kill the same call finds those unchanged."""
    if not os.path.isdir(root):
        raise NotFoundError(f"There is no folder {root}.")
    try:
        b"text".decode(legacy or "utf-8")
    except (LookupError, ValueError):
        raise InvalidRequestError(f"{legacy!r} is not an encoding. One is cp1251.") from None
    report: Json = {"created": 0, "unchanged": 0, "updated": [], "retitled": [], "guessed": []}
    report["skipped"] = []
    titles, done = _titles(root, report), 0
    batches = _batches(root, titles, legacy, report)
    # The next batch is read while the server works on this one.
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, batches, None)
        while batch := coming.result():
            coming = reader.submit(next, batches, None)
            for path, outcome in zip(batch, send(list(batch.values())), strict=True):
                if outcome["state"] == "skipped":
                    _skip(report, path, outcome["reason"])
                elif outcome["state"] == "updated":
                    report["updated"].append(outcome["title"])
                else:
                    report[outcome["state"]] += 1
            progress(done := done + len(batch), len(titles))
    report["skipped"].sort(key=lambda each: each["path"])
    return report


def _skip(report: Json, path: str, reason: str) -> None:
    report["skipped"].append({"path": encodable(path), "reason": reason})


def _titles(root: str, report: Json) -> dict[str, str]:
    """Of files with one name, the shallowest keeps it, and the others add their folder's."""
    given, wanted = read_titles(root), {}
    for path, reason in walk(root):
        title = given.get(path) or title_by_name(path)
        if reason or title is None:
            _skip(report, path, reason or "An index or a log is no page.")
        elif problem := title_problem(title):
            _skip(report, path, problem)
        else:
            wanted[path] = title
    owners = {key_of(title): path for path, title in reversed(wanted.items())}
    tried: dict[str, Iterator[str]] = {}
    for path, title in wanted.items():
        if owners[key_of(title)] != path:
            others = _other_titles(path, title)
            first = next(others)
            if key_of(first) in owners:
                others = tried.setdefault(key_of(first), others)
                first = next(each for each in others if key_of(each) not in owners)
            wanted[path], owners[key_of(first)] = first, path
            report["retitled"].append({"path": path, "title": first})
    return wanted


def _other_titles(path: str, title: str) -> Iterator[str]:
    folder = " ".join(path.split("/")[:-1])[-60:].strip()
    folder = "" if title_problem(folder) else folder
    for number in count(1 if folder else 2):
        detail = f" ({f'{folder} {number}'.strip() if number > 1 else folder})"
        yield title[: LONGEST_TITLE - len(detail)] + detail


def _batches(
    root: str, titles: dict[str, str], legacy: str | None, report: Json
) -> Iterator[dict[str, Json]]:
    batch, size = {}, 0
    for path, title in titles.items():
        try:
            batch[path] = file = _read(root, path, title, legacy)
        except OSError as error:
            _skip(report, path, f"It cannot be read: {error.strerror}.")
            continue
        except InvalidRequestError as error:
            _skip(report, path, str(error))
            continue
        if file["encoding"] and not (legacy or file["encoding"].endswith(MARKED)):
            report["guessed"].append({"path": path, "encoding": file["encoding"]})
        size += len(json.dumps(file))
        if len(batch) >= _BATCH_FILES or size >= _BATCH_BYTES:
            yield batch
            batch, size = {}, 0
    if batch:
        yield batch


def _read(root: str, path: str, title: str, legacy: str | None) -> Json:
    check_file(path, None)
    with open(os.path.join(root, path), "rb") as file:
        status = os.fstat(file.fileno())
        is_huge = status.st_size > MOST_PAGE_BYTES * _WIDEST_BYTES
        content, encoding = ("", None) if is_huge else decoded(file.read(), legacy)
    if is_huge or len(content.encode(errors="replace")) > MOST_PAGE_BYTES:
        raise InvalidRequestError(f"It is too large: a page may have {MOST_PAGE_BYTES:,} bytes.")
    proper = f"{path[: path.rfind('/') + 1]}{title}.md"
    path = proper if path == stand_in(proper) else path
    return {
        "title": title,
        "content": content,
        "modified": status.st_mtime,
        "path": None if path == f"{title}.md" else path,
        "encoding": encoding,
    }
