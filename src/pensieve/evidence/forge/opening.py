"""What a gate takes from outside the repository: the floor, a push's objects and a way to write."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from pensieve.core.errors import InvalidRequestError
from pensieve.core.lossless import as_bytes
from pensieve.core.paths import DataFolder
from pensieve.evidence.forge.auditor import Auditor
from pensieve.evidence.forge.policy import Floor, PolicyError, parse
from pensieve.evidence.forge.repository import Repository
from pensieve.evidence.forge.writing import Writer
from pensieve.evidence.ports import Caller, Role
from pensieve.evidence.remote.finding import Place, local_store, read_text
from pensieve.sources.git.command import unquoted

if TYPE_CHECKING:
    from pensieve.evidence.remote.line import Local

FLOOR = "PENSIEVE_EVIDENCE_FLOOR"
_LOCAL_IDENTITY = "forge:local"


def find_floor(named: str | None, environment: Mapping[str, str], repository: Repository) -> Floor:
    """The variable holds the TOML itself, or a file's path."""
    given = environment.get(FLOOR, "").strip()
    if not named and (not given or "=" in given or "\n" in given):
        return parse(as_bytes(given), Floor, FLOOR)
    path = os.path.expanduser(named or given)
    if repository.could_check_out(path):
        raise PolicyError(f"The floor {path} is in the repository, whose changes could lower it.")
    return parse(read_text(path, "The floor").encode(errors="replace"), Floor, path)


def quarantine(environment: Mapping[str, str]) -> list[str]:
    """Where git holds a push's objects until the hook has accepted them."""
    others = environment.get("GIT_ALTERNATE_OBJECT_DIRECTORIES", "").split(os.pathsep)
    folders = [environment.get("GIT_OBJECT_DIRECTORY", ""), *others]
    return [unquoted(each) for each in folders if each]


@contextmanager
def open_writer(
    auditor: Auditor, place: Place, store: str | None, data: DataFolder, daemon: "Local"
) -> Iterator[Writer]:
    """`store` is one that the caller reads directly."""
    name, rules = auditor.repository.name, auditor.rules
    own = local_store(data, os.environ)
    if not place.url and store and os.path.realpath(store) != os.path.realpath(own):
        raise InvalidRequestError(f"Only its sink can write to {store}. Name that with --sink.")
    if place.url or "://" in own:
        from pensieve.evidence.remote.sink import RemoteSink

        identity = None if place.url else _LOCAL_IDENTITY
        with RemoteSink(place, Role.FORGE, daemon, identity=identity) as remote:
            yield Writer(remote, remote.token().identity, name, rules)
        return
    from pensieve.evidence.sink.opening import open_folder_sink

    data.create()
    with open_folder_sink(Path(own), data.database) as sink:
        intake = sink.intake(Caller(_LOCAL_IDENTITY, Role.FORGE, None, "local"))
        yield Writer(intake, _LOCAL_IDENTITY, name, rules)
