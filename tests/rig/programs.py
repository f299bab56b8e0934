"""The pinned clients, and where they are installed."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple


class Pin(NamedTuple):
    program: str
    package: str
    version: str


CLIENTS = {
    "claude-code": Pin("claude", "@anthropic-ai/claude-code", "2.1.358"),
    "codex": Pin("codex", "@openai/codex", "0.177.3"),
    "gemini": Pin("gemini", "@google/gemini-cli", "0.72.0"),
    "qwen": Pin("qwen", "@qwen-code/qwen-code", "0.24.4"),
    "pi": Pin("pi", "@earendil-works/pi-coding-agent", "1.10.0"),
}
TYPESCRIPT = Pin("tsc", "typescript", "7.1.2")
"""It checks our extension against Pi's types."""
OLDEST_NODE = (22, 19)

# Read on import, because tests run without the PENSIEVE_ variables.
FOLDER = Path(os.environ.get("PENSIEVE_RIG") or Path(__file__).parents[2] / ".rig").resolve()
NODE, NPM = FOLDER / "node", FOLDER / "npm"
BIN = NPM / "node_modules" / ".bin"
TSC = FOLDER / "typescript" / "node_modules" / ".bin" / TYPESCRIPT.program


def program(name):
    """The rig's own copy, never one that the machine has."""
    return BIN / CLIENTS[name].program


def search_path():
    return os.pathsep.join([str(BIN), str(NODE / "bin"), os.environ["PATH"]])


def install():
    if _node_version() < OLDEST_NODE:
        if not shutil.which("micromamba"):
            raise SystemExit(
                "Put Node {}.{} or later, or micromamba, on PATH.".format(*OLDEST_NODE)
            )
        create = ["micromamba", "create", "-y", "-q", "-p", NODE, "-c", "conda-forge", "nodejs=22"]
        subprocess.run(create, check=True)
    _install(FOLDER / "typescript", [TYPESCRIPT])
    if _install(NPM, CLIENTS.values()):
        # The one install script that is needed: it puts the native program in place.
        _npm(NPM, "rebuild", CLIENTS["claude-code"].package)


def _install(folder, pins):
    """Tells whether there was anything to do."""
    if all(_installed_version(folder, pin) == pin.version for pin in pins):
        return False
    folder.mkdir(parents=True, exist_ok=True)
    options = ["--save-exact", "--no-package-lock", "--no-audit", "--no-fund", "--ignore-scripts"]
    _npm(folder, "install", *options, *(f"{pin.package}@{pin.version}" for pin in pins))
    return True


def _npm(folder, *arguments):
    environment = os.environ | {"PATH": search_path()}
    subprocess.run(["npm", "--prefix", folder, *arguments], env=environment, check=True)


def _node_version():
    if not (node := shutil.which("node", path=search_path())):
        return ()
    version = subprocess.check_output([node, "--version"], text=True)
    return tuple(int(part) for part in version.lstrip("v").split(".")[:2])


def _installed_version(folder, pin):
    manifest = folder / "node_modules" / pin.package / "package.json"
    return json.loads(manifest.read_text())["version"] if manifest.exists() else None
