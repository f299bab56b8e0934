"""The entry point. An expected failure becomes one sentence on stderr and exit status 1."""

import io
import os
import sys

from pensieve.core.errors import PensieveError

_INTERRUPTED = 130
_HOOK_OPTIONS = ("--agent", "--data", "--port")
_VALUED = (*_HOOK_OPTIONS, "--scope", "--profile")


def main() -> int:
    words, options = _read_plainly(sys.argv[1:])
    # Argparse would double a hook's time, and its status for bad arguments blocks an agent.
    if words[:1] == ["hook"] and not options.keys() & {"-h", "--help"}:
        from pensieve.cli.hook import answer

        answer(" ".join(words[1:]), *map(options.get, _HOOK_OPTIONS))
    if words[:2] == ["evidence", "hook"] and not options.keys() & {"-h", "--help"}:
        from pensieve.cli.evidence_hook import listen

        listen(options)
    return _run_command()


def _read_plainly(argv: list[str]) -> tuple[list[str], dict[str, str]]:
    """Tell words from options, as far as a hook needs."""
    words, options, rest = [], {}, iter(argv)
    for word in rest:
        if word in _VALUED:
            options[word] = next(rest, "")
        elif word.startswith("-") and word != "--repos":
            name, _, value = word.partition("=")
            options[name] = value
        else:
            words.append(word)
    return words, options


def _split_off_script(argv: list[str]) -> tuple[list[str], list[str]]:
    """What follows the file of `run` is the script's, even `--` or `--help`."""
    for end in range(2, len(argv)):
        words, _ = _read_plainly(argv[:end])
        if len(words) == 2:
            return (argv[:end], argv[end:]) if words[0] == "run" else (argv, [])
    return argv, []


def _open_closed_streams() -> None:
    """After `>&-`, the next file to be opened would take stdout's number, and get its output."""
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:
            os.set_inheritable(descriptor := os.open(os.devnull, os.O_RDWR), True)
            setattr(sys, name, os.fdopen(descriptor, "r" if name == "stdin" else "w"))


def _run_command() -> int:
    from importlib import import_module

    from pensieve.cli.parser import parse
    from pensieve.cli.terminal import tell

    _open_closed_streams()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace", newline="\n")
    ours, scripts = _split_off_script(sys.argv[1:])
    arguments = parse(ours)
    if scripts:
        arguments.arguments = scripts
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
    except Exception as error:
        from pensieve.core.failures import explained

        if not (known := explained(error)):
            raise
        tell(f"pensieve: {known}")
        return 1
    return status or 0
