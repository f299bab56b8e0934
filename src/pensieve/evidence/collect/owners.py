"""Names a process, so that another can tell later whether it is still there."""

import os
import sys


def owner_of(pid: int) -> str:
    """With its start, since ids are used again, and with where the id means that process."""
    return f"{pid} {_start_of(pid)} {_realm()}"


def has_died(owner: str) -> bool:
    """False where that cannot be known, as for a process in another container."""
    pid, start, realm = [*owner.split(" ", 2), "", ""][:3]
    if not pid.isdecimal() or realm.partition(" ")[0] != _realm().partition(" ")[0]:
        return False
    return realm != _realm() or _start_of(int(pid)) != start or not start


def _start_of(pid: int) -> str:
    """Empty for a process that has ended."""
    if sys.platform == "linux":
        try:
            with open(f"/proc/{pid}/stat", "rb") as file:
                fields = file.read().rpartition(b")")[2].decode().split()
        except OSError:
            return ""
        return "" if fields[0] in "ZX" else fields[19]
    import psutil

    try:
        process = psutil.Process(pid)
        return "" if process.status() == psutil.STATUS_ZOMBIE else f"{process.create_time():.0f}"
    except psutil.Error:
        return ""


def _realm() -> str:
    try:
        with open("/proc/sys/kernel/random/boot_id") as file:
            return f"{os.stat('/proc/self/ns/pid').st_ino} {file.read().strip()}"
    except OSError:
        return "host"
