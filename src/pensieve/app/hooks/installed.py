"""Whether any agent will call a hook. Without one, nothing is worked out ahead."""

import os
import sys
from contextlib import suppress

from pensieve.agents.hooks import HOOK_FILES
from pensieve.agents.hosts import Machine

_SIGNS = (b" hook start --agent ", b'"pensieve@')
"""Our entry, or the plugin's in Claude Code's settings."""
_MOST_BYTES = 1_000_000


def hook_files() -> list[str]:
    machine = Machine(os.environ, sys.platform)
    return [str(hooks.path(machine)) for hooks in HOOK_FILES.values()]


def holds_our_hooks(path: str) -> bool:
    if os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as file:
            content = file.read(_MOST_BYTES)
            return any(sign in content for sign in _SIGNS)
    return False
