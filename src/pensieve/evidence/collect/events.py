"""What a writer saw, masked already."""

import json
from typing import Any, NamedTuple


class Event(NamedTuple):
    collector: str
    run: str
    kind: str
    """The class of record that is lost if this is."""
    at: float
    data: dict[str, Any]
    facts: dict[str, Any]
    """What the courier steers by, such as folders and process ids. No profile's rule masks it."""
    redactions: tuple[str, ...] = ()
    policy_digest: str = ""
    payload: bytes | None = None

    def encode(self) -> bytes:
        head = self._asdict() | {"payload": None if self.payload is None else len(self.payload)}
        line = json.dumps(head, ensure_ascii=False).encode(errors="replace")
        return b"%b\n%b" % (line, self.payload or b"")
