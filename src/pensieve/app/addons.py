"""The add-ons for agents, as the daemon and the command see them."""

from pensieve.core.paths import DataFolder


class Addons:
    def __init__(self, data: DataFolder) -> None:
        self._data = data

    def on_start(self) -> None:
        """The schedule's thread calls this once."""
