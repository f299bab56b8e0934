"""A lock that the kernel holds, and frees when its process dies.

The `filelock` package does this too, but importing it takes longer than a whole search.
"""

import os
import sys
import time

if sys.platform == "win32":
    import msvcrt
    from _thread import get_native_id

    _BYTES = 2**30

    def _take(descriptor: int, *, shared: bool) -> int:
        # Its locks are never shared. So each who shares takes one byte, and the owner takes all.
        os.lseek(descriptor, get_native_id() % _BYTES if shared else 0, os.SEEK_SET)
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, length := 1 if shared else _BYTES)
        return length

    def _free(descriptor: int, length: int) -> None:
        # Closing the file frees it too, but not at once.
        msvcrt.locking(descriptor, msvcrt.LK_UNLCK, length)

else:
    import fcntl

    def _take(descriptor: int, *, shared: bool) -> int:
        fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
        return 0

    def _free(descriptor: int, length: int) -> None:
        """Closing the file does it."""


class Lock:
    def __init__(self, path: str) -> None:
        self._path = path
        self._descriptor: int | None = None
        self._length = 0

    def acquire(self, seconds: float = 0.0, *, shared: bool = False) -> bool:
        descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
        deadline = time.monotonic() + seconds
        while True:
            try:
                self._length = _take(descriptor, shared=shared)
            except (BlockingIOError, PermissionError):
                if time.monotonic() >= deadline:
                    os.close(descriptor)
                    return False
                time.sleep(0.02)
            else:
                self._descriptor = descriptor
                return True

    def release(self) -> None:
        if self._descriptor is not None:
            _free(self._descriptor, self._length)
            os.close(self._descriptor)
            self._descriptor = None

    def is_held(self) -> bool:
        """Tell whether some process has the lock. Two that ask at once do not see each other."""
        if not os.path.exists(self._path):
            return False
        free = self.acquire(shared=True)
        self.release()
        return not free

    def is_in_place(self) -> bool:
        """Tell whether the file that we locked is still the one at the path."""
        try:
            held = self._descriptor
            return held is not None and os.path.samestat(os.fstat(held), os.stat(self._path))
        except OSError:
            return False
