"""Runs a function where there is only loopback, a scratch home and a clean environment."""

import contextlib
import fcntl
import importlib
import json
import os
import shutil
import signal
import socket
import struct
import subprocess
import sys
from pathlib import Path

from rig import programs

# Clients obey these whatever HOME is.
SYSTEM_SETTINGS = ("/etc/claude-code", "/etc/codex", "/etc/gemini-cli", "/etc/qwen-code")
SIOCSIFFLAGS, IFF_UP = 0x8914, 1


def call(function, folder, *arguments, seconds=400):
    """Calls `function(folder, *arguments)` with HOME at folder/home. JSON goes in and comes out."""
    folder = folder.resolve()
    before = set(folder.glob("*"))
    # Driving another program's interface can fail on timing. What it wrote is never judged twice.
    with contextlib.suppress(AssertionError):
        return _call_once(function, folder, arguments, seconds)
    for made in set(folder.glob("*")) - before:
        (shutil.rmtree if made.is_dir() else os.remove)(made)
    return _call_once(function, folder, arguments, seconds)


def _call_once(function, folder, arguments, seconds):
    for name in ("home", "tmp"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    environment = {
        "HOME": str(folder / "home"),
        "TMPDIR": str(folder / "tmp"),
        "PATH": programs.search_path(),
        "LANG": "C.UTF-8",
        "TZ": "UTC",
        "SHELL": "/bin/bash",
        "GIT_CONFIG_NOSYSTEM": "1",
        "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
        "PENSIEVE_RIG": str(programs.FOLDER),
    }
    unshare = ["unshare", "--net", "--mount", "--uts", *(["-r"] if os.geteuid() else [])]
    job = json.dumps([function.__module__, function.__name__, str(folder), arguments])
    process = subprocess.Popen(
        [*unshare, sys.executable, "-m", __name__, job],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        assert process.wait(seconds) == 0, "the run in the sandbox failed: see its output"
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
    return json.loads((folder / "result.json").read_text())


def raise_loopback():
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


def _enter(module, function, folder, arguments):
    raise_loopback()
    socket.sethostname("localhost")
    for settings in filter(os.path.isdir, SYSTEM_SETTINGS):
        subprocess.run(["mount", "-t", "tmpfs", "none", settings], check=True)
    del os.environ["PYTHONPATH"]
    result = getattr(importlib.import_module(module), function)(Path(folder), *arguments)
    Path(folder, "result.json").write_text(json.dumps(result))


if __name__ == "__main__":
    _enter(*json.loads(sys.argv[1]))
