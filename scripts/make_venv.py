"""Makes .venv for `./run` (argument `run`) or for `./check` (`dev`), at the pinned versions."""

import fcntl
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"


def was_made_here(ready: Path) -> bool:
    """A venv holds absolute paths, so one that was moved is of no use."""
    return ready.exists() and ready.read_text() == f"{ROOT}\n" and (VENV / "bin/python").exists()


def is_current(ready: Path) -> bool:
    inputs = (ROOT / "constraints.txt", ROOT / "pyproject.toml")
    return was_made_here(ready) and all(
        ready.stat().st_mtime > each.stat().st_mtime for each in inputs
    )


def install(purpose: str) -> None:
    print("Setting up .venv, which takes a minute and happens once.", flush=True)
    # This command says for itself what to install where the system's Python lacks pip.
    create = [sys.executable, "-m", "venv", "--clear", str(VENV)]
    if not was_made_here(VENV / "ready-run") and subprocess.run(create, check=False).returncode:
        sys.exit(1)
    target = ".[dev]" if purpose == "dev" else "."
    pip = [VENV / "bin" / "python", "-m", "pip", "--disable-pip-version-check", "install"]
    options = ["--constraint", "constraints.txt", "--editable", target]
    done = subprocess.run([*pip, *options], cwd=ROOT, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{done.stdout[-2000:]}{done.stderr[-2000:]}\nInstalling the dependencies failed.")
    subprocess.run([VENV / "bin" / "python", "-m", "compileall", "-q", ROOT / "src"], check=False)
    for name in {"run", purpose}:
        (VENV / f"ready-{name}").write_text(f"{ROOT}\n")


def main() -> None:
    # Several agents may each start `./run mcp` at the same moment.
    with (ROOT / ".venv.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not is_current(VENV / f"ready-{sys.argv[1]}"):
            install(sys.argv[1])


if __name__ == "__main__":
    main()
