"""What a transport sees and the SDK does not pass on: sizes, statuses and last words."""

from concurrent.futures import Future, InvalidStateError
from contextlib import suppress

from pensieve.mcp_client.records import Limits, ServerError

_STDERR_BYTES = 16_000


class Watch:
    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.ended: Future[Exception] = Future()
        """The first reason why the line can no longer be used."""
        self.status, self.retry_after = 0, ""
        """Of the latest request over HTTP."""
        self.stderr = b""
        self.has_muttered = False
        """It has added to `stderr` since the latest request."""
        self.exit_code: int | None = None
        self._bytes = self._messages = 0

    def end(self, reason: Exception) -> None:
        with suppress(InvalidStateError):
            self.ended.set_result(reason)

    def expect_a_reply(self) -> None:
        self._bytes = self._messages = self.status = 0
        self.has_muttered = False

    def has_room_for(self, size: int, messages: int = 0) -> bool:
        self._bytes += size
        self._messages += messages
        if self._bytes > self.limits.reply_bytes:
            excess = f"{self.limits.reply_bytes / 1e6:g} MB"
        elif self._messages > self.limits.reply_messages:
            excess = f"{self.limits.reply_messages:,} messages"
        else:
            return True
        self.end(ServerError("flooded", f"The server sent more than {excess} for one request."))
        return False

    def overhear(self, chunk: bytes) -> None:
        self.stderr += chunk
        self.has_muttered = True
        if len(self.stderr) > _STDERR_BYTES:
            # From a word's start: half a secret would not be recognised.
            self.stderr = b"".join(self.stderr[-_STDERR_BYTES:].split(None, 1)[1:])
