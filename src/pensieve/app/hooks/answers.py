"""Answers each event."""

from pensieve.app.library import Library
from pensieve.app.sessions.recorder import Recorder
from pensieve.app.suggestions import Suggestions
from pensieve.app.threads.browser import Browser
from pensieve.app.threads.keeper import Keeper
from pensieve.app.threads.tidy import Tidy
from pensieve.app.tool_usage import ToolUsage
from pensieve.core.paths import DataFolder


class Hooks:
    def __init__(
        self,
        data: DataFolder,
        suggestions: Suggestions,
        threads: Browser,
        tidy: Tidy,
        recorder: Recorder,
        keeper: Keeper,
        library: Library,
        usage: ToolUsage,
    ) -> None: ...

    def tick(self) -> None:
        """The schedule calls this every second. It must not block."""
