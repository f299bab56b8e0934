"""Runs a helper program, such as git, so that neither it nor its children outlast their time."""

import errno
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress

_MARK = "PENSIEVE_HELPER"


class TooMuchOutputError(Exception):
    pass


def find_program(name: str, path: str | None = None) -> str | None:
    """Windows, and `shutil.which` there, would first look in the current folder: a repo, maybe."""
    if sys.platform != "win32" or os.path.dirname(name):
        return shutil.which(name, path=path)
    endings = (os.environ.get("PATHEXT") or ".com;.exe;.bat;.cmd").lower().split(";")
    has_one = os.path.splitext(name)[1].lower() in filter(None, endings)
    names = [name] if has_one else [name + ending for ending in endings if ending]
    folders = (os.environ.get("PATH", "") if path is None else path).split(os.pathsep)
    files = (os.path.join(at, each) for at in folders if os.path.isabs(at) for each in names)
    return next(filter(os.path.isfile, files), None)


def startable(command: Sequence[str], ending: str = "") -> Sequence[str]:
    """Windows by itself would look in the current folder, and would miss `npm.cmd`."""
    if sys.platform != "win32":
        return command
    if not (program := find_program(command[0] + ending)):
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), command[0])
    return [program, *command[1:]]


def run(
    command: Sequence[str],
    environment: Mapping[str, str],
    seconds: float,
    stdin: bytes = b"",
    most_bytes: int | None = None,
) -> subprocess.CompletedProcess[bytes]:
    # Never a batch file, since cmd.exe would then read a repo's names as commands.
    command = startable(command, ".exe")
    with ExitStack() as stack:
        # Output that may be vast goes to disk, where its size is known before it is read.
        spool = stack.enter_context(tempfile.TemporaryFile()) if most_bytes else None
        pipe, marked = subprocess.PIPE, {**environment, _MARK: "1"}
        process = stack.enter_context(
            subprocess.Popen(command, stdin=pipe, stdout=spool or pipe, stderr=pipe, env=marked)
        )
        try:
            output, errors = process.communicate(stdin, timeout=seconds)
        except (subprocess.TimeoutExpired, KeyboardInterrupt):
            end_helpers(process.pid)
            process.kill()
            raise
        if spool and most_bytes:
            if os.fstat(spool.fileno()).st_size > most_bytes:
                raise TooMuchOutputError
            spool.seek(0)
            output = spool.read()
    return subprocess.CompletedProcess(command, process.returncode, output, errors)


def end_helpers(parent: int) -> None:
    """Kill the helpers below a process. An editor or a terminal that it opened is left alone."""
    # Imported here, since a hook runs git and has no time for it.
    import psutil

    with suppress(psutil.Error):
        for child in psutil.Process(parent).children(recursive=True):
            with suppress(psutil.Error):
                if _MARK in child.environ():
                    child.kill()
