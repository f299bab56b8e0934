"""Reads and writes another program's file, keeping its encoding, mode, owner and links."""

import codecs
import errno
import os
import shutil
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from pensieve.core.paths import replace_file, sync_descriptor

_MOST_BYTES = 100_000_000
_LOCK_SECONDS = 12
_STALE_LOCK_SECONDS = 10
_ENCODINGS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


class ChangedError(Exception):
    """Something else wrote the file after it was read."""


class DamagedError(OSError):
    """A write failed halfway and could not be undone. The message names a whole copy."""


@dataclass(frozen=True, slots=True)
class TextFile:
    path: Path
    """With links resolved, so that writing leaves them in place."""
    content: bytes | None
    """None if there is no such file."""

    @property
    def _bom(self) -> bytes:
        return next(filter((self.content or b"").startswith, _ENCODINGS), b"")

    @property
    def _codec(self) -> tuple[str, str]:
        # Bytes that are not UTF-8 go back out as they came in.
        return _ENCODINGS.get(self._bom, "utf-8"), "surrogateescape"

    def text(self) -> str:
        """Raises `ValueError`."""
        text = (self.content or b"").removeprefix(self._bom).decode(*self._codec)
        if "\0" in text:
            raise ValueError("it is not UTF-8, nor UTF-16 with a byte order mark")
        return text

    def encode(self, text: str) -> bytes:
        return self._bom + text.encode(*self._codec)


def read(path: Path) -> TextFile:
    """Raises `OSError`."""
    refuse_dangling(path)
    real = Path(os.path.realpath(path))
    try:
        status = real.stat()
    except FileNotFoundError:
        return TextFile(real, None)
    if not stat.S_ISREG(status.st_mode) or status.st_size > _MOST_BYTES:
        raise OSError("it is not an ordinary file of at most 100 MB")
    return TextFile(real, real.read_bytes())


def is_same(real: str, other: str | Path) -> bool:
    """Tell whether `other` leads to the file at `real`, by a hard link too.

    If `real` now lies behind a link, what it leads to is no longer the file that had that path.
    """
    try:
        return os.path.samefile(real, other) and os.path.realpath(real) == real
    except OSError:
        return False


def refuse_dangling(path: Path) -> None:
    """What such a link leads to may be a disk or a dotfiles repo that is not there yet."""
    for each in (path, *path.parents):
        if each.is_symlink() and not os.path.exists(each):
            name = "it" if each == path else each
            raise OSError(f"{name} is a link to {os.readlink(each)}, which does not exist")


def refuse_read_only(file: TextFile) -> None:
    """Renaming would get past the file's mode, by which its owner asks for it to be left alone."""
    if file.content is not None and not (
        file.path.stat().st_mode & 0o222 and os.access(file.path, os.W_OK)
    ):
        raise OSError("it is read-only")


def write(file: TextFile, content: bytes | None) -> None:
    """Replace the file in one step, or with None delete it. Raises `ChangedError` or `OSError`."""
    if content is None:
        _check(file)
        file.path.unlink()
        return
    # A draft that had to be kept must not be written over by the next.
    draft = file.path.with_name(f".{file.path.name}.pensieve-{os.urandom(4).hex()}")
    # Agents go on to keep keys in their settings.
    mode = 0o666 if file.content is None and file.path.suffix == ".md" else 0o600
    try:
        with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as output:
            output.write(content)
            output.flush()
            sync_descriptor(output.fileno())
        _check(file)
        if _take_place(draft, file):
            return
    except BaseException:
        draft.unlink(missing_ok=True)
        raise
    _write_in_place(file, content, draft)


def _write_in_place(file: TextFile, content: bytes, draft: Path) -> None:
    """The draft goes only once the file is known to be whole, with the old content or the new."""
    try:
        _overwrite(file.path, content)
    except OSError as error:
        with suppress(OSError):
            _overwrite(file.path, file.content or b"")
        if not _is_as_read(file):
            raise DamagedError(
                f"{file.path} was only partly written: {error.strerror or error}. "
                f"All that it should hold is in {draft}: copy that over it."
            ) from error
        draft.unlink()
        raise
    draft.unlink()


def _overwrite(path: Path, content: bytes) -> None:
    """Grow the file first and shorten it last, so that a full disk is met before a byte is lost."""
    with open(path, "r+b") as output:
        output.write(content[output.seek(0, os.SEEK_END) :])
        output.flush()
        output.seek(0)
        output.write(content)
        output.truncate()
        sync_descriptor(output.fileno())


def _is_as_read(file: TextFile) -> bool:
    try:
        return read(file.path).content == file.content
    except OSError:
        return False


def _check(file: TextFile) -> None:
    if read(file.path).content != file.content:
        raise ChangedError


def _take_place(draft: Path, file: TextFile) -> bool:
    """Return False where a new file would lose a hard link, a mount or the owner."""
    try:
        if file.content is not None:
            if (status := file.path.stat()).st_nlink > 1:
                return False
            if sys.platform != "win32":
                os.chown(draft, status.st_uid, status.st_gid)
            shutil.copystat(file.path, draft)
            os.utime(draft)
        replace_file(draft, file.path)
    except OSError as error:
        if error.errno in (errno.EBUSY, errno.EPERM, errno.EXDEV):
            return False
        raise
    return True


@contextmanager
def folder_lock(path: Path) -> Iterator[None]:
    """Take the lock that Claude Code takes to rewrite a file: a folder called `FILE.lock`."""
    lock, deadline = Path(f"{path}.lock"), time.monotonic() + _LOCK_SECONDS
    while True:
        try:
            lock.mkdir()
            break
        except FileExistsError:
            if time.monotonic() > deadline:
                raise OSError(f"another program holds {lock}") from None
            # Its holder keeps touching it, so an old one was left by a crash.
            with suppress(OSError):
                if time.time() - lock.stat().st_mtime > _STALE_LOCK_SECONDS:
                    lock.rmdir()
            time.sleep(0.05)
    try:
        yield
    finally:
        with suppress(OSError):
            lock.rmdir()
