"""A workspace's services, for Python: `from pensieve.sdk import Connector, Tables`.

Tables and Files are always here. An agent's tools join them after `pensieve sdk sync`.
"""

# There is no `__all__`, since it would hide those tools from type checkers.
from typing import TYPE_CHECKING

from pensieve.client.workspace.failures import ConflictError as ConflictError
from pensieve.client.workspace.failures import InvalidParamsError as InvalidParamsError
from pensieve.client.workspace.failures import MissingError as MissingError
from pensieve.client.workspace.failures import MissingScopeError as MissingScopeError
from pensieve.client.workspace.failures import NotConnectedError as NotConnectedError
from pensieve.client.workspace.failures import RpcError as RpcError
from pensieve.client.workspace.failures import TooLargeError as TooLargeError
from pensieve.client.workspace.failures import ToolFailedError as ToolFailedError
from pensieve.client.workspace.failures import ToolNotConnectedError as ToolNotConnectedError
from pensieve.client.workspace.failures import UnavailableError as UnavailableError
from pensieve.core.errors import PensieveError as PensieveError
from pensieve.sdk.connector import Connector as Connector
from pensieve.sdk.own import *  # noqa: F403

if TYPE_CHECKING:
    # The link that `pensieve sdk sync` leaves in the project.
    from pensieve_services import *  # type: ignore[import-not-found]  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        if not name[:1].isupper():
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from pensieve.sdk.connector import load

        globals()[name] = service = load(name)
        return service
