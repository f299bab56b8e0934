"""What programs can rely on: for each command, route, tool, setting and Python name, its facts.

`python -m public_surface` records what is new, and refuses to record a break.
"""

import inspect
import json
import os
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import anyio
from mcp.server import MCPServer

import pensieve
import pensieve.sdk
from pensieve.app.commons import Hosting
from pensieve.app.team import Team
from pensieve.cli.parser import build_parser
from pensieve.core.paths import DataFolder
from pensieve.core.settings import Settings
from pensieve.server.http import Server
from pensieve.server.mcp.server import build_server
from pensieve.server.mcp.team import build_team_server
from pensieve.server.team.http import TeamServer
from pensieve.server.team.options import Options

from support import ROOT, App

RECORD = ROOT / "tests/fixtures/public_surface.json"
NEEDS = "needs "
"""Starts a fact that binds the caller. Such a one may go, and it is adding one that breaks."""


def breaks(then, now):
    found = []
    for name, facts in then.items():
        if name not in now:
            found.append(f"{name} is gone")
            continue
        old, new = set(facts), set(now[name])
        found += [f"{name} has lost {e}" for e in sorted(old - new) if not e.startswith(NEEDS)]
        found += [f"{name} now {e}" for e in sorted(new - old) if e.startswith(NEEDS)]
    return found


def of_command(parser):
    facts, places = [], 0
    for action in parser._actions:
        if isinstance(action.choices, dict):
            for command in action.choices.values():
                yield from of_command(command)
            continue
        places += not action.option_strings
        for name in action.option_strings or [f"#{places}"]:
            is_many = action.nargs in ("*", "+", "...")
            facts += [name + "=" * (action.nargs != 0), *[f"{name}=…"] * is_many]
            facts += [f"{name}={each}" for each in action.choices or ()]
            facts += [NEEDS + name] * (action.required and action.nargs not in ("*", "..."))
    yield parser.prog, [each for each in facts if each not in ("-h", "--help")]


def of_schema(schema, root, at, within=()):
    """Each field with each of its types, by its path. The names of models are not public."""
    if not isinstance(schema, dict):
        return
    if reference := schema.get("$ref"):
        if reference not in within:
            target = root
            for step in reference.split("/")[1:]:
                target = target[step]
            yield from of_schema(target, root, at, (*within, reference))
        return
    for each in (*schema.get("anyOf", ()), *schema.get("oneOf", ()), *schema.get("allOf", ())):
        yield from of_schema(each, root, at, within)
    if schema.get("type") not in (None, "object"):
        yield f"{at}:{schema['type']}"
    yield from (f"{at}={each}" for each in schema.get("enum", ()))
    for name, each in schema.get("properties", {}).items():
        yield from list(of_schema(each, root, f"{at}.{name}", within)) or [f"{at}.{name}"]
    for each in (schema.get("items"), schema.get("additionalProperties")):
        yield from of_schema(each, root, f"{at}[]", within)


def of_input(schema, root, at):
    yield from of_schema(schema, root, at)
    if reference := schema.get("$ref"):
        schema = root["components"]["schemas"][reference.rpartition("/")[2]]
    yield from (f"{NEEDS}{at}.{name}" for name in schema.get("required", ()))


def of_routes(api, server):
    document = api.openapi()
    for path, methods in document["paths"].items():
        for method, route in methods.items():
            facts = []
            for each in route.get("parameters", ()):
                facts += of_schema(each["schema"], document, at := f"{each['in']}.{each['name']}")
                facts += [NEEDS + at] * each.get("required", False)
            for body in route.get("requestBody", {}).get("content", {}).values():
                facts += of_input(body.get("schema", {}), document, "body")
            for status, reply in route["responses"].items():
                for body in reply.get("content", {}).values() if status.startswith("2") else ():
                    facts += of_schema(body.get("schema"), document, "reply")
            yield f"{server} {method.upper()} {path}", facts


def of_tools(tools, server):
    # The base class lists them whatever is switched on.
    for tool in anyio.run(MCPServer.list_tools, tools):
        yield f"{server} tool {tool.name}", of_input(tool.input_schema, tool.input_schema, "")


def of_python(name, value):
    if inspect.isfunction(value):
        facts = []
        for place, each in enumerate(inspect.signature(value).parameters.values()):
            is_open = each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
            facts += [each.name, *[f"{each.name}#{place}"] * (each.kind < each.KEYWORD_ONLY)]
            facts += [NEEDS + each.name] * (each.default is each.empty and not is_open)
        yield name, facts
    elif inspect.isclass(value) and issubclass(value, dict):
        yield name, value.__annotations__
    elif inspect.isclass(value) and issubclass(value, Exception):
        yield name, [each.__name__ for each in value.__mro__[1:-2]]
    else:
        yield name, []
        for member, each in vars_of(value):
            yield from of_python(f"{name}.{member}", each)


def vars_of(value):
    """What a class or a module of ours defines, less what it only imports."""
    is_module = inspect.ismodule(value)
    for name, each in inspect.getmembers(value) if is_module or inspect.isclass(value) else ():
        home = getattr(each, "__module__", None) or ""
        is_own = home == value.__name__ if is_module else home.startswith("pensieve")
        if is_own and (name == "__init__" or not name.startswith("_")):
            yield name, each


def current(folder):
    found = dict(of_command(build_parser()))
    for name, each in (schema := Settings.model_json_schema())["properties"].items():
        found[f"setting {name}"] = of_schema(each, schema, "")
    classes = [name for name, _ in inspect.getmembers(pensieve.sdk, inspect.isclass)]
    for module, names in (
        (pensieve, pensieve.__all__),
        (pensieve.sdk, [*pensieve.sdk.own.__all__, *classes]),
    ):
        for name in names:
            found |= of_python(f"{module.__name__}.{name}", getattr(module, name))
    with closing(App(folder / "own")) as app:
        found |= of_routes(Server(app.inner, "token", None, 0, bool)._build_api(), "daemon")
        found |= of_tools(build_server(app.inner, all_tools=True), "daemon")
    (data := DataFolder(folder / "team")).create()
    with closing(Team(data, None, Hosting(is_team=True), meaning=False)) as team:
        options = Options("127.0.0.1", 1, [], None, None, 0, [], False, None, None)
        for name, facts in of_routes(TeamServer(team, options, "token", bool).api, "team"):
            is_shared = facts == found.get(name.replace("team", "daemon", 1))
            found[name] = ["what the daemon's has"] if is_shared else facts
        found |= of_tools(build_team_server(team.commons), "team")
    return {name: sorted(set(facts)) for name, facts in sorted(found.items())}


def record():
    with tempfile.TemporaryDirectory() as folder:
        os.environ["HOME"] = folder
        now = current(Path(folder))
    if RECORD.exists() and (broken := breaks(json.loads(RECORD.read_text()), now)):
        sys.exit("\n".join(["Programs would stop working:", *broken]))
    lines = [f"{json.dumps(name)}: {json.dumps(facts)}" for name, facts in now.items()]
    RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    record()
