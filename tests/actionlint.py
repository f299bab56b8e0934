"""GitHub's workflows are linted by actionlint, and their shell by ShellCheck."""

import os
import subprocess

import pytest

from rig.programs import FOLDER

PLACE = FOLDER / "actionlint"
VERSION = "1.7.12"


def install():
    if not list(PLACE.glob(f"conda-meta/actionlint-{VERSION}-*.json")):
        create = ["micromamba", "create", "-y", "-q", "-p", PLACE, "-c", "conda-forge"]
        subprocess.run([*create, f"actionlint={VERSION}", "shellcheck"], check=True)


def lint(program, *arguments):
    """Returns its exit status and complaints."""
    if not (PLACE / "bin" / program).exists():
        message = f"{program} is not installed: run `PYTHONPATH=tests python -m actionlint`"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(message)
    environment = os.environ | {"PATH": f"{PLACE / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run([program, *arguments], env=environment, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


if __name__ == "__main__":
    install()
