"""`pensieve evidence push`, `status`, `import` and `sidecar`."""

import signal
import threading
from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import Future, wait
from typing import Any

from pensieve.cli.courier import courier_of
from pensieve.cli.terminal import harmless, home_path, print_json, sized, tell
from pensieve.core.errors import InvalidRequestError, NotFoundError
from pensieve.core.paths import DataFolder, real
from pensieve.core.text import counted
from pensieve.evidence.collect.spool import Spool

_OUTCOMES = {
    "imported": "imported",
    "superseded": "imported again since they changed",
    "unchanged": "imported before",
    "not_chosen": "not chosen",
    "changing": "skipped since they were being rewritten",
}
_LAST_SECONDS = 25
"""Kubernetes gives a pod 30 to end in."""


def spool_for(arguments: Namespace) -> Spool:
    spool = Spool.find(DataFolder(arguments.data), arguments.profile, arguments.sink)
    if spool.named_sink:
        from pensieve.evidence.remote.finding import sink_origin

        # Or a spool would be opened that nothing can ever deliver.
        sink_origin(spool.named_sink)
    return spool


def push(arguments: Namespace) -> int:
    from pensieve.evidence.collect.status import all_spools, describe

    found, discarded = [], 0
    for spool in all_spools(spool_for(arguments)):
        if spool.has_sidecar:
            raise InvalidRequestError("A sidecar delivers this spool.")
        if not describe(spool)["profile_error"]:
            with courier_of(spool, arguments.port) as courier:
                courier.work()
                discarded += courier.discard(arguments.discard) if arguments.discard else 0
        found.append(describe(spool))
    if arguments.discard and not discarded:
        raise NotFoundError(f"The sink refuses no attempt of {arguments.discard}, so all are kept.")
    _show(found, arguments)
    return int(
        any(each["records"] or each["events"] for each in found)
        or found[0]["profile_error"] is not None
    )


def status(arguments: Namespace) -> int:
    from pensieve.evidence.collect.status import all_spools, describe

    found = list(map(describe, all_spools(spool_for(arguments))))
    _show(found, arguments)
    return int(found[0]["profile_error"] is not None)


def _show(spools: list[dict[str, Any]], arguments: Namespace) -> None:
    if arguments.json:
        print_json({"spools": spools})
        return
    shown = [
        spools[0],
        *(each for each in spools[1:] if each["records"] or each["events"] or each["open"]),
    ]
    print(harmless("\n\n".join("\n".join(_lines(each)) for each in shown)))


def _lines(spool: dict[str, Any]) -> Iterator[str]:
    if spool["profile_error"]:
        yield f"Profile    {spool['profile_error']}"
    else:
        name = home_path(spool["profile"]) if spool["profile"] else "built in"
        yield f"Profile    {name} ({spool['policy_digest'][:19]})"
        yield f"Sink       {spool['sink'] or 'this data folder'}"
        yield f"Emergency  {home_path(spool['emergency_sink'])}"
    held = f"{counted(spool['events'], 'event')} and {counted(spool['records'], 'record')}"
    held = f"{held}, {sized(spool['bytes'])}" if spool["events"] or spool["records"] else "empty"
    yield f"Spool      {held}" + ", and a courier is running" * spool["courier"]
    if spool["open"]:
        yield f"Under way  {', '.join(spool['open'])}"
    for each in spool["waiting"]:
        why = f". The sink refuses it: {each['refusal']}" if each["refusal"] else ""
        yield f"Waiting    {each['run']}, {counted(each['records'], 'record')}{why}"
    for name in ("primary", "emergency"):
        if error := spool[f"{name}_error"]:
            yield f"Failing    The {name} sink: {error}"
    if lost := spool["lost_outside_runs"]:
        yield f"Lost       {counted(lost, 'event')} or more, of runs that have no attempt open"
    for each in [each for each in spool["closed"] if each["status"] != "sealed"][-5:]:
        missing = ", ".join(each["missing"])
        yield f"Gaps       {each['run']}, attempt {each['attempt']}, lacks {missing}"


def import_sessions(arguments: Namespace) -> int:
    from pensieve.cli.progress import show_counts
    from pensieve.evidence.collect.importing import Choice, Importer, open_archive

    spool = spool_for(arguments)
    choice = Choice(arguments.sessions, arguments.repo and real(arguments.repo))
    with open_archive(spool.data) as archive, courier_of(spool, arguments.port) as courier:
        importer, over = Importer(archive, courier, choice), Future[None]()

        def counts(every: float) -> Iterator[tuple[int, int, str]]:
            while not wait([over], every).done:
                yield importer.done, len(importer.transcripts), "transcripts"

        shower = threading.Thread(target=show_counts, args=("Importing", over, counts), daemon=True)
        shower.start()
        try:
            importer.run(is_dry=arguments.dry_run)
        finally:
            over.set_result(None)
            shower.join()
    if arguments.sessions and importer.counts["not_chosen"] == len(importer.transcripts):
        raise NotFoundError("The archive has no such session. `pensieve sessions` lists them.")
    counts_now = {name: importer.counts[name] for name in _OUTCOMES}
    if arguments.json:
        print_json(counts_now | {"runs": importer.runs, "waiting": importer.waiting})
    elif importer.transcripts:
        parts = [f"{number:,} {_OUTCOMES[name]}" for name, number in counts_now.items() if number]
        print(f"{'Dry run' if arguments.dry_run else 'Sessions'}: {', '.join(parts)}.")
    else:
        print("The archive has no sessions. `pensieve setup threads` and `pensieve sync` fill it.")
    if importer.waiting:
        tell(f"pensieve: {importer.waiting} Run this again, and it goes on from there.")
    return int(bool(importer.waiting))


def sidecar(arguments: Namespace) -> int:
    from pensieve.evidence.collect.following import Follower

    spool = spool_for(arguments)
    stopping = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())
    spool.take_over(DataFolder(arguments.folder))
    with courier_of(spool, arguments.port) as courier:
        tell(f"Delivering {spool.inbox.folder}.")
        follower = Follower(courier, tell)
        follower.until(stopping.is_set)
        follower.finish(_LAST_SECONDS)
        if waiting := sum(courier.outbox.count_drafts().values()):
            tell(f"pensieve: {counted(waiting, 'record')} could not be delivered.")
    return int(bool(waiting))
