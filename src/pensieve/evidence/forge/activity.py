"""What an agent did on the way to a commit, as a reviewer would ask it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from msgspec import Struct

from pensieve.evidence.forge.policy import Rules
from pensieve.evidence.forge.results import Verdict
from pensieve.evidence.format.bodies import ToolCall
from pensieve.evidence.verify.examiner import Examiner
from pensieve.evidence.verify.problems import Aspect, holds
from pensieve.threads.commands import simple_commands

Tests = Literal["after-last-edit", "failed-after-last-edit", "before-last-edit", "none"]

_LAUNCHER = re.compile(
    r"(?:(?:uv|poetry|pdm|hatch|pipenv|rye) run|bundle exec|(?:pnpm|npm|yarn) exec|npx|bunx|uvx"
    r"|time|nice|sudo|xvfb-run|timeout(?: -\S+)* \S+|(?:ba|z)?sh|coverage run -m)(?: -\S+)* "
    r"|python[\d.]*(?: -[^m]\S*)*(?: -m)? "
)
_TEST = re.compile(
    r"(?:pytest|py\.test|unittest|tox|nox|jest|vitest|mocha|ava|rspec|phpunit|pest|ctest|bats|prove"
    r"|(?:go|cargo|deno|bun|dotnet|swift|mix|dart|flutter|zig build|bazel|bazelisk|sbt|stack|cabal"
    r"|playwright|rails|rake|manage\.py|meson) test|cargo nextest|node --test"
    r"|(?:npm|pnpm|yarn|bun)(?: -\S+)*(?: run)? (?:t|test(?::\S+)?)"
    r"|(?:make|just|task|mvnw?|gradlew?)(?: \S+)*? (?:\S*:)?(?:tests?|check|verify))(?: |$)"
)
_RUNS_NONE = re.compile(
    r" (?:--(?:help|version|collect-only|co|list|no-run|dry-run)|-h|-DskipTests)(?: |$)"
)
_EDIT = re.compile(
    r"(?:(?:sed|perl)(?: \S+)*? (?:-[a-zA-Z]*i\S*|--in-place\S*)|patch|apply_patch"
    r"|git (?:apply|restore|stash (?:pop|apply)))(?: |$)"
)
_WRITES = re.compile(
    r"(?<![^\s;&|(])(?:cat|echo|printf) [^;&|\n]{0,2000}?(?<![0-9&>])>>?+ *+(?!/dev/|/tmp/|&)"
)
_LONGEST = 20_000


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
        steps = ["edit"] if call.action == "edit" and call.succeeded is not False else []
        if call.action == "command" and call.command:
            commands.append(call.command)
            steps = list(_steps(call.command, own_tests))
        for step in steps:
            if step == "test":
                last = call.command
                tests = "failed-after-last-edit" if call.succeeded is False else "after-last-edit"
            else:
                edits, tests = edits + 1, "before-last-edit" if last else "none"
    return Activity(tuple(commands), edits, tests, last)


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


def _steps(command: str, own_tests: Sequence[str]) -> Iterator[str]:
    # The lexer drops redirections, so a write is first spelt as a command that edits.
    for words in simple_commands(_WRITES.sub(r"patch; \g<0>", command[:_LONGEST])):
        whole = line = " ".join(words)
        while launcher := _LAUNCHER.match(line := _bare(line)):
            line = line[launcher.end() :]
        is_own = f"{whole} ".startswith(own := tuple(f"{each} " for each in own_tests))
        if is_own or f"{line} ".startswith(own) or _TEST.match(line):
            yield from () if _RUNS_NONE.search(line) else ("test",)
        elif _EDIT.match(line):
            yield "edit"


def _bare(line: str) -> str:
    """Without the folder of its program."""
    program, space, rest = line.partition(" ")
    return program.rpartition("/")[2] + space + rest
