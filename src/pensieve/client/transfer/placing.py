"""Decides where each downloaded file goes. The listing is a stranger's word, and is checked."""

import os
import re
import stat
import sys
import tempfile
import unicodedata
from collections.abc import Callable, Collection, Sequence
from functools import cache
from pathlib import Path

from pensieve.client.transfer.remote import Remote, RemoteFile
from pensieve.client.transfer.running import reason_for
from pensieve.client.transfer.tally import Copy, Problem
from pensieve.client.transfer.walking import holds_tokens
from pensieve.core.drive_paths import file_path, folder_path, names_a_folder
from pensieve.core.errors import InvalidRequestError, NotFoundError

_NOT_ON_WINDOWS = re.compile(
    r'(?i)[<>:"|?*]|[. ](?:/|$)|(?:^|/)(?:con|conin\$|conout\$|prn|aux|nul|(?:com|lpt)[\d¹²³]) *'
    r"(?:[./]|$)"
)


def to_download(
    source: str, destination: str, remote: Remote, private: Collection[Path]
) -> list[Copy]:
    if not destination:
        raise InvalidRequestError("Name the file or the folder to download to.")
    top = Path(os.path.realpath(destination))
    if not names_a_folder(source) and (file := remote.stat(path := file_path(source))):
        if not (top.is_dir() or destination.endswith(("/", os.sep))):
            if top.exists() and not top.is_file():
                raise InvalidRequestError(f"{destination} is neither a file nor a folder.")
            return [_copy(file, top)]
        folder, files = path[: path.rfind("/") + 1], [file]
    else:
        files = list(remote.files_under(folder := folder_path(source)))
        if folder and not files:
            raise NotFoundError(f"The workspace has no file or folder {source}.")
    if top.exists() and not top.is_dir():
        raise InvalidRequestError(f"{destination} is a file, and a folder is needed.")
    copies, refused = place(files, folder, top, private)
    remote.tally.failed += refused
    return copies


def place(
    files: Sequence[RemoteFile], folder: str, top: Path, private: Collection[Path] = ()
) -> tuple[list[Copy], list[Problem]]:
    """Return the files of `folder` that can go under the real path `top`, and those that cannot."""
    copies, refused, named = [], [], {}
    for file in files:
        if reason := why_unfit(file.path, folder, is_windows=sys.platform == "win32"):
            refused.append(Problem(file.path, reason))
        else:
            named[file.path.removeprefix(folder)] = file
    fold, why_blocked = _folding(top, named), cache(_why_blocked)
    folders = {fold(each) for name in named for each in _folders_of(name)}
    taken: dict[str, str] = {}
    for name, file in named.items():
        target = top / name
        try:
            reason = why_blocked(target.parent) or _why_not_replaced(target)
        except OSError as error:
            reason = reason_for(error)
        if holds_tokens(target, top, private):
            reason = "It would go where Pensieve keeps its tokens."
        elif not reason and fold(name) in folders and not target.is_file():
            reason = "A folder has the same name, and a disk cannot hold both."
        elif not reason and (first := taken.setdefault(fold(name), file.path)) != file.path:
            reason = f"To this disk it has the same name as {first}."
        if reason:
            refused.append(Problem(file.path, reason))
        else:
            copies.append(_copy(file, target))
    return copies, refused


def why_unfit(path: str, folder: str, *, is_windows: bool) -> str | None:
    try:
        if file_path(path) != path or not path.startswith(folder):
            return f"It is not a path within {folder or 'the workspace'}."
    except InvalidRequestError as error:
        return str(error)
    if is_windows and _NOT_ON_WINDOWS.search(path.removeprefix(folder)):
        return "Windows does not allow its name."
    return None


def _why_blocked(folder: Path) -> str | None:
    # This also finds a junction, and a short name such as GIT~1.
    if Path(os.path.realpath(folder)) != folder:
        return f"{folder} is, or is behind, a link, which a download does not follow."
    if not (nearest := _nearest(folder)).is_dir():
        return f"{nearest} is a file, and a folder is needed there."
    return None


def _why_not_replaced(target: Path) -> str | None:
    try:
        # `exists` would hide a name that is too long, from Python 3.14 on.
        mode = target.lstat().st_mode
    except FileNotFoundError:
        return None
    if stat.S_ISLNK(mode):
        return f"{target} is a link, which a download does not follow."
    return None if stat.S_ISREG(mode) else f"{target} is there, and is no file."


def _folding(top: Path, names: Collection[str]) -> Callable[[str], str]:
    """Return what makes equal the names that this disk takes for one. It asks only if need be."""
    every = {*names, *(each for name in names for each in _folders_of(name))}
    if len({_folded(each, case=True, accents=True) for each in every}) == len(every):
        return str
    case, accents = what_disk_ignores(_nearest(top))
    return lambda name: _folded(name, case=case, accents=accents)


def what_disk_ignores(folder: Path) -> tuple[bool, bool]:
    """Whether it ignores letter case, and whether it ignores how an accent is encoded."""
    with tempfile.TemporaryDirectory(prefix=".pensieve-", dir=folder) as probe:
        Path(probe, "a\u00e9").touch()
        return Path(probe, "A\u00e9").exists(), Path(probe, "ae\u0301").exists()


def _folded(name: str, *, case: bool, accents: bool) -> str:
    name = name.upper().casefold() if case else name
    return unicodedata.normalize("NFD", name) if accents else name


def _folders_of(name: str) -> list[str]:
    return [name[:at] for at, character in enumerate(name) if character == "/"]


def _nearest(path: Path) -> Path:
    return next(each for each in (path, *path.parents) if os.path.lexists(each))


def _copy(file: RemoteFile, target: Path) -> Copy:
    return Copy(target, file.path, file.size, file.checksum, file.version_id)
