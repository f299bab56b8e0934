"""Makes records of drafts, and says what the sink's answer means for their chain. All pure.

The same head and drafts give the same bytes, and more drafts only add to them. So a step that was
sent, but whose answer was never saved, is simply sent again.
"""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from pensieve.evidence.collect.drafts import Draft, Head, Waiting
from pensieve.evidence.format.bodies import CaptureFailure, Gap
from pensieve.evidence.format.chain import Chain, Submission
from pensieve.evidence.format.keys import Signer
from pensieve.evidence.format.records import MOST_PAYLOAD_BYTES, Kind
from pensieve.evidence.format.refusals import Reason
from pensieve.evidence.ports import Accepted, Refused

_MOST_IN_A_STEP = 100
_MOST_GAPS = 50
"""That a verdict lists. Each also has a record of its own."""
_OF_THE_ATTEMPT = (Reason.FOREIGN_IDENTITY, Reason.POSITION_TAKEN)
"""The records that follow would be refused for these too, so none is given up."""


class Step(NamedTuple):
    head: Head
    ids: list[int]
    drafts: list[Draft]
    submissions: list[Submission]

    @property
    def size(self) -> int:
        return sum(len(each.record) + len(each.payload or b"") for each in self.submissions)


def next_step(head: Head, waiting: Iterable[Waiting]) -> Step:
    if head.holes:
        return Step(head, [], list(head.holes), sign(head, head.holes))
    chain, step, size = _chain(head), Step(head, [], [], []), 0
    for id, draft, payload in waiting:
        if step.ids and (draft.is_verdict or size + len(payload or b"") > MOST_PAYLOAD_BYTES):
            break
        submission = _add(chain, head, draft, payload)
        size += len(submission.record) + len(payload or b"")
        step.ids.append(id)
        step.drafts.append(draft)
        step.submissions.append(submission)
        # The first goes alone, to find out whether the attempt's number is free.
        if not head.sequence or len(step.ids) == _MOST_IN_A_STEP:
            break
    return step


def sign(head: Head, drafts: Iterable[Draft]) -> list[Submission]:
    chain = _chain(head)
    return [_add(chain, head, draft, None) for draft in drafts]


def settle(step: Step, outcomes: Sequence[Accepted | Refused], now: float) -> Head:
    """If the sequence has not moved, the step's drafts are still to be delivered."""
    head = replace(step.head, problem=None)
    refusals = [each for each in outcomes if isinstance(each, Refused)]
    if refusals and not head.sequence and refusals[0].reason == Reason.POSITION_TAKEN:
        return replace(head, number=number_after(head.number, refusals[0]))
    is_vital = not head.sequence or head.holes or step.drafts[0].is_closing
    if blocking := [each for each in refusals if is_vital or each.reason in _OF_THE_ATTEMPT]:
        identity = head.identity if head.sequence else None
        return replace(head, problem=blocking[0].message, identity=identity)
    head = replace(head, holes=(), failure=None, is_reported=False)
    for draft, submission, outcome in zip(step.drafts, step.submissions, outcomes, strict=True):
        if isinstance(outcome, Refused):
            head = _with_hole(head, draft, submission, outcome, now)
        else:
            head = _with_record(head, draft)
        head = replace(head, sequence=head.sequence + 1, previous=submission.digest)
    return head


def number_after(number: int, taken: Refused) -> int:
    return max(number + 1, taken.next_attempt or 0)


def verdict(head: Head, *, is_closing: bool) -> tuple[str, list[Gap]]:
    """A gap stays with an attempt: what was missed may have gone into any later commit."""
    unseen = {*head.required} - {*head.observes, *head.captured}
    # A transcript is whole only at the end.
    unseen -= set() if is_closing else {Kind.TRANSCRIPT.value}
    reason = f"It is required, and the collector for {head.harness} did not capture it."
    gaps = [*head.gaps, *(Gap(missing=kind, reason=reason) for kind in sorted(unseen))]
    return "failed-evidence" if unseen or head.has_failed else "sealed", gaps


def _with_record(head: Head, draft: Draft) -> Head:
    head = replace(head, captured=tuple(sorted({*head.captured, draft.kind.value})))
    if draft.kind == Kind.COMMIT_EVIDENCE:
        return replace(head, first=head.sequence + 1)
    if draft.kind != Kind.CAPTURE_FAILURE or not draft.body.get("gap"):
        return head
    gap = msgspec.convert(draft.body["gap"], Gap)
    gaps = tuple(dict.fromkeys((*head.gaps, gap)))[:_MOST_GAPS]
    return replace(head, gaps=gaps, has_failed=head.has_failed or gap.missing in head.required)


def _with_hole(head: Head, draft: Draft, sent: Submission, refused: Refused, now: float) -> Head:
    gap = Gap(missing=draft.kind.value, reason=f"The sink refused it. {refused.message}"[:1000])
    failure = CaptureFailure(
        cause=f"refused:{refused.reason}", gap=gap, sequence=head.sequence, record=sent.digest
    )
    hole = failure_draft(failure, now, draft.policy_digest, head.repository)
    return replace(head, holes=(*head.holes, hole), has_failed=True)


def failure_draft(failure: CaptureFailure, at: float, policy: str, repository: str | None) -> Draft:
    body = msgspec.to_builtins(failure)
    return Draft(
        kind=Kind.CAPTURE_FAILURE, body=body, at=at, policy_digest=policy, repository=repository
    )


def _chain(head: Head) -> Chain:
    return Chain(
        run=head.run,
        attempt=head.number,
        identity=head.identity or "",
        environment=head.environment,
        policy_digest="",
        record_retention=timedelta(days=head.record_days),
        payload_retention=timedelta(days=head.payload_days),
        signer=Signer(head.seed),
        provenance="imported" if head.is_imported else "observed",
        sequence=head.sequence,
        previous=head.previous,
    )


def _add(chain: Chain, head: Head, draft: Draft, payload: bytes | None) -> Submission:
    chain.policy_digest, chain.repository = draft.policy_digest, draft.repository
    return chain.add(
        draft.kind,
        _completed(head, draft),
        payload,
        draft.media_type,
        redactions=draft.redactions,
        supersedes=None if chain.sequence else head.supersedes,
        at=datetime.fromtimestamp(draft.at, UTC),
    )


def _completed(head: Head, draft: Draft) -> dict[str, Any]:
    if not draft.is_verdict:
        return draft.body
    status, gaps = verdict(head, is_closing=draft.is_closing)
    body = draft.body | {"status": status, "gaps": gaps}
    if draft.is_closing:
        return body | {"required": head.required, "captured": head.captured}
    return body | {"first": head.first}
