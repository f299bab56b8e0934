"""A thread's state, from its evidence and the clock."""

import math
from typing import NamedTuple

from pensieve.core.errors import InvalidRequestError
from pensieve.threads.evidence import Evidence, SetBy, State
from pensieve.threads.steps import steps_left

DAY = 86_400
OPEN_SECONDS, THOUGHT_SECONDS, RUNNING_SECONDS = 3 * DAY, 2 * DAY, 300

LABELS: dict[State, str] = {
    "open": "Open",
    "todo": "To-do",
    "thoughts": "Thoughts",
    "loose_ends": "Loose ends",
    "complete": "Closed",
    "forgotten": "Forgotten",
}
_FACTS_GIVEN = 3


class Entry(NamedTuple):
    """A line of a thread's history."""

    at: float
    state: State
    set_by: SetBy
    reason: str
    activity: float = 0.0
    was_done: bool = False
    """These two are the evidence as it stood, so that a state set by hand can tell what is new."""


class Verdict(NamedTuple):
    state: State
    why: str
    set_by: SetBy = "auto"
    since: float | None = None
    """When it began, if the clock brought it."""
    until: float = math.inf
    """When the clock alone will change it."""


def decide(evidence: Evidence, now: float, last: Entry | None = None) -> Verdict:
    """`last` is the latest line of the history. If it was set by hand, it may still hold."""
    verdict = _by_evidence(evidence, now)
    if last is None or last.set_by == "auto" or evidence.last_activity > last.activity:
        return verdict
    if verdict.state == "complete" and not last.was_done:
        return verdict
    return Verdict(last.state, last.reason, last.set_by, last.at, verdict.until)


def is_running(evidence: Evidence, now: float) -> bool:
    return evidence.is_mid_turn and now < evidence.last_session + RUNNING_SECONDS


def _by_evidence(evidence: Evidence, now: float) -> Verdict:
    activity, findings, tickets = evidence.last_activity, evidence.findings, evidence.tickets
    facts = list(dict.fromkeys(step.fact for step in steps_left(evidence) if step.fact))
    proofs = [proof for each in findings for proof in each.proofs]
    proofs += [f"{each.key} is {each.status}" for each in tickets if each.is_done]
    lost = [path for each in findings for path in each.lost]

    if is_running(evidence, now) and not evidence.is_closed:
        until = evidence.last_session + RUNNING_SECONDS
        return Verdict("open", _sentence(["a session is running", *facts]), until=until)
    if evidence.is_closed or (proofs and not (facts or lost)):
        return Verdict("complete", _sentence(proofs))
    if not (evidence.last_session or findings):
        return Verdict("todo", "It is assigned to you, and no session or branch has picked it up.")
    if facts and now < activity + OPEN_SECONDS:
        return Verdict("open", _sentence(facts), until=activity + OPEN_SECONDS)
    if facts:
        why = _sentence(["quiet for over 3 days", *facts])
        return Verdict("loose_ends", why, since=activity + OPEN_SECONDS)
    nothing = "it wrote to no branch, pull request or ticket"
    if lost:
        edits = f"its last edits to {lost[0]}{' and others' * (len(lost) > 1)}"
        nothing = f"{edits} are in no commit, and no longer waiting for one"
    elif evidence.has_written and findings:
        nothing = "its edits are in no commit that is known, and none is waiting for one"
    if now < activity + THOUGHT_SECONDS:
        return Verdict("thoughts", _sentence([nothing, *proofs]), until=activity + THOUGHT_SECONDS)
    why = _sentence(["quiet for over 2 days", nothing, *proofs])
    return Verdict("forgotten", why, since=activity + THOUGHT_SECONDS)


def _sentence(clauses: list[str]) -> str:
    """Names keep their case, so only our own opening words are given a capital."""
    text = "; ".join(list(dict.fromkeys(clauses))[: _FACTS_GIVEN + 1]).rstrip(".")
    is_ours = text.partition(" ")[0] in ("a", "it", "its", "quiet", "some", "the", "checks")
    return f"{text[0].upper()}{text[1:]}." if is_ours else f"{text}."


def state_named(name: str) -> State:
    """Take a state as the app shows it, or as the thread file writes it."""
    bare = "".join(filter(str.isalpha, name.lower()))
    for state, label in LABELS.items():
        if bare in ("".join(filter(str.isalpha, each.lower())) for each in (state, label)):
            return state
    raise InvalidRequestError(
        f"There is no state {name!r}. "
        "Choose from open, todo, thoughts, loose_ends, closed and forgotten."
    )
