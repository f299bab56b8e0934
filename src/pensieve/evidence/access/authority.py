"""The key with which a person signs their authorizations. It stays in their own data folder."""

import os
from pathlib import Path

from pensieve.core.errors import SettingsError
from pensieve.core.paths import DataFolder, make_folder, write_private
from pensieve.evidence.format.keys import Signer


def own_signer(data: DataFolder) -> Signer:
    file = Path(data.path, "evidence", "authority.key")
    if not file.exists():
        make_folder(str(file.parent))
        write_private(str(file), os.urandom(32).hex())
    try:
        return Signer(bytes.fromhex(file.read_text()))
    except ValueError:
        raise SettingsError(f"{file} is not a key. Delete it, and a new one is made.") from None
