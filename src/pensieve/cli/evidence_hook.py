"""`pensieve evidence hook`: hands an agent's event to the collector, and never gets in its way."""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace


def run(arguments: "Namespace") -> None:
    given = {
        f"--{name}": getattr(arguments, name) for name in ("agent", "scope", "profile", "data")
    }
    listen({flag: value for flag, value in given.items() if value})


def listen(options: dict[str, str]) -> None:
    """End the process with status 0 and no output, whatever happens."""
    try:
        # An agent gives a hook's output to its model, and a library may print a warning.
        for descriptor in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
        from pensieve.evidence.harness.hook import MOST_INPUT_BYTES, hear

        content = sys.stdin.buffer.read(MOST_INPUT_BYTES)
        # Too much is read to its end as well, so that the agent's write does not fail.
        while sys.stdin.buffer.read(1 << 20):
            continue
        hear(content, options, sys.argv[1:])
    finally:
        os._exit(0)
