"""Times the ingest of evidence beside the same store calls made bare, on one MinIO.

python bench/evidence.py [--records N] [--rounds N] [--folder DIR]

Each record has a payload of 4 KB. The bare side has as many senders and as many calls in flight,
writes as many blocks as the sink did, and neither checks, signs, orders nor indexes anything.
"""

import argparse
import os
import random
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from statistics import median
from typing import NamedTuple

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from namespace import leave_the_network

from pensieve.blobs.locked.opening import open_locked_store
from pensieve.evidence.format.canonical import digest_of
from pensieve.evidence.format.chain import Submission
from pensieve.evidence.format.log import BLOCKS, block_key
from pensieve.evidence.format.records import payload_key, record_key
from pensieve.evidence.ports import Accepted, Intake, Role
from pensieve.evidence.remote.finding import Place
from pensieve.evidence.remote.sink import RemoteSink
from pensieve.evidence.sink.objects import CALLS_AT_ONCE

from evidence_support import COLLECTOR, Script, running_sink
from minio_server import running_minio
from team_server import TeamServer

_PAYLOAD_BYTES, _STATEMENT_BYTES = 4096, 1800

Batch = Sequence[Submission]


class Load(NamedTuple):
    senders: int
    batch: int
    share: float
    """Of `--records`, so that each load takes about as long."""


LOADS = [Load(1, 100, 1), Load(8, 10, 1), Load(8, 1, 0.5), Load(1, 1, 0.2)]


def batches(load: Load, records: int) -> list[list[Batch]]:
    """For each sender, a run of its own."""
    senders = []
    for _ in range(load.senders):
        script = Script(os.urandom(8).hex())
        for _ in range(max(1, round(records * load.share / load.senders))):
            script.command("pytest -q", random.randbytes(_PAYLOAD_BYTES))
        every = script.submissions
        senders.append([every[at : at + load.batch] for at in range(0, len(every), load.batch)])
    return senders


def rate(send: Callable[[Batch], None], senders: list[list[Batch]]) -> float:
    with ThreadPoolExecutor(len(senders)) as pool:
        start = time.perf_counter()
        list(pool.map(lambda own: list(map(send, own)), senders))
        seconds = time.perf_counter() - start
    return sum(len(batch) for own in senders for batch in own) / seconds


def through(intake: Intake, place: str, senders: list[list[Batch]]) -> tuple[float, int]:
    """Return the rate, and how many blocks it took."""

    def send(batch: Batch) -> None:
        outcomes = intake.submit(batch).outcomes
        assert all(isinstance(each, Accepted) for each in outcomes), outcomes

    store = open_locked_store(place)
    before = len(list(store.versions(BLOCKS)))
    return rate(send, senders), len(list(store.versions(BLOCKS))) - before


def bare(place: str, senders: list[list[Batch]], blocks: int) -> float:
    store, until = open_locked_store(place), datetime.now(UTC) + timedelta(days=400)
    sent, numbers = sum(map(len, senders)), count()
    first = block_key(0), store.put(block_key(0), b"", until) or ""

    def keep(key: str, content: bytes) -> None:
        assert store.head(key, store.put(key, content, until) or "")

    def send(batch: Batch) -> None:
        objects = [(record_key(each.digest), each.record) for each in batch]
        objects += [(payload_key(digest_of(e.payload or b"")), e.payload or b"") for e in batch]
        list(pool.map(keep, *zip(*objects, strict=True)))
        number = next(numbers)
        if (number + 1) * blocks // sent > number * blocks // sent:
            key = block_key(number + 1)
            assert store.head(*first)
            assert not store.is_used(key)
            store.put(key, bytes(_STATEMENT_BYTES * len(batch) * sent // blocks), until)
            assert list(store.versions(key))

    with ThreadPoolExecutor(CALLS_AT_ONCE) as pool:
        return rate(send, senders)


def compare(name: str, intake: Intake, place: str, arguments: argparse.Namespace) -> None:
    through(intake, place, batches(Load(8, 2, 1), 16))
    for load in LOADS:
        pairs = []
        for _ in range(arguments.rounds):
            ours, blocks = through(intake, place, senders := batches(load, arguments.records))
            pairs.append((ours, bare(f"{place}-{os.urandom(4).hex()}", senders, blocks)))
        ours, theirs = map(median, zip(*pairs, strict=True))
        ratio = median(own / other for own, other in pairs)
        cells = [name, load.senders, load.batch, f"{ours:.0f}", f"{theirs:.0f}", f"{ratio:.2f}"]
        print("|", " | ".join(map(str, cells)), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=200, help="how many in one measurement")
    parser.add_argument("--rounds", type=int, default=3, help="the median of so many is shown")
    parser.add_argument("--folder", help="where the data goes")
    arguments = parser.parse_args()
    leave_the_network()
    with tempfile.TemporaryDirectory(dir=arguments.folder) as name, running_minio(name) as minio:
        os.environ.update(minio.environment, HOME=name)
        minio.client.create_bucket(Bucket="bench", ObjectLockEnabledForBucket=True)
        print("| Sink | Senders | Batch | Records/s | Bare | Ratio |\n|---|---|---|---|---|---|")
        with running_sink(Path(name, "sink"), place := "s3://bench/own") as sink:
            compare("In process", sink.intake(COLLECTOR), place, arguments)
        place = "s3://bench/served"
        with TeamServer(
            Path(name, "team"), "", "--evidence-store", place, **minio.environment
        ) as team:
            enrolling = ("evidence", "enrol", "create", COLLECTOR.identity)
            found = Place(team.url, team.cli.json(*enrolling)["credential"])
            with RemoteSink(found, Role.COLLECTOR) as remote:
                compare("`pensieve serve`", remote, place, arguments)


if __name__ == "__main__":
    main()
