"""Asks git and the log for all that a decision needs, a whole range at a time."""

from collections.abc import Sequence

from pensieve.evidence.forge.adoption import declaring
from pensieve.evidence.forge.claims import ClaimReader
from pensieve.evidence.forge.coverage import Facts
from pensieve.evidence.forge.leads import Leads
from pensieve.evidence.forge.origins import Tracer
from pensieve.evidence.forge.packs import unpack
from pensieve.evidence.forge.policy import Rules
from pensieve.evidence.forge.repository import Repository
from pensieve.evidence.forge.signatures import signers_of
from pensieve.evidence.verify.examiner import Examiner

_MOST_GENERATIONS = 100
"""Of sources' sources, as when one commit is amended again and again."""


def gather(
    shas: Sequence[str],
    repository: Repository,
    examiner: Examiner,
    rules: Rules,
    epoch: str | None,
    trunk: str | None,
    leads: Leads,
) -> Facts:
    bench, reader = repository.bench, ClaimReader(examiner, repository.name, rules)
    facts, tracer = Facts(reader.claims), Tracer(bench, reader, leads)
    seen: set[str] = set()
    unpacked: set[str] = set()
    for _ in range(_MOST_GENERATIONS):
        if not (shas := [each for each in dict.fromkeys(shas) if each not in seen]):
            break
        seen.update(shas)
        facts.commits |= (present := bench.commits(shas))
        if epoch and present:
            facts.pre_epoch |= present.keys() - bench.between(present, [epoch])
        shas = [each for each in shas if each not in facts.pre_epoch]
        reader.read(f"commit:{sha}" for sha in shas)
        commits = [present[sha] for sha in shas if sha in present]
        seals = facts.claims.seals
        unsealed = {
            each.sha: each
            for each in commits
            if not any(seal.segment.observed for seal in seals.get(each.sha, ()))
        }
        landings = {each.digest: each for each in map(reader.with_objects.get, shas) if each}
        unpack(bench, (examiner.payload(landings[each]) for each in landings.keys() - unpacked))
        unpacked |= landings.keys()
        facts.signers |= signers_of(list(unsealed.values()), rules.human)
        whole, unsigned = bench.whole(unsealed), unsealed.keys() - facts.signers.keys()
        facts.origins |= tracer.trace(list(whole.values()), unsigned)
        if epoch and trunk:
            facts.declaring |= declaring(whole, repository, epoch, trunk)
        if any(each.paths for each in rules.exemptions):
            facts.paths |= bench.paths(list(bench.whole({each.sha: each for each in commits})))
        hints = [each for sha in shas if sha in seals for each in facts.claims.hints.get(sha, ())]
        origins = [each for sha in shas for each in facts.origins.get(sha, ())]
        shas = [
            s for each in hints if each.run and each.relation != "merge-of" for s in each.sources
        ]
        shas += [sha for each in origins if each.relation != "merge-of" for sha in each.sources]
    return facts
