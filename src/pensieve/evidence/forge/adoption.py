"""Finds the commit that first declared the epoch, which cannot name itself as that."""

from pensieve.evidence.forge.policy import POLICY_FILE, PolicyError
from pensieve.evidence.forge.repository import Repository
from pensieve.evidence.forge.workbench import Commit


def declaring(
    commits: dict[str, Commit], repository: Repository, epoch: str, trunk: str
) -> set[str]:
    """Never one that moves an epoch: it excuses other commits, so it must be covered itself."""
    bench = repository.bench

    def epoch_at(sha: str) -> str | None:
        try:
            policy = repository.policy_at(sha, "")
        except PolicyError:
            return None
        return policy.epoch if policy else None

    found = {
        sha
        for sha, paths in bench.paths(list(commits)).items()
        if paths == [POLICY_FILE]
        and epoch_at(sha) == epoch
        and not any(map(epoch_at, commits[sha].parents))
        and bench.is_ancestor(sha, trunk)
    }
    earlier = bench.between([epoch], [], "--full-history", "--", POLICY_FILE) if found else ()
    return set() if any(map(epoch_at, earlier)) else found
