"""The commands for tokens and accounts."""

from __future__ import annotations

from pensieve.cli.commands.common import command, group

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pensieve.cli.commands.common import Commands

_EXPIRY = "12h, 30d, 2w, 6m, 1y or a date"


def add_token(commands: Commands) -> None:
    actions = group(commands, "token", "make and revoke tokens for agents")
    create = command(actions, "create", "access.create_token", "print a new token for an agent")
    create.add_argument("name", help="the workspace agent, which is made if there is none")
    create.add_argument(
        "--scope",
        action="extend",
        nargs="+",
        help="find, memory:read, memory:write, tools, tables, files, evidence, metrics, manage or "
        "admin (default: all but the last four)",
    )
    create.add_argument("--expires", metavar="TIME", help=f"{_EXPIRY} (default: never)")
    command(actions, "list", "access.list_tokens", "list tokens, and apps that have signed in")
    revoke = command(actions, "revoke", "access.revoke_token", "revoke a token or an app")
    revoke.add_argument("id", help="its id, or its name if no other has that")


def add_account(commands: Commands) -> None:
    actions = group(commands, "account", "manage the people on a team's server")
    command(actions, "list", "access.list_accounts", "list people and open invitations")
    invite = command(actions, "invite", "access.invite", "print a link for one new person")
    invite.add_argument("note", nargs="?", default="", help="whom it is for")
    invite.add_argument("--role", default="member", help="member (the default) or admin")
    invite.add_argument("--expires", metavar="TIME", default="7d", help=f"{_EXPIRY} (default: 7d)")
    for action, text in (
        ("reset", "print a link with which a person sets a new password"),
        ("disable", "stop a person's sign-ins, tokens and agents"),
        ("enable", "let a disabled person in again"),
        ("role", "make a person a member or an admin"),
    ):
        parser = command(actions, action, f"access.{action}", text)
        parser.add_argument("name", help="their name or id")
    parser.add_argument("role", help="member or admin")
