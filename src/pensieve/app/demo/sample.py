"""What stands in for the tracker, GitHub and Slack in a sample's data folder."""

from collections.abc import Collection
from pathlib import Path
from typing import Self

import msgspec
from msgspec import Struct

from pensieve.core.errors import DaemonError
from pensieve.core.paths import DataFolder, write_private
from pensieve.sources.connections.items import Collected
from pensieve.sources.connections.tickets import Ticket
from pensieve.sources.github import PullRequest
from pensieve.threads.polling import Poll, Pulls

FILE_NAME = "sample.json"


class Sample(Struct, frozen=True):
    tickets: tuple[Ticket, ...] = ()
    pulls: dict[str, tuple[PullRequest, ...]] = {}
    """By `host/owner/name`, newest first."""
    items: tuple[Collected, ...] = ()
    """Reviews and Slack threads, for the people in them."""

    @classmethod
    def of(cls, data: DataFolder) -> Self | None:
        """Return None unless the data folder is a sample's."""
        file = Path(data.path, FILE_NAME)
        try:
            return msgspec.json.decode(file.read_bytes(), type=cls)
        except FileNotFoundError:
            return None
        except (OSError, msgspec.MsgspecError) as error:
            raise DaemonError(
                f"{file} cannot be read ({error}). Run `pensieve demo` to make a new sample."
            ) from None

    def save(self, data: DataFolder) -> None:
        write_private(str(Path(data.path, FILE_NAME)), msgspec.json.encode(self).decode())

    def poll(self, repo: str, last: Poll, branches: Collection[str], now: float) -> Poll:
        return Poll(Pulls(self.pulls.get(repo, ())), now, now)
