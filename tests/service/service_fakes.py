"""Stand-ins for the three systems' service managers."""

import shlex
import sys

import pytest

from support import write

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it needs systemd")

PYTHON = sys.executable
AWKWARD = """a b%h$HOME${X}$$'"\\n&<>;=é中"""

FAKE = r'''
"""systemctl and launchctl, as far as Pensieve uses them. It supervises nothing."""
import os, plistlib, re, shlex, subprocess, sys
from pathlib import Path

state = Path(__file__).parent
verb, *words = [word for word in sys.argv[1:] if word != "--user"]
units = Path.home() / ".config/systemd/user"
name = os.path.basename(words[-1]).removesuffix(".plist") if words else ""
link, loaded, off = units / "default.target.wants" / name, state / f"{name}.job", state / "off"


def start(command, environment):
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    subprocess.Popen(command, env=environment, cwd="/", start_new_session=True, **quiet)


def values(key):
    lines = re.findall(rf"^{key}=(.*)", (units / name).read_text("utf-8"), re.M)
    return [word.replace("%%", "%") for line in lines for word in shlex.split(line)]


if (state / "absent").exists() or (state / f"refuses-{verb}").exists():
    sys.exit(f"Failed to {verb}.")
match Path(__file__).name, verb:
    case "systemctl", "enable":
        link.parent.mkdir(exist_ok=True)
        link.is_symlink() or link.symlink_to(words[0])
    case "systemctl", "disable":
        link.unlink(missing_ok=True)
    case "systemctl", "is-enabled":
        print("enabled" if link.exists() else "disabled")
        sys.exit(not link.exists())
    case "systemctl", "restart":
        command = [word.replace("$$", "$") for word in values("ExecStart")]
        start(command, dict(each.split("=", 1) for each in values("Environment")))
    case "systemctl", "show-environment" | "reset-failed" | "stop" | "daemon-reload":
        pass
    case "launchctl", "print":
        sys.exit(113 if words[0].count("/") == 2 and not loaded.exists() else 0)
    case "launchctl", "print-disabled":
        print('\t"local.pensieve" => ' + ("disabled" if off.exists() else "enabled"))
    case "launchctl", "enable" | "disable":
        off.touch() if verb == "disable" else off.unlink()
    case "launchctl", "bootstrap":
        if loaded.exists() or off.exists():
            sys.exit("Bootstrap failed: 5: Input/output error")
        loaded.touch()
        job = plistlib.loads(Path(words[1]).read_bytes())
        start(job["ProgramArguments"], job["EnvironmentVariables"])
    case "launchctl", "bootout":
        loaded.unlink() if loaded.exists() else sys.exit(3)
    case "launchctl", "kickstart":
        sys.exit(not loaded.exists())
    case _:
        sys.exit(f"Unknown command {verb}.")
'''


class FakeRegistry(dict):
    def get(self, key, name):
        return super().get((key, name))

    def set(self, key, name, text):
        self[key, name] = text

    def delete(self, key, name):
        self.pop((key, name), None)


def script(path, text):
    write(path.parent, {path.name: text})
    path.chmod(0o755)
    return path


def python_in(folder):
    """This interpreter and its packages, at another path."""
    for name in ("python", "pythonw.exe"):
        script(folder / name, f'#!/bin/sh\nexec {shlex.quote(PYTHON)} "$@"\n')
    return str(folder / "python")


def files_in(home):
    found = (path for path in home.rglob("*") if path.is_symlink() or path.is_file())
    return [path for path in found if ".pensieve" not in path.parts]
