"""The entry point. An expected failure becomes one sentence on stderr and exit status 1."""

import io
import os
import sys
from importlib import import_module

from pensieve.cli.parser import parse
from pensieve.cli.terminal import tell
from pensieve.core.errors import PensieveError

_INTERRUPTED = 130


def main() -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    arguments = parse(sys.argv[1:])
    module, _, function = arguments.run.partition(".")
    try:
        status: int | None = getattr(import_module(f"pensieve.cli.{module}"), function)(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # `pensieve search … | head` is not a failure. Python would complain again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (PensieveError, OSError) as error:
        tell(f"pensieve: {error}")
        return 1
    except KeyboardInterrupt:
        return _INTERRUPTED
    return status or 0
