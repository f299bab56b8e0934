"""What the log says about commits, once the examiner has checked it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from pensieve.evidence.forge.policy import Rules
from pensieve.evidence.forge.results import Waiver
from pensieve.evidence.format import bodies
from pensieve.evidence.format.authorizations import is_authentic
from pensieve.evidence.verify.examiner import Examiner
from pensieve.evidence.verify.problems import Aspect, Problem
from pensieve.evidence.verify.results import Examined, Segment


class Seal(NamedTuple):
    commit: bodies.Change
    segment: Segment
    kept_until: datetime | None
    """Its real lock. On a store that has none, what the record asks for."""


class Hint(NamedTuple):
    """Someone's word on where a commit came from. It only says where to look."""

    relation: bodies.Relation
    sources: tuple[str, ...]
    run: str | None = None
    """The collector's, if it was one."""


@dataclass(slots=True)
class Claims:
    """Each is by the id of a commit, and is from this repository unless it is `foreign`."""

    seals: dict[str, list[Seal]] = field(default_factory=lambda: defaultdict(list))
    hints: dict[str, list[Hint]] = field(default_factory=lambda: defaultdict(list))
    waivers: dict[str, list[Waiver]] = field(default_factory=lambda: defaultdict(list))
    damage: dict[str, list[Problem]] = field(default_factory=lambda: defaultdict(list))
    foreign: dict[str, str | None] = field(default_factory=dict)
    used_at: dict[str, datetime] = field(default_factory=dict)
    """When a landing first rested on a break-glass record, by that record's digest."""

    def is_an_agents(self, sha: str) -> bool:
        made_it = any(each.run for each in self.hints.get(sha, ()))
        return made_it or bool(self.seals.get(sha) or self.damage.get(sha))


def that_count(problems: Iterable[Problem], rules: Rules) -> list[Problem]:
    return [each for each in problems if rules.conforming or each.breaks != Aspect.CONFORMING]


class ClaimReader:
    def __init__(self, examiner: Examiner, repository: str | None, rules: Rules) -> None:
        self._examiner, self._repository, self._rules = examiner, repository, rules
        self.claims = Claims()
        self.by_patch: dict[str | None, list[bodies.Change]] = defaultdict(list)
        self.by_tree: dict[str, list[bodies.Change]] = defaultdict(list)
        self.with_objects: dict[str, Examined] = {}
        """The landing whose payload has a commit's sources."""
        self._asked: set[str] = set()
        self._seen: set[str] = set()

    def read(self, labels: Iterable[str]) -> None:
        new = [each for each in dict.fromkeys(labels) if each not in self._asked]
        self._asked.update(new)
        sealings = []
        for examined in self._examiner.find(new):
            if examined.digest not in self._seen:
                self._seen.add(examined.digest)
                sealings += [examined] if self._take(examined) else []
        for examined, segment in zip(sealings, self._examiner.segments(sealings), strict=True):
            if (record := examined.record) and (commit := segment.commit):
                until = segment.locked_until
                if examined.storage.mechanism == "none":
                    until = min(record.retention.record_until, record.retention.payload_until)
                self.claims.seals[commit.sha].append(Seal(commit, segment, until))
                self.by_patch[commit.verbatim_patch_id].append(commit)
                self.by_tree[commit.tree].append(commit)

    def _take(self, examined: Examined) -> bool:
        """Tell whether it is a seal, whose segment is still to be read."""
        storage, record, body = examined.storage, examined.record, examined.body
        shas = [each[7:] for each in storage.labels if each.startswith("commit:")]
        if storage.repository != self._repository:
            if isinstance(body, bodies.CommitEvidence):
                self.claims.foreign |= dict.fromkeys(shas, storage.repository)
            return False
        if isinstance(body, bodies.CommitEvidence):
            return True
        problems = examined.problems
        if not record or that_count(problems, self._rules):
            # What is lost of a collector's may have spoken against the commit.
            if not any(each.startswith("kind:") for each in storage.labels):
                for sha in shas:
                    self.claims.damage[sha] += problems
        elif isinstance(body, bodies.Derivation):
            self.claims.hints[body.commit.sha].append(Hint(body.relation, body.sources, record.run))
        elif isinstance(body, bodies.Landing):
            self._take_landing(examined, body)
        elif isinstance(body, bodies.BreakGlass) and is_authentic(body.authorization):
            actor = body.authorization.actor
            waiver = Waiver(
                digest=examined.digest, actor=actor, reason=body.reason, until=body.until
            )
            for sha in body.commits:
                self.claims.waivers[sha].append(waiver)
        return False

    def _take_landing(self, examined: Examined, landing: bodies.Landing) -> None:
        at = examined.storage.received_at
        for landed in landing.commits:
            if landed.relation and landed.sources:
                self.claims.hints[landed.sha].append(Hint(landed.relation, landed.sources))
                if examined.storage.payload and not examined.disposed:
                    self.with_objects[landed.sha] = examined
            for digest in landed.evidence if landed.attribution == "exempt" else ():
                self.claims.used_at[digest] = min(at, self.claims.used_at.get(digest, at))
