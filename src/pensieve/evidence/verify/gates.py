"""The last two gates: one before a release is published, and one before it is deployed."""

from collections.abc import Sequence
from datetime import timedelta

import msgspec

from pensieve.core.errors import InvalidRequestError, NotFoundError, TooLargeError
from pensieve.evidence.forge.auditor import Auditor
from pensieve.evidence.forge.claims import that_count
from pensieve.evidence.forge.policy import matches
from pensieve.evidence.forge.repository import TAGS
from pensieve.evidence.forge.results import Coverage, Report
from pensieve.evidence.forge.writing import Writer
from pensieve.evidence.format.bodies import Gap, ReleaseBundle
from pensieve.evidence.format.canonical import hex_of
from pensieve.evidence.format.labels import ref_label
from pensieve.evidence.format.records import MOST_PAYLOAD_BYTES, Kind
from pensieve.evidence.verify.commits import of_coverage
from pensieve.evidence.verify.examiner import Examiner
from pensieve.evidence.verify.problems import day
from pensieve.evidence.verify.releases import (
    MEDIA_TYPE,
    Bundle,
    bundles_of,
    moved,
    of_release,
)

FRESH_FOR = timedelta(days=30)


def release(
    auditor: Auditor,
    writer: Writer,
    tag: str,
    previous: str | None = None,
    fresh_for: timedelta | None = None,
) -> Report:
    """The bundle is stored before the answer is given, and a refusal is stored too."""
    examiner, name = auditor.examiner, auditor.repository.name
    head = _head(auditor, tag)
    previous, base = _last_release(auditor, head, previous)
    earlier, faults = bundles_of(examiner, name, [tag])
    more = that_count([*faults, *moved(earlier, head), *auditor.history_problems()], auditor.rules)
    coverage = auditor.range(base, head)
    statements, gaps = _cited(examiner, coverage)
    coverage = coverage.plus([*more, *that_count(examiner.problems, auditor.rules)])
    found = of_coverage(f"release/{tag}", coverage)
    segments = [segment for each in coverage.commits for segment in each.segments]
    body = ReleaseBundle(
        tag=tag,
        previous_tag=previous,
        head=head,
        fresh_until=examiner.now + (fresh_for or FRESH_FOR),
        passed=coverage.passes,
    )
    bundle = Bundle(
        format="pensieve-release/1",
        repository=name,
        base=base or coverage.epoch,
        policy_digest=coverage.policy_digest,
        profile_digests=sorted({each.policy_digest for each in segments}),
        identities=sorted({each.identity for each in segments}),
        commits=found.commits,
        uncovered=[each.sha for each in coverage.uncovered],
        gaps=gaps,
        problems=that_count(found.problems, auditor.rules),
        statements=statements,
        **msgspec.structs.asdict(body),
    )
    if len(document := msgspec.json.encode(bundle)) > MOST_PAYLOAD_BYTES:
        raise TooLargeError(
            f"The bundle for {len(coverage.commits):,} commits is over {MOST_PAYLOAD_BYTES:,} "
            "bytes. Release an earlier tag first, so that the range is shorter."
        )
    [digest] = writer.write(
        f"release-{hex_of(ref_label(name, TAGS + tag))[-32:]}",
        Kind.RELEASE_BUNDLE,
        [body],
        document,
        MEDIA_TYPE,
        attempt=max((each.record.attempt for each in earlier), default=0) + 1,
        supersedes=earlier[-1].examined.digest if earlier else None,
    )
    since = f"since {previous}" if previous else "since the epoch"
    note = f"Stored the bundle {digest}, for {tag} {since}, fresh until {day(body.fresh_until)}."
    return Report(gate="release", coverage=coverage.plus(notes=[note]), bundle=digest)


def deploy(
    auditor: Auditor, tag: str, digest: str | None = None, fresh_for: timedelta | None = None
) -> Report:
    """The bundle's word is not enough: coverage is worked out again, with today's locks."""
    examiner, head = auditor.examiner, _head(auditor, tag)
    found, bundle = of_release(
        examiner, auditor.repository.name, tag, head=head, digest=digest, fresh_for=fresh_for
    )
    more = [*found.problems, *auditor.history_problems()]
    coverage = auditor.range(bundle.base if bundle else head, head)
    # A commit that fails says why itself.
    said = {problem for each in coverage.uncovered for problem in each.problems}
    coverage = coverage.plus(that_count((each for each in more if each not in said), auditor.rules))
    if not (released := found.release):
        return Report(gate="deploy", coverage=coverage)
    note = f"The bundle {released.bundle} is fresh until {day(released.fresh_until)}."
    return Report(gate="deploy", coverage=coverage.plus(notes=[note]), bundle=released.bundle)


def _head(auditor: Auditor, tag: str) -> str:
    if not (head := auditor.repository.published.get(TAGS + tag)):
        raise NotFoundError(f"{auditor.repository.root} has no tag {tag}. Fetch it first.")
    return head


def _last_release(auditor: Auditor, head: str, named: str | None) -> tuple[str | None, str | None]:
    """Only a tag that passed ends a range. Else a tag on a bad commit would hide it."""
    repository, pattern = auditor.repository, auditor.rules.policy.release_tags
    order = {sha: at for at, sha in enumerate(repository.bench.between([head], [], "--date-order"))}
    tags = {
        name: sha
        for ref, sha in repository.published.items()
        if (name := ref.removeprefix(TAGS)) != ref and sha in order and sha != head
        if (name == named if named else matches(pattern, name))
    }
    passed = [
        (order[each.body.head], each.body.tag, each.body.head)
        for each in bundles_of(auditor.examiner, repository.name, list(tags))[0]
        if each.body.passed and each.body.head == tags.get(each.body.tag)
        if not that_count(each.examined.problems, auditor.rules)
    ]
    if named and not passed:
        raise InvalidRequestError(
            f"{named} is not an earlier release that passed this gate. Without --previous, the "
            "range begins at the last one that did, or at the epoch."
        )
    return max(passed)[1:] if passed else (None, None)


def _cited(
    examiner: Examiner, coverage: Coverage
) -> tuple[dict[str, str], dict[str, Sequence[Gap]]]:
    """The statements of the evidence, and the gaps of the runs that made or failed to cover it."""
    digests = {digest for each in coverage.commits for digest in each.evidence}
    segments = [segment for each in coverage.commits for segment in each.segments]
    shas = {each.commit.sha for each in segments if each.commit}
    shas |= {sha for each in coverage.commits if each.waivers for sha in (each.sha, *each.sources)}
    found = examiner.find([f"commit:{sha}" for sha in sorted(shas)])
    statements = {each.digest: each.statement.decode() for each in found if each.digest in digests}
    names = {each.run for each in segments}
    names |= {
        problem.run for each in coverage.uncovered for problem in each.problems if problem.run
    }
    gaps = {
        run.name: [gap for attempt in run.attempts for gap in attempt.gaps]
        for run in examiner.runs(sorted(names))
    }
    return statements, {name: each for name, each in gaps.items() if each}
