"""The sink that a command means."""

from __future__ import annotations

import os
from argparse import Namespace
from typing import TYPE_CHECKING

from pensieve.client.connection import Connection
from pensieve.core.paths import DataFolder, chosen_port
from pensieve.evidence.remote.finding import Place, find_place

if TYPE_CHECKING:
    from pensieve.evidence.remote.line import Local


def place_for(arguments: Namespace, profile: Place | None = None) -> Place:
    flags = Place(getattr(arguments, "sink", None), keys=getattr(arguments, "key", None) or ())
    return find_place(flags, os.environ, profile)


def local_daemon(arguments: Namespace) -> Local:
    """It is not started until this is called."""
    return Connection(DataFolder(arguments.data), chosen_port(arguments.port), []).address
