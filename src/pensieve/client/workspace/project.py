"""Finds which server a folder uses, and where its store is.

A `.pensieverc.json` may have come with a cloned repo. It can name any server, since a credential
goes only to the origin that it is filed under.
"""

import os
import stat
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from pensieve.agents.editing import files, jsonc
from pensieve.core.errors import InvalidRequestError, SettingsError
from pensieve.core.origins import is_origin, origin_of
from pensieve.core.paths import DEFAULT_PORT, DataFolder, chosen_port, real

RC_NAME = ".pensieverc.json"
STORE_NAME = ".pensieve"
_USUAL_DATA = "~/.pensieve"
_MOST_BYTES = 1_000_000


@dataclass(frozen=True, slots=True)
class Project:
    rc: Path | None
    server: str | None
    """An origin. None is the personal daemon."""
    store: Path
    data: str
    """The personal daemon's folder."""
    port: int

    @property
    def key(self) -> str:
        """What credentials are filed under. The personal daemon's port may change."""
        return self.server or f"personal:{self.data}"

    @property
    def label(self) -> str:
        return self.server or "the personal daemon"

    @property
    def sdk(self) -> Path:
        return self.store / "sdk"

    @property
    def is_store_outside(self) -> bool:
        """Whether a file or a link, which may be a stranger's, put the store somewhere else."""
        if self.rc:
            return not self.store.is_relative_to(self.rc.parent)
        return self.store.name != STORE_NAME and str(self.store) != self.data


def find_project(
    folder: str | os.PathLike[str] = ".", data: str | None = None, port: int | str | None = None
) -> Project:
    """`data` and `port` are flags. With an rc file, no environment variable stands in for them."""
    start = Path(folder).resolve()
    if rc := nearest_rc(start):
        return project_of(rc, read_rc(rc), data, port)
    path = DataFolder(data).path
    # Most folders lie under the home, whose `.pensieve` gives way to the chosen data folder.
    stores = (f / STORE_NAME for f in (start, *start.parents) if (f / STORE_NAME).is_dir())
    store = next((each for each in stores if real(str(each)) != real(_USUAL_DATA)), Path(path))
    _refuse_planted(store)
    return Project(None, None, store.resolve(), path, chosen_port(port))


def nearest_rc(folder: Path) -> Path | None:
    places = (each / RC_NAME for each in (folder, *folder.parents))
    return next(filter(os.path.lexists, places), None)


def project_of(
    rc: Path, values: dict[str, Any], data: str | None, port: int | str | None
) -> Project:
    server, home = (_text(rc, values, key) for key in ("server", "home"))
    try:
        origin = server_origin(server) if server else None
    except InvalidRequestError as error:
        raise SettingsError(f"In {rc}: {error}") from None
    # Windows writes backslashes, and its checkouts are shared with other systems.
    store = rc.parent / os.path.expanduser((home or STORE_NAME).replace("\\", "/"))
    try:
        store = Path(os.path.realpath(store))
    except UnicodeError:
        raise SettingsError(f'In {rc}: "home" has letters that this locale cannot spell.') from None
    if rc.is_relative_to(store):
        raise SettingsError(f'In {rc}: "home" must be a folder of its own, such as "./.pensieve".')
    path = DataFolder(data or _USUAL_DATA).path
    port = chosen_port(DEFAULT_PORT if port is None else port)
    return Project(rc, origin, store, path, port)


def read_rc(rc: Path) -> dict[str, Any]:
    _refuse_planted(rc)
    values = read_object(rc)
    for key in values:
        # Passing over it would quietly send the project's work to another server.
        if key not in ("server", "home") and key.strip().lower() in ("server", "home"):
            raise SettingsError(f'In {rc}: write {key!r} as "{key.strip().lower()}".')
    return values


def read_object(path: Path) -> dict[str, Any]:
    """Read JSON as an editor may have saved it. A missing or blank file is an empty object."""
    try:
        if path.exists() and path.stat().st_size > _MOST_BYTES:
            raise ValueError("it is larger than 1 MB")
        text = files.read(path).text()
        return {} if jsonc.is_blank(text) else jsonc.Document(text).value
    except (OSError, ValueError, RecursionError) as error:
        raise SettingsError(f"{path} cannot be read as JSON: {error}.") from None


def _text(rc: Path, values: dict[str, Any], key: str) -> str:
    value = "" if values.get(key) is None else values[key]
    if not isinstance(value, str) or not value.strip().isprintable():
        raise SettingsError(f'In {rc}: "{key}" must be a string of one line.')
    return value.strip()


def _refuse_planted(path: Path) -> None:
    """Anyone can leave a file in /tmp, above other people's folders."""
    if sys.platform == "win32" or not os.path.lexists(path):
        return
    is_open_to_all = path.parent.stat().st_mode & stat.S_ISVTX
    if is_open_to_all and path.lstat().st_uid not in (os.getuid(), 0):
        raise SettingsError(f"{path} is another user's, in a folder that anyone can write to.")


def server_origin(url: str) -> str:
    """Spell an origin in the one way that credentials are filed under."""
    example = "such as https://pensieve.example.com or http://127.0.0.1:8765"
    if not (origin := origin_of(url := url.strip())):
        raise InvalidRequestError(
            f"The server must begin with http:// or https:// and have a valid host and port, "
            f"{example}."
        )
    if "@" in urlsplit(url).netloc:
        raise InvalidRequestError("The server's address must hold no user name or password.")
    if not is_origin(url):
        raise InvalidRequestError(f"The server must be an origin, with no path: {origin}")
    return origin
