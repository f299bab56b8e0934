"""Whose word counts: the keys that the user pinned, and those that rotation links to them.

Each key has a term, from its own `key` record up to the next one. A retired key therefore vouches
for nothing that was logged after it, and for what came before only under the newest's checkpoint.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pensieve.evidence.format.bodies import Key
from pensieve.evidence.format.envelopes import Envelope
from pensieve.evidence.format.keys import id_of
from pensieve.evidence.verify.problems import Problem, short, tampered, unguarded
from pensieve.evidence.verify.results import Examined
from pensieve.evidence.witnesses import Witness, Witnesses


class Trust(NamedTuple):
    keys: Sequence[str] = ()
    """Public keys that came from the user, and never from the sink."""
    checkpoints: Sequence[Witness] = ()
    """The log must contain each of these."""
    witnesses: Witnesses | None = None
    """This machine's receipts, and the checkpoint of its last verification."""


class Keyring:
    def __init__(self, pinned: Sequence[str]) -> None:
        self._pinned = pinned
        self._starts: list[int] = []
        self.keys: list[str] = []
        """The log's, oldest first."""

    @property
    def is_pinned(self) -> bool:
        return any(key in self._pinned for key in self.keys)

    def at(self, position: int) -> str | None:
        return self.keys[bisect_right(self._starts, position) - 1] if self.keys else None

    def admit(self, examined: Examined, envelope: Envelope) -> Iterator[Problem]:
        """Follow a `key` record, if both keys signed for it."""
        if not examined.record or not isinstance(body := examined.body, Key):
            return
        follows = not self.keys or body.previous_key == self.keys[-1]
        is_vouched_for = examined.record.signer == (body.previous_key or body.key)
        if not (follows and is_vouched_for and envelope.is_signed_by(body.key)):
            said = f"Entry {examined.position} of the log brings in the key {_name(body.key)}"
            yield tampered("bad-rotation", f"{said}, but the old and new keys did not both sign.")
            return
        if not self.keys:
            self._begin(0, body.previous_key or body.key)
        if body.key != self.keys[-1]:
            self._begin(examined.position, body.key)

    def settle(self, checkpoint: Envelope) -> Iterator[Problem]:
        """Once every `key` record is admitted, decide whose log this is."""
        if not self.keys and (key := next(filter(checkpoint.is_signed_by, self._pinned), None)):
            self._begin(0, key)
        if not checkpoint.signatures and not self.keys:
            yield unguarded(
                "folder-store",
                "The store is a folder, which locks and signs nothing, so anyone who can write to "
                "it could rewrite it whole. An S3 bucket with Object Lock conforms.",
            )
        elif not self._pinned:
            claimed = f"The log names {self.keys[-1]}. " if self.keys else ""
            yield unguarded(
                "unknown-signer",
                f"The signer is unknown, since no key was given. {claimed}Get the public key from "
                "whoever runs the sink, and pin it with --key or PENSIEVE_EVIDENCE_KEY.",
            )
        elif not self.is_pinned:
            signer = _name(self.keys[-1]) if self.keys else short(checkpoint.signatures[0].keyid)
            yield tampered(
                "wrong-key",
                f"The log is signed by the key {signer}, which is not the one that you pinned "
                f"({', '.join(map(_name, self._pinned))}), and no rotation links them.",
            )

    def unmet(self) -> Iterator[Problem]:
        """A list of keys has retired ones too, and a log forged with one would lack the later."""
        for key in self._pinned if self.is_pinned else ():
            if key not in self.keys:
                yield tampered(
                    "missing-key",
                    f"The log never came to the key {_name(key)}, which you pinned. It is an old "
                    "copy or was made with a retired key, unless that key is another sink's.",
                )

    def fault(self, envelope: Envelope, position: int, what: str) -> Problem | None:
        """What is wrong with the signature of a statement, or of the checkpoint that ends there."""
        key = self.at(position)
        if key and envelope.is_signed_by(key):
            return None
        if not envelope.signatures:
            is_required = key or self._pinned
            return tampered("unsigned", f"{what} has no signature.") if is_required else None
        if other := next(filter(envelope.is_signed_by, self.keys), None):
            said = f"{what} is signed by the key {_name(other)}"
            return tampered(
                "retired-key", f"{said}, which was not in use at that point of the log."
            )
        return tampered("bad-signature", f"{what} has a signature that is not the sink's.")

    def advice(self, *, is_live: bool) -> Iterator[str]:
        if not is_live and any(self.unmet()):
            yield (
                "Not every key that you pinned is in the file. If its key has been retired, "
                "nothing shows that the file was made before that."
            )
        if self.is_pinned and self.keys[-1] not in self._pinned:
            yield (
                f"The key that you pinned was retired. Pin {self.keys[-1]} too: "
                "whoever stole a retired key could show you a log without the rotation."
            )

    def _begin(self, position: int, key: str) -> None:
        self._starts.append(position)
        self.keys.append(key)


def _name(key: str) -> str:
    return short(id_of(key))
