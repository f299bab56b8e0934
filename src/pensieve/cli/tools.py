"""`tools`: what agents may call."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from pensieve.cli.asking import read_secret, read_variable
from pensieve.cli.terminal import client_for, harmless, print_json, print_table, styled, tell
from pensieve.core.errors import InvalidRequestError
from pensieve.core.text import counted

if TYPE_CHECKING:
    from pensieve.client.calls.base import Json

_KINDS = {"openapi": "OpenAPI", "mcp": "MCP"}
_STYLES = {"ok": "good", "refused": "warn", "invalid": "warn", "failed": "bad", "unfinished": "dim"}
_NAMED = 8


def _document(given: str | None) -> Json:
    if given is None:
        return {}
    if given.lower().startswith(("http://", "https://")):
        return {"document_url": given}
    return {
        "document": sys.stdin.buffer.read()
        if given == "-"
        else Path(given).expanduser().read_bytes()
    }


def _credential(arguments: Namespace) -> Json | None:
    if arguments.no_credential or arguments.oauth:
        return {"kind": "oauth" if arguments.oauth else "none", "scopes": arguments.scopes}
    for kind, name, label in (
        ("bearer", "" if arguments.bearer else None, "Token"),
        ("basic", arguments.basic, "Password"),
        ("header", arguments.header, "Key"),
        ("query", arguments.query, "Key"),
        ("client_credentials", arguments.client_id, "Client secret"),
    ):
        if name is None:
            continue
        if arguments.openapi == "-":
            raise InvalidRequestError(
                "The secret is read from stdin, so give the document as a file."
            )
        if kind == "header" and ":" in name:
            raise InvalidRequestError("Give --header the name alone. The key is read from stdin.")
        oauth = {"token_url": arguments.token_url, "scopes": arguments.scopes}
        return {"kind": kind, "name": name, "secret": read_secret(label), **oauth}
    if arguments.token_url or arguments.scopes:
        raise InvalidRequestError("--token-url and --scopes go with --client-id.")
    return None


def _settings(arguments: Namespace) -> Json:
    if arguments.mcp and (arguments.openapi or arguments.url):
        raise InvalidRequestError("--mcp is an MCP server. --openapi and --url are for an API.")
    fields = _document(arguments.openapi) | {
        "url": arguments.mcp or arguments.url,
        "description": arguments.description,
        "credential": _credential(arguments),
        "allow_private": arguments.allow_private,
        "timeout_seconds": arguments.timeout,
    }
    if arguments.command or arguments.env:
        # It is to run as it would here, whoever started the daemon.
        path = {"PATH": os.environ.get("PATH", os.defpath)}
        fields["environment"] = path | dict(map(read_variable, arguments.env or []))
    if arguments.command:
        fields |= {"command": arguments.command, "cwd": os.getcwd()}
    return fields


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _NAMED:,} more" * (len(names) > _NAMED)
    return ", ".join(names[:_NAMED]) + more


def _granted(grant: Json) -> str:
    return "every method" if grant["methods"] is None else _some(grant["methods"]) or "nothing"


def _report(arguments: Namespace, tool: Json, *, is_new: bool = False) -> None:
    name = tool["name"]
    if arguments.json:
        print_json(tool)
        return
    print(harmless(f"{name} has {counted(tool['method_count'], 'method')}, at {tool['target']}"))
    for label in () if is_new else ("added", "removed"):
        if tool[label]:
            print(f"{label.capitalize()}: {_some(tool[label])}")
    if tool["skipped_count"]:
        left_out = counted(tool["skipped_count"], "operation")
        print(
            styled(f"{left_out} cannot be offered. `pensieve tools show {name}` says why.", "warn")
        )
    if not tool["refreshed_at"]:
        print(f"Sign in to it in the app, under Workspace, Tools, {name}.")
    elif is_new:
        print(f"No agent can call it until you run `pensieve tools grant {name} AGENT`.")


def add(arguments: Namespace) -> None:
    kind = "openapi" if arguments.openapi or arguments.url else "mcp"
    added = client_for(arguments).add_tool(arguments.name, kind=kind, **_settings(arguments))
    _report(arguments, added, is_new=True)


def edit(arguments: Namespace) -> None:
    fields = _settings(arguments) | {"name": arguments.name}
    if arguments.method:
        if (text := fields.pop("description")) is None:
            raise InvalidRequestError("--method goes with --description.")
        fields["method_descriptions"] = {arguments.method: text}
    _report(arguments, client_for(arguments).change_tool(arguments.tool, **fields))


def refresh(arguments: Namespace) -> None:
    client, tool, document = client_for(arguments), arguments.tool, _document(arguments.openapi)
    _report(
        arguments, client.change_tool(tool, **document) if document else client.refresh_tool(tool)
    )


def remove(arguments: Namespace) -> None:
    gone = client_for(arguments).remove_tool(arguments.tool)
    if arguments.json:
        print_json(gone)
    else:
        print(
            f"Removed {gone['name']}, its credential and {counted(len(gone['grants']), 'grant')}."
        )


def list_tools(arguments: Namespace) -> None:
    listing = client_for(arguments).tools()
    if arguments.json:
        print_json(listing)
        return
    rows = [
        (
            *(each["name"], _KINDS[each["kind"]], each["method_count"]),
            *(_some([grant["agent_name"] for grant in each["grants"]]), each["target"]),
        )
        for each in listing["tools"]
    ]
    print_table(("Name", "Kind", "Methods", "Granted to", "At"), rows, (-2, -1))
    if not rows:
        tell("No tool is registered. `pensieve tools add NAME --openapi FILE` adds one.")


def show(arguments: Namespace) -> None:
    client = client_for(arguments)
    if arguments.method:
        print_json(client.tool_method(arguments.tool, arguments.method))
        return
    tool = client.tool(arguments.tool)
    if arguments.json:
        print_json(tool)
        return
    print(styled(tool["name"], "bold"), styled(tool["id"], "dim"))
    lines = [tool["description"].partition("\n")[0], f"{_KINDS[tool['kind']]}, at {tool['target']}"]
    lines.append(
        f"Credential: {tool['credential'].replace('_', ' ')} {tool['credential_name']}".strip()
    )
    lines += [f"{each['agent_name']} may call {_granted(each)}." for each in tool["grants"]]
    print(harmless("\n".join(filter(None, lines))), end="\n\n")
    rows = [
        (each["name"], each["operation"], each["description"].partition("\n")[0][:100])
        for each in tool["methods"]
    ]
    print_table(("Method", "Operation", "Description"), rows, (-2, -1))
    if tool["skipped"]:
        print(styled(f"\n{counted(tool['skipped_count'], 'operation')} cannot be offered:", "warn"))
    for each in tool["skipped"]:
        print(harmless(f"  {each['operation']}: {each['reason']}"))


def _print_grant(arguments: Namespace, now: Json) -> None:
    if arguments.json:
        print_json(now)
    else:
        print(harmless(f"Of {now['tool_name']}, {now['agent_name']} may now call {_granted(now)}."))


def grant(arguments: Namespace) -> None:
    asked = arguments.tool, arguments.agent, [*arguments.methods, *(arguments.only or ())] or None
    _print_grant(arguments, client_for(arguments).grant_tool(*asked, only=bool(arguments.only)))


def revoke(arguments: Namespace) -> None:
    asked = arguments.tool, arguments.agent, arguments.methods
    _print_grant(arguments, client_for(arguments).revoke_tool(*asked))


def calls(arguments: Namespace) -> None:
    names = ("agent", "tool", "method", "outcome", "before", "limit")
    page = client_for(arguments).tool_calls(**{name: getattr(arguments, name) for name in names})
    if arguments.json:
        print_json(page)
        return
    rows = [
        (
            f"{datetime.fromisoformat(each['at']).astimezone():%Y-%m-%d %H:%M:%S}",
            *(each["outcome"], each["caller"], f"{each['tool_name']}.{each['method']}"),
            *(round(1000 * (each["seconds"] or 0)), each["error"] or each["arguments"]),
        )
        for each in page["calls"]
    ]
    heads = ("Time", "Outcome", "Caller", "Method", "ms", "Arguments or error")
    print_table(heads, rows, styles=_STYLES)
    if page["next"]:
        tell(f"For older ones, add --before {page['next']}")
    elif not rows:
        tell(f"No such call in the last {page['kept_days']} days.")
