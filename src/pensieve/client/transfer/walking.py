"""Finds what an upload is to send."""

import os
import stat
from collections.abc import Collection, Iterator
from pathlib import Path

from pensieve.client.transfer.fetching import PARTIAL_SUFFIX
from pensieve.client.transfer.remote import Remote, RemoteFile
from pensieve.client.transfer.running import reason_for
from pensieve.client.transfer.tally import Copy, Problem, Tally
from pensieve.client.workspace.project import STORE_NAME
from pensieve.core.drive_paths import file_path, folder_path, names_a_folder
from pensieve.core.errors import InvalidRequestError, NotFoundError


def to_upload(
    source: str, destination: str, remote: Remote, private: Collection[Path]
) -> list[Copy]:
    """`private` are the folders that hold tokens."""
    local = Path(source)
    if not source or not local.exists():
        raise NotFoundError(f"There is no file or folder {source!r} to upload.")
    if local.is_dir():
        folder = folder_path(destination)
        known = {each.path: each for each in remote.files_under(folder)}
        found = _walk(local, folder, private, remote.tally)
        return [_against(copy, known.get(copy.remote)) for copy in found]
    if not local.is_file():
        raise InvalidRequestError(f"{source} is neither a file nor a folder.")
    into = f"{folder_path(destination)}{local.name}" if names_a_folder(destination) else destination
    copy = Copy(local, file_path(into), local.stat().st_size)
    return [_against(copy, remote.stat(copy.remote))]


def _against(copy: Copy, there: RemoteFile | None) -> Copy:
    return copy._replace(checksum=there.checksum) if there and there.size == copy.size else copy


def _walk(top: Path, into: str, private: Collection[Path], tally: Tally) -> Iterator[Copy]:
    real_top = top.resolve()
    waiting = [""]
    while waiting:
        inner = waiting.pop()
        try:
            names = sorted(os.listdir(top / inner))
        except OSError as error:
            tally.failed.append(Problem(str(top / inner), reason_for(error)))
            continue
        for name in (inner + each for each in names):
            path = top / name
            try:
                if reason := _why_left_out(real_top / name, real_top, private):
                    tally.skipped.append(Problem(str(path), reason))
                elif stat.S_ISDIR((status := path.stat()).st_mode):
                    waiting.append(f"{name}/")
                else:
                    yield Copy(path, file_path(into + name), status.st_size)
            except (InvalidRequestError, OSError) as error:
                tally.failed.append(Problem(str(path), reason_for(error)))


def _why_left_out(path: Path, top: Path, private: Collection[Path]) -> str | None:
    mode = path.lstat().st_mode
    if stat.S_ISREG(mode):
        return "It is an unfinished download." if path.name.endswith(PARTIAL_SUFFIX) else None
    real = Path(os.path.realpath(path))
    if real != path and not (real.is_relative_to(top) and real.is_file()):
        return "It is a link, and only one to a file within the source is followed."
    if holds_tokens(real, top, private):
        return "It holds Pensieve's tokens."
    return None if real.is_dir() or real.is_file() else "It is neither a file nor a folder."


def holds_tokens(path: Path, top: Path, private: Collection[Path]) -> bool:
    """Whether it is, or is in, such a folder below `top`. One that was asked for is let be."""
    below = path.parents[: len(path.parts) - len(top.parts) - 1]
    return any(each.name.lower() == STORE_NAME or each in private for each in (path, *below))
