"""Payloads that arrive in pieces, and become as few records as will hold them."""

from typing import Any

from pensieve.evidence.collect.attempt import Attempt
from pensieve.evidence.collect.events import Event
from pensieve.evidence.format.records import Kind

PART_BYTES = 8 * 2**20


def grow(attempt: Attempt, name: str, event: Event, media_type: str) -> None:
    """Add an event's payload, which is masked already. Its data is the body of each part."""
    begun = {"kind": event.kind, "body": event.data, "media_type": media_type}
    growing = _all(attempt).setdefault(name, begun | {"part": 0, "size": 0, "rules": []})
    attempt.hold(name, event.payload or b"")
    growing["size"] += len(event.payload or b"")
    growing["rules"] = sorted({*growing["rules"], *event.redactions})
    if growing["size"] >= PART_BYTES:
        _record(attempt, name, growing)


def finish(attempt: Attempt, only: str | None = None) -> None:
    for name in [only] if only else list(_all(attempt)):
        if (growing := _all(attempt).pop(name))["size"] or not growing["part"]:
            _record(attempt, name, growing)


def _all(attempt: Attempt) -> dict[str, dict[str, Any]]:
    found: dict[str, dict[str, Any]] = attempt.state.setdefault("growing", {})
    return found


def _record(attempt: Attempt, name: str, growing: dict[str, Any]) -> None:
    body, rules = growing["body"] | {"part": growing["part"]}, tuple(growing["rules"])
    payload = attempt.take(name)
    attempt.add(Kind(growing["kind"]), body, payload, growing["media_type"], masked_by=rules)
    growing |= {"part": growing["part"] + 1, "size": 0, "rules": []}
