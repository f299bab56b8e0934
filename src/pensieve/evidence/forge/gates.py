"""The gates that can still say no: on a pull request, and on a push."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pensieve.core.errors import InvalidRequestError
from pensieve.evidence.forge.auditor import Auditor
from pensieve.evidence.forge.policy import Floor, Policy, Rules, matches
from pensieve.evidence.forge.ratchet import check_change
from pensieve.evidence.forge.remerge import remerge
from pensieve.evidence.forge.repository import FULL_ID, TAGS, Repository, is_zero
from pensieve.evidence.forge.results import Report
from pensieve.evidence.verify.problems import Problem, lacking, short


class Update(NamedTuple):
    ref: str
    before: str
    after: str


def pull_request(
    auditor: Auditor,
    head: str,
    base: str | None = None,
    *,
    branch: str = "",
    is_release: bool = False,
    sources: Sequence[str] = (),
) -> Report:
    """Nothing is remembered between runs, so a force push is judged afresh."""
    repository, policy = auditor.repository, auditor.rules.policy
    bench, trunk = repository.bench, auditor.need_trunk()
    head, base = repository.resolve(head), repository.resolve(base) if base else trunk
    shas, notes = bench.between([head], [base]), []
    if is_release or (branch and any(matches(each, branch) for each in policy.release_branches)):
        tag = repository.previous_tag(base, policy.release_tags)
        since = repository.published[TAGS + tag] if tag else None
        shas = list(dict.fromkeys([*bench.between([base], [since, auditor.epoch]), *shas]))
        notes.append(f"A release: every commit since {tag or 'the epoch'} is checked.")
    result = remerge(bench, [(base, head)])[base, head]
    # A conflict must be resolved in a commit, which comes here again.
    start = base if not result.conflicts else (bench.git("merge-base", base, head).strip() or base)
    end = result.tree if not result.conflicts else head
    problems, more = check_change(repository, auditor.rules.floor, start, end)
    coverage = auditor.judge(shas, head, sources).coverage
    return Report(gate="pull-request", coverage=coverage.plus(problems, [*notes, *more]))


def read_updates(text: str) -> list[Update]:
    """Git gives a hook one line for each ref."""
    updates = []
    for line in filter(None, text.split("\n")):
        words = line.removesuffix("\r").split(" ")
        if len(words) != 3 or not all(map(FULL_ID.fullmatch, words[:2])):
            raise InvalidRequestError(f"Expected `OLD NEW REF` on stdin, and got {line[:200]!r}.")
        updates.append(Update(words[2], words[0], words[1]))
    return updates


def concerns(repository: Repository, floor: Floor, updates: Sequence[Update]) -> bool:
    """Without the default branch there is no telling, so the gate must look."""
    trunk = repository.published.get(repository.default)
    rules = Rules(floor, repository.policy_at(trunk, "on the default branch") or Policy())
    return not trunk or any(repository.protects(each.ref, rules) for each in updates)


def pre_receive(auditor: Auditor, updates: Sequence[Update]) -> Report:
    repository, trunk = auditor.repository, auditor.need_trunk()
    bench, shas = repository.bench, []
    problems: list[Problem] = []
    notes: list[str] = []
    guarded = [each for each in updates if auditor.protects(each.ref)]
    for update in guarded:
        if refusals := list(_refusals(auditor, update)):
            problems += refusals
            continue
        after = repository.resolve(update.after)
        shas += bench.between([after], [trunk if is_zero(update.before) else update.before])
        if update.ref == repository.default:
            found, said = check_change(repository, auditor.rules.floor, update.before, after)
            problems, notes = problems + found, notes + said
    beside = bench.commits(each.after for each in updates if each not in guarded)
    coverage = auditor.judge(list(dict.fromkeys(shas)), trunk, list(beside)).coverage
    return Report(gate="pre-receive", coverage=coverage.plus(problems, notes))


def _refusals(auditor: Auditor, update: Update) -> Iterator[Problem]:
    ref, before, after = update
    if is_zero(after):
        yield lacking("ref-deleted", f"{ref} is protected, and may not be deleted.")
    elif is_zero(before):
        return
    elif ref.startswith(TAGS):
        yield lacking("tag-moved", f"{ref} is protected, and may not be moved.")
    elif not auditor.repository.bench.is_ancestor(before, after):
        said = f"{ref} is protected, and this push would rewrite it, dropping {short(before)}."
        yield lacking("rewritten-branch", said)
