"""A report as a reviewer reads it, in Markdown, and as a program does, in JSON."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec

from pensieve.evidence.forge.activity import Activity
from pensieve.evidence.forge.results import Report, Verdict
from pensieve.evidence.verify.problems import day, short
from pensieve.evidence.verify.results import Segment

_MOST_COMMITS, _MOST_COMMANDS, _MOST_LINES = 100, 8, 50
_UNSEEN = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)
TESTS = {
    "after-last-edit": "Tests ran after the last edit",
    "failed-after-last-edit": "Tests ran after the last edit, and that command failed",
    "before-last-edit": "No tests ran after the last edit",
    "none": "No test command was seen",
}


def one_line(text: str, most: int = 600) -> str:
    """Nothing in it can begin a line, reorder one, or pass for a command of GitHub's runner."""
    line = _UNSEEN.sub("\ufffd", " ".join(text.split())).replace("##[", "## [")
    return line if len(line) <= most else f"{line[: most - 1]}…"


def summary(report: Report) -> str:
    total, uncovered = len(report.coverage.commits), len(report.coverage.uncovered)
    noun = "commit" if total == 1 else "commits"
    if uncovered:
        return f"Failed: {uncovered:,} of {total:,} {noun} not covered."
    if not report.passes:
        return "Failed: no commit is uncovered, but there is a problem or a finding."
    return f"Passed: {total:,} {noun} accounted for."


def standing(verdict: Verdict, report: Report) -> str:
    """Its attribution, and how it came by it. This has no text of any user's."""
    words: list[str] = [
        "unattested-pending" if verdict.sha in report.pending else verdict.attribution
    ]
    if until := report.pending.get(verdict.sha):
        words.append(f"until {until:%Y-%m-%d %H:%M} UTC")
    if verdict.relation and verdict.sources:
        count = len(verdict.sources)
        source = short(verdict.sources[0]) if count == 1 else f"{count:,} commits"
        words.append(f"{verdict.relation} {source}")
    if not verdict.exact:
        words.append("by patch id, not exact")
    if verdict.weak:
        words.append("by a weak rule that anyone can meet")
    return ", ".join(words)


def agents(verdict: Verdict) -> list[str]:
    return list(dict.fromkeys(map(_agent, verdict.segments)))


def as_markdown(report: Report, activities: Mapping[str, Activity]) -> str:
    coverage = report.coverage
    lines = [f"## Evidence: {report.gate}", "", f"**{summary(report)}**", ""]
    if not coverage.conforming:
        lines += ["The store does not conform, so this is no audit trail.", ""]
    said = [f"- **Problem:** {_code(each.message)}" for each in coverage.problems]
    for each in sorted(report.findings, key=lambda each: not each.is_new):
        age = "New" if each.is_new else "Earlier"
        said.append(f"- **{age} finding:** {_code(each.finding.message)}")
    said += [f"- Note: {_code(each)}" for each in coverage.notes]
    lines += said[:_MOST_LINES] + _rest(len(said) - _MOST_LINES)
    ordered = sorted(coverage.commits, key=lambda each: each.passes)
    for verdict in ordered[:_MOST_COMMITS]:
        title = f"- `{short(verdict.sha)}` {_code(verdict.subject, 100)}"
        how = standing(verdict, report)
        lines.append(f"{title}: {how if verdict.passes else f'**{how}**'}")
        lines += (f"  - {each}" for each in _details(verdict, activities.get(verdict.sha)))
    return "\n".join([*lines, *_rest(len(ordered) - _MOST_COMMITS), "", ""])


def as_json(report: Report, activities: Mapping[str, Activity]) -> Any:
    coverage = report.coverage
    commits = [
        msgspec.structs.asdict(each)
        | {
            "passed": each.passes,
            "segments": [_evidence(segment) for segment in each.segments],
            "pending_until": report.pending.get(each.sha),
            "activity": activities.get(each.sha),
        }
        for each in coverage.commits
    ]
    findings = [msgspec.structs.asdict(e.finding) | {"new": e.is_new} for e in report.findings]
    return msgspec.to_builtins(
        {"gate": report.gate, "passed": report.passes}
        | msgspec.structs.asdict(coverage)
        | {"commits": commits, "uncovered": [each.sha for each in coverage.uncovered]}
        | {"findings": findings, "landings": report.landings, "bundle": report.bundle}
    )


def _details(verdict: Verdict, activity: Activity | None) -> Iterator[str]:
    yield from (_code(each.message) for each in verdict.problems[:3])
    if verdict.rule:
        yield f"Rule: {_code(verdict.rule, 200)}"
    for each in verdict.waivers[:3]:
        who, why = _code(each.actor, 100), _code(each.reason, 300)
        yield f"**Break-glass** by {who}, until {day(each.until)}: {why}"
    if verdict.tree_delta and verdict.passes:
        yield f"Differs from git's own result in {_listed(verdict.tree_delta)}"
    if names := agents(verdict):
        yield f"Agent: {_listed(tuple(names))}"
    if activity:
        yield f"Commands: {_listed(activity.commands) or 'none'}"
        said = TESTS[activity.tests]
        if activity.tests.endswith("after-last-edit"):
            said += f": {_code(activity.test_command or '', 100)}"
        yield said if activity.tests == "after-last-edit" else f"**{said}**"


def _agent(segment: Segment) -> str:
    start = segment.start
    harness = " ".join(filter(None, [start.harness, start.version])) if start else "unknown"
    scope = start.install_scope if start else None
    authority = "managed" if segment.authoritative else f"{scope} scope, advisory"
    return f"{harness} ({authority}) as {segment.identity}"


def _evidence(segment: Segment) -> dict[str, object]:
    start = segment.start
    shown = ("digest", "run", "attempt", "identity", "authoritative", "locked_until")
    return {name: getattr(segment, name) for name in shown} | {
        "commit": segment.commit.sha if segment.commit else None,
        **{name: getattr(start, name, None) for name in ("harness", "version", "install_scope")},
    }


def _listed(names: tuple[str, ...]) -> str:
    """The last ones, since they are nearest to the commit."""
    distinct = list(dict.fromkeys(reversed(names)))
    shown = ", ".join(_code(each, 120) for each in reversed(distinct[:_MOST_COMMANDS]))
    more = len(distinct) - _MOST_COMMANDS
    return f"{more:,} others, then {shown}" if more > 0 else shown


def _rest(count: int) -> list[str]:
    return [f"- And {count:,} more, which the gate's own output lists."] if count > 0 else []


def _code(text: str, most: int = 600) -> str:
    """In a code span there are no links, mentions, images or HTML."""
    line = one_line(text, most) or "(empty)"
    fence = "`" * (1 + max(map(len, re.findall(r"`+", line)), default=0))
    return f"{fence} {line} {fence}" if "`" in line else f"`{line}`"
