"""The other sessions that worked on the same thing."""

from collections import Counter
from collections.abc import Sequence

from pensieve.core.paths import relative
from pensieve.threads.card import Related
from pensieve.threads.describe import rfc3339
from pensieve.threads.evidence import Evidence
from pensieve.threads.story import Story

_MOST_RELATED = 20
_COMMON = 8
"""A file that more threads than this have edited, such as a changelog, connects none of them."""


def related_to(
    story: Story, evidence: Evidence, everything: Sequence[tuple[Story, Evidence]]
) -> list[Related]:
    """Newest first."""
    ties, files = _ties(evidence), _files(story, evidence)
    repos = {repo for repo, _ in files}
    shared = {
        other.id: files & _files(other, facts)
        for other, facts in everything
        if any(each.repo in repos for each in facts.findings)
    }
    uses = Counter(file for each in shared.values() for file in each)
    found = []
    for other, facts in sorted(everything, key=lambda each: -each[0].updated):
        if other.id == story.id or not other.sessions:
            continue
        why = min((kind for kind, *_ in ties & _ties(facts)), default="")
        if story.sessions and other.sessions[0] == story.sessions[0]:
            why = "same session"
        elif story.sessions and (
            other.parent == story.sessions[0] or story.parent == other.sessions[0]
        ):
            why = "fork"
        elif not why and any(uses[file] <= _COMMON for file in shared.get(other.id, ())):
            why = "similar context"
        if why:
            found.append(Related(other.id, other.title, other.agent, rfc3339(other.updated), why))
    return found[:_MOST_RELATED]


def _ties(evidence: Evidence) -> set[tuple[str, ...]]:
    ties: set[tuple[str, ...]] = {("same ticket", each.key) for each in evidence.tickets}
    for findings in evidence.findings:
        ties |= {("same branch", findings.repo, each.name) for each in findings.branches}
        ties |= {("same pull request", each.url) for each in findings.pulls}
    return ties


def _files(story: Story, evidence: Evidence) -> set[tuple[str, str]]:
    """By repo and path, so that a file is the same in every worktree."""
    return {
        (findings.repo, inner)
        for findings in evidence.findings
        for folder in findings.folders
        for path in story.files
        if (inner := relative(path, folder.path))
    }
