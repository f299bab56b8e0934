"""How to install an optional part."""

import shlex
import sys

from pensieve.core.errors import PensieveError


def extra_command(extra: str) -> str:
    # Without -e, pip would replace the clone's code by a copy that `git pull` does not update.
    if sys.platform == "win32":
        return f'"{sys.executable}" -m pip install -e ".[{extra}]"'
    return shlex.join([sys.executable, "-m", "pip", "install", "-e", f".[{extra}]"])


def missing_extra(what: str, extra: str) -> PensieveError:
    command = extra_command(extra)
    return PensieveError(f"{what} needs more packages. In Pensieve's clone, run: {command}")
