"""What an agent did on the way to a commit, as a reviewer would ask it."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Literal

from msgspec import Struct

from pensieve.evidence.forge.policy import Rules
from pensieve.evidence.forge.results import Verdict
from pensieve.evidence.format.bodies import ToolCall
from pensieve.evidence.verify.examiner import Examiner
from pensieve.evidence.verify.problems import Aspect, holds
from pensieve.threads.shell.tests import runs_and_edits

Tests = Literal["after-last-edit", "failed-after-last-edit", "before-last-edit", "none"]

_SHELL = re.compile(r"(?:\S*/)?(?:ba|da|z)?sh(?: -\S+(?: pipefail)?)*? -[a-z]*c (?=['\"])")


class Activity(Struct, frozen=True):
    commands: tuple[str, ...]
    edits: int
    tests: Tests
    test_command: str | None


def summarise(calls: Iterable[ToolCall], own_tests: Sequence[str] = ()) -> Activity:
    """Only a command that is run counts: `echo pytest` is no test."""
    commands, edits = [], 0
    tests: Tests = "none"
    last = None
    for call in calls:
        steps: list[str] = ["edit"] if call.action == "edit" and call.succeeded is not False else []
        if call.action == "command" and call.command:
            commands.append(call.command)
            steps = list(runs_and_edits(_script_of(call.command), own_tests))
        for step in steps:
            if step == "test":
                last = call.command
                tests = "failed-after-last-edit" if call.succeeded is False else "after-last-edit"
            else:
                edits, tests = edits + 1, "before-last-edit" if last else "none"
    return Activity(tuple(commands), edits, tests, last)


def _script_of(command: str) -> str:
    """What `sh -c` was given, which is how `wrap` runs more than one command."""
    if shell := _SHELL.match(command):
        with suppress(ValueError):
            if len(words := shlex.split(command[shell.end() :])) == 1:
                return words[0]
    return command


def activities(
    examiner: Examiner, verdicts: Sequence[Verdict], rules: Rules
) -> dict[str, Activity]:
    segments = {each.digest: each for one in verdicts for each in one.segments}
    sound = [each for each in segments.values() if holds(Aspect.INTACT, each.problems)]
    calls: dict[str, list[ToolCall]] = defaultdict(list)
    for segment, call in examiner.calls_of(sound):
        calls[segment.digest].append(call)
    ending_at = {(each.run, each.attempt, each.last): each for each in sound}
    shown = {}
    for each in sound:
        # When one command makes several commits, the first one's segment has all the work.
        earlier = each
        while not earlier.calls and (each.run, each.attempt, earlier.first - 1) in ending_at:
            earlier = ending_at[each.run, each.attempt, earlier.first - 1]
        shown[each.digest] = earlier.digest
    found = {}
    for verdict in (each for each in verdicts if each.segments):
        digests = dict.fromkeys(shown.get(each.digest, "") for each in verdict.segments)
        own = (call for digest in digests for call in calls[digest])
        found[verdict.sha] = summarise(own, rules.policy.test_commands)
    return found
