"""One upload or download, from its two paths to its tally."""

from contextlib import closing
from pathlib import Path

from pensieve.client.transfer.fetching import Fetching
from pensieve.client.transfer.placing import to_download
from pensieve.client.transfer.remote import Remote
from pensieve.client.transfer.running import Direction, Run
from pensieve.client.transfer.sending import Sending
from pensieve.client.transfer.tally import Copy, Tally
from pensieve.client.transfer.walking import to_upload
from pensieve.client.workspace.rpc import Rpc
from pensieve.core.errors import InvalidRequestError

MOST_AT_ONCE = 64


class Transfer:
    def __init__(self, rpc: Rpc, concurrency: int, *, dry_run: bool = False) -> None:
        if not 1 <= concurrency <= MOST_AT_ONCE:
            raise InvalidRequestError(f"--concurrency must be from 1 to {MOST_AT_ONCE}.")
        self.tally, self._dry_run = Tally(), dry_run
        self._remote = Remote(rpc, concurrency, self.tally)
        self._private = {rpc.project.store, Path(rpc.project.data)}

    def upload(self, source: str, destination: str) -> None:
        with closing(self._remote) as remote:
            self._run(Sending(remote), to_upload(source, destination, remote, self._private))

    def download(self, source: str, destination: str) -> None:
        with closing(self._remote) as remote:
            self._run(Fetching(remote), to_download(source, destination, remote, self._private))

    def stop(self) -> None:
        """End it from another thread. What has arrived of a large file is kept for the next run."""
        self._remote.stopping.set()

    def _run(self, direction: Direction, copies: list[Copy]) -> None:
        run = Run(direction, self._remote)
        run.plan(copies)
        if not self._dry_run:
            run.move()
