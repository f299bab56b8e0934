"""Gives freed memory back to the system, which glibc does not do by itself."""

import ctypes
import sys


def return_free_memory() -> None:
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
