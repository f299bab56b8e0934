"""Sends the outbox's drafts to the primary sink, and tells the emergency sink when it cannot."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress

from msgspec.structs import replace

from pensieve.evidence.collect import signing
from pensieve.evidence.collect.drafts import Head
from pensieve.evidence.collect.outbox import Outbox
from pensieve.evidence.collect.routes import Route
from pensieve.evidence.collect.signing import Step
from pensieve.evidence.format.bodies import CaptureFailure
from pensieve.evidence.format.refusals import Reason, RefusedError
from pensieve.evidence.ports import MOST_AT_ONCE, MOST_BYTES_AT_ONCE, Receipt, Refused

CLOSED = "closed"
"""The note with the attempts that were delivered last."""
_MOST_CLOSED = 200
_MOST_NUMBERS_TRIED = 100


class Delivery:
    def __init__(self, outbox: Outbox, witness: Callable[[bytes], None]) -> None:
        self._outbox, self._witness = outbox, witness

    def send_batch(self, route: Route, stalled: set[int]) -> bool:
        """Tell whether there was anything to send. An attempt that must wait joins `stalled`."""
        with self._outbox.together():
            # An attempt's identity is on disk before anything is signed with it.
            steps = dict(self._batch(route, stalled))
        if not steps:
            return False
        identity = next(iter(steps.values())).head.identity or ""
        submissions = [each for step in steps.values() for each in step.submissions]
        receipt = route.submit(identity, submissions)
        self._keep(receipt)
        outcomes, now = iter(receipt.outcomes), time.time()
        with self._outbox.together():
            for id, step in steps.items():
                head = signing.settle(step, [next(outcomes) for _ in step.submissions], now)
                self._save(id, step, head, receipt.conforming)
                if head.problem:
                    stalled.add(id)
        return True

    def report(self, route: Route, cause: str, only: set[int] | None = None) -> None:
        """One record for each attempt that waits, once an outage. It says nothing of the work."""
        for id, head in self._outbox.attempts().items():
            if head.is_reported or (only is not None and id not in only):
                continue
            if not (draft := head.failure):
                policy = next(self._outbox.drafts(id)).draft.policy_digest
                failure = CaptureFailure(cause=cause, gap=None)
                draft = signing.failure_draft(failure, time.time(), policy, head.repository)
                self._outbox.save_attempt(id, head := replace(head, failure=draft))
            identity = route.identity()
            alone = replace(head, identity=identity, sequence=0, previous=None, supersedes=None)
            for _ in range(_MOST_NUMBERS_TRIED):
                receipt = route.submit(identity, signing.sign(alone, [draft]))
                (outcome,) = receipt.outcomes
                if not isinstance(outcome, Refused) or outcome.reason != Reason.POSITION_TAKEN:
                    break
                alone = replace(alone, number=signing.number_after(alone.number, outcome))
            if isinstance(outcome, Refused):
                raise RefusedError(outcome.message, outcome.reason)
            self._keep(receipt)
            self._outbox.save_attempt(id, replace(head, is_reported=True))

    def _batch(self, route: Route, stalled: set[int]) -> Iterator[tuple[int, Step]]:
        """Whole steps only, of one identity. A step cut short could be signed otherwise later."""
        identity, unbegun, count, size = None, set(), 0, 0
        for id, head in self._outbox.attempts().items():
            if id in stalled:
                continue
            if not head.sequence:
                # A run's attempts take their numbers in the order in which they began.
                if head.run in unbegun:
                    continue
                unbegun.add(head.run)
            if not head.identity:
                head = self._bound(id, head, route)
            if head.identity != (identity := identity or head.identity):
                continue
            step = signing.next_step(head, self._outbox.drafts(id))
            count, size = count + len(step.submissions), size + step.size
            if count > len(step.submissions) and (
                count > MOST_AT_ONCE or size > MOST_BYTES_AT_ONCE
            ):
                return
            yield id, step

    def _bound(self, id: int, head: Head, route: Route) -> Head:
        earlier = self._outbox.note(_first_of(head)) if head.is_imported else None
        head = replace(head, identity=route.identity(), supersedes=earlier)
        self._outbox.save_attempt(id, head)
        return head

    def _save(self, id: int, step: Step, head: Head, conforming: bool) -> None:
        self._outbox.save_attempt(id, head)
        if head.sequence == step.head.sequence:
            return
        self._outbox.drop_drafts(step.ids)
        if head.is_imported and not step.head.sequence:
            self._outbox.set_note(_first_of(head), head.previous)
        if step.drafts[0].is_closing:
            self._outbox.drop_attempt(id)
        if step.drafts[0].is_closing and not head.is_imported:
            status, gaps = signing.verdict(head, is_closing=True)
            closed = {
                "run": head.run,
                "attempt": head.number,
                "stream": head.stream,
                "status": status,
                "missing": sorted({gap.missing for gap in gaps}),
                "conforming": conforming,
            }
            earlier = self._outbox.note(CLOSED) or []
            self._outbox.set_note(CLOSED, [*earlier, closed][-_MOST_CLOSED:])

    def _keep(self, receipt: Receipt) -> None:
        if receipt.checkpoint:
            # The records are stored, whatever the sink has put in the place of a checkpoint.
            with suppress(ValueError):
                self._witness(receipt.checkpoint)


def _first_of(head: Head) -> str:
    """The note with the first record of an import, which the next import supersedes."""
    return f"first/{head.run}"
