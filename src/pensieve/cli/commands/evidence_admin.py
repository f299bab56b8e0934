"""The commands that read a sink, let workloads in, and keep custody."""

from __future__ import annotations

from pensieve.cli.commands.common import add_sink, command

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pensieve.cli.commands.common import Commands


def add_reading(actions: Commands) -> None:
    add_sink(command(actions, "keys", "evidence_reading.keys", "print the sink's public keys"))
