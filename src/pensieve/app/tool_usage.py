"""Counts agents' calls."""

from sqlalchemy import Engine


class ToolUsage:
    def __init__(self, database: Engine) -> None:
        self._database = database

    def count(
        self,
        tool: str,
        seconds: float,
        *,
        failed: bool = False,
        empty: bool = False,
        reply_bytes: int = 0,
        file_bytes: int = 0,
    ) -> None:
        """Never waits for the disk. A hook counts as the tool `hook:EVENT`."""

    def flush(self) -> None:
        """The schedule calls this every second, and `close` once more."""
