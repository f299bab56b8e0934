"""Keeps glibc from holding on to freed memory, and a worker from taking too much."""

import ctypes
import gc
import sys
from functools import cache

_ARENA_MAX = -8


def share_free_memory() -> None:
    """Call before any thread starts. Otherwise each gets a heap that only it can use again."""
    _call("mallopt", _ARENA_MAX, 2)


def return_free_memory() -> None:
    _call("malloc_trim", 0)


def free_recent_cycles() -> None:
    """What is kept meanwhile would be put among them, and pin their pages for good.

    Old objects are left out: walking them all would hold up every request.
    """
    gc.collect(1)


@cache
def limit_memory(more_bytes: int) -> None:
    """For a child process that reads what others wrote."""
    # Other systems accept this limit and do not enforce it.
    if sys.platform == "linux":
        import resource

        import psutil

        most = psutil.Process().memory_info().data + more_bytes
        _, hard = resource.getrlimit(resource.RLIMIT_DATA)
        if hard == resource.RLIM_INFINITY or most < hard:
            resource.setrlimit(resource.RLIMIT_DATA, (most, hard))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def _call(name: str, *arguments: int) -> None:
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*arguments)
