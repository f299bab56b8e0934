"""`token` and `account`."""

from __future__ import annotations

from argparse import Namespace
from typing import TYPE_CHECKING

from pensieve.cli.terminal import client_for, harmless, minute, print_json, report, styled, tell
from pensieve.core.errors import InvalidRequestError, NotFoundError

if TYPE_CHECKING:
    from pensieve.client.calls.base import Json


def create_token(arguments: Namespace) -> None:
    client = client_for(arguments)
    made = client.create_token(arguments.name, scopes=arguments.scope, expires=arguments.expires)
    if arguments.json:
        print_json(made)
        return
    # The token alone is on stdout, for `$(pensieve token create …)`.
    print(made["token"])
    tell(f"It acts as {made['agent_name']}, with {_reach(made)}. It is not shown again.")


def list_tokens(arguments: Namespace) -> None:
    listed = client_for(arguments).access_tokens()
    if arguments.json:
        print_json(listed)
        return
    for each in listed["tokens"]:
        whose = f" of {each['owner_name']}" * (each["owner"] != "owner")
        used = f"last used {minute(each['used_at'])}" if each["used_at"] else "never used"
        print(f"{styled(each['id'], 'path')}  {harmless(each['name'])}", end="  ")
        print(styled(f"{each['kind']}{whose}; {_reach(each)}; {used}", "dim"))
    if not listed["tokens"]:
        print("There are no tokens. `pensieve token create NAME` makes one.")


def revoke_token(arguments: Namespace) -> None:
    client, wanted = client_for(arguments), arguments.id.strip().casefold()
    listed = client.access_tokens()["tokens"]
    found = [each for each in listed if each["id"] == wanted] or [
        each for each in listed if each["name"].casefold() == wanted
    ]
    # What was typed is not repeated, since it may be the token itself.
    if not found:
        raise NotFoundError("No token has that id or name. `pensieve token list` shows them.")
    if len(found) > 1:
        ids = ", ".join(each["id"] for each in found[:10])
        raise InvalidRequestError(f"{len(found)} tokens have that name. Give one's id: {ids}.")
    client.revoke_token(found[0]["id"])
    report(arguments, {"revoked": found[0]["id"]}, f"{found[0]['name']} is revoked.")


def list_accounts(arguments: Namespace) -> None:
    listed = client_for(arguments).accounts()
    if arguments.json:
        print_json(listed)
        return
    for each in listed["accounts"]:
        facts = f"{each['role']}, since {minute(each['created_at'])}"
        print(harmless(each["name"]), styled(facts + ", disabled" * each["disabled"], "dim"))
    for each in listed["invitations"]:
        facts = f"invited as {each['role']}, until {minute(each['expires_at'])}"
        print(harmless(each["note"] or "Someone"), styled(facts, "dim"))
    if not listed["accounts"]:
        print("There are no accounts. `pensieve account invite --role admin` makes a link for one.")


def invite(arguments: Namespace) -> None:
    client = client_for(arguments)
    _link(arguments, client.invite(arguments.note, role=arguments.role, expires=arguments.expires))


def reset(arguments: Namespace) -> None:
    _link(arguments, client_for(arguments).reset_password(arguments.name))


def disable(arguments: Namespace) -> None:
    account = client_for(arguments).change_account(arguments.name, disabled=True)
    report(arguments, account, f"{account['name']} is disabled, with their tokens and agents.")


def enable(arguments: Namespace) -> None:
    account = client_for(arguments).change_account(arguments.name, disabled=False)
    report(arguments, account, f"{account['name']} can sign in, and their tokens work again.")


def role(arguments: Namespace) -> None:
    account = client_for(arguments).change_account(arguments.name, role=arguments.role)
    report(arguments, account, f"{account['name']} now has the role {account['role']}.")


def _link(arguments: Namespace, made: Json) -> None:
    report(arguments, made, made["link"])
    if not arguments.json:
        tell(f"It works once, until {minute(made['expires_at'])}.")


def _reach(token: Json) -> str:
    until = f" until {minute(token['expires_at'])}" if token["expires_at"] else ""
    return (", ".join(token["scopes"]) or "no scopes") + until
