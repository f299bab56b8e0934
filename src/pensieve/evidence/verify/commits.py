"""What covers some commits: as git and the log show it together, or as signed records alone do."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from pensieve.evidence.forge.results import Coverage, Verdict
from pensieve.evidence.format.bodies import CommitEvidence, Derivation, Landed, Landing
from pensieve.evidence.verify.examiner import Examiner
from pensieve.evidence.verify.exports.commits import Commit
from pensieve.evidence.verify.problems import Problem, lacking, short, tampered
from pensieve.evidence.verify.reports import Cited, Covered, Findings
from pensieve.evidence.verify.results import Examined, Segment


def of_coverage(subject: str, coverage: Coverage) -> Findings:
    problems = list(coverage.problems)
    for each in coverage.commits:
        # A floor may let a commit pass on a weak lock, but that is still no conforming store.
        waived = [problem for segment in each.segments for problem in segment.problems]
        problems += (_about(each.sha, problem) for problem in each.problems or waived)
    commits = [_covered(each) for each in coverage.commits]
    return Findings(subject=subject, problems=problems, notes=coverage.notes, commits=commits)


def of_records(
    examiner: Examiner, repository: str | None, commits: Sequence[Commit], runs: Sequence[str]
) -> tuple[list[Covered], list[Problem]]:
    """With no repo to merge again in, a derivation counts only as a landing tells it."""
    found: dict[str, list[Examined]] = defaultdict(list)
    problems: list[Problem] = []
    for each in examiner.find([f"commit:{commit.sha}" for commit in commits]):
        if each.storage.repository == repository:
            problems += each.problems
            for label in each.storage.labels:
                found[label].append(each)
    seals = (e.record for some in found.values() for e in some if _is_seal(e) and e.record)
    segments = segments_in(examiner, [*runs, *(record.run for record in seals)])
    landed = _landed([each for some in found.values() for each in some])
    covered = []
    for commit in commits:
        own = found[f"commit:{commit.sha}"]
        claim = landed.get(commit.sha) or _sealed(commit, own, segments)
        if claim.attribution == "unattested":
            said = "Neither sealed evidence of its own nor a landing accounts for it."
            problems.append(_about(commit.sha, lacking("no-evidence", said)))
        waivers = {each.digest for each in own if not _is_seal(each)}
        cited = [digest for digest in claim.evidence if digest not in waivers]
        problems += (_about(commit.sha, each) for each in recheck(cited, segments))
        covered.append(
            Covered(
                sha=commit.sha,
                subject=commit.subject,
                attribution=claim.attribution,
                rule=claim.rule,
                relation=claim.relation,
                exact=claim.exact or claim.relation in (None, "identical"),
                sources=claim.sources,
                evidence=tuple(Cited.of(segments[d]) for d in cited if d in segments),
                waivers=tuple(digest for digest in claim.evidence if digest in waivers),
            )
        )
    return covered, problems


def segments_in(examiner: Examiner, runs: Sequence[str]) -> dict[str, Segment]:
    found = examiner.runs(list(dict.fromkeys(runs)))
    return {digest: each for run in found for digest, each in run.segments.items()}


def recheck(cited: Sequence[str], segments: dict[str, Segment]) -> Iterator[Problem]:
    """Evidence that was good when it was cited must still be."""
    for digest in cited:
        if segment := segments.get(digest):
            yield from segment.problems
        else:
            said = f"Its evidence {short(digest)} is cited, but cannot be found."
            yield tampered("missing-evidence", said, record=digest)


def _about(sha: str, problem: Problem) -> Problem:
    return replace(problem, message=f"Commit {short(sha)}: {problem.message}", commit=sha)


def _is_seal(examined: Examined) -> bool:
    return isinstance(examined.body, CommitEvidence)


def _landed(found: Sequence[Examined]) -> dict[str, Landed]:
    """The last word on each commit, since a correction is appended."""
    ordered = (body for _, body in sorted({e.position: e.body for e in found}.items()))
    return {e.sha: e for body in ordered if isinstance(body, Landing) for e in body.commits}


def _sealed(commit: Commit, found: Sequence[Examined], segments: dict[str, Segment]) -> Landed:
    own = [segments[each.digest] for each in found if each.digest in segments]
    observed = [each for each in own if each.observed]
    exact = [e for e in observed if e.commit and (e.commit.tree, e.commit.parents) == commit[1:3]]
    # An amended commit is covered only if what it was made from is, which takes the repo to tell.
    is_derived = any(
        isinstance(e.body, Derivation) and e.body.relation != "merge-of" for e in found
    )
    if not exact or is_derived or len({each.run for each in observed}) > 1:
        return Landed(sha=commit.sha, attribution="unattested")
    best = min(exact, key=lambda each: len(each.problems))
    return Landed(sha=commit.sha, attribution="run", relation="identical", evidence=(best.digest,))


def _covered(verdict: Verdict) -> Covered:
    return Covered(
        sha=verdict.sha,
        subject=verdict.subject,
        attribution=verdict.attribution,
        rule=verdict.rule,
        relation=verdict.relation,
        exact=verdict.exact,
        sources=verdict.sources,
        evidence=tuple(map(Cited.of, verdict.segments)),
        waivers=tuple(each.digest for each in verdict.waivers),
    )
