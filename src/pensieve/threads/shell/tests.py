"""Whether a command line ran tests, and how they ended."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from pensieve.threads.commands import simple_commands
from pensieve.threads.shell.words import steps_of

Outcome = Literal["passed", "failed", "unknown"]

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
_MAY_TEST = re.compile(r"[Tt]est|pest|check|verify|[tn]ox|jest|mocha|ava|rspec|bats|prove| t\b")
"""Most commands are ruled out by this, without being parsed."""
_SCRIPT = re.compile(r"(?:^|[;&\n] *+)(?:(?:ba|z)?sh ++[\w.]|[\w.]++/)")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_SUMMARY = r"^[ \t=]*+(?:Tests?(?: Files| Suites)?:? ++)?(?:\d++ \w++(?:,| \|) ){0,4}"
_SAYS_FAILED = re.compile(
    rf"{_SUMMARY}[1-9]\d*+ (?:failed|failing|errors? in \d|failures?)"
    r"|^(?:FAILED \(|(?:--- )?FAIL\b|test result: FAILED|[#ℹ] fail [1-9])",
    re.MULTILINE,
)
_SAYS_PASSED = re.compile(
    rf"{_SUMMARY}(?:[1-9]\d*+ (?:passed|passing)|0 failures)"
    r"|^(?:Ran [1-9].*+\s++OK\b|ok {2}\t|test result: ok|[#ℹ] fail 0)",
    re.MULTILINE,
)
_PREPARING = frozenset(("cd", "pushd", "source", ".", "set"))
_SUMMARY_CHARS = 2000


def runs_and_edits(
    command: str, own_tests: Sequence[str] = ()
) -> Iterator[Literal["test", "edit"]]:
    """In the order in which the command does them."""
    # The lexer drops redirections, so a write is first spelt as a command that edits.
    for words in simple_commands(_WRITES.sub(r"patch; \g<0>", command[:_LONGEST])):
        if _is_test(words, own_tests):
            yield "test"
        elif _EDIT.match(_launched(words)):
            yield "edit"


def outcome_of(command: str, status: int | None, output: str) -> Outcome | None:
    """None if it ran no tests. In `pytest | tail`, the status is not that of the tests."""
    is_known = _MAY_TEST.search(command) and "test" in runs_and_edits(command)
    if not (is_known or _SCRIPT.search(command)):
        return None
    ending = _COLOUR.sub("", output[-_SUMMARY_CHARS:])
    said: Outcome | None = "passed" if _SAYS_PASSED.search(ending) else None
    said = "failed" if _SAYS_FAILED.search(ending) else said
    if not is_known:
        # A project's own script shows what it is only by what it prints.
        agrees = status is not None and (said == "failed") == bool(status)
        return said if agrees or not said else "unknown"
    steps = steps_of(command[:_LONGEST])
    places = [at for at, step in enumerate(steps) if _is_test(step.words)]
    if places and status is not None:
        first, joints = places[0], {step.joint for step in steps[places[0] + 1 :]}
        is_awaited = not command.rstrip().endswith("&")
        if not status and is_awaited and joints <= {"&&", ""} and steps[first].joint != "||":
            return "passed"
        others = (step.words[0] for at, step in enumerate(steps) if step.words and at not in places)
        if status and _PREPARING.issuperset(others):
            return "failed"
    return said or "unknown"


def _is_test(words: list[str], own_tests: Sequence[str] = ()) -> bool:
    line, own = _launched(words), tuple(f"{each} " for each in own_tests)
    is_own = f"{' '.join(words)} ".startswith(own) or f"{line} ".startswith(own)
    return bool(is_own or _TEST.match(line)) and not _RUNS_NONE.search(line)


def _launched(words: list[str]) -> str:
    line = " ".join(words)
    while launcher := _LAUNCHER.match(line := _bare(line)):
        line = line[launcher.end() :]
    return line


def _bare(line: str) -> str:
    """Without the folder of its program."""
    program, space, rest = line.partition(" ")
    return program.rpartition("/")[2] + space + rest
