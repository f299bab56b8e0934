"""Pensieve: the memory of your work, for you and your coding agents.

The names exported here are public. Every other module is internal and may change.
"""

from pensieve.client.client import Client
from pensieve.core.build import VERSION as __version__
from pensieve.core.errors import (
    DaemonError,
    InvalidRequestError,
    NotFoundError,
    OutOfScopeError,
    PensieveError,
    SettingsError,
)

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
