"""The records of a wrapped command: its output, how it ended, and the commits that it made."""

import shlex

from pensieve.core.build import VERSION
from pensieve.evidence.collect import growing
from pensieve.evidence.collect.attempt import Attempt
from pensieve.evidence.collect.events import Event
from pensieve.evidence.collect.inbox import FAILED
from pensieve.evidence.format.bodies import SessionStart, ToolCall
from pensieve.evidence.format.canonical import canonical
from pensieve.evidence.format.records import Kind
from pensieve.evidence.harness.segments import SEALED, repository_of, seal_commits
from pensieve.sources.git.checkout import normalise_remote

_OBSERVED = (Kind.LOG, Kind.PATCH, Kind.COMMIT_EVIDENCE, Kind.DERIVATION)
_MOST_ARGUMENTS, _MOST_CHARACTERS = 100, 300
"""In a body. The call's payload has them whole."""


def project(event: Event, attempt: Attempt) -> None:
    if event.data.get("phase") == "start":
        _begin(event, attempt)
    elif event.kind == Kind.LOG:
        growing.grow(attempt, event.data["stream"], event, "application/octet-stream")
    elif event.kind == Kind.PATCH:
        # It belongs after the commits, which come with the last event.
        attempt.hold(Kind.PATCH, event.payload or b"")
        attempt.state["patch"] = {"root": event.facts["root"], "rules": event.redactions}
    else:
        _end(event, attempt)


def abandon(attempt: Attempt) -> None:
    """Nobody saw when it died, so no commit since is taken to be its own."""
    growing.finish(attempt)
    _seal_rest(attempt)


def _seal_rest(attempt: Attempt) -> None:
    if held := attempt.state.get("patch"):
        body = {"commit": None, "folder": attempt.mask(held["root"]), "late": False}
        patch, rules = attempt.take(Kind.PATCH), tuple(held["rules"])
        attempt.add(Kind.PATCH, body, patch, "text/x-diff", masked_by=rules)
        attempt.seal(None)


def _begin(event: Event, attempt: Attempt) -> None:
    arguments = event.data["arguments"][:_MOST_ARGUMENTS]
    start = SessionStart(
        harness="wrap",
        version=VERSION,
        arguments=tuple(each[:_MOST_CHARACTERS] for each in arguments),
        events=("output", "exit"),
        install_scope="launcher",
        managed_only=None,
        required=(),
        observes=_OBSERVED,
    )
    facts = event.facts
    repository = repository_of(facts["root"]) or normalise_remote(facts["job"] or "")
    attempt.begin(start, repository, facts["owner"])
    attempt.state.update(call=event.data, rules=event.redactions)


def _end(event: Event, attempt: Attempt) -> None:
    state, ending = attempt.state, event.data
    growing.finish(attempt)
    for kind in event.facts["lost"]:
        attempt.lose(kind, FAILED)
    command = shlex.join(state["call"]["arguments"])[: _MOST_ARGUMENTS * _MOST_CHARACTERS]
    call = ToolCall(
        tool="wrap", action="command", command=command, succeeded=ending["exit_code"] == 0
    )
    whole = {name: each for name, each in (state["call"] | ending).items() if name != "phase"}
    attempt.add(Kind.TOOL_CALL, call, canonical(whole), masked_by=tuple(state["rules"]))
    # An agent in there, or beside it, may have hooks that saw which call made a commit.
    trails = event.facts["trails"]
    moved_to = {move[1] for trail in trails for move in trail["moves"]}
    state[SEALED] = [sha for sha in attempt.sealed_lately() if sha in moved_to]
    seal_commits(trails, attempt)
    _seal_rest(attempt)
    attempt.end(ending["signal"] or f"exit {ending['exit_code']}")
