"""Marks a recalled journal entry with what became of its session's work."""

from dataclasses import dataclass, replace

from pensieve.core.access import Principal, Right
from pensieve.memory.recall.records import RecalledPassage, Recollection
from pensieve.memory.recall.staleness import Citations
from pensieve.search.outcomes import Outcomes


@dataclass(frozen=True, slots=True)
class WithOutcomes:
    """Adds to the marks that `citations` makes."""

    citations: Citations
    outcomes: Outcomes

    def marked(
        self, recalled: Recollection, principal: Principal, scope: str | None, cwd: str | None
    ) -> Recollection:
        marked = self.citations.marked(recalled, principal, scope, cwd)
        return labelled(marked, self.outcomes) if principal.may(Right.FIND) else marked


def labelled(recalled: Recollection, outcomes: Outcomes) -> Recollection:
    def one(passage: RecalledPassage) -> RecalledPassage:
        outcome = outcomes.of(passage.session) if passage.session else None
        label, reason = outcome[:2] if outcome else (None, None)
        return replace(passage, outcome=label, outcome_reason=reason)

    return replace(recalled, passages=tuple(map(one, recalled.passages)))
