"""Reads and changes `settings.json`. A damaged file is reported and never written over."""

import json
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from pensieve.core.errors import InvalidRequestError, SettingsError
from pensieve.core.paths import write_private
from pensieve.core.settings import Settings

_MOST_BYTES = 1_000_000


def read_settings(path: Path) -> dict[str, Any]:
    """Return the checked values that a file holds, or raise `SettingsError`."""
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise ValueError("it is larger than 1 MB")
        content = path.read_bytes()
        values: dict[str, Any] = json.loads(content) if content.strip() else {}
        Settings.model_validate(values)
        _dump(values)
    except FileNotFoundError:
        return {}
    except ValidationError as error:
        raise SettingsError(f"{path} is not valid: {_describe(error)}.") from None
    except (OSError, ValueError, RecursionError) as error:
        raise SettingsError(f"{path} cannot be read as JSON: {error}.") from None
    return values


def _describe(error: ValidationError) -> str:
    return "; ".join(
        f"{'.'.join(map(str, each['loc'])) or 'the file'}: "
        f"{each['msg'].removeprefix('Value error, ')}"
        + (', such as ["a", "b"]' if each["type"] == "list_type" else "")
        for each in error.errors()[:3]
    )


class SettingsFile:
    """The settings in force, which follow the file.

    While the file is damaged the last good ones stay, across restarts too: falling back on the
    defaults would index what the user had excluded.
    """

    def __init__(self, path: str, barred: Callable[[Settings], str | None] | None = None) -> None:
        """`barred` gives the reason, if there is one, why some settings may not be saved."""
        self._path, self._barred = Path(path), barred
        self._last_good = self._path.with_suffix(".last-good.json")
        self._lock = threading.RLock()
        self._seen: object = object()
        self.problem: str | None = None
        try:
            self._values = read_settings(self._last_good)
        except SettingsError:
            self._values = {}
        self._settings = Settings.model_validate(self._values)

    def current(self) -> Settings:
        """Return the settings: the same object until they change."""
        with self._lock:
            if (state := self._file_state()) != self._seen:
                self._seen = state
                self._load()
            return self._settings

    def update(self, change: Callable[[Settings], Mapping[str, object]]) -> Settings:
        """Set the values that `change` gives for the current settings. None restores a default."""
        with self._lock:
            changes = change(self.current())
            if self.problem:
                raise SettingsError(f"{self.problem} Mend it first: it was left as it is.")
            if unknown := sorted(changes.keys() - Settings.model_fields.keys()):
                raise InvalidRequestError(f"There is no setting {unknown[0]!r}.")
            values = {**self._values, **changes}
            values = {k: v for k, v in values.items() if v is not None or k not in changes}
            try:
                changed = Settings.model_validate(values)
                content = _dump(values)
            except ValueError as error:
                reason = _describe(error) if isinstance(error, ValidationError) else error
                raise InvalidRequestError(f"Nothing was changed. {reason}.") from None
            if self._barred and (why := self._barred(changed)):
                raise InvalidRequestError(why)
            write_private(str(self._path.resolve()), content)
            return self.current()

    def _file_state(self) -> object:
        try:
            status = self._path.stat()
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def _load(self) -> None:
        try:
            values = read_settings(self._path)
        except SettingsError as error:
            self.problem = str(error)
            return
        self.problem = None
        if values != self._values:
            self._values, self._settings = values, Settings.model_validate(values)
            write_private(str(self._last_good), _dump(values))


def _dump(values: Mapping[str, object]) -> str:
    """Raises `ValueError` for what Python reads as JSON and others do not, such as NaN."""
    return (
        json.dumps(values, indent=2, ensure_ascii=False, allow_nan=False).encode().decode() + "\n"
    )
