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


class Use(Struct, frozen=True):
    """An add-on that relies on a slot. Where files are linked, several rely on one."""

    addon: str
    agent: str | None
    folder: str
    """The agent's, for one that can be set up in several."""
    path: str
    """By which it reaches the slot, with links unresolved."""

    def is_same(self, other: "Use") -> bool:
        return (self.addon, self.agent, self.folder) == (other.addon, other.agent, other.folder)


class Written(Struct):
    value: Any
    earlier: str | None = None
    """The text that it replaced, which removal puts back."""
    hook_list: tuple[str, ...] = ()
    """The keys of a hook's list, for a later version that has no such hook."""
    uses: list[Use] = []

    def leave(self, use: Use) -> None:
        self.uses = [each for each in self.uses if not each.is_same(use)]


class Receipt(Struct):
    """For one file or link. Several add-ons may share it, and the last to leave tidies up."""

    is_new: bool = False
    slots: dict[str, Written] = {}
    containers: dict[str, str | None] = {}
    """JSON objects and lists, by their keys: the text of an empty one, or None for a new one."""
    theirs: set[str] = set()
    """Slots that already held just what we would write, so that we added nothing."""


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
                f"{file} cannot be read ({error}). Delete it: removal will then take out only "
                "what is exactly as this version would write it."
            ) from None

    def save(self, data: DataFolder) -> None:
        file = os.path.join(data.path, FILE_NAME)
        if self.files or self.folders:
            # `json` escapes a name that is not UTF-8, which msgspec would refuse.
            write_private(file, json.dumps(msgspec.to_builtins(self), indent=1))
        else:
            Path(file).unlink(missing_ok=True)
