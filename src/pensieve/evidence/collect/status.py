"""What each spool holds, and why."""

import os
from contextlib import closing
from typing import Any

from pensieve.core.errors import PensieveError
from pensieve.evidence.collect.courier import OUTAGE, ROUTE
from pensieve.evidence.collect.delivery import CLOSED
from pensieve.evidence.collect.outbox import Outbox
from pensieve.evidence.collect.routes import emergency_folder, primary_place
from pensieve.evidence.collect.spool import Spool


def all_spools(chosen: Spool) -> list[Spool]:
    """The chosen one first. The environment's token is not sent to any other's sink."""
    spools, outboxes = [chosen], os.path.dirname(chosen.folder)
    for name in sorted(os.listdir(outboxes)) if os.path.isdir(outboxes) else []:
        folder = os.path.join(outboxes, name)
        if folder == chosen.folder:
            continue
        with closing(Outbox(folder)) as outbox:
            route = outbox.note(ROUTE)
        profile, sink = route or (None, None)
        if (other := Spool(chosen.data, profile, sink)).folder == folder:
            is_alike = (url := _url_of(other)) and url == _url_of(chosen)
            spools.append(Spool(chosen.data, profile, sink, chosen.environ) if is_alike else other)
    return spools


def _url_of(spool: Spool) -> str | None:
    try:
        return primary_place(spool, spool.profile()).url
    except PensieveError:
        return None


def describe(spool: Spool) -> dict[str, Any]:
    with closing(Outbox(spool.folder)) as outbox:
        counts, streams, heads = outbox.count_drafts(), outbox.streams(), outbox.attempts()
        outage = outbox.note(OUTAGE) or {}
        held = {
            "events": len(spool.inbox.slots()),
            "records": sum(counts.values()),
            "bytes": outbox.size() + spool.inbox.size(),
            "open": [stream.run for stream in streams if stream.attempt],
            "waiting": [
                {
                    "run": head.run,
                    "records": counts.get(id, 0),
                    "refusal": head.problem,
                    "emergency_told": head.is_reported,
                }
                for id, head in heads.items()
            ],
            "lost_outside_runs": sum(len(each.losses) for each in streams if not each.attempt),
            "primary_error": outage.get("primary") if heads else None,
            "emergency_error": outage.get("emergency") if heads else None,
            "closed": [
                {name: value for name, value in each.items() if name != "stream"}
                for each in outbox.note(CLOSED) or []
            ],
        }
    courier = {"folder": spool.folder, "courier": spool.courier_lock().is_held()}
    return _settings_of(spool) | courier | held


def _settings_of(spool: Spool) -> dict[str, Any]:
    try:
        profile = spool.profile()
        settings = {
            "policy_digest": profile.digest,
            "sink": primary_place(spool, profile).url or profile.primary.folder,
            "emergency_sink": profile.emergency.url or emergency_folder(spool, profile.emergency),
            "most_bytes": profile.spool_megabytes * 10**6,
        }
    except PensieveError as error:
        return {"profile": spool.profile_path(), "profile_error": str(error)}
    return {"profile": spool.profile_path(), "profile_error": None} | settings
