"""Keeps glibc from holding on to freed memory."""

import ctypes
import sys

_ARENA_MAX = -8


def share_free_memory() -> None:
    """Call before any thread starts. Otherwise each gets a heap that only it can use again."""
    _call("mallopt", _ARENA_MAX, 2)


def return_free_memory() -> None:
    _call("malloc_trim", 0)


def _call(name: str, *arguments: int) -> None:
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*arguments)
