"""A folder's Markdown files, and the titles that they stand for."""

import json
import os
import re
import unicodedata
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

from pensieve.core.errors import InvalidRequestError
from pensieve.memory.text.files import SUFFIXES

TITLES_FILE = ".pensieve-titles.json"
"""Has the title of each exported file whose name does not give it."""
_NO_PAGES = ("index.md", "log.md")
_REFUSED_SOMEWHERE = re.compile(r"[^\w ,()-]")
_STAND_IN_BYTES = 100


def walk(root: str) -> Iterator[tuple[str, str | None]]:
    """Yield each path, the shallowest first, with the reason if it cannot be a page."""
    folders = [""]
    for folder in folders:
        try:
            with os.scandir(os.path.join(root, folder)) as found:
                entries = sorted(found, key=lambda entry: entry.name)
        except OSError as error:
            yield folder or ".", f"The folder cannot be read: {error.strerror}."
            continue
        for entry in entries:
            path = folder + entry.name
            if entry.name.startswith("."):
                if path != TITLES_FILE:
                    yield path, "It is hidden."
            elif entry.is_symlink():
                yield path, "It is a link."
            elif entry.is_dir():
                folders.append(f"{path}/")
            else:
                is_markdown = entry.is_file() and path.lower().endswith(SUFFIXES)
                yield path, None if is_markdown else "It is not a Markdown file."


def title_by_name(path: str) -> str | None:
    """None for the two files in which a wiki lists its pages and changes, as we do ourselves."""
    if path.lower() in _NO_PAGES:
        return None
    # macOS may spell a name with its accents apart, and nobody types a link that way.
    return unicodedata.normalize("NFC", path.rpartition("/")[2].rpartition(".")[0]).strip()


def stand_in(path: str) -> str:
    """Return a path beside it that any file system takes, and tells from every other."""
    folder, slash, name = path.rpartition("/")
    start = _REFUSED_SOMEWHERE.sub("_", name.rpartition(".")[0]).encode()[:_STAND_IN_BYTES]
    mark = sha256(path.encode()).hexdigest()[:8]
    return f"{folder}{slash}{start.decode(errors='ignore')}~{mark}.md"


def read_titles(root: str) -> dict[str, str]:
    file = Path(root, TITLES_FILE)
    try:
        return {path: str(title) for path, title in json.loads(file.read_bytes()).items()}
    except FileNotFoundError:
        return {}
    except (ValueError, AttributeError, RecursionError):
        raise InvalidRequestError(
            f"{file} is damaged. Delete it, and titles come from the files' names alone."
        ) from None
