"""`connections`: the servers that tickets, messages and pages are collected from."""

from __future__ import annotations

import os
import shutil
import time
import webbrowser
from argparse import Namespace
from typing import TYPE_CHECKING

from pensieve.app.screen import has_screen
from pensieve.cli.asking import read_secret, read_variable
from pensieve.cli.terminal import (
    client_for,
    harmless,
    home_path,
    print_json,
    print_table,
    styled,
    tell,
)
from pensieve.core.errors import InvalidRequestError, PensieveError
from pensieve.core.text import counted

if TYPE_CHECKING:
    from pensieve.client.calls.base import Json
    from pensieve.client.client import Client

_POLL_SECONDS, _LINE_SECONDS, _LOGIN_SECONDS = 0.25, 3, 3600
_ORIGINS = {"built_in": "built in", "own": "you"}
_BUILT_IN = {"gh": "GitHub, through gh", "sessions": "MCP results in agents' sessions"}
_STYLES = {"ok": "good", "off": "dim", "failed": "bad", "needs a plan": "warn"}
_TROUBLES = {
    "sign_in": "needs sign-in",
    "rate_limited": "rate limited",
    **{each: each for each in ("unreachable", "hung", "died", "flooded")},
}


def _state(each: Json) -> str:
    if each["state"] == "failed":
        return _TROUBLES.get(each["trouble"], "failed")
    return str(each["state"]).replace("needs_plan", "needs a plan")


def _reason(each: Json) -> str:
    reason: str = each["problem"] or (each["on"] and each["error"]) or ""
    if reason and each["trouble"] == "sign_in" and each["can_sign_in"] and each["on"]:
        return f"{reason} Run `pensieve connections login {each['name']}`."
    return reason


def list_connections(arguments: Namespace) -> None:
    listing = client_for(arguments).connections()
    if arguments.json:
        print_json(listing)
        return
    connections = listing["connections"]
    rows = [
        (
            *(each["name"], _state(each), each["items"]),
            time.strftime("%Y-%m-%d %H:%M", time.localtime(at)) if at else "",
            _ORIGINS.get(each["origin"]) or ", ".join(each["found_in"]),
            _BUILT_IN.get(each["way"], each["target"]),
        )
        for each in connections
        for at in [each["last_success"]]
    ]
    styles = dict.fromkeys(_TROUBLES.values(), "bad") | _STYLES
    print_table(("Name", "State", "Items", "Collected", "From", "Server"), rows, (-2, -1), styles)
    notes = [f"{each['name']}: {why}" for each in connections if (why := _reason(each))]
    notes += [
        f"{each['name']}: {' '.join(each['skipped'])}"
        for each in connections
        if each["on"] and each["skipped"]
    ]
    for note in (*notes, *listing["problems"]):
        print(styled(f"\n{note}", "warn"))
    taken = {each["connector"] for each in connections}
    if rest := [c["id"] for c in listing["connectors"] if c["url"] and c["id"] not in taken]:
        print(styled(f"\n`pensieve connections add NAME` also knows {', '.join(rest)}.", "dim"))


def _header(given: str) -> tuple[str, str]:
    name, colon, value = given.partition(":")
    if not name.strip().replace("-", "_").isidentifier():
        raise InvalidRequestError("Write a header as 'Name: value', or as its name alone.")
    return name.strip(), value.strip() if colon else read_secret(name)


def add(arguments: Namespace) -> None:
    command, environment = arguments.command or [], dict(map(read_variable, arguments.env or []))
    if command:
        # It is to run as it would here, whoever started the daemon.
        environment = {"PATH": os.environ.get("PATH", os.defpath)} | environment
    client = client_for(arguments)
    added = client.add_connection(
        arguments.name,
        url=arguments.url or "",
        command=command,
        headers=dict(map(_header, arguments.header or [])),
        environment=environment,
        token=read_secret("Token") if arguments.token else "",
        cwd=os.getcwd() if command else None,
    )
    program = next((word for word in command if "=" not in word), "")
    if program and not shutil.which(os.path.expanduser(program), path=environment["PATH"]):
        tell("Its program was not found, so collecting fails until that is installed.")
    name = added["name"]
    if arguments.json:
        print_json(added)
    elif added["connector"] and added["can_sign_in"] and not added["signed_in"]:
        print(
            f"{name} is on, at {added['target']}. Sign in with `pensieve connections login {name}`."
        )
    else:
        print(f"{name} is on, and being collected. `pensieve connections collect {name}` waits.")


