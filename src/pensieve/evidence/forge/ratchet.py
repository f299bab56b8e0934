"""The policy may be tightened by any change, and lowered only by one that does nothing else."""

from collections.abc import Iterator

from pensieve.evidence.forge.policy import POLICY_FILE, Floor, Policy, PolicyError, Rules
from pensieve.evidence.forge.repository import Repository
from pensieve.evidence.verify.problems import Problem, lacking, short


def lowered(old: Policy, new: Policy) -> Iterator[str]:
    """The keys by which `new` lets more through, under any floor."""
    if new.epoch not in (None, old.epoch):
        yield "epoch"
    for name in ("protected", "release_branches"):
        if {*getattr(old, name)} - {*getattr(new, name)}:
            yield name
    if new.release_tags != old.release_tags:
        yield "release_tags"
    was, now = old.require, new.require
    for name in ("conforming", "managed", "finished", "exact", "retention_days"):
        if (getattr(now, name) or 0) < (getattr(was, name) or 0):
            yield f"require.{name}"
    if was.pending_minutes is not None and (
        now.pending_minutes is None or now.pending_minutes > was.pending_minutes
    ):
        yield "require.pending_minutes"
    if {*was.kinds} - {*now.kinds}:
        yield "require.kinds"
    for name in ("identities", "profiles"):
        before, after = getattr(was, name), getattr(now, name)
        if before is not None and (after is None or {*after} - {*before}):
            yield f"require.{name}"
    for name in ("allowed_signers", "openpgp_keys", "weak_emails"):
        if {*getattr(new.human, name)} - {*getattr(old.human, name)}:
            yield f"human.{name}"
    if _excused(new) - _excused(old):
        yield "exempt"


def check_change(
    repository: Repository, floor: Floor, base: str, result: str
) -> tuple[list[Problem], list[str]]:
    """Problems and notes for going from the commit `base` to `result`, a commit or a tree."""
    if POLICY_FILE not in (paths := repository.bench.difference(base, result)):
        return [], []
    try:
        new = repository.policy_at(result, "in this change") or Policy()
    except PolicyError as error:
        return [lacking("bad-policy", str(error))], []
    try:
        old = repository.policy_at(base, "before this change") or Policy()
    except PolicyError:
        old = Policy()
    problems, notes = [], []
    if keys := ", ".join(Rules(floor, new).overruled()):
        notes.append(f"The organization's floor will overrule {keys}.")
    if new.epoch and new.epoch != old.epoch and not repository.bench.is_ancestor(new.epoch, base):
        said = f"The new epoch {short(new.epoch)} is not a commit that has already landed."
        problems.append(lacking("bad-epoch", said))
    if keys := ", ".join(lowered(old, new)):
        notes.append(f"This change lowers the policy: {keys}.")
        if others := [each for each in paths if each != POLICY_FILE]:
            said = (
                f"Lowering the policy ({keys}) takes a change of its own, "
                f"and this one also changes {others[0]}."
            )
            problems.append(lacking("policy-lowered", said))
    return problems, notes


def _excused(policy: Policy) -> set[str]:
    paths = {f"path:{path}" for each in policy.exempt for path in each.paths}
    return paths | {sha for each in policy.exempt for sha in each.commits}
