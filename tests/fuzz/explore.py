"""Fuzzes the parsers for longer than a test may: `python -m explore [--seconds N] [TARGET…]`.

First atheris, guided by coverage, looks for a text that breaks a target's invariants. Then pieces
of the texts that it kept are repeated, to find one on which time grows faster than length.
"""

import argparse
import inspect
import os
import random
import resource
import signal
import subprocess
import sys
import tempfile
import time
import traceback
from functools import partial
from pathlib import Path

FOLDER = Path(__file__).parents[2] / ".fuzz"
_WATCHED = {
    "query": ["search.query"],
    "search": ["search.query", "search.filters", "search.candidates", "app.finder"],
    "wiki": ["memory.text"],
    "filters": ["workspace.tables.query", "workspace.tables.values", "cli.tables"],
    "redaction": ["core.redaction"],
    "shell": ["threads.shell"],
}
"""Whose coverage guides each target, other than the agents'. To watch all of it takes minutes."""
_MOST_BYTES = 3_000_000_000
_SHORT, _TIMES_LONGER, _NOTICED_SECONDS, _HANG_SECONDS = 5_000, 8, 0.03, 5


def text_of(data):
    return data.decode(errors="surrogateescape")


def bytes_of(text):
    return text.encode(errors="surrogatepass")


def cover(name, seconds):
    """It never returns: libFuzzer exits the process."""
    import atheris

    watched = [f"pensieve.{each}" for each in _WATCHED.get(name, ["sources.transcripts"])]
    from parsers import TARGETS
    from vocabulary import COMMON

    target = TARGETS[name]()
    # Its import hook takes no less than a whole package.
    for module in [each for key, each in sys.modules.items() if key.startswith(tuple(watched))]:
        holders = [module, *filter(inspect.isclass, vars(module).values())]
        members = (each for holder in holders for each in vars(holder).values())
        for function in set(filter(inspect.isfunction, members)):
            if function.__module__ == module.__name__:
                atheris.instrument_func(function)

    (corpus := FOLDER / name).mkdir(parents=True, exist_ok=True)
    for earlier in FOLDER.glob(f"{name}-failed-*"):
        earlier.rename(corpus / earlier.name)
    for number, seed in enumerate(target.seeds):
        (corpus / f"seed-{number}").write_bytes(bytes_of(seed))
    spelt = ("".join(f"\\x{byte:02x}" for byte in bytes_of(w)) for w in (*target.words, *COMMON))
    (words := FOLDER / f"{name}.dict").write_text("".join(f'"{each}"\n' for each in spelt))
    options = {"max_total_time": seconds, "dict": words, "artifact_prefix": f"{FOLDER}/{name}-"}
    options |= {"max_len": 1000, "timeout": 60, "verbosity": 0, "print_final_stats": 1}
    with target.setting() as setting:
        arguments = [name, str(corpus), *(f"-{key}={value}" for key, value in options.items())]
        atheris.Setup(arguments, partial(_try, name, lambda text: target.check(text, setting)))
        atheris.Fuzz()


def _try(name, check, data):
    """Keep the shortest text for each line that fails, and go on."""
    try:
        check(text_of(data))
    except Exception as error:
        last = traceback.extract_tb(error.__traceback__)[-1]
        file = FOLDER / f"{name}-failed-{Path(last.filename).stem}-{last.lineno}"
        if not file.exists():
            traceback.print_exc()
        if not file.exists() or len(data) < file.stat().st_size:
            file.write_bytes(data)


def _cost(read, text):
    """In seconds of this thread's own, which other work on the machine hardly changes."""
    began = time.thread_time()
    signal.setitimer(signal.ITIMER_VIRTUAL, _HANG_SECONDS)
    try:
        read(text)
    except (TimeoutError, MemoryError):
        return float("inf")
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return time.thread_time() - began


def _grows_too_fast(read, before, piece, after):
    def cost(length):
        return _cost(read, before + piece * (length // len(piece) + 1) + after)

    if (long := cost(_SHORT * _TIMES_LONGER)) < _NOTICED_SECONDS:
        return False
    # Linear is 8 times, and quadratic 64.
    return min(long, cost(_SHORT * _TIMES_LONGER)) >= 3 * _TIMES_LONGER * min(cost(_SHORT), 1)


def stretch(name, seconds):
    from parsers import TARGETS
    from vocabulary import COMMON

    def interrupt(*_):
        raise TimeoutError

    signal.signal(signal.SIGVTALRM, interrupt)
    resource.setrlimit(resource.RLIMIT_DATA, (_MOST_BYTES, _MOST_BYTES))
    target, chance, tried, found = TARGETS[name](), random.Random(), 0, 0
    kept = [text_of(each.read_bytes()) for each in (FOLDER / name).glob("*")]
    texts = [each for each in (*kept, *target.seeds) if not each[:5].partition("=")[0].isdigit()]
    with target.setting() as setting:
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            text = chance.choice(texts)
            start = chance.choice([chance.randint(0, len(text)), len(text)])
            words = chance.choices(chance.choice([target.words, COMMON]), k=chance.randint(1, 2))
            own = text[start : start + chance.randint(1, 20)]
            piece = chance.choice([own, "".join(words), words[0] + chance.choice(COMMON)]) or "a"
            before = text[:start] + chance.choice(["", chance.choice(target.words)])
            parts, tried = (before, piece, text[start:] * chance.randint(0, 1)), tried + 1
            if _grows_too_fast(lambda each: target.read(each, setting), *parts):
                found += 1
                print("Not linear: {!a} + {!a} * n + {!a}".format(*parts), flush=True)
    print(f"{name}: {tried:,} repeated pieces tried, {found} not linear")
    return bool(found)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", help="by default, all of those in parsers.py")
    parser.add_argument("--seconds", type=int, default=120, help="for each step of each target")
    parser.add_argument("--only", choices=["cover", "stretch"], help="one step of one target")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(HOME=home, TMPDIR=home)
        if asked.only:
            return {"cover": cover, "stretch": stretch}[asked.only](*asked.targets, asked.seconds)
        from parsers import TARGETS

        command = [sys.executable, __file__, f"--seconds={asked.seconds}", "--only"]
        names = asked.targets or TARGETS
        steps = [(step, name) for name in names for step in ("cover", "stretch")]
        failed = [" ".join(each) for each in steps if subprocess.run([*command, *each]).returncode]
        failed += [str(each) for name in names for each in FOLDER.glob(f"{name}-failed-*")]
        return "\n".join(["Failed:", *failed]) if failed else 0


if __name__ == "__main__":
    sys.exit(main())
