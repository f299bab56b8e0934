"""What may name a file in the workspace. The server and `pensieve files` go by the same rules."""

import re

from pensieve.core.errors import InvalidRequestError

MOST_PATH_BYTES = 1024
_UNFIT = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")


def folder_path(given: str) -> str:
    """Return a folder's path with a slash at its end, or nothing for the top.

    >>> folder_path("/reports//2026"), folder_path(".")
    ('reports/2026/', '')
    """
    names = [name for name in given.split("/") if name not in ("", ".")]
    path = "".join(f"{name}/" for name in names)
    if _UNFIT.search(path):
        raise _refusal(given, "it has a control character, or bytes that are not UTF-8")
    if "\\" in path:
        raise _refusal(given, "it has a backslash. Put / between folders")
    if ".." in names:
        raise _refusal(given, "it has `..` in it")
    if len(path.encode()) > MOST_PATH_BYTES + 1:
        raise _refusal(given, f"it is over {MOST_PATH_BYTES:,} bytes long")
    return path


def file_path(given: str) -> str:
    path = folder_path(given)
    if names_a_folder(given):
        raise _refusal(given, "it names a folder, and a file is needed")
    return path[:-1]


def names_a_folder(given: str) -> bool:
    return given.rpartition("/")[2] in ("", ".")


def _refusal(given: str, reason: str) -> InvalidRequestError:
    return InvalidRequestError(f"The path {given[:200]!r} cannot be used: {reason}.")
