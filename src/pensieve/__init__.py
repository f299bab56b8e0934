"""Pensieve: the memory of your work, for you and your coding agents.

The names exported here are public. Every other module is internal and may change.
"""

from pensieve.core.build import VERSION as __version__
from pensieve.core.errors import (
    DaemonError,
    InvalidRequestError,
    NotFoundError,
    OutOfScopeError,
    PensieveError,
    SettingsError,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pensieve.client.client import Client
else:

    def __getattr__(name: str) -> object:
        # Every command imports this module, and a hook has no time for the client.
        if name != "Client":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from pensieve.client.client import Client

        return Client

    def __dir__() -> list[str]:
        return [*globals(), "Client"]


__all__ = [
    "Client",
    "DaemonError",
    "InvalidRequestError",
    "NotFoundError",
    "OutOfScopeError",
    "PensieveError",
    "SettingsError",
    "__version__",
]
