"""What this data folder added to other programs' files, so that exactly that can be taken out."""

import json
import os
from pathlib import Path
from typing import Any, Self

import msgspec
from msgspec import Struct

from pensieve.core.errors import SettingsError
from pensieve.core.paths import DataFolder, write_private

FILE_NAME = "integrations.json"


class Written(Struct):
    addon: str
    value: Any
    earlier: str | None = None
    """The text that it replaced, which removal puts back."""
    hook_list: tuple[str, ...] = ()
    """The keys of a hook's list, for a later version that has no such hook."""


class Receipt(Struct):
    """For one file. Several add-ons may share it, and the last to leave tidies up."""

    is_new: bool = False
    slots: dict[str, Written] = {}
    containers: dict[str, str | None] = {}
    """JSON objects and lists, by their keys: the text of an empty one, or None for a new one."""


class Receipts(Struct):
    data: str
    """A copy of the data folder did not add these."""
    port: int | None = None
    files: dict[str, Receipt] = {}
    folders: list[str] = []

    @classmethod
    def of(cls, data: DataFolder) -> Self:
        file = Path(data.path, FILE_NAME)
        try:
            return msgspec.convert(json.loads(file.read_bytes()), cls)
        except FileNotFoundError:
            return cls(data.path)
        except (OSError, ValueError, msgspec.MsgspecError) as error:
            raise SettingsError(
                f"{file} cannot be read ({error}). Delete it: removal will then leave empty "
                "files and folders behind, and nothing worse."
            ) from None

    def save(self, data: DataFolder) -> None:
        file = os.path.join(data.path, FILE_NAME)
        if self.files or self.folders:
            # `json` escapes a name that is not UTF-8, which msgspec would refuse.
            write_private(file, json.dumps(msgspec.to_builtins(self), indent=1))
        else:
            Path(file).unlink(missing_ok=True)
