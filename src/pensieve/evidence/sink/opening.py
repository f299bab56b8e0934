"""Puts a sink together, for a server or for a command that has none."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from sqlalchemy import Engine

from pensieve.blobs.disk import failures
from pensieve.blobs.locked.folder import UnlockedFolder
from pensieve.blobs.locked.opening import open_locked_store
from pensieve.core.database import open_database
from pensieve.core.paths import make_folder
from pensieve.core.vault import Vault
from pensieve.evidence.sink.keyring import Keyring
from pensieve.evidence.sink.retention import Limits
from pensieve.evidence.sink.sink import Sink


def open_sink(
    place: str,
    database: Engine,
    vault: Vault,
    seeds: str | None = None,
    limits: Limits | None = None,
) -> Sink:
    """`place` is a folder or `s3://BUCKET/PREFIX`, and `seeds` is PENSIEVE_EVIDENCE_SEED."""
    keyring = Keyring(partial(vault.sign, "evidence key"), seeds)
    return Sink(open_locked_store(place), database, keyring, limits)


@contextmanager
def open_folder_sink(folder: Path, database: str | None = None) -> Iterator[Sink]:
    """It may run beside a daemon's. Without a database's path, it keeps an index in the folder."""
    index = Path(database) if database else folder / ".index" / "pensieve.db"
    with failures():
        make_folder(index.parent)
    engine = open_database(str(index))
    try:
        with closing(Sink(UnlockedFolder(folder), engine, Keyring(None))) as sink:
            yield sink
    finally:
        engine.dispose()
