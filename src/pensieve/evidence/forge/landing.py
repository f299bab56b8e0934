"""The gate after the fact: it records one update of a ref, and can only detect."""

from collections.abc import Sequence

from pensieve.core.errors import InvalidRequestError, NotFoundError
from pensieve.evidence.forge import history
from pensieve.evidence.forge.auditor import Auditor
from pensieve.evidence.forge.gates import Update
from pensieve.evidence.forge.recording import Recorder
from pensieve.evidence.forge.repository import FULL_ID, Repository, full_ref, is_zero
from pensieve.evidence.forge.results import Report
from pensieve.evidence.forge.writing import Writer
from pensieve.evidence.format.bodies import Landing


def update_of(repository: Repository, ref: str, before: str, after: str) -> Update:
    """After a force push, the clone may not have `before`."""
    if not (before and after):
        raise InvalidRequestError("--before and --after are commits, or zeros for none.")
    before, after = (repository.zero if is_zero(each) else each for each in (before, after))
    if not FULL_ID.fullmatch(before) or repository.bench.sizes([before]):
        before = repository.resolve(before)
    after = after if is_zero(after) else repository.resolve(after)
    if before == after:
        raise InvalidRequestError("--before and --after are the same, so nothing landed.")
    return Update(full_ref(ref), before, after)


def policy_commit(repository: Repository, update: Update) -> str | None:
    """The default branch already has the change, which must not bring its own rules."""
    is_default = update.ref == repository.default
    return update.before if is_default and repository.bench.sizes([update.before]) else None


def record_landing(
    auditor: Auditor,
    writer: Writer | None,
    update: Update,
    updater: str,
    sources: Sequence[str] = (),
) -> Report:
    ref, before, after = update
    bench, recorder = auditor.repository.bench, Recorder(auditor, writer)
    recorded = auditor.ledger.landings(ref)
    if not recorded and not is_zero(after) and ref not in auditor.repository.published:
        # A landing is for ever, and one on a misspelt ref would be found as a deletion.
        raise NotFoundError(f"{auditor.repository.root} has no {ref}.")
    same = (
        each for each in recorded if (each.landing.before, each.landing.after) == (before, after)
    )
    earlier = next(same, None)
    ends = {each.landing.after for each in recorded if each is not earlier}
    is_forced = not is_zero(before) and (is_zero(after) or not bench.is_ancestor(before, after))
    known = before if bench.sizes([before]) else None
    shas = []
    if is_zero(after):
        recorder.note(history.deleted(ref, before))
    else:
        trunk = auditor.need_trunk()
        others = [auditor.epoch, None if ref == auditor.repository.default else trunk]
        landed = [] if is_zero(before) else bench.sizes(ends)
        shas = bench.between([after], [known] if known else [*others, *landed])
        recorder.check_policy(ref, known, after)
        if is_forced:
            orphans = bench.between([before], [after]) if known else [before]
            recorder.note(history.rewritten(ref, before, after, orphans))
    if ends and not earlier and not is_zero(before) and before not in ends:
        recorder.note(history.chain_break(ref, before))
    if earlier and earlier.is_whole:
        shas = [each.sha for each in earlier.landing.commits]
    judged = auditor.judge(shas, after, sources)
    landing = Landing(
        ref=ref, before=before, after=after, forced=is_forced, updater=updater, commits=()
    )
    recorder.land(landing, shas, judged, earlier)
    return recorder.report("landing", judged.coverage)
