"""The commands that put collectors into agents."""

from __future__ import annotations

from pensieve.cli.commands.common import command

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pensieve.cli.commands.common import Commands

_SCOPES = ("managed", "user", "project")
_AGENTS = "claude-code, codex or pi"


def add_agents(actions: Commands) -> None:
    install = command(actions, "install", "evidence_agents.install", "collect from inside agents")
    uninstall = command(actions, "uninstall", "evidence_agents.uninstall", "take collectors out")
    for parser in (install, uninstall):
        parser.add_argument("agents", metavar="AGENT", nargs="+", help=_AGENTS)
        parser.add_argument(
            "--scope",
            choices=_SCOPES,
            default="user",
            help="for the whole machine, for you (the default) or for one project",
        )
        parser.add_argument(
            "--root",
            metavar="DIR",
            help="what stands for / in a managed install, such as an image; or the project",
        )
        parser.add_argument("--dry-run", action="store_true", help="show the changes as a diff")
    install.add_argument("--profile", metavar="FILE", help="the capture profile")
    install.add_argument(
        "--managed-only", action="store_true", help="also forbid every hook that is not managed"
    )
    hook = command(actions, "hook", "evidence_hook.run", "record one event, for agents", json=False)
    hook.add_argument("--agent", required=True, help=_AGENTS)
    hook.add_argument("--scope", choices=_SCOPES, help="where it claims to be installed")
    hook.add_argument("--profile", metavar="FILE", help="the capture profile")
