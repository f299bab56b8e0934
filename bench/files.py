"""Runs `pensieve files` through injected faults, then times it beside rclone on one MinIO.

python bench/files.py [--small N] [--large MB] [--faults N] [--folder DIR]

It fails unless every file comes back intact and each second run moves nothing.
"""

import argparse
import json
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from namespace import leave_the_network

from drive_support import S3Place, Site
from faulty_proxy import FAULTS, Request, one_in
from minio_server import Minio, program, running_minio

_MB = 1_000_000
_AT_ONCE = "8"
_PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


class Measure(NamedTuple):
    seconds: float
    cpu_seconds: float
    """Of the client, the server and MinIO together."""
    client_bytes: int
    server_bytes: int


Copier = Callable[[str, Path, str], Measure]
"""Given a direction, a local folder and a remote one."""


def make_files(folder: Path, small: int, large_mb: int) -> list[Path]:
    chance = random.Random(1)
    for number in range(small):
        path = folder / f"small/{number % 50}/{number}.dat"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(chance.randbytes(chance.randrange(100, 16_000)))
    (folder / "large").mkdir()
    with (folder / "large/one.dat").open("wb") as file:
        block = chance.randbytes(_MB - 8)
        file.writelines(block + number.to_bytes(8) for number in range(large_mb))
    return [folder / "small", folder / "large"]


def cpu_seconds() -> float:
    me = psutil.Process()
    return sum(me.cpu_times()[2:4]) + sum(sum(each.cpu_times()[:2]) for each in me.children())


def measure(process: subprocess.Popen[bytes], server: int | None) -> tuple[Measure, bytes]:
    began, spent, peaks = time.monotonic(), cpu_seconds(), [0, 0]
    while True:
        for index, pid in enumerate(filter(None, (process.pid, server))):
            with suppress(psutil.Error):
                peaks[index] = max(peaks[index], psutil.Process(pid).memory_info().rss)
        with suppress(subprocess.TimeoutExpired):
            output, errors = process.communicate(timeout=0.1)
            assert process.returncode == 0, errors.decode()
            return Measure(time.monotonic() - began, cpu_seconds() - spent, *peaks), output


def with_pensieve(site: Site) -> Copier:
    done = set()

    def copy(direction: str, local: Path, remote: str) -> Measure:
        ends = (local, remote) if direction == "upload" else (remote, local)
        process = site.cli.start("files", direction, *ends, "--json", stdin=None)
        measured, output = measure(process, site.server.process.pid)
        assert bool(json.loads(output)["files"]) != ((direction, remote) in done)
        done.add((direction, remote))
        return measured

    return copy


def with_rclone(minio: Minio, home: Path) -> Copier:
    bucket = minio.new_bucket()
    options = ["--checksum", "--transfers", _AT_ONCE, "--s3-upload-concurrency", _AT_ONCE]
    options += ["--s3-provider", "Minio", "--s3-endpoint", minio.url, "--s3-env-auth"]
    options += ["--s3-no-check-bucket", "--fast-list"]

    def copy(direction: str, local: Path, remote: str) -> Measure:
        ends = [str(local), f":s3:{bucket}/{remote}"][:: 1 if direction == "upload" else -1]
        command = [shutil.which(program("rclone")), "copy", *ends, *options]
        environment = minio.environment | {"HOME": str(home)}
        return measure(subprocess.Popen(command, env=environment, **_PIPES), None)[0]

    return copy


def round_trips(copy: Copier, sources: list[Path], back: Path) -> dict[str, Measure]:
    measures = {}
    for source in sources:
        for direction, local in (("upload", source), ("download", back)):
            for run in ("", " again"):
                name = f"{source.name}, {direction}{run}"
                measures[name] = copy(direction, local, source.name)
                print(copy.__qualname__.partition(".")[0], name, measures[name], file=sys.stderr)
        subprocess.run(["diff", "--recursive", "--brief", source, back], check=True)
        shutil.rmtree(back)
    return measures


def faults(count: int) -> Callable[[Request], str | None]:
    """A large download is one request, and would seldom have its turn, so it is cut thrice."""
    in_turn, certain = one_in(count), ["cut answer"] * 3
    return lambda each: certain.pop() if each.method == "GET" and certain else in_turn(each)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", type=int, default=5000, help="how many small files")
    parser.add_argument("--large", type=int, default=2000, help="the large file's size in MB")
    parser.add_argument("--faults", type=int, default=10, help="one request in so many fails")
    parser.add_argument("--folder", help="where the data goes: it needs eight times the large file")
    arguments = parser.parse_args()
    leave_the_network()
    with tempfile.TemporaryDirectory(dir=arguments.folder) as name, running_minio(name) as minio:
        folder = Path(name)
        sources = make_files(folder / "source", arguments.small, arguments.large)
        with Site(folder / "faulty", S3Place(minio)) as faulty:
            faulty.decide(faults(arguments.faults))
            troubled = round_trips(with_pensieve(faulty), sources, folder / "back")
        theirs = round_trips(with_rclone(minio, folder), sources, folder / "back")
        with Site(folder / "plain", S3Place(minio), faulty=False) as site:
            ours = round_trips(with_pensieve(site), sources, folder / "back")
    print(f"{arguments.small:,} small files and one of {arguments.large:,} MB came back intact.\n")
    print(
        "| Run | rclone | Pensieve | Ratio | CPU ratio | With faults | MB: rclone, client, server |"
    )
    print("|---|---|---|---|---|---|---|")
    for name, own in ours.items():
        peer, both = theirs[name], (own, troubled[name])
        times = f"{peer.seconds:.1f} s | {own.seconds:.1f} s | {own.seconds / peer.seconds:.2f}"
        times += f" | {own.cpu_seconds / peer.cpu_seconds:.2f}"
        client, server = max(e.client_bytes for e in both), max(e.server_bytes for e in both)
        memory = ", ".join(str(each // _MB) for each in (peer.client_bytes, client, server))
        print(f"| {name} | {times} | {troubled[name].seconds:.1f} s | {memory} |")
    print("\nFaults injected:", ", ".join(f"{faulty.count(each)} × {each}" for each in FAULTS))


if __name__ == "__main__":
    main()
