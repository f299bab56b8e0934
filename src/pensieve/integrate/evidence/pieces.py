"""The files that a collector is made of, in each scope."""

import json
import os
import re
import shlex
import sys
from collections.abc import Callable, Sequence
from hashlib import sha256
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple

from pensieve.agents.editing.jsonc import Keys
from pensieve.core.quoting import shell_line
from pensieve.evidence.harness import scopes
from pensieve.evidence.harness.harnesses import Harness
from pensieve.integrate.catalog import Edit
from pensieve.integrate.evidence import requirements
from pensieve.integrate.json_slots import JsonSlot

_SECONDS, _LAST_SECONDS = 60, 3
"""A long result takes a while to mask. Codex allows its last hook no longer."""
_OURS = re.compile(r"\bevidence hook --agent [\w-]+ --scope ")
_PROFILE_HEAD = (
    "# From `pensieve evidence install`. Uninstalling removes it, unless it has changed: "
)


class Rewrite(NamedTuple):
    """A file whose text shows what in it is ours. Either function may raise `ValueError`."""

    path: Path
    add: Callable[[str], str]
    remove: Callable[[str], str]
    """An empty text deletes the file."""
    mode: int = 0o644


class _Hook(JsonSlot):
    def __init__(self, event: str, handler: dict[str, Any]) -> None:
        super().__init__(
            f"the {event} hook for evidence", ("hooks", event), None, {"hooks": [handler]}
        )
        self._handler = handler

    def _locate(self, container: Any) -> Keys | None:
        for index, group in enumerate(container):
            handlers = group.get("hooks") if isinstance(group, dict) else None
            for inner, handler in enumerate(handlers if isinstance(handlers, list) else ()):
                if isinstance(handler, dict) and _OURS.search(str(handler.get("command"))):
                    # The user may have put a command of their own in our group.
                    return (index,) if len(group["hooks"]) == 1 else (index, "hooks", inner)
        return None

    def _value_for(self, keys: Keys) -> Any:
        return self._handler if len(keys) > 3 else self.wanted

    def find(self, text: str) -> Any:
        found = super().find(text)
        return found if found is None or "hooks" in found else {"hooks": [found]}

    def replaceable_source(self, text: str) -> str | None:
        return self._source(text)


def local_pieces(harness: Harness, file: str, words: Sequence[str]) -> list[Edit | Rewrite]:
    """For a user or a project. `words` run the hook."""
    if harness.name == "pi":
        return [*_extension(Path(file), words)]
    slots = tuple(_Hook(event, each) for event, each in _handlers(harness, words).items())
    return [Edit(Path(file), slots, harness.name, folder=os.path.dirname(file))]


def managed_pieces(
    harness: Harness, root: str, words: Sequence[str], is_only: bool
) -> list[Edit | Rewrite]:
    file, handlers = (
        Path(scopes.under(root, scopes.MANAGED_FILES[harness.name])),
        _handlers(harness, words),
    )
    if harness.name == "codex":

        def add(text: str) -> str:
            return requirements.with_hooks(text, handlers, is_only)

        return [Rewrite(file, add, requirements.without_hooks)]
    if harness.name == "pi":
        script = _content("launcher.sh").replace("@EXTENSION@", scopes.PI_EXTENSION)
        launcher = _whole(Path(scopes.under(root, scopes.PI_LAUNCHER)), script, 0o755)
        return [*_extension(file, words), launcher]
    settings: dict[str, Any] = {scopes.MANAGED_ONLY[harness.name]: True} if is_only else {}
    settings["hooks"] = {event: [{"hooks": [each]}] for event, each in handlers.items()}
    return [_whole(file, json.dumps(settings, indent=2) + "\n")]


def profile_piece(root: str, profile: str | None) -> Rewrite:
    """There always is one, or the user's own would apply. None keeps the one that is there."""

    def is_untouched(text: str) -> bool:
        return text == _stamped(text.partition("\n")[2])

    def add(text: str) -> str:
        if text and (profile is None or text in (profile, _stamped(profile))):
            return text
        if text and not is_untouched(text):
            raise ValueError("it was written or changed by hand. Edit it there, or delete it first")
        return _stamped(profile or "")

    path = Path(scopes.under(root, scopes.PROFILE))
    return Rewrite(path, add, lambda text: "" if is_untouched(text) else text)


def _stamped(profile: str) -> str:
    return f"{_PROFILE_HEAD}{sha256(profile.encode()).hexdigest()[:12]}\n{profile}"


def _handlers(harness: Harness, words: Sequence[str]) -> dict[str, dict[str, Any]]:
    if sys.platform == "win32" and harness.name == "codex":
        line = f"& {shell_line(words)}"
    else:
        # Status 2 blocks the agent, and a broken or older install might exit with it.
        line = f"{shlex.join(words)} || true"
    return {
        event: {
            "type": "command",
            "command": line,
            "timeout": _LAST_SECONDS if (harness.name, step) == ("codex", "end") else _SECONDS,
        }
        for event, step in harness.events.items()
    }


def _extension(command: Path, words: Sequence[str]) -> list[Rewrite]:
    return [
        _whole(command, json.dumps({"command": [*words]}) + "\n"),
        _whole(command.with_name("index.ts"), _content("index.ts")),
    ]


def _whole(path: Path, content: str, mode: int = 0o644) -> Rewrite:
    def is_ours(text: str) -> bool:
        return bool(re.search(r'evidence(?: |", ")(?:hook|uninstall)', text))

    def add(text: str) -> str:
        if text and not is_ours(text):
            raise ValueError(
                "it is another program's. Move that to a folder later on PATH"
                if mode & 1
                else "it is not Pensieve's"
            )
        return content

    return Rewrite(path, add, lambda text: "" if is_ours(text) else text, mode)


def _content(name: str) -> str:
    return (resources.files("pensieve.integrate") / "content" / "pi-evidence" / name).read_text(
        "utf-8"
    )
