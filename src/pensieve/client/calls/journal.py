"""The journal of sessions."""

from __future__ import annotations

from pensieve.client.calls.base import Calls

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pensieve.client.calls.base import Json


class Journal(Calls):
    def journal_status(self) -> Json:
        """Say whose sessions are journaled, and how many entries wait."""
        return self._get("/journal")

    def run_journal(self) -> Json:
        """Journal what is new in every session, without waiting for it to go quiet."""
        return self._call("POST", "/journal/run")
