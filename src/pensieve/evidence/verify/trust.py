"""Whose word counts: the keys that the user pinned, and those that rotation links to them."""

from collections.abc import Sequence
from typing import NamedTuple

from pensieve.evidence.witnesses import Witness, Witnesses


class Trust(NamedTuple):
    keys: Sequence[str] = ()
    """Public keys that came from the user, and never from the sink."""
    checkpoints: Sequence[Witness] = ()
    """The log must contain each of these."""
    witnesses: Witnesses | None = None
    """This machine's receipts, and the checkpoint of its last verification."""
