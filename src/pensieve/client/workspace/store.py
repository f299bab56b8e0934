"""A store's `config.json`: the tokens of agents, filed under the origin that gave them."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pensieve.client.workspace.failures import NotConnectedError
from pensieve.client.workspace.project import Project, read_object
from pensieve.core.errors import SettingsError
from pensieve.core.lock import Lock
from pensieve.core.paths import write_private

_FORMAT = {"format": "pensieve-store/1"}
_LOCK = "store.lock"
_LOCK_SECONDS = 60


@dataclass(frozen=True, slots=True)
class Credential:
    agent: str
    name: str
    token: str = field(repr=False)


def credentials(project: Project) -> list[Credential]:
    """Return those for the project's server, and never another's."""
    filed = _read(project.store).get(project.key, {})
    return [Credential(agent, each["name"], each["token"]) for agent, each in filed.items()]


def save(project: Project, credential: Credential, forget: Sequence[Credential] = ()) -> None:
    """Call this inside `writing`."""
    filed = _read(project.store)
    kept = [*(each for each in credentials(project) if each not in forget), credential]
    filed[project.key] = {each.agent: {"name": each.name, "token": each.token} for each in kept}
    text = json.dumps(_FORMAT | {"credentials": filed}, indent=2)
    write_private(str(project.store / "config.json"), text + "\n")


def matching(known: Sequence[Credential], agent: str | None) -> list[Credential]:
    """`agent` is an id or a name. With none, all match."""
    by_id = [each for each in known if agent in (None, each.agent)]
    return by_id or [each for each in known if each.name.casefold() == str(agent).casefold()]


def choose(project: Project, known: Sequence[Credential], agent: str | None) -> Credential:
    if len(known := matching(known, agent or None)) == 1:
        return known[0]
    if known:
        listed = ", ".join(f"{each.agent} ({each.name})" for each in known)
        raise NotConnectedError(f"Several agents are connected — pass --agent <id>: {listed}")
    if agent:
        raise NotConnectedError(
            f"{agent} is not connected to {project.label}. Run: pensieve connect"
        )
    raise NotConnectedError(
        f"Not connected to {project.label}. Run: pensieve setup --server {project.server}"
    )


@contextmanager
def writing(project: Project) -> Iterator[None]:
    """Make the store, and keep other commands from changing it meanwhile."""
    check(project)
    store = project.store
    store.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = Lock(str(store / _LOCK))
    if not lock.acquire(_LOCK_SECONDS):
        raise SettingsError(f"Another command is still changing {store}.")
    try:
        # The store keeps itself out of git, whether or not `setup` was run.
        with suppress(FileExistsError), open(store / ".gitignore", "x") as ignore:
            ignore.write("*\n")
        yield
    finally:
        lock.release()


def check(project: Project) -> None:
    """Refuse a store in which writing would harm what is not Pensieve's."""
    store = project.store
    _read(store)
    _refuse_link(store / _LOCK)
    held = set(os.listdir(store)) if store.exists() else set()
    if project.is_store_outside and held and not held & {_LOCK, "config.json", "pensieve.db"}:
        raise SettingsError(
            f"{store} lies outside the project and holds other files, so it cannot be the store. "
            'Set "home" in .pensieverc.json to a folder of its own.'
        )


def _refuse_link(path: Path) -> None:
    if path.is_symlink():
        raise SettingsError(f"{path} is a link, which Pensieve does not follow. Delete it.")


def _read(store: Path) -> dict[str, dict[str, dict[str, str]]]:
    _refuse_link(path := store / "config.json")
    if not (values := read_object(path)):
        return {}
    filed: Any = values.get("credentials")
    with suppress(AttributeError, KeyError, TypeError):
        entries = [entry for agents in filed.values() for entry in agents.values()]
        if _FORMAT.items() <= values.items() and all(
            isinstance(each["name"], str) and is_token(each["token"]) for each in entries
        ):
            return dict(filed)
    raise SettingsError(
        f"{path} does not hold Pensieve's credentials, and was left as it is. "
        'Move it away, or set another "home" in .pensieverc.json.'
    )


def is_token(text: str) -> bool:
    return bool(text) and text.isascii() and text.isprintable() and " " not in text
