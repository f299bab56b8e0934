"""Keys for models. Each is tied to one URL or command, and kept out of the settings."""

import json
from pathlib import Path

from pensieve.core.errors import PensieveError
from pensieve.core.paths import DataFolder, write_private


def key_for(data: DataFolder, url: str) -> str:
    return _keys(data).get(url, "")


def keep_key(data: DataFolder, url: str, key: str) -> None:
    """An empty key deletes the one that was kept."""
    keys = {**_keys(data), url: key}
    write_private(data.model_keys, json.dumps({url: each for url, each in keys.items() if each}))


def _keys(data: DataFolder) -> dict[str, str]:
    try:
        return dict(json.loads(Path(data.model_keys).read_bytes()))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, TypeError) as error:
        raise PensieveError(f"{data.model_keys} cannot be read: {error}. Delete it.") from None
