"""Keeps a benchmark off the network, and tells its processes from the machine's others."""

import fcntl
import os
import socket
import struct
import sys
import threading
from contextlib import suppress

import psutil

_OUTER = "PENSIEVE_BENCH_OUTER_NETWORK"
_SIOCSIFFLAGS, _IFF_UP = 0x8914, 1
_SECONDS_BETWEEN_SAMPLES = 0.05


def _network_of(pid: int) -> str | None:
    with suppress(OSError):
        return os.readlink(f"/proc/{pid}/ns/net")
    return None


def leave_the_network(*, with_own_mounts: bool = False) -> None:
    """Start this script again where there is only loopback, unless it is there already."""
    network = os.readlink("/proc/self/ns/net")
    if os.environ.get(_OUTER, network) == network:
        unshare = ["unshare", "-nm" if with_own_mounts else "-n", *(["-r"] if os.geteuid() else [])]
        os.execvpe("unshare", [*unshare, sys.executable, *sys.argv], os.environ | {_OUTER: network})
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))


def our_processes() -> list[psutil.Process]:
    """What this script has started. A daemon leaves its parent, but not its network."""
    ours, found = _network_of(os.getpid()), []
    if os.environ.get(_OUTER, ours) == ours:
        raise RuntimeError("Before `leave_the_network`, every process would count as ours.")
    for pid in psutil.pids():
        if pid != os.getpid() and _network_of(pid) == ours:
            with suppress(psutil.Error):
                found.append(psutil.Process(pid))
    return found


def resident_bytes() -> int:
    found = {}
    for process in our_processes():
        with suppress(psutil.Error):
            found[process.pid] = (process.memory_info().rss, process.ppid())
    # Between vfork and exec a child is in its parent's memory, and reports all of it as its own.
    return sum(
        size
        for size, parent in found.values()
        if parent not in found or abs(size - found[parent][0]) > size / 100
    )


class PeakMemory:
    def __init__(self) -> None:
        self.bytes = 0
        self._done = threading.Event()
        self._sampler = threading.Thread(target=self._sample)

    def __enter__(self) -> "PeakMemory":
        self._sampler.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._sampler.join()

    def _sample(self) -> None:
        while not self._done.wait(_SECONDS_BETWEEN_SAMPLES):
            self.bytes = max(self.bytes, resident_bytes())
