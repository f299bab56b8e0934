"""Adds tasks that come straight from the code: names, error messages and half-remembered names.

    python bench/exact_tasks.py [--repo PATH] [--tasks FILE] [-n 20] [--seed 1]

It needs no agent. docs/agent-benchmarks.md is the manual.
"""

import argparse
from itertools import islice

from lookups import options
from lookups.drawing import Code
from lookups.records import Task, append, load


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    options.add_tasks(parser)
    options.add_drawing(parser, "of each style")
    arguments = parser.parse_args()
    known = {task.id for task in load(arguments.tasks, Task)}
    for repo in options.repos(arguments):
        code = Code(repo, arguments.seed)
        styles = {"ident": code.names(), "literal": code.messages(), "mixed": code.mixes()}
        for style, draw in styles.items():
            tasks = {task.id: task for task in islice(draw, arguments.n)}
            new = [task for id, task in tasks.items() if id not in known]
            for task in new:
                append(arguments.tasks, task)
            print(f"{repo.name}: {len(tasks)} {style} tasks, {len(new)} of them new.")


if __name__ == "__main__":
    main()
