"""Makes an attempt's records of the events that the hook has spooled."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pensieve.core.errors import GitError, first_line
from pensieve.core.paths import write_private
from pensieve.core.programs import TooMuchOutputError
from pensieve.evidence.collect.attempt import Attempt
from pensieve.evidence.collect.events import Event
from pensieve.evidence.format.bodies import SessionStart
from pensieve.evidence.format.records import Kind
from pensieve.evidence.harness.calls import Calls
from pensieve.evidence.harness.harnesses import HARNESSES
from pensieve.evidence.harness.notes import Notes
from pensieve.evidence.harness.segments import SEALED, add_uncommitted, repository_of
from pensieve.evidence.harness.uncommitted import MOST_BYTES, uncommitted
from pensieve.sources.files.opening import open_plain

Extent = tuple[str, int | None]
"""A transcript's path, and its size when the session ended."""

_UNREAD = "A hook was given an event that named no session."
_JOINED_LATE = "The session was under way before the collector heard of it."
_PIECE_BYTES = 8 * 1024 * 1024
_MOST_ARGUMENTS, _MOST_ARGUMENT_CHARS = 60, 600


def project(event: Event, attempt: Attempt) -> None:
    data, facts, step = event.data, event.facts, event.facts["step"]
    if step == "start" and not (attempt.is_open and data["source"] == "compact"):
        _begin(event, attempt)
    elif not attempt.is_open:
        # Claude Code ends sessions that it never began, as after `claude mcp list`.
        if step in ("end", "uncommitted"):
            return
        _begin(event, attempt)
        attempt.gap(Kind.SESSION, _UNREAD if step == "unread" else _JOINED_LATE)
    calls = Calls(HARNESSES[event.collector], attempt)
    match step:
        case "prompt":
            attempt.state["transcript"] = facts["transcript"] or attempt.state["transcript"]
            _add_words("prompt", {key: data[key] for key in ("text", "images")}, event, attempt)
        case "call":
            calls.begin(event)
        case "asked":
            calls.ask(event)
        case "result":
            calls.finish(event)
        case "exchange":
            payload = json.dumps(data["exchange"], ensure_ascii=False).encode()
            attempt.add(Kind.MODEL_EXCHANGE, {}, payload, masked_by=())
        case "rest":
            calls.give_up(lambda each: each["subagent"] == facts["subagent"])
            if data["text"]:
                _add_words("reply", data, event, attempt)
        case "child":
            calls.give_up(lambda each: each["subagent"] == facts["subagent"])
            # Claude Code's own helpers stop like subagents, and write no transcript.
            if facts["transcript"] and facts["transcript"][1]:
                _add_transcript(facts["transcript"], attempt, facts["subagent"])
        case "uncommitted":
            add_uncommitted(facts["root"], event.payload or b"", attempt)
        case "end":
            _close(attempt, facts["later"], facts["since"], facts["transcript"])
            attempt.end(str(data["reason"] or "ended")[:300])
        case "unread":
            attempt.end("unread")


def abandon(attempt: Attempt) -> None:
    state, notes = attempt.state, Notes(attempt.state["notes"])
    transcript = state["transcript"] and (state["transcript"][0], None)
    _close(attempt, notes.roots(), state["began_at"], transcript)
    notes.clear()


def _begin(event: Event, attempt: Attempt) -> None:
    harness, facts = HARNESSES[event.collector], event.facts
    if attempt.is_open:
        _close(attempt, [], event.at, facts["transcript"])
    arguments = event.data.get("arguments")
    start = SessionStart(
        harness=harness.name,
        version=facts.get("version"),
        arguments=None if arguments is None else _clipped(arguments),
        events=tuple(harness.events),
        install_scope=facts.get("scope", "session"),
        managed_only=facts.get("managed_only"),
        privileged=facts.get("privileged"),
        required=(),
        observes=harness.observes,
        session=facts["session"],
        source=event.data.get("source"),
    )
    attempt.begin(start, repository_of(facts["root"]), facts["owner"])
    attempt.state.update(
        {key: facts.get(key) for key in ("notes", "transcript")},
        harness=harness.name,
        began_at=event.at,
        ledger=facts["sealed"],
    )
    with suppress(OSError):
        attempt.state[SEALED] = Path(facts["sealed"]).read_text().split()


def _clipped(arguments: Sequence[object]) -> tuple[str, ...]:
    """A prompt among them is whole in a record of its own."""
    words = [str(each) for each in arguments[:_MOST_ARGUMENTS]]
    words = [w if len(w) <= _MOST_ARGUMENT_CHARS else f"{w[:_MOST_ARGUMENT_CHARS]}…" for w in words]
    return (*words, "…") if len(arguments) > _MOST_ARGUMENTS else tuple(words)


def _close(
    attempt: Attempt, unread: Sequence[str], since: float, transcript: Extent | None
) -> None:
    """`unread` are the trees whose changes the hook did not take."""
    Calls(HARNESSES[attempt.state["harness"]], attempt).give_up()
    for root in unread:
        try:
            add_uncommitted(root, uncommitted(root, since), attempt, is_late=True)
        except TooMuchOutputError:
            attempt.gap(Kind.PATCH, f"The changes in {root} have over {MOST_BYTES:,} bytes.")
        except (GitError, OSError) as error:
            attempt.gap(Kind.PATCH, f"The changes in {root} were not read: {first_line(error)}")
    if transcript and transcript[1] != 0:
        _add_transcript(transcript, attempt)
    elif attempt.state.get("has_words"):
        attempt.gap(Kind.TRANSCRIPT, "The agent kept no transcript of this session.")
    attempt.seal(None)
    # The next attempt of this run must know its own commits, when it rebases them.
    if sealed := attempt.state.get(SEALED):
        with suppress(OSError):
            write_private(attempt.state["ledger"], "\n".join(sealed))


def _add_words(of: str, words: dict[str, Any], event: Event, attempt: Attempt) -> None:
    attempt.state["has_words"] = True
    payload = json.dumps(words, ensure_ascii=False).encode()
    body = {"of": of, "subagent": event.facts["subagent"]}
    attempt.add(Kind.TRANSCRIPT, body, payload, masked_by=())


def _add_transcript(extent: Extent, attempt: Attempt, subagent: str | None = None) -> None:
    """In pieces of whole lines."""
    path, size = extent
    try:
        with open_plain(path) as file:
            size = os.fstat(file.fileno()).st_size if size is None else size
            while (offset := file.tell()) < size:
                if not (piece := file.read(min(_PIECE_BYTES, size - offset))):
                    raise OSError("it has been cut short")
                piece += b"" if piece.endswith(b"\n") else file.readline()
                body = {"of": "session", "subagent": subagent, "offset": offset}
                attempt.add(Kind.TRANSCRIPT, body, piece, "application/jsonl")
    except OSError as error:
        attempt.gap(Kind.TRANSCRIPT, f"{path} could not be read: {error.strerror or error}.")
