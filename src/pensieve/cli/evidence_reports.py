"""Prints what a verification found. Much of it was written by the agent under examination."""

import json
import sys
import time
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterator

import msgspec

from pensieve.cli.terminal import styled, tell
from pensieve.core.text import counted
from pensieve.evidence.forge.receipt import one_line
from pensieve.evidence.format.keys import id_of
from pensieve.evidence.verify.problems import day, short
from pensieve.evidence.verify.reports import Covered, Report
from pensieve.evidence.verify.results import Attempt

_MOST_OF_A_CODE, _MOST_ROWS = 10, 20
_QUIET_SECONDS = 5


def conclude(arguments: Namespace, report: Report) -> int:
    """Print the report, and return the exit status."""
    if arguments.json:
        # JSON lets through characters that a terminal obeys, and words that GitHub's runner does.
        text = json.dumps(msgspec.to_builtins(report), indent=2 if sys.stdout.isatty() else None)
        print(text.replace("##[", "#\\u0023["))
    else:
        for text, style in _lines(report):
            indent = text[: len(text) - len(text.lstrip(" "))]
            print(indent + (styled(one_line(text), style) if style else one_line(text)))
    return 0 if report.passed else 1


def ticker() -> Callable[[str], None]:
    """Tells how far the work has got, once it takes long."""
    due = time.monotonic() + _QUIET_SECONDS

    def tick(message: str) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _QUIET_SECONDS
            tell(message)

    return tick


def _lines(report: Report) -> Iterator[tuple[str, str]]:
    states = [
        "not " * (not report.intact) + "intact",
        "not " * (not report.conforming) + "conforming",
    ]
    states += ["incomplete"] * (report.intact and not report.complete)
    verdict = "Passed" if report.passed else "Not passed"
    style = "good" if report.passed else "warn" if report.intact else "bad"
    yield f"{verdict} ({', '.join(states)}): {report.subject}", style
    if release := report.release:
        since = f"since {release.previous_tag}" if release.previous_tag else "since the epoch"
        yield (
            f"  {release.repository or 'this repo'} at {short(release.head)}, {since}",
            "",
        )
        yield f"  bundle {release.bundle}, fresh until {day(release.fresh_until)}", ""
    for attempt in report.attempts[-_MOST_ROWS:]:
        yield from ((line, "") for line in _of_attempt(attempt))
    commits = sorted(report.commits, key=lambda each: each.attribution != "unattested")
    yield from ((_of_commit(each), "") for each in commits[:_MOST_ROWS])
    for rows, noun in ((report.attempts, "earlier attempt"), (commits, "more commit")):
        if len(rows) > _MOST_ROWS:
            yield f"  and {counted(len(rows) - _MOST_ROWS, noun)}, which --json lists", "dim"
    if checkpoint := report.checkpoint:
        signer = f"signed by {short(id_of(report.signer))}" if report.signer else "unsigned"
        signer += " (pinned)" * report.pinned
        earlier = counted(report.witnesses, "earlier checkpoint")
        yield f"  log at size {checkpoint.size:,}, {signer}, compared with {earlier}", "dim"
    counts, unshown = Counter[str](), report.more_problems
    for problem in report.problems:
        counts[problem.code] += 1
        if counts[problem.code] <= _MOST_OF_A_CODE:
            yield (
                f"{problem.code}: {problem.message}",
                "warn" if problem.breaks == "conforming" else "bad",
            )
        else:
            unshown += 1
    if unshown:
        yield f"And {counted(unshown, 'more problem')} of those kinds.", "bad"
    yield from ((note, "dim") for note in report.notes)


def _of_attempt(attempt: Attempt) -> Iterator[str]:
    harness = " ".join(filter(None, (attempt.harness, attempt.version)))
    yield (
        f"  attempt {attempt.attempt}: {attempt.status}, {counted(attempt.records, 'record')} "
        f"by {attempt.identity}" + f" in {harness}" * bool(harness)
    )
    if attempt.status == "standalone":
        return
    how = [_collection(attempt.provenance == "observed", attempt.authoritative)]
    how += [f"{attempt.install_scope} scope"] * bool(attempt.install_scope)
    how += ["but the agent ran as root"] * bool(attempt.authoritative and attempt.privileged)
    how += [f"locked until {day(attempt.locked_until)}"] if attempt.locked_until else []
    yield "    " + ", ".join(how)
    for state in ("present", "expected-but-absent"):
        if kinds := [kind for kind, own in attempt.kinds.items() if own == state]:
            rest = "; no other kind expected" * (
                "expected-but-absent" not in attempt.kinds.values()
            )
            yield f"    {state.replace('-', ' ')}: {', '.join(kinds)}{rest}"


def _of_commit(commit: Covered) -> str:
    how = [commit.rule] if commit.rule else []
    if commit.relation not in (None, "identical"):
        how.append(
            f"{commit.relation} {' '.join(map(short, commit.sources[:3]))}"
            + " …" * (len(commit.sources) > 3)
        )
    how += ["by patch id"] * (not commit.exact)
    if commit.evidence:
        runs = list(dict.fromkeys(each.run for each in commit.evidence))
        is_observed = all(each.observed for each in commit.evidence)
        how.append(runs[0] if len(runs) == 1 else counted(len(runs), "run"))
        how.append(_collection(is_observed, all(each.authoritative for each in commit.evidence)))
    said = commit.attribution + f" ({', '.join(how)})" * bool(how)
    return f"  {short(commit.sha)} {said}: {commit.subject[:72]}"


def _collection(is_observed: bool, is_authoritative: bool) -> str:
    if not is_observed:
        return "imported, not observed"
    return "observed, authoritative" if is_authoritative else "observed, advisory"