def login(arguments: Namespace) -> None:
    client, name = client_for(arguments), arguments.name
    secret = read_secret("Client secret") if arguments.client_secret else ""
    link = client.start_login(name, arguments.client_id, secret, arguments.redirect_uri)["link"]
    opens = not arguments.no_open and has_screen(os.environ)
    lead = "If no browser opens, use this link" if opens else "Open this link"
    tell(f"{lead} on this machine, within 10 minutes:\n\n  {link}\n")
    try:
        if opens:
            webbrowser.open(link)
        outcome = client.login_state(name, wait=_LOGIN_SECONDS)
    except KeyboardInterrupt:
        client.cancel_login(name)
        raise
    if outcome["state"] != "connected":
        raise PensieveError(outcome["error"])
    if arguments.json:
        print_json(outcome)
    else:
        print(styled(f"Signed in. {outcome['name']} is on, and being collected.", "good"))


def tools(arguments: Namespace) -> None:
    found = client_for(arguments).connection_tools(arguments.name)
    if arguments.json:
        print_json(found)
        return
    rows = [
        (each["name"], "read" if each["read_only"] else "write", each["description"][:100])
        for each in found["tools"]
    ]
    print_table(("Tool", "Kind", "Description"), rows, styles={"read": "good", "write": "warn"})
    reads = sum(each["read_only"] for each in found["tools"])
    tell(f"{reads:,} of {counted(len(rows), 'tool')} only read. Pensieve calls no other.")


def _collected(client: Client, name: str | None) -> Json:
    listing = client.collect(name, wait=_POLL_SECONDS)
    names, told_at = {each["name"] for each in listing["connections"]}, time.monotonic()
    while busy := [each for each in listing["connections"] if each["state"] == "collecting"]:
        if time.monotonic() - told_at > _LINE_SECONDS:
            counts = (f"{each['name']} ({counted(each['progress'], 'item')})" for each in busy)
            tell(f"Collecting {', '.join(counts)}…")
            told_at = time.monotonic()
        time.sleep(_POLL_SECONDS)
        listing = client.connections()
        listing["connections"] = [e for e in listing["connections"] if e["name"] in names]
    return listing


def collect(arguments: Namespace) -> int:
    listing = _collected(client_for(arguments), arguments.name)
    if arguments.json:
        print_json(listing)
    if not listing["connections"]:
        tell("No connection is on. `pensieve connections list` shows them.")
    for each in listing["connections"]:
        if each["state"] != "ok":
            lead = "pensieve: " * (each["state"] != "needs_plan")
            tell(f"{lead}{each['name']}: {_reason(each) or 'It was switched off.'}")
        elif not arguments.json:
            print(f"{each['name']} is current, with {counted(each['items'], 'item')}.")
        for note in each["skipped"]:
            tell(f"  {note}")
    return int(any(each["state"] not in ("ok", "needs_plan") for each in listing["connections"]))


def switch(arguments: Namespace) -> None:
    now = client_for(arguments).switch_connection(arguments.name, on=arguments.on)
    if arguments.json:
        print_json(now)
    elif now["on"]:
        what = _BUILT_IN.get(now["way"], now["target"])
        print(harmless(f"{now['name']} is on, and being collected: {what}"))
    else:
        kept = f" Search and the to-dos leave out its {counted(now['items'], 'item')} meanwhile."
        print(f"{now['name']} is off.{kept * bool(now['items'])}")


def remove(arguments: Namespace) -> None:
    gone = client_for(arguments).remove_connection(
        arguments.name, delete_items=arguments.delete_items
    )
    if arguments.json:
        print_json(gone)
        return
    name, items = gone["name"], counted(gone["items"], "collected item")
    listed = " It stays in the list, switched off." * gone["still_listed"]
    print(f"Removed {name}, and any credentials that Pensieve kept for it.{listed}")
    if gone["items_deleted"]:
        print(f"Deleted its {items}.")
    elif gone["items"]:
        print(f"Kept its {items} in {home_path(gone['folder'])}, out of search and the to-dos.")
        print(f"`pensieve connections remove {name} --delete-items` deletes them,")
        print("and frees any thread that waits for one of its tickets.")
