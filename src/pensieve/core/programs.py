"""Runs a helper program, such as git, so that neither it nor its children outlast their time."""

import os
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress

_MARK = "PENSIEVE_HELPER"


class TooMuchOutputError(Exception):
    pass


def run(
    command: Sequence[str],
    environment: Mapping[str, str],
    seconds: float,
    stdin: bytes = b"",
    most_bytes: int | None = None,
) -> subprocess.CompletedProcess[bytes]:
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
