"""Gives a terminal over to an agent, with no shell in between."""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import suppress

from pensieve.core.errors import NotFoundError
from pensieve.core.programs import find_program

_MEANS_SOMETHING_TO_CMD = frozenset('&|<>^%"!\n\r()')


def hand_over(command: list[str], folder: str) -> int:
    """Run a command in a folder, in place of this process where the system can."""
    if not (program := find_program(command[0])):
        raise NotFoundError(f"`{command[0]}` is not on the PATH.")
    program = os.path.abspath(program)
    os.chdir(folder)
    os.environ["PWD"] = folder
    if sys.platform != "win32":
        sys.stdout.flush()
        os.execv(program, command)
    if not program.lower().endswith((".cmd", ".bat")):
        return subprocess.call([program, *command[1:]])
    with tempfile.TemporaryDirectory(prefix="pensieve-start-") as box:
        return subprocess.call([program, *for_batch_file(command[1:], box)])


def for_batch_file(arguments: list[str], box: str) -> list[str]:
    """npm's launchers pass their arguments through cmd.exe, so a prompt goes by way of a file."""
    if _MEANS_SOMETHING_TO_CMD.isdisjoint("".join(arguments)):
        return arguments
    with open(path := os.path.join(box, "prompt.txt"), "w", encoding="utf-8") as file:
        file.write(arguments[-1])
    return [*arguments[:-1], f"My request is in the file {path}. Read it first."]


def _main(file: str) -> int:
    try:
        with open(file, encoding="utf-8") as text:
            order = json.load(text)
        os.remove(file)
        return hand_over(order["command"], order["folder"])
    except (OSError, NotFoundError) as error:
        # The window would close before anyone had read this.
        with suppress(EOFError):
            input(f"pensieve: {error}\nPress Enter to close.")
        return 1


if __name__ == "__main__":
    sys.exit(_main(sys.argv[1]))
