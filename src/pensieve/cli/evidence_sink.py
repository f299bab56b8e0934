"""The sink that a command means."""

from __future__ import annotations

import os
from argparse import Namespace
from typing import TYPE_CHECKING

from pensieve.cli.terminal import client_for
from pensieve.client.connection import Connection
from pensieve.core.errors import SettingsError, UnauthorizedError
from pensieve.core.paths import DataFolder, chosen_port
from pensieve.evidence.collect.spool import Spool
from pensieve.evidence.remote.finding import ENROLMENT_PREFIX, TOKEN, Place, find_place

if TYPE_CHECKING:
    from collections.abc import Callable

    from pensieve.client.calls.evidence import Evidence
    from pensieve.evidence.remote.line import Local


def place_for(arguments: Namespace, profile: Place | None = None) -> Place:
    """Without `profile`, the capture profile is read."""
    flags = Place(getattr(arguments, "sink", None), keys=getattr(arguments, "key", None) or ())
    if not profile:
        spool = Spool.find(DataFolder(arguments.data), getattr(arguments, "profile", None))
        try:
            primary = spool.profile().primary
            profile = Place(primary.url, token_file=primary.token_file)
        except SettingsError:
            if not find_place(flags, os.environ).url:
                raise
    return find_place(flags, os.environ, profile)


def local_daemon(arguments: Namespace) -> Local:
    """It is not started until this is called."""
    return Connection(DataFolder(arguments.data), chosen_port(arguments.port), []).address


def public_calls(arguments: Namespace) -> Evidence:
    return _calls(arguments, place_for(arguments), lambda: None)


def reader_calls(arguments: Namespace) -> Evidence:
    if not (place := place_for(arguments)).url:
        return client_for(arguments)
    from pensieve.evidence.ports import Role
    from pensieve.evidence.remote.sink import RemoteSink

    sink = RemoteSink(place, Role.READER)
    return _calls(arguments, place, lambda: sink.token().token)


def admin_calls(arguments: Namespace) -> Evidence:
    token = (place := place_for(arguments)).token or ""
    if place.url and (not token or token.startswith((ENROLMENT_PREFIX, "eyJ"))):
        raise UnauthorizedError(
            f"Only an admin of {place.url} may do this. Set {TOKEN} to a token of yours that has "
            "the scope admin, from its Account page."
        )
    return _calls(arguments, place, lambda: token)


def _calls(arguments: Namespace, place: Place, token: Callable[[], str | None]) -> Evidence:
    if not place.url:
        return client_for(arguments)
    from pensieve.client.sink_link import SinkLink

    return SinkLink(DataFolder(arguments.data), place.url, token)
