"""Gives each commit its one attribution. It is pure: git and the log have been asked already."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from pensieve.evidence.forge.claims import Claims, Seal
from pensieve.evidence.forge.objections import objections
from pensieve.evidence.forge.policy import POLICY_FILE, Rules, matches
from pensieve.evidence.forge.results import Verdict
from pensieve.evidence.forge.workbench import Commit
from pensieve.evidence.format.bodies import Relation
from pensieve.evidence.verify.problems import Problem, day, lacking, short

PRE_EPOCH, BREAK_GLASS, WEAK_EMAIL = "pre-epoch", "break-glass", "weak-email"
_MOST_NAMED = 5


class Origin(NamedTuple):
    """A derivation that git bears out, but for the paths in `delta`."""

    relation: Relation
    sources: tuple[str, ...]
    delta: tuple[str, ...] = ()
    exact: bool = True


@dataclass(slots=True)
class Facts:
    claims: Claims
    commits: dict[str, Commit] = field(default_factory=dict)
    pre_epoch: set[str] = field(default_factory=set)
    declaring: set[str] = field(default_factory=set)
    origins: dict[str, list[Origin]] = field(default_factory=dict)
    signers: dict[str, str] = field(default_factory=dict)
    paths: dict[str, list[str]] = field(default_factory=dict)


class Judge:
    def __init__(self, facts: Facts, rules: Rules, now: datetime) -> None:
        self._facts, self._claims, self._rules, self._now = facts, facts.claims, rules, now
        self._exemptions, self._emails = rules.exemptions, rules.human.weak_emails
        self._verdicts: dict[str, Verdict] = {}

    def verdict(self, sha: str) -> Verdict:
        if sha not in self._verdicts:
            # Claims that go round in a circle meet this.
            self._verdicts[sha] = _unattested(sha, [_no_evidence()])
            commit = self._facts.commits.get(sha)
            subject = commit.subject if commit else ""
            self._verdicts[sha] = replace(self._decide(sha, commit), subject=subject)
        return self._verdicts[sha]

    def _decide(self, sha: str, commit: Commit | None) -> Verdict:
        if sha in self._facts.pre_epoch:
            return Verdict(sha=sha, attribution="exempt", rule=PRE_EPOCH)
        seals = self._claims.seals.get(sha, [])
        found = self._sealed(sha, commit, seals)
        # Observed evidence that fails is a stop, whatever else would explain the commit.
        if not any(each.segment.observed for each in seals) and not self._claims.damage.get(sha):
            if (derived := self._derived(sha)).passes:
                return derived
            found = replace(derived, problems=found.problems + derived.problems)
        if found.passes:
            return found
        excuse = self._human(sha, commit, found) or self._exempt(sha) or self._waived(sha)
        if excuse:
            return replace(excuse, tree_delta=found.tree_delta)
        return replace(
            found, problems=(*(found.problems or [_no_evidence()]), *self._asides(found))
        )

    def _sealed(self, sha: str, commit: Commit | None, seals: list[Seal]) -> Verdict:
        if damage := self._claims.damage.get(sha):
            return _unattested(sha, damage)
        runs = sorted({each.segment.run for each in seals if each.segment.observed})
        if len(runs) > 1:
            said = f"{len(runs)} runs claim to have made it: {_some(runs)}."
            return _unattested(sha, [lacking("conflict", said)])
        faults = [objections(each, commit, self._rules, self._now) for each in seals]
        if all(faults):
            return _unattested(sha, (each for found in faults for each in found))
        segment = seals[faults.index([])].segment
        # Amending or rebasing a commit that nobody recorded must not launder it.
        hints = [each for each in self._claims.hints.get(sha, ()) if each.run == segment.run]
        hints = [each for each in hints if each.relation != "merge-of"]
        sources = tuple(dict.fromkeys(s for each in hints for s in each.sources if s != sha))
        if not sources:
            return Verdict(sha=sha, attribution="run", relation="identical", segments=(segment,))
        inherited = self._through(sha, Origin(hints[0].relation, sources))
        if not inherited.passes:
            return inherited
        return replace(
            inherited,
            attribution="exempt" if inherited.attribution == "exempt" else "run",
            segments=(*inherited.segments, segment),
        )

    def _derived(self, sha: str) -> Verdict:
        failed = []
        for origin in self._facts.origins.get(sha, ()):
            if (verdict := self._through(sha, origin)).passes:
                return verdict
            failed.append(verdict)
        if failed:
            return min(failed, key=lambda each: len(each.tree_delta))
        said = [
            f"A record says it was {_words(each.relation)} {_some(map(short, each.sources))}, "
            "and git does not bear that out."
            for each in self._claims.hints.get(sha, ())
        ]
        return _unattested(sha, (lacking("unverified-derivation", each) for each in said))

    def _through(self, sha: str, origin: Origin) -> Verdict:
        """A merge's parents have verdicts of their own, in the range or before it."""
        relation, words = origin.relation, _words(origin.relation)
        sources = [] if relation == "merge-of" else [self.verdict(each) for each in origin.sources]
        problems = []
        if origin.delta:
            said = f"It is not what git makes of its sources, in {_some(origin.delta)}."
            problems.append(lacking("tree-delta", said))
        if not origin.exact and self._rules.exact:
            said = f"It matches {short(origin.sources[0])} only by patch id, and exact is required."
            problems.append(lacking("inexact", said))
        for source in sources:
            name = f"It was {words} {short(source.sha)}"
            name += f" ({source.subject[:60]})" if source.subject else ""
            if source.rule == PRE_EPOCH:
                problems.append(lacking("pre-epoch-source", f"{name}, from before the epoch."))
            for each in source.problems[:1]:
                cause = each.message.rpartition("which is not covered. ")[2]
                problems.append(replace(each, message=f"{name}, which is not covered. {cause}"))
        exempt = next((each for each in sources if each.attribution == "exempt"), None)
        is_weak = next((each for each in sources if each.weak), None)
        is_copy = relation not in ("merge-of", "squashed-from") and len(sources) == 1
        ruled = next((each for each in (exempt, is_weak, *sources) if each and each.rule), None)
        verdict = Verdict(
            sha=sha,
            attribution=sources[0].attribution if is_copy else "forge-generated",
            rule=ruled.rule if ruled else None,
            weak=bool(is_weak),
            relation=relation,
            exact=origin.exact and all(each.exact for each in sources),
            sources=origin.sources,
            segments=tuple({s.digest: s for each in sources for s in each.segments}.values()),
            waivers=tuple(dict.fromkeys(w for each in sources for w in each.waivers)),
            tree_delta=origin.delta,
        )
        if problems:
            problems = problems[: _MOST_NAMED * 4]
            return replace(verdict, attribution="unattested", rule=None, problems=tuple(problems))
        return replace(verdict, attribution="exempt") if exempt else verdict

    def _human(self, sha: str, commit: Commit | None, found: Verdict) -> Verdict | None:
        """An agent commits under its user's name, and signs with any key that git can reach."""
        if not commit or self._claims.is_an_agents(sha):
            return None
        if rule := self._facts.signers.get(sha):
            return Verdict(sha=sha, attribution="human", rule=rule)
        is_listed = any(matches(each.lower(), commit.author.lower()) for each in self._emails)
        copied = () if found.relation == "merge-of" else found.sources
        if is_listed and not any(map(self._claims.is_an_agents, copied)):
            return Verdict(
                sha=sha, attribution="human", rule=f"{WEAK_EMAIL}:{commit.author}", weak=True
            )
        return None

    def _exempt(self, sha: str) -> Verdict | None:
        if sha in self._facts.declaring:
            return Verdict(sha=sha, attribution="exempt", rule=PRE_EPOCH)
        paths = self._facts.paths.get(sha, ())
        for rule in self._exemptions:
            within = (any(matches(each, path) for each in rule.paths) for path in paths)
            if sha in rule.commits or (paths and POLICY_FILE not in paths and all(within)):
                return Verdict(sha=sha, attribution="exempt", rule=f"policy:{rule.name}")
        return None

    def _waived(self, sha: str) -> Verdict | None:
        """One that has run out still stands for what landed in its time."""
        for waiver in self._claims.waivers.get(sha, ()):
            if min(self._now, self._claims.used_at.get(waiver.digest, self._now)) <= waiver.until:
                return Verdict(sha=sha, attribution="exempt", rule=BREAK_GLASS, waivers=(waiver,))
        return None

    def _asides(self, found: Verdict) -> Iterable[Problem]:
        sha = found.sha
        if sha in self._claims.foreign:
            place = self._claims.foreign[sha] or "no repository"
            yield lacking("foreign", f"There is evidence of it for {place}, which is not this one.")
        for waiver in self._claims.waivers.get(sha, ())[-1:]:
            said = f"The break-glass record by {waiver.actor} ran out on {day(waiver.until)}."
            yield lacking("expired-break-glass", said)
        commit = self._facts.commits.get(sha)
        if commit and commit.signature and not (found.relation or self._claims.is_an_agents(sha)):
            said = f"Its signature is not by a key that the policy lists for {commit.committer}."
            yield lacking("unlisted-signer", said)


def _unattested(sha: str, problems: Iterable[Problem]) -> Verdict:
    return Verdict(sha=sha, attribution="unattested", problems=tuple(dict.fromkeys(problems)))


def _no_evidence() -> Problem:
    return lacking("no-evidence", "No run has sealed evidence for it.")


def _words(relation: Relation) -> str:
    return "merged from" if relation == "merge-of" else " ".join(relation.rsplit("-", 1))


def _some(names: Iterable[str]) -> str:
    every = list(names)
    more = len(every) - _MOST_NAMED
    return ", ".join(every[:_MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")
