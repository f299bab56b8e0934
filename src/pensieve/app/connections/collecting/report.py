"""How a connection's collecting stands."""

import math
from dataclasses import dataclass
from typing import Literal

from pensieve.app.connections.collecting.standing import Standing
from pensieve.mcp_client.records import Trouble

State = Literal["off", "waiting", "collecting", "ok", "needs_plan", "failed"]

NEEDS_PLAN = (
    "It waits for a plan, since Pensieve has no recipe for this server. Choose a text engine "
    "(Settings → Models, or `pensieve work use`), or have an agent with "
    "`pensieve mcp --all-tools` answer pending_work."
)


@dataclass(frozen=True, slots=True)
class CollectionState:
    state: State
    trouble: Trouble | None
    error: str | None
    """Why the last collection failed, or what it waits for."""
    last_run: float | None
    last_success: float | None
    next_run: float | None
    items: int
    progress: int | None
    """The items read so far by the collection under way."""
    skipped: list[str]
    """What the last collection left out, and why."""


def state_of(
    last: Standing, items: int, progress: int | None, due: float, *, is_on: bool
) -> CollectionState:
    return CollectionState(
        state=_state(last, is_running=progress is not None) if is_on else "off",
        trouble=last.trouble,
        error=NEEDS_PLAN if last.needs_plan and progress is None else last.error or None,
        last_run=last.ended or None,
        last_success=last.succeeded or None,
        next_run=due if 0 < due < math.inf else None,
        items=items,
        progress=progress,
        skipped=list(last.skipped),
    )


def _state(last: Standing, *, is_running: bool) -> State:
    if is_running:
        return "collecting"
    if last.failures:
        return "failed"
    return "needs_plan" if last.needs_plan else "ok" if last.succeeded else "waiting"
