"""Puts each task to the agent in each arm, and keeps every outcome as it comes."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from .home import ARMS, AgentError, Home
from .records import RULES, Outcome, Task, append, named_file
from .workspace import Workspace

_MOST_FAILURES_IN_A_ROW = 3


class Attempt(NamedTuple):
    task: Task
    repeat: int
    arm: str


def schedule(tasks: Sequence[Task], arms: Sequence[str], repeats: int) -> Iterator[Attempt]:
    """The arms take turns at going first, so that none always finds the provider's cache warm."""
    for repeat in range(repeats):
        for number, task in enumerate(tasks):
            first = (number + repeat) % len(arms)
            yield from (Attempt(task, repeat, arm) for arm in (*arms[first:], *arms[:first]))


def left_to_do(attempts: Iterator[Attempt], outcomes: Sequence[Outcome]) -> list[Attempt]:
    done = {(each.task, each.repeat, each.arm) for each in outcomes}
    return [each for each in attempts if (each.task.id, each.repeat, each.arm) not in done]


def run(
    attempts: Sequence[Attempt], home: Home, space: Workspace, batch: str, results: Path
) -> None:
    failures = 0
    for number, (task, repeat, arm) in enumerate(attempts, 1):
        lead = f"{number}/{len(attempts)} {arm:<6} {task.style:<7}"
        space.restore()
        home.equip(ARMS[arm], RULES, space.pensieve)
        if ARMS[arm].has_server:
            # The daemon's first answer, and the first after its model has left memory, are slow.
            space.box.call_tool(space.repo, "search", query="where the program starts")
        try:
            done = home.ask(task.prompt, space.repo)
        except AgentError as error:
            print(f"{lead} {error}", file=sys.stderr)
            if (failures := failures + 1) == _MOST_FAILURES_IN_A_ROW:
                return
            continue
        failures, named = 0, named_file(done.reply, space.repo)
        measures = (done.calls, done.pensieve_calls, done.tokens, done.seconds, done.cost)
        is_solved = named == task.answer
        outcome = Outcome(task.id, repeat, arm, batch, is_solved, named, *measures, done.timed_out)
        append(results, outcome)
        verdict = "solved" if is_solved else "timed out" if done.timed_out else "missed"
        print(f"{lead} {verdict}, calls: {done.calls}", file=sys.stderr)
