"""The life of a team's server."""

import logging
import os
import sys
from collections.abc import Callable
from dataclasses import replace

from pensieve.core.auth import ensure_token
from pensieve.core.build import VERSION
from pensieve.core.memory import share_free_memory
from pensieve.core.paths import HOST, DataFolder
from pensieve.core.programs import end_helpers
from pensieve.server.residence import Residence, listen
from pensieve.server.team.logs import log_as_json
from pensieve.server.team.options import Options, origins_of

log = logging.getLogger(__name__)

_WITH_LOOPBACK = (HOST, "localhost", "0.0.0.0", "::")


def run_team(
    data: DataFolder, options: Options, on_ready: Callable[[str, str | None], None]
) -> None:
    """`on_ready` is given its address and, while it has no account, the link that makes one."""
    origins_of(options.urls)
    residence = Residence(data, " Run `pensieve stop`, or give the server a folder of its own.")
    listeners = [listen(options.port, options.host)]
    options = replace(options, port=listeners[0].getsockname()[1])
    if options.host not in _WITH_LOOPBACK:
        # Commands on this machine reach it there.
        listeners.append(listen(options.port))
        name = f"[{options.host}]" if ":" in options.host else options.host
        options = replace(options, urls=[*options.urls, f"http://{name}:{options.port}"])
    log_as_json()
    share_free_memory()

    from pensieve.app.commons import Hosting
    from pensieve.app.team import Team
    from pensieve.server.team.http import TeamServer

    sys.setswitchinterval(0.0005)
    hosting = Hosting(
        True, options.store, options.secret_key, options.shared_token, options.evidence
    )
    team = Team(data, options.database, hosting, meaning=options.meaning)
    try:
        server = TeamServer(team, options, ensure_token(data), residence.lock.is_in_place)
        with residence.open_to_commands(options.port, is_team=True):
            log.info(
                "Pensieve %s is listening on %s, port %d.", VERSION, options.host, options.port
            )
            on_ready(server.url, team.commons.accounts.links.for_first_admin(server.url))
            server.run(listeners)
    finally:
        team.close()
        end_helpers(os.getpid())
        log.info("Stopped.")
