"""`pensieve.Client`."""

from __future__ import annotations

from pensieve.client.calls.access import Access
from pensieve.client.calls.base import resolved
from pensieve.client.calls.connections import Connections
from pensieve.client.calls.evidence import Evidence
from pensieve.client.calls.finding import Finding
from pensieve.client.calls.journal import Journal
from pensieve.client.calls.managing import Managing
from pensieve.client.calls.memory import Memory
from pensieve.client.calls.models import Models
from pensieve.client.calls.people import People
from pensieve.client.calls.sessions import Sessions
from pensieve.client.calls.tables import Tables
from pensieve.client.calls.threads import Threads
from pensieve.client.calls.tools import Tools
from pensieve.client.connection import Connection
from pensieve.core.paths import DataFolder, chosen_port

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from pensieve.client.calls.base import StrPath


class Client(
    Access,
    Evidence,
    Finding,
    Memory,
    Models,
    People,
    Sessions,
    Tables,
    Threads,
    Tools,
    Connections,
    Journal,
    Managing,
):
    """Calls the daemon of one data folder, and starts it when it is not running.

    Methods return the API's JSON and raise `PensieveError`. A client is safe to share between
    threads. `data` and `port` default to PENSIEVE_HOME and PENSIEVE_PORT; a daemon that is already
    running keeps its port. `repos` are indexed until the daemon exits.
    """

    def __init__(
        self, data: StrPath | None = None, port: int | None = None, repos: Iterable[StrPath] = ()
    ) -> None:
        self._connection = Connection(
            DataFolder(data), chosen_port(port), [resolved(each) for each in repos]
        )
