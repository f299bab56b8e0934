"""Files that are whole or absent, and on disk once written."""

import os
import secrets
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pensieve.core.errors import NotFoundError, UnreachableError
from pensieve.core.paths import make_folder, replace_file, sync_descriptor, sync_folder

_STALE_DRAFT_SECONDS = 86_400


def prepare_drafts(drafts: Path) -> None:
    make_folder(drafts)
    for draft in drafts.iterdir():
        # Only a process that was killed leaves one. A recent one may be a replica's.
        with suppress(FileNotFoundError):
            if draft.stat().st_mtime < time.time() - _STALE_DRAFT_SECONDS:
                draft.unlink()


def write_whole(
    drafts: Path, target: Path, chunks: Iterable[bytes], *, replace: bool = True
) -> None:
    """Without `replace`, raises `FileExistsError` for all but one of those who write a file."""
    draft = drafts / secrets.token_hex(16)
    try:
        with draft.open("xb") as file:
            file.writelines(chunks)
            file.flush()
            sync_descriptor(file.fileno())
        (replace_file if replace else os.link)(draft, target)
    finally:
        draft.unlink(missing_ok=True)
    sync_folder(target.parent)


@contextmanager
def failures() -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise NotFoundError("The store does not have these bytes.") from error
    except OSError as error:
        raise UnreachableError(f"The store's folder failed: {error.strerror}.") from error
