"""Makes .venv for `./run` (argument `run`) or for `./check` (`dev`), at the pinned versions."""

import fcntl
import re
import subprocess
import sys
import threading
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
TICK_SECONDS = 1 if sys.stderr.isatty() else 10


def was_made_here(ready: Path) -> bool:
    """A venv holds absolute paths, so one that was moved is of no use."""
    return ready.exists() and ready.read_text() == f"{ROOT}\n" and (VENV / "bin/python").exists()


def is_current(ready: Path) -> bool:
    inputs = (ROOT / "constraints.txt", ROOT / "pyproject.toml")
    return was_made_here(ready) and all(
        ready.stat().st_mtime > each.stat().st_mtime for each in inputs
    )


class Progress:
    """Says what is going on, and for how long. On a terminal it keeps to one line."""

    def __init__(self, doing: str) -> None:
        self.doing = doing
        self._began, self._done = time.monotonic(), threading.Event()
        self._thread = threading.Thread(target=self._tick)

    def __enter__(self) -> "Progress":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()

    def _tick(self) -> None:
        wipe, end = ("\r\x1b[K", "") if sys.stderr.isatty() else ("", "\n")
        while not self._done.is_set():
            line = f"{time.monotonic() - self._began:4.0f} s  {self.doing}"
            print(wipe + line, end=end, file=sys.stderr, flush=True)
            self._done.wait(TICK_SECONDS)
        print(wipe, end="", file=sys.stderr, flush=True)


def run(command: list[str | Path], progress: Progress) -> str | None:
    """Follow pip's stages. Return the end of the output if the command fails."""
    output, fetched = "", 0
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "errors": "replace"}
    with subprocess.Popen(command, cwd=ROOT, **pipes) as process:
        for line in process.stdout:
            output += line
            if found := re.match(r"Collecting ([\w.-]+)", line):
                fetched += 1
                progress.doing = f"Fetching package {fetched}: {found[1]}"
            elif line.startswith("Installing collected packages"):
                progress.doing = f"Installing {line.count(',') + 1} packages"
    return output[-4000:] if process.returncode else None


def install(purpose: str) -> None:
    print("Setting up .venv, which takes a minute and happens once.", flush=True)
    python, target = VENV / "bin" / "python", ".[dev]" if purpose == "dev" else "."
    pip = [python, "-u", "-m", "pip", "--disable-pip-version-check", "install"]
    failure = None
    with Progress("Making the environment") as progress:
        # This command says for itself what to install where the system's Python lacks pip.
        if not was_made_here(VENV / "ready-run"):
            failure = run([sys.executable, "-m", "venv", "--clear", VENV], progress)
        if failure is None:
            progress.doing = "Reading the list of packages"
            failure = run([*pip, "--constraint", "constraints.txt", "--editable", target], progress)
        if failure is None:
            progress.doing = "Compiling"
            run([python, "-m", "compileall", "-q", ROOT / "src"], progress)
    if failure is not None:
        sys.exit(f"{failure}\nSetting up .venv failed.")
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
