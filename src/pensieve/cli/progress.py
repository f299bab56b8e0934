"""Shows how far indexing has got, on stderr: a bar on a terminal, else a line now and then."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from threading import Thread
from typing import TYPE_CHECKING, Any

from pensieve.cli.models import STAGES

if TYPE_CHECKING:
    from pensieve.client.calls.base import Json
    from pensieve.client.client import Client

FOREVER = 86_400
"""The longest that a request may ask to wait."""
_BAR_SECONDS = 0.5
_LINE_SECONDS = 5


def with_progress(client: Client, request: Callable[[], Json], doing: str = "Indexing") -> Json:
    """Make a request that waits for indexing, and show the progress if it takes a while."""
    outcome = in_background(request)

    def counts(every: float) -> Iterator[tuple[int, int, str]]:
        while not wait([outcome], every).done:
            now = client.status()
            each_source = (source["indexing"] for source in now["sources"])
            active = list(filter(None, (now["reading_sessions"], *each_source)))
            unit = "repos" if now["building_threads"] and not active else "files"
            active = active or list(filter(None, [now["building_threads"]]))
            if not active and now["blaming"] and doing != "Indexing":
                active, unit = [now["blaming"]], "files blamed"
            if not active and (vectors := _of_vectors(now["meaning"])):
                yield vectors
                continue
            yield sum(e["done"] for e in active), sum(e["total"] for e in active), unit

    show_counts(doing, outcome, counts)
    return outcome.result()


@contextmanager
def reporting(doing: str, unit: str) -> Iterator[Callable[[int, int], None]]:
    """For work in this thread, which says how much is done of how much, if it knows."""
    outcome: Future[None] = Future()
    latest = (0, 0, unit)

    def note(done: int, total: int) -> None:
        nonlocal latest
        latest = done, total, unit

    def counts(every: float) -> Iterator[tuple[int, int, str]]:
        while not wait([outcome], every).done:
            yield latest

    (showing := Thread(target=show_counts, args=(doing, outcome, counts))).start()
    try:
        yield note
    finally:
        outcome.set_result(None)
        showing.join()


def in_background(request: Callable[[], Json]) -> Future[Json]:
    outcome: Future[Json] = Future()

    def run() -> None:
        try:
            outcome.set_result(request())
        except Exception as error:
            outcome.set_exception(error)

    # A daemon thread, so that Ctrl-C does not wait for the request.
    Thread(target=run, daemon=True).start()
    return outcome


def show_counts(
    doing: str, outcome: Future[Any], counts: Callable[[float], Iterator[tuple[int, int, str]]]
) -> None:
    """`counts` yields what is done, the total and their unit, every so many seconds."""
    if not sys.stderr.isatty():
        for done, total, unit in counts(_LINE_SECONDS):
            if total:
                print(f"{doing}: {done:,} of {total:,} {unit}", file=sys.stderr)
            elif done:
                print(f"{doing}: {done:,} {unit}", file=sys.stderr)
    elif not wait([outcome], _BAR_SECONDS).done:
        _show_bar(doing, counts(_BAR_SECONDS))


def _of_vectors(meaning: Json) -> tuple[int, int, str] | None:
    if download := meaning["download"]:
        return download["done"] // 10**6, download["total"] // 10**6, "MB of the model downloaded"
    for stage, label in STAGES.items():
        if (counts := meaning[stage]) and counts["done"] < counts["total"]:
            return counts["done"], counts["total"], label
    return None


def _show_bar(doing: str, counts: Iterator[tuple[int, int, str]]) -> None:
    from rich.console import Console
    from rich.progress import (
        BarColumn,
        MofNCompleteColumn,
        Progress,
        SpinnerColumn,
        TimeElapsedColumn,
    )

    columns = (
        SpinnerColumn(),
        doing,
        BarColumn(),
        MofNCompleteColumn(),
        "{task.description}",
        TimeElapsedColumn(),
    )
    with Progress(
        *columns, console=Console(stderr=True), transient=True, refresh_per_second=4
    ) as bar:
        task = bar.add_task("", total=None)
        for done, total, unit in counts:
            bar.update(task, completed=done, total=total or None, description=unit)
