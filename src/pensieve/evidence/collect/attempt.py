"""What a projection writes to: the open attempt of one run."""

import os
import platform
from collections.abc import Mapping
from typing import Any

import msgspec

from pensieve.core.text import encodable
from pensieve.evidence.collect.drafts import Draft, Head, Stream
from pensieve.evidence.collect.events import Event
from pensieve.evidence.collect.inbox import FULL, PROHIBITED, TORN
from pensieve.evidence.collect.masking import Masking
from pensieve.evidence.collect.outbox import Outbox
from pensieve.evidence.collect.profile import Profile
from pensieve.evidence.format.bodies import CaptureFailure, Change, Gap, SessionStart
from pensieve.evidence.format.canonical import canonical
from pensieve.evidence.format.records import MOST_PAYLOAD_BYTES, Environment, Kind, Name

_LOSSES = {
    TORN: ("torn-write", "Its writer was stopped before the event was on disk."),
    FULL: ("spool-full", "The spool was full."),
    PROHIBITED: ("prohibited", "The capture profile prohibits what it held."),
}
_SEALED, _MOST_SEALED = "sealed", 500
_OTHER_LOSS = ("not-captured", "An event could not be written or read.")


class Attempt:
    """It lasts for one event. All that is done with it is committed together, or not at all."""

    def __init__(
        self, outbox: Outbox, stream: Stream, profile: Profile, at: float, event: Event | None
    ) -> None:
        self._outbox, self._stream, self._profile, self._at = outbox, stream, profile, at
        self._event = event
        self._masking = Masking((*profile.rules, *profile.prohibited_rules))
        self._policy = event.policy_digest if event else profile.digest

    @property
    def state(self) -> dict[str, Any]:
        """The projection's own, until the attempt ends."""
        return self._stream.state

    @property
    def is_open(self) -> bool:
        return self._stream.attempt is not None

    @property
    def required(self) -> tuple[str, ...]:
        return self._stream.required

    def begin(
        self,
        start: SessionStart,
        repository: str | None = None,
        owner: str | None = None,
        *,
        is_whole: bool = True,
    ) -> None:
        """If `owner` dies first, the attempt is closed as abandoned.

        An import or an attachment is not a whole run, so it is not held to the profile's classes.
        """
        stream, profile = self._stream, self._profile
        if self.is_open:
            self.abandon("The run began again before this attempt had ended.")
        observes = {*start.observes, Kind.SESSION.value} - {*profile.prohibited_classes}
        asked = profile.required if profile.required is not None and is_whole else observes
        stream.required = tuple(sorted({*map(str, asked), Kind.SESSION.value}))
        stream.owner, stream.repository = owner, repository
        head = Head(
            run=msgspec.convert(stream.run, Name),
            stream=stream.key,
            harness=start.harness,
            repository=repository,
            seed=os.urandom(32),
            environment=_environment(os.environ),
            record_days=profile.record_days,
            payload_days=profile.payload_days,
            required=stream.required,
            observes=tuple(sorted(map(str, observes))),
            is_imported=start.origin is not None,
        )
        stream.attempt = self._outbox.add_attempt(head)
        said = {"required": head.required, "observes": head.observes}
        self.add(Kind.SESSION, msgspec.to_builtins(start) | said | {"profile": profile.described()})
        for kind, state in stream.losses:
            self._declare(kind, state)

    def add(
        self,
        kind: Kind,
        body: object,
        payload: bytes | None = None,
        media_type: str = "application/json",
        repository: str | None = None,
        *,
        masked_by: tuple[str, ...] | None = None,
    ) -> None:
        """The payload is masked here, unless `masked_by` says that it was. The body is not.

        `repository` is the attempt's unless given, and none at all if it is empty.
        """
        fired, self._masking.fired = self._masking.fired, set()
        if payload is not None and masked_by is None:
            payload = self._masking.payload(payload, media_type)
        found, self._masking.fired = {*self._masking.fired, *(masked_by or ())}, set()
        if kind != Kind.SESSION and self._profile.prohibits(kind, found):
            self._declare(kind, PROHIBITED)
            return
        fired |= found
        size, fields = MOST_PAYLOAD_BYTES, msgspec.to_builtins(body)
        if payload is None or len(payload) <= size:
            self._draft(kind, fields, repository, fired, payload, media_type)
            return
        starts = range(0, len(payload), size)
        for part, start in enumerate(starts):
            numbered = fields | {"part": part, "parts": len(starts)}
            piece = payload[start : start + size]
            self._draft(kind, numbered, repository, fired, piece, media_type)

    def mask(self, text: str) -> str:
        """For the body of the next record, which then names the rules that fired."""
        return encodable(self._masking.text(text))

    def gap(self, missing: str, reason: str, cause: str = "not-captured") -> None:
        gap = Gap(missing=str(missing), reason=self.mask(reason)[:1000])
        self.add(Kind.CAPTURE_FAILURE, CaptureFailure(cause=cause, gap=gap))

    def seal(self, change: Change | None, repository: str | None = None) -> None:
        """End a segment with its commit, or with None for the work that no commit took."""
        self._draft(Kind.COMMIT_EVIDENCE, {"commit": msgspec.to_builtins(change)}, repository)
        if change:
            self._outbox.set_note(_SEALED, [*self.sealed_lately(), change.sha][-_MOST_SEALED:])

    def sealed_lately(self) -> list[str]:
        """The last commits that any attempt in this spool has sealed."""
        return list(self._outbox.note(_SEALED) or ())

    def end(self, outcome: str, **more: object) -> None:
        self._draft(Kind.SESSION, more | {"phase": "end", "outcome": outcome}, None)
        self._stream.attempt, self._stream.owner, self._stream.losses = None, None, []
        self._stream.state = {}

    def abandon(self, reason: str) -> None:
        self.gap(Kind.SESSION, reason, "abandoned")
        self.end("abandoned")

    def lose(self, kind: str, state: str) -> None:
        """Many losses in a row are one gap. With no attempt open, it waits for the next."""
        if (kind, state) not in self._stream.losses:
            self._stream.losses.append((kind, state))
            if self.is_open:
                self._declare(kind, state)

    def hold(self, name: str, content: bytes) -> None:
        """Keep a piece of a payload that is still growing."""
        self._outbox.hold(self._stream.attempt, name, content)

    def take(self, name: str) -> bytes:
        return self._outbox.take(self._stream.attempt, name)

    def _declare(self, kind: str, state: str) -> None:
        cause, reason = _LOSSES.get(state, _OTHER_LOSS)
        self.gap(kind, reason, cause)

    def _draft(
        self,
        kind: Kind,
        body: dict[str, Any],
        repository: str | None,
        fired: set[str] | None = None,
        payload: bytes | None = None,
        media_type: str = "application/json",
    ) -> None:
        if self._stream.attempt is None:
            raise ValueError("No attempt is open")
        is_of_event = self._event and kind not in (Kind.COMMIT_EVIDENCE, Kind.CAPTURE_FAILURE)
        inherited = self._event.redactions if self._event and is_of_event else ()
        draft = Draft(
            kind=kind,
            body=body,
            at=self._at,
            policy_digest=self._policy,
            repository=self._stream.repository if repository is None else repository or None,
            redactions=tuple(sorted({*(fired or ()), *inherited})),
            media_type=media_type,
        )
        # What cannot be signed must fail now, and not block its attempt later.
        canonical(draft)
        self._outbox.add_draft(self._stream.attempt, draft, payload)


def _environment(environ: Mapping[str, str]) -> Environment:
    name = platform.node() or "unknown"
    if environ.get("CI", "").lower() not in ("", "0", "false"):
        return Environment("ci", name)
    return Environment("cluster" if "KUBERNETES_SERVICE_HOST" in environ else "workstation", name)
