"""Keeps the start of the log locked for as long as its end, whose proofs rest on it."""

from contextlib import suppress
from datetime import UTC, datetime

from sqlalchemy import Engine, select, update

from pensieve.core.database import writing
from pensieve.core.errors import NotFoundError
from pensieve.core.schema.evidence import evidence_anchors as anchors
from pensieve.evidence.sink.objects import Objects
from pensieve.evidence.sink.retention import with_slack


def renew(objects: Objects, database: Engine, horizon: datetime, most: int) -> bool:
    """Extend some of the locks that end before the horizon. Return whether there may be more."""
    short = select(anchors.c.key, anchors.c.version)
    short = short.where(anchors.c.locked_until < horizon.timestamp())
    with database.connect() as connection:
        rows = connection.execute(short.order_by(anchors.c.locked_until).limit(most)).all()
    if not rows:
        return False
    until = with_slack(horizon, datetime.now(UTC))

    def extend(anchor: tuple[str, str]) -> None:
        # That one is gone is for a verifier to say. It must not keep the others from their turn.
        with suppress(NotFoundError):
            objects.store.extend(*anchor, until)

    objects.each(extend, [(row.key, row.version) for row in rows])
    with writing(database) as connection:
        renewed = update(anchors).where(anchors.c.key.in_([row.key for row in rows]))
        connection.execute(renewed, {"locked_until": until.timestamp()})
    return len(rows) == most
