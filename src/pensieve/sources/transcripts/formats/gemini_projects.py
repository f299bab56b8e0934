"""Where a Gemini CLI session worked. Its transcript has only the SHA-256 of that folder's path."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from itertools import islice
from pathlib import Path

_KEYED_BY_FOLDER = (("projects.json", "projects"), ("trustedFolders.json", None))
# To the end of the line or the quotation, because a folder's name may have spaces.
_ABSOLUTE = re.compile(r"(?:^|(?<=[\s\"'=(]))(?:/|[A-Za-z]:\\)[^\n\"']{1,400}")
_END_OF_FOLDER = re.compile(r"[/\\\s]|$")
_MOST_CHARS, _MOST_PATHS = 4000, 5


def folder_on_disk(project: Path) -> str:
    """Return the folder that `tmp/<project>` stands for, if the client has noted it anywhere."""
    with suppress(FileNotFoundError):
        return (project / ".project_root").read_text(encoding="utf-8").strip()
    # Older versions name the project by the hash, and leave no marker.
    for name, key in _KEYED_BY_FOLDER:
        with suppress(OSError, ValueError, LookupError, TypeError):
            known = json.loads((project.parent.parent / name).read_bytes())
            if folder := _with_hash(map(str, known[key] if key else known), project.name):
                return folder
    return ""


def folder_in(text: str, project_hash: str) -> str:
    """Return the folder with this hash, if it or a path below it is early in the text."""
    paths = (found[0] for found in islice(_ABSOLUTE.finditer(text[:_MOST_CHARS]), _MOST_PATHS))
    folders = (path[: end.start()] for path in paths for end in _END_OF_FOLDER.finditer(path))
    return _with_hash(folders, project_hash)


def _with_hash(folders: Iterable[str], project_hash: str) -> str:
    for folder in folders:
        if sha256(folder.encode(errors="replace")).hexdigest() == project_hash:
            return folder
    return ""
