"""The landings and findings that the log has for one repository."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from pensieve.evidence.forge.claims import that_count
from pensieve.evidence.forge.policy import Rules
from pensieve.evidence.format.bodies import Finding, Landing
from pensieve.evidence.format.canonical import canonical, digest_of, hex_of
from pensieve.evidence.format.labels import ref_label
from pensieve.evidence.format.records import Kind
from pensieve.evidence.verify.examiner import Examiner
from pensieve.evidence.verify.problems import Problem
from pensieve.evidence.verify.results import Examined


class Recorded(NamedTuple):
    """An update of a ref, as its latest whole attempt has it."""

    landing: Landing
    attempt: int
    """The last that was begun."""
    digest: str
    received_at: datetime
    """Of its first record."""
    is_whole: bool


def run_name(kind: Kind, *identity: str | None) -> str:
    """The same event gets the same run, so the sink takes it only once."""
    return f"{kind}-{hex_of(digest_of(canonical(identity)))[:32]}"


class Ledger:
    def __init__(self, examiner: Examiner, repository: str | None, rules: Rules) -> None:
        self._examiner, self._repository, self._rules = examiner, repository, rules
        self.problems: dict[Problem, None] = {}
        """Those of the records that were read."""
        self._landings: dict[str, list[Recorded]] = {}

    def landings(self, ref: str) -> list[Recorded]:
        """In the order in which they were first recorded."""
        if ref not in self._landings:
            found = self._believed([ref_label(self._repository, ref)])
            self._landings[ref] = _put_together(found)
        return self._landings[ref]

    def refs(self) -> list[str]:
        """All that have a landing."""
        by_ref: dict[str, list[Examined]] = defaultdict(list)
        for each in self._believed([f"kind:{Kind.LANDING}"]):
            if isinstance(each.body, Landing):
                by_ref[each.body.ref].append(each)
        self._landings |= {ref: _put_together(found) for ref, found in by_ref.items()}
        return list(by_ref)

    def findings(self, runs: Sequence[str]) -> set[str]:
        """Those of the runs that hold a finding."""
        found = self._believed([f"run:{each}" for each in runs])
        return {each.record.run for each in found if each.record and isinstance(each.body, Finding)}

    def _believed(self, labels: Sequence[str]) -> Iterable[Examined]:
        for each in self._examiner.find(labels):
            if each.storage.repository == self._repository:
                problems = that_count(each.problems, self._rules)
                self.problems |= dict.fromkeys(problems)
                if not problems:
                    yield each


def _put_together(found: Iterable[Examined]) -> list[Recorded]:
    runs: dict[str, dict[int, dict[int, tuple[Examined, Landing]]]] = {}
    for each in found:
        if each.record and isinstance(each.body, Landing):
            attempts = runs.setdefault(each.record.run, {})
            attempts.setdefault(each.record.attempt, {})[each.record.sequence] = each, each.body
    recorded = []
    for attempts in runs.values():
        ordered = [[parts[n] for n in sorted(parts)] for _, parts in sorted(attempts.items())]
        whole = [parts for parts in ordered if len(parts) == parts[0][1].parts]
        parts = (whole or ordered)[-1]
        commits = tuple(landed for _, body in parts for landed in body.commits)
        (first, landing), since = parts[0], ordered[0][0][0].storage.received_at
        joined = replace(landing, commits=commits)
        recorded.append(Recorded(joined, max(attempts), first.digest, since, bool(whole)))
    return recorded
