"""`pensieve evidence …`, and the commands of Evidence that stand alone."""

from __future__ import annotations

from pensieve.cli.commands import (
    evidence_admin,
    evidence_agents,
    evidence_collecting,
    evidence_trying,
    gates,
    verifying,
)
from pensieve.cli.commands.common import group

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pensieve.cli.commands.common import Commands


def add_evidence(commands: Commands) -> None:
    actions = group(commands, "evidence", "collect, read and keep the record of what agents did")
    evidence_agents.add_agents(actions)
    evidence_admin.add_reading(actions)
    verifying.add_verify(commands, actions)
    gates.add_gates(commands)
    gates.add_reconcile(actions)
    evidence_admin.add_access(actions)
    evidence_admin.add_custody(actions)
    evidence_collecting.add_collecting(commands, actions)
    evidence_trying.add_demo(actions)
