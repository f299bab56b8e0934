"""Starts one of Pensieve's own modules as a process that outlives its caller."""

import os
import subprocess
import sys


def start_module(
    module_and_arguments: list[str], output: int, environment: dict[str, str] | None = None
) -> "subprocess.Popen[bytes]":
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    return subprocess.Popen(
        # -P and the working directory keep a repo's own modules from being imported.
        [sys.executable, "-P", "-Xutf8", "-m", *module_and_arguments],
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=output,
        cwd=os.path.abspath(os.sep),
        env=environment,
        start_new_session=True,
        creationflags=flags,
    )
