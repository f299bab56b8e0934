"""The one place that runs git.

We open repos that the user merely downloaded, so nothing in a repo's own config may start a
program. We also run while the user commits, so we take no lock and write nothing.
"""

import codecs
import os
import shutil
import subprocess
from collections.abc import Mapping

from pensieve.core.errors import GitError, GitTimeoutError
from pensieve.core.lossless import as_bytes, as_text
from pensieve.core.programs import run

TIMEOUT_SECONDS = 60
BRIEF_SECONDS = 20
"""For the questions that a list of threads waits on."""

_SAFE_CONFIG = {
    "core.fsmonitor": "",
    "core.hooksPath": os.devnull,
    "core.untrackedCache": "false",
    "log.showSignature": "false",
    "log.follow": "false",
    # A larger file is compared by its id, as a binary one is.
    "core.bigFileThreshold": "2m",
    "diff.suppressBlankEmpty": "false",
    "submodule.recurse": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
}
_SAFE_ENVIRONMENT = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_SSH_COMMAND": "ssh -o BatchMode=yes",
    # A partial clone would otherwise fetch what it lacks, through a program that it names.
    "GIT_NO_LAZY_FETCH": "1",
    # Into a pipe, a log is otherwise written a commit at a time, and read so too.
    "GIT_FLUSH": "0",
    "LC_ALL": "C",
}
# The daemon may have been started from a git hook, whose variables point at one repo.
_INHERITED = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH")


def git(
    root: str,
    *arguments: str,
    stdin: str = "",
    reads_files: bool = False,
    seconds: float | None = None,
    most_bytes: int | None = None,
    protocols: str = "none",
    config: Mapping[str, str] | None = None,
    is_background: bool = False,
    more_objects: str = "",
) -> str:
    """Return a command's output. Exit status 1, git's "none found", is not a failure.

    `reads_files` is for commands that compare working files, since those run content filters.
    `protocols` are those by which it may reach another repo.
    `more_objects` is a folder of objects to read beside the repo's own.
    """
    config, seconds = {**(config or {}), **_SAFE_CONFIG}, seconds or TIMEOUT_SECONDS
    if reads_files:
        asked = ("config", "-z", "--name-only", "--get-regexp", r"^filter\.")
        for key in records(git(root, *asked, seconds=seconds)):
            config[key] = "false" if key.endswith(".required") else ""
    # Git before 2.31 ignores config in the environment, so the worst is shut off here too.
    command = ["git", "--no-pager", "-C", root, "--work-tree=.", "-c", "core.fsmonitor="]
    if is_background and os.name != "nt" and shutil.which("nice") and shutil.which("git"):
        command = ["nice", "-n", "15", *command]
    try:
        environment = _environment(root, config) | {"GIT_ALLOW_PROTOCOL": protocols}
        if more_objects:
            # In quotes, since a colon would otherwise end it.
            escaped = more_objects.replace("\\", "\\\\").replace('"', '\\"')
            environment["GIT_ALTERNATE_OBJECT_DIRECTORIES"] = f'"{escaped}"'
        done = run([*command, *arguments], environment, seconds, as_bytes(stdin), most_bytes)
    except FileNotFoundError:
        raise GitError("git is not installed, or is not on the daemon's PATH.") from None
    except subprocess.TimeoutExpired:
        raise GitTimeoutError(f"git {arguments[0]} took over {seconds:g} s in {root}.") from None
    if done.returncode not in (0, 1):
        reason = " ".join(done.stderr.decode(errors="replace").split())
        raise GitError(f"git {arguments[0]} failed in {root}: {reason}")
    return as_text(done.stdout)


def readable(name: str) -> str:
    """Return a name from git as text that JSON can hold."""
    return name if name.isascii() else as_bytes(name).decode(errors="replace")


def unquoted(name: str) -> str:
    """Return a path that git printed without `-z`, and so may have put in quotes."""
    if not name.startswith('"'):
        return name
    return as_text(codecs.escape_decode(as_bytes(name[1:-1]))[0])


def records(output: str) -> list[str]:
    """Split the output of a command run with `-z`."""
    return [record for record in output.split("\0") if record]


def _environment(root: str, config: Mapping[str, str]) -> dict[str, str]:
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or k in _INHERITED}
    # A broken .git must fail, and not lead git to a repo further up.
    ours = {"GIT_CEILING_DIRECTORIES": os.path.dirname(root), "GIT_CONFIG_COUNT": str(len(config))}
    for number, (key, value) in enumerate(config.items()):
        ours |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return inherited | _SAFE_ENVIRONMENT | ours
