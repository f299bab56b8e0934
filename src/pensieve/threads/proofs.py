"""What shows that a thread's work has ended, gathered while one clone is examined."""

from typing import Literal

from pensieve.sources.git.refs import Ref
from pensieve.sources.github import PullRequest
from pensieve.threads.clone import Clone
from pensieve.threads.pulls import proof_by

Outcome = Literal["landed", "given_up"]


class Proofs:
    def __init__(self, clone: Clone) -> None:
        self._clone = clone
        self.texts: dict[str, None] = {}
        self.anchors: dict[str, None] = {}
        self.unpublished: dict[str, None] = {}
        self.holder: Ref | None = None
        """A trunk that has some of the work."""

    def in_trunk(self, sha: str, what: str) -> None:
        """Note a proof that rests on one of a trunk's commits."""
        clone, first = self._clone, self._clone.trunks[0]
        has_several = any(ref.name != first.name for ref in clone.trunks)
        holders = (r for r in clone.trunks if not has_several or not clone.distance(sha, r.sha)[0])
        holder = self.holder = next(holders, first)
        if trunk := clone.unpublished().get(sha):
            self.unpublished[trunk] = None
        self.texts[f"{what} {trunk or holder.label}"] = None
        # Other trunks get squashed, reset and deleted as a matter of course.
        if holder.name == clone.refs.default:
            self.anchors[sha] = None

    def ended_by(self, pull: PullRequest) -> Outcome:
        self.texts[proof_by(pull)] = None
        return "landed" if pull.state == "merged" else "given_up"
