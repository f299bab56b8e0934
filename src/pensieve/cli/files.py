"""`pensieve files upload` and `download`."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait

from pensieve.cli.progress import show_counts
from pensieve.cli.terminal import harmless, print_json, short_path, sized, tell
from pensieve.client.transfer.tally import Copy, Tally
from pensieve.client.transfer.transfer import Transfer
from pensieve.client.workspace.project import find_project
from pensieve.client.workspace.rpc import Rpc
from pensieve.core.text import counted

_INTERRUPTED = 130
_SECONDS_TO_STOP = 1


def upload(arguments: Namespace) -> int:
    return _copy(arguments, "upload", Transfer.upload)


def download(arguments: Namespace) -> int:
    return _copy(arguments, "download", Transfer.download)


def _copy(arguments: Namespace, verb: str, work: Callable[[Transfer, str, str], None]) -> int:
    project = find_project(".", arguments.data, arguments.port)
    with Rpc.open(project, arguments.agent) as rpc, ThreadPoolExecutor(1) as pool:
        transfer = Transfer(rpc, arguments.concurrency, dry_run=arguments.dry_run)
        outcome = pool.submit(work, transfer, arguments.source, arguments.destination)
        try:
            doing = f"{verb.title()}ing"
            show_counts(doing, outcome, lambda every: _counts(transfer.tally, outcome, every))
        except KeyboardInterrupt:
            transfer.stop()
            wait([outcome], _SECONDS_TO_STOP)
            tell("Stopped. Run the same command again to go on.")
            # Python would wait for the threads, and one may be waiting for a silent server.
            os._exit(_INTERRUPTED)
        outcome.result()
    tally = transfer.tally
    for label, problems in (("Skipped", tally.skipped), ("Failed", tally.failed)):
        for problem in sorted(problems):
            tell(f"{label}: {problem.path}: {problem.reason}")
    _report(tally, verb, arguments)
    if tally.stopped:
        tell(f"pensieve: Stopped early. {tally.stopped}")
    return int(bool(tally.failed or tally.stopped))


def _counts(tally: Tally, outcome: Future[None], every: float) -> Iterator[tuple[int, int, str]]:
    total = 0
    while not wait([outcome], every).done:
        if not tally.planned:
            yield len(tally.unchanged), 0, "files unchanged"
            continue
        total = total or sum(copy.size for copy in tally.planned)
        unit, scale = ("MB", 10**6) if total >= 10**7 else ("KB", 10**3)
        notes = f"{unit}, {len(tally.moved):,} of {counted(len(tally.planned), 'file')}"
        notes += f", {len(tally.failed):,} failed" if tally.failed else ""
        yield tally.bytes_done // scale, -(-total // scale), notes


def _report(tally: Tally, verb: str, arguments: Namespace) -> None:
    copies = tally.planned if arguments.dry_run else sorted(tally.moved, key=lambda e: e.remote)
    size = sum(copy.size for copy in copies)
    if arguments.json:
        print_json(
            {
                "dry_run": arguments.dry_run,
                "files": [
                    {"local": str(each.local.absolute()), "remote": each.remote, "size": each.size}
                    for each in copies
                ],
                "bytes": size,
                "unchanged": len(tally.unchanged),
                "skipped": [each._asdict() for each in sorted(tally.skipped)],
                "failed": [each._asdict() for each in sorted(tally.failed)],
                "stopped": tally.stopped or None,
                "retries": tally.retries,
            }
        )
        return
    if arguments.dry_run:
        sys.stdout.writelines(f"{harmless(_planned(copy, verb))}\n" for copy in copies)
    did = f"Would {verb}" if arguments.dry_run else f"{verb.title()}ed"
    counts = len(tally.unchanged), len(tally.skipped), len(tally.failed)
    labelled = zip(counts, ("unchanged", "skipped", "failed"), strict=True)
    notes = "".join(f", {count:,} {label}" for count, label in labelled if count)
    print(f"{did} {counted(len(copies), 'file')} ({sized(size)}){notes}.")


def _planned(copy: Copy, verb: str) -> str:
    ends = [short_path(str(copy.local)), copy.remote]
    return f"{verb} {' -> '.join(ends if verb == 'upload' else ends[::-1])} ({sized(copy.size)})"
