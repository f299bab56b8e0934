"""A release bundle: the one document that says what covers every commit of a tag."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Literal, NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from pensieve.evidence.format.bodies import Gap, ObjectId, ReleaseBundle
from pensieve.evidence.format.canonical import Digest
from pensieve.evidence.format.labels import ref_label
from pensieve.evidence.format.records import Kind, Moment, Record
from pensieve.evidence.verify.commits import recheck, segments_in
from pensieve.evidence.verify.examiner import Examiner
from pensieve.evidence.verify.problems import UNREADABLE, Problem, day, lacking, short, tampered
from pensieve.evidence.verify.reports import Cited, Covered, Findings, Released
from pensieve.evidence.verify.results import Examined

MEDIA_TYPE = "application/vnd.pensieve.release+json"


class Bundle(Struct, frozen=True, kw_only=True):
    format: Literal["pensieve-release/1"]
    repository: str | None
    tag: str
    previous_tag: str | None
    base: ObjectId | None
    """The range is `base..head`. It is the previous tag's commit, or else the epoch."""
    head: ObjectId
    fresh_until: Moment
    passed: bool
    policy_digest: Digest
    profile_digests: Sequence[Digest]
    identities: Sequence[str]
    commits: Sequence[Covered]
    uncovered: Sequence[ObjectId]
    gaps: dict[str, Sequence[Gap]]
    """By run."""
    problems: Sequence[Problem]
    statements: dict[str, str]
    """The envelope for each record that is cited, by the record's digest."""


class Stored(NamedTuple):
    examined: Examined
    record: Record
    body: ReleaseBundle


def bundles_of(
    examiner: Examiner, repository: str | None, tags: Sequence[str]
) -> tuple[list[Stored], list[Problem]]:
    """Oldest first, and what is wrong with any of them."""
    labels = [ref_label(repository, f"refs/tags/{tag}") for tag in tags]
    found = [e for e in examiner.find(labels) if f"kind:{Kind.RELEASE_BUNDLE}" in e.storage.labels]
    stored = [
        Stored(each, each.record, each.body)
        for each in sorted(found, key=lambda each: each.position)
        if each.record and isinstance(each.body, ReleaseBundle)
    ]
    return stored, [problem for each in found for problem in each.problems]


def moved(stored: Sequence[Stored], head: str) -> Iterator[Problem]:
    for body in {
        e.body.head: e.body for e in stored if e.body.passed and e.body.head != head
    }.values():
        said = f"The tag {body.tag} was moved: it was released at {short(body.head)}"
        yield tampered("moved-tag", f"{said}, and is now at {short(head)}.")


def of_release(
    examiner: Examiner,
    repository: str | None,
    tag: str,
    *,
    head: str | None = None,
    digest: str | None = None,
    fresh_for: timedelta | None = None,
) -> tuple[Findings, Bundle | None]:
    """Check the newest bundle, or the one with that `digest`, and all the evidence that it cites.

    `head` is where a repo has the tag now.
    """
    subject = f"release/{tag}"
    stored, problems = bundles_of(examiner, repository, [tag])
    if not (named := [each for each in stored if digest in (None, each.examined.digest)]):
        which = "bundle" if digest is None else f"bundle {digest[:80]!r}"
        said = f"The log has no {which} for {tag} of {repository or 'a repo with no remote'}."
        return Findings(
            subject=subject, problems=problems or [tampered("unknown-release", said)]
        ), None
    examined, record, body = named[-1]
    problems += examiner.run(record.run).problems
    if not (bundle := _document(examiner, named[-1])):
        said = f"The bundle {short(examined.digest)} has no document that agrees with its record."
        return Findings(subject=subject, problems=[*problems, tampered("bad-bundle", said)]), None
    problems += moved(stored, head or body.head)
    made = examined.storage.received_at
    fresh_until = min(body.fresh_until, made + fresh_for) if fresh_for else body.fresh_until
    if fresh_until < examiner.now:
        said = f"The bundle went stale on {day(fresh_until)}, so its coverage is unknown."
        problems.append(lacking("stale-bundle", f"{said} Run `pensieve gate release` again."))
    if not body.passed:
        problems.append(lacking("refused-release", f"The release gate refused {tag}."))
        problems += bundle.problems
    segments = segments_in(examiner, [cited.run for e in bundle.commits for cited in e.evidence])
    commits = []
    for each in bundle.commits:
        cited = [one.record for one in each.evidence]
        problems += recheck(cited, segments)
        commits.append(
            replace(each, evidence=tuple(Cited.of(segments[d]) for d in cited if d in segments))
        )
    release = Released(
        bundle=examined.digest,
        repository=repository,
        tag=tag,
        previous_tag=body.previous_tag,
        head=body.head,
        identity=record.identity,
        fresh_until=fresh_until,
    )
    return Findings(subject=subject, problems=problems, commits=commits, release=release), bundle


def _document(examiner: Examiner, stored: Stored) -> Bundle | None:
    examined, record, body = stored
    if examined.disposed or any(each.code.endswith("-payload") for each in examined.problems):
        return None
    try:
        bundle = msgspec.json.decode(examiner.payload(examined), type=Bundle)
    except UNREADABLE:
        return None
    own = bundle.repository, bundle.tag, bundle.head, bundle.passed
    is_covered = all(each.attribution != "unattested" for each in bundle.commits)
    agrees = own == (record.repository, body.tag, body.head, body.passed)
    return bundle if agrees and (is_covered or not bundle.passed) else None
