"""The options that the commands share."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Collection
from pathlib import Path

from pensieve.sources.git.checkout import find_root

from .records import Task, load


def some_of(known: Collection[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        names = list(dict.fromkeys(name.strip() for name in text.split(",")))
        if not set(names) <= set(known):
            raise ArgumentTypeError(f"choose from {','.join(known)}")
        return names

    return parse


def positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise ArgumentTypeError("give a whole number above zero")
    return int(text)


def add_tasks(parser: ArgumentParser) -> None:
    parser.add_argument("--repo", default="all", help="a git repo; `all` is those of the tasks")
    parser.add_argument("--tasks", type=Path, default=Path("tasks-v2.jsonl"), metavar="FILE")


def add_drawing(parser: ArgumentParser, what: str) -> None:
    parser.add_argument("-n", type=positive, default=20, help=f"how many {what} (default: 20)")
    parser.add_argument("--seed", default="1", help="the same seed and code give the same draw")


def repos(arguments: Namespace) -> list[Path]:
    if arguments.repo != "all":
        if not (root := find_root(str(Path(arguments.repo).expanduser().resolve()))):
            raise SystemExit(f"{arguments.repo} is not in a git repo.")
        return [Path(root)]
    if not (named := sorted({Path(task.repo) for task in load(arguments.tasks, Task)})):
        raise SystemExit(f"{arguments.tasks} has no tasks yet, so name a repo with --repo.")
    return named
