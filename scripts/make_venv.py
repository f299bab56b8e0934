"""Makes .venv for `./run` (argument `run`) or for `./check` (`dev`), at the pinned versions."""

import fcntl
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"


def is_current(ready: Path) -> bool:
    inputs = (ROOT / "constraints.txt", ROOT / "pyproject.toml")
    return (
        ready.exists()
        and (VENV / "bin" / "python").exists()
        and ready.read_text() == f"{ROOT}\n"
        and all(ready.stat().st_mtime > each.stat().st_mtime for each in inputs)
    )


def install(purpose: str) -> None:
    print("Setting up .venv, which takes a minute and happens once.", flush=True)
    marker = VENV / "ready-run"
    # A venv holds absolute paths, so one that was moved or half made is started afresh.
    if not (
        marker.exists() and marker.read_text() == f"{ROOT}\n" and (VENV / "bin" / "python").exists()
    ):
        venv.create(VENV, clear=True, symlinks=True, with_pip=True)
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
