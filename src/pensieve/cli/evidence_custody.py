"""Holds, extensions, checks, disposal, break-glass, rotation, and making the index anew."""

from __future__ import annotations

import os
import re
from argparse import Namespace
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, wait
from typing import TYPE_CHECKING

from pensieve.cli.evidence_sink import admin_calls
from pensieve.cli.progress import in_background, show_counts
from pensieve.cli.terminal import report, tell
from pensieve.core.errors import GitError, InvalidRequestError, NotFoundError
from pensieve.core.text import counted
from pensieve.evidence.access.grants import repository_at, repository_of

if TYPE_CHECKING:
    from pensieve.client.calls.base import Json

_SAID = {
    "hold": "{run} is under a legal hold: {records} and {payloads}.",
    "release": "The hold on {run} is lifted.",
    "extend": "{run} is kept for longer: {records} and {payloads}.",
    "check": "Checked {records} and {payloads} of {run}.",
    "dispose": "Disposed of {payloads}. Their records stay.",
    "break-glass": "The gates let these commits through, for that long:",
    "rotate": "The sink signs with a new key, which `pensieve evidence keys` prints.",
}


def operate(arguments: Namespace) -> int:
    calls, named = admin_calls(arguments), arguments.repository
    run = arguments.of and arguments.of.removeprefix("run/")
    if commits := _whole_ids(arguments.commits):
        named = repository_of(named) if named else repository_at(os.getcwd())

    def once() -> Json:
        return calls.operate_on_evidence(
            *(arguments.operation, arguments.reason),
            by=arguments.by,
            run=run,
            until=arguments.until,
            repository=named,
            commits=commits,
        )

    done = once()
    while done["has_more"]:
        tell(f"Disposed of {counted(done['payloads'], 'payload')} so far.")
        more = once()
        done = more | {
            each: done[each] + more[each] for each in ("statements", "records", "payloads")
        }
    amounts = {f"{noun}s": counted(done[f"{noun}s"], noun) for noun in ("record", "payload")}
    lines = [_SAID[arguments.operation].format(run=run, **amounts)]
    lines += (f"  {each}" for each in commits)
    lines += [f"Kept, since they are held or still in use: {done['retained']:,}."] * bool(
        done["retained"]
    )
    lines += [f"Missing from the store: {each}" for each in done["missing"]]
    lines.append(f"It is on record as run/{done['run']}.")
    lines += ["This sink is not conforming: its store enforces nothing."] * (not done["conforming"])
    report(arguments, done, "\n".join(lines))
    return 1 if done["missing"] else 0


def _whole_ids(revisions: Sequence[str]) -> Sequence[str]:
    """A whole id needs no clone. The gates print short ones."""
    if all(re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", each) for each in revisions):
        return revisions
    from pensieve.evidence.forge.repository import open_repository

    try:
        with open_repository(".", default_branch="HEAD") as repository:
            return [repository.resolve(each) for each in revisions]
    except (NotFoundError, GitError):
        raise InvalidRequestError(
            "Give each commit's whole id, or run this in a full clone that has them all."
        ) from None


def rebuild(arguments: Namespace) -> int:
    calls = admin_calls(arguments)
    outcome: Future[Json] = in_background(lambda: calls.rebuild_evidence(force=arguments.force))

    def counts(every: float) -> Iterator[tuple[int, int, str]]:
        while not wait([outcome], every).done:
            yield calls.evidence_rebuilding()["entries"] or 0, 0, "entries"

    show_counts("Rebuilding", outcome, counts)
    done = outcome.result()
    lost = f" The store has lost or changed the records of {done['unreadable']:,}."
    said = f"The index has the log's {done['entries']:,} entries." + lost * bool(done["unreadable"])
    report(arguments, done, said)
    return 1 if done["unreadable"] else 0
