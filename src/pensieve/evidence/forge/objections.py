"""Why sealed evidence may still not cover its commit."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from pensieve.evidence.forge.claims import Seal, that_count
from pensieve.evidence.forge.policy import Rules
from pensieve.evidence.forge.workbench import Commit
from pensieve.evidence.verify.problems import Problem, day, lacking, short


def objections(seal: Seal, commit: Commit | None, rules: Rules, now: datetime) -> list[Problem]:
    """`commit` is None for a source that git no longer has."""
    segment = seal.segment
    said = _faults(seal, commit, rules, now)
    own = [
        lacking(code, f"Its evidence in {segment.run} {text}.", segment.run) for code, text in said
    ]
    return that_count(segment.problems, rules) + own


def _faults(
    seal: Seal, commit: Commit | None, rules: Rules, now: datetime
) -> Iterator[tuple[str, str]]:
    segment, start = seal.segment, seal.segment.start
    if commit and (seal.commit.tree, seal.commit.parents) != (commit.tree, commit.parents):
        yield "wrong-tree", "names another tree, or other parents, than git has"
    if not segment.observed:
        yield "imported", "was imported from a transcript, and nobody observed it"
    elif rules.managed and not segment.authoritative:
        scope = start.install_scope if start else None
        yield "advisory", f"comes from a collector in the {scope} scope, and managed is required"
    if segment.ended == "failed-evidence" and not segment.gaps:
        yield "failed-evidence", "is of an attempt that ended as failed-evidence"
    if rules.finished and not segment.ended:
        yield "unsealed", "is of a session that has not ended"
    if absent := sorted(rules.kinds - segment.kinds):
        code = "missing-kind" if segment.ended else "unsealed"
        yield code, f"has no record of the required kind {', '.join(absent)}"
    if not rules.admits_identity(segment.identity):
        yield "unlisted-identity", f"is by {segment.identity}, whom the policy does not list"
    if not rules.admits_profile(segment.policy_digest):
        profile = short(segment.policy_digest)
        yield "unlisted-profile", f"was captured under the profile {profile}, which is not listed"
    days, until = rules.retention_days, seal.kept_until
    if days and not (until and until >= max(segment.started_at + timedelta(days), now)):
        kept = f"only until {day(until)}" if until else "under no lock"
        yield "short-retention", f"is kept {kept}, and {days:,} days are required"
