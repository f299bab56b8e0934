"""Answers for one repository: what covers these commits, under the rules in force?"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from pensieve.core.errors import NotFoundError
from pensieve.evidence.forge.claims import that_count
from pensieve.evidence.forge.coverage import Judge
from pensieve.evidence.forge.gathering import gather
from pensieve.evidence.forge.history import breaks_in
from pensieve.evidence.forge.leads import Leads
from pensieve.evidence.forge.ledger import Ledger
from pensieve.evidence.forge.policy import POLICY_FILE, Floor, Policy, Rules
from pensieve.evidence.forge.repository import HEADS, Repository
from pensieve.evidence.forge.results import Coverage, Verdict
from pensieve.evidence.verify.examiner import Examiner
from pensieve.evidence.verify.problems import Aspect, Problem, holds, lacking, short, tampered


class Judged(NamedTuple):
    coverage: Coverage
    verdict_of: Callable[[str], Verdict]
    """It knows the commits' sources too."""


class Auditor:
    def __init__(
        self, repository: Repository, examiner: Examiner, floor: Floor, as_of: str | None = None
    ) -> None:
        """The policy is the default branch's, or that of its earlier commit `as_of`."""
        self.repository, self.examiner, self.now = repository, examiner, examiner.now
        self.trunk = as_of or repository.published.get(repository.default)
        self._branch = repository.default.removeprefix(HEADS)
        policy = repository.policy_at(self.trunk, f"on {self._branch}")
        self.rules = Rules(floor, policy or Policy())
        self.ledger = Ledger(examiner, repository.name, self.rules)
        self.epoch, self._problems, self._notes = self.rules.policy.epoch, [], []
        if not policy:
            self._notes.append(f"{self._branch} has no {POLICY_FILE}, so there is no epoch.")
        if keys := ", ".join(self.rules.overruled()):
            self._notes.append(f"The organization's floor overrules {keys}.")
        if self.epoch and self.trunk and not repository.bench.is_ancestor(self.epoch, self.trunk):
            said = f"The epoch {short(self.epoch)} is not in the history of {self._branch}."
            self._problems.append(lacking("bad-epoch", said))
            self.epoch = None

    def need_trunk(self) -> str:
        """Without the default branch, its policy would silently not apply."""
        if not self.trunk:
            raise NotFoundError(
                f"{self.repository.root} has no branch {self._branch}, from which the policy is "
                "read. Fetch it, or name the default branch with --default-branch."
            )
        return self.trunk

    def protects(self, ref: str) -> bool:
        return self.repository.protects(ref, self.rules)

    def range(self, base: str | None, head: str, sources: Sequence[str] = ()) -> Coverage:
        """These are revisions. With no base, the range begins after the epoch."""
        self.need_trunk()
        resolve = self.repository.resolve
        last, first = resolve(head), resolve(base) if base else self.epoch
        return self.judge(self.repository.bench.between([last], [first]), last, sources).coverage

    def commit(self, revision: str) -> Coverage:
        """A merge comes with the commits that it brought in."""
        sha = self.repository.resolve(revision)
        if parents := self.repository.bench.commits([sha])[sha].parents:
            return self.range(parents[0], sha)
        self.need_trunk()
        return self.judge([sha], sha).coverage

    def judge(self, shas: Sequence[str], head: str, sources: Sequence[str] = ()) -> Judged:
        """`sources` are revisions that may have been squashed or rebased to give these."""
        repository, rules = self.repository, self.rules
        given = [repository.resolve(each) for each in sources]
        leads = Leads(repository.bench, repository.refs, head, given)
        facts = gather(shas, repository, self.examiner, rules, self.epoch, self.trunk, leads)
        judge = Judge(facts, rules, self.now)
        verdicts = tuple(map(judge.verdict, shas))
        problems = self.examiner.problems
        own = [each for one in verdicts for segment in one.segments for each in segment.problems]
        coverage = Coverage(
            repository=repository.name,
            policy_digest=rules.digest,
            epoch=self.epoch,
            commits=verdicts,
            problems=(*that_count(problems, rules), *self._problems),
            conforming=bool(self.examiner.head) and holds(Aspect.CONFORMING, problems + own),
            notes=tuple(self._notes),
        )
        return Judged(coverage, judge.verdict)

    def history_problems(self) -> list[Problem]:
        """Where the default branch no longer has what landed on it."""
        ref = self.repository.default
        found = breaks_in(self.repository, ref, self.ledger.landings(ref))
        return [tampered(each.finding.finding, each.finding.message) for each in found]
