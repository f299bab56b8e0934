"""Every way into a server, read from the server itself, so that a new one cannot be forgotten."""

import ast
import inspect
import json
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from urllib.parse import quote

import anyio
from fastapi.routing import iter_route_contexts
from mcp.server import MCPServer

from pensieve.app.commons import Hosting
from pensieve.app.team import Team
from pensieve.core.paths import DataFolder
from pensieve.server import shortcut
from pensieve.server.api.evidence.deferred import EvidenceApi
from pensieve.server.http import Server
from pensieve.server.mcp.server import build_server
from pensieve.server.mcp.team import build_team_server
from pensieve.server.team.http import TeamServer
from pensieve.server.team.options import Options

from support import App

_PLAIN = {"integer": 1, "number": 1, "boolean": False, "string": "ledger"}


@dataclass
class Entrance:
    """A route, an MCP tool or a method of a service. Its arguments are one JSON object."""

    name: str
    schema: dict
    definitions: dict
    """What a `$ref` in the schema names, by its last part."""
    send: callable
    """Takes a client, the arguments and what confines the caller. Returns the response."""
    only_reads: bool = False

    def arguments(self, usual):
        """The least that is well formed. `usual` has values by name, for optional ones too."""
        return self._example(self.schema, usual)

    def naming(self, usual):
        """Yield each place that takes any text, and a function that puts one there."""
        for path in dict.fromkeys(self._texts(self.schema)):
            yield path, partial(self._with, self.schema, usual, path)

    def _choices(self, schema):
        if reference := schema.get("$ref"):
            return self._choices(self.definitions[reference.rpartition("/")[2]])
        inner = schema.get("anyOf") or schema.get("oneOf")
        return [one for each in inner for one in self._choices(each)] if inner else [schema]

    def _example(self, schema, usual):
        schema = self._choices(schema)[0]
        if "enum" in schema:
            return schema["enum"][0]
        if schema.get("type") == "array":
            items = schema.get("prefixItems") or [schema.get("items", {})]
            return [self._example(each, usual) for each in items]
        fields, needed = schema.get("properties", {}), schema.get("required", ())
        made = {name: usual[name] for name in fields if name in usual}
        made = {name: self._example(fields[name], usual) for name in needed} | made
        return _PLAIN.get(schema.get("type"), made)

    def _texts(self, schema, depth=4):
        for each in self._choices(schema) if depth else ():
            if each.get("type") == "string" and "enum" not in each:
                yield ()
            inner = {0: each["items"]} if each.get("items") else each.get("properties", {})
            for step, within in inner.items():
                yield from ((step, *rest) for rest in self._texts(within, depth - 1))

    def _with(self, schema, usual, path, text):
        if not path:
            return text
        step, choices = path[0], self._choices(schema)
        if step == 0:
            items = next(each["items"] for each in choices if "items" in each)
            return [self._with(items, usual, path[1:], text)]
        holder = next(each for each in choices if step in each.get("properties", {}))
        inner = self._with(holder["properties"][step], usual, path[1:], text)
        return self._example(holder, usual) | {step: inner}


@dataclass
class Entrances:
    routes: list
    tools: list
    methods: list = field(default_factory=list)

    def __iter__(self):
        return iter([*self.routes, *self.tools, *self.methods])


def of_daemon(folder):
    with closing(App(folder)) as app:
        api = Server(app.inner, "", None, 0, bool)._build_api()
        tools = build_server(app.inner, all_tools=True)
        return Entrances(list(_routes(api)), list(_tools(tools)))


def of_team(folder):
    (data := DataFolder(folder)).create()
    with closing(Team(data, None, Hosting(is_team=True), meaning=False)) as team:
        options = Options("127.0.0.1", 0, [], None, None, 0, [], False, None, None)
        routes = [*_routes(TeamServer(team, options, "token", bool).api), _route("GET", "/readyz")]
        return Entrances(routes, list(_tools(build_team_server(team.commons))))


def of_services(owner):
    """Each method, by both of the routes that call one."""
    for spec in rpc(owner, "/rpc", "agent.sdk.specs").json()["result"]["specs"]:
        tool, name = spec["toolId"], spec["service"]["name"]
        for method in spec["methods"]:
            shape = method["params"], spec["types"]
            reads = method["name"].startswith(("get", "list", "query", "read", "stat"))
            for way in (_invoke, _post):
                send = partial(way, tool, method["name"])
                yield Entrance(f"{name}.{method['name']} {way.__name__}", *shape, send, reads)


def of_shortcut():
    """The method and path of each `case` that it answers ahead of FastAPI."""
    for case in ast.walk(ast.parse(inspect.getsource(shortcut))):
        if isinstance(case, ast.match_case):
            method, path = case.pattern.patterns
            steps = [
                each.value.value if isinstance(each, ast.MatchValue) else f"{{{each.name}}}"
                for each in path.patterns
            ]
            yield f"{method.value.value} {'/'.join(steps)}"


def rpc(http, path, method, query=None, /, **params):
    asked = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return http.post(path, json=asked, params=query)


def _invoke(tool, method, http, arguments, _=None):
    return rpc(http, "/rpc", "agent.sdk.tool.invoke", toolId=tool, method=method, params=arguments)


def _post(tool, method, http, arguments, _=None):
    return http.post(f"/api/v1/workspace/services/{tool}/{method}", json=arguments)


def _tools(server):
    def call(name, http, arguments, confined=None):
        query = {"tools": "all"} | (confined or {})
        return rpc(http, "/mcp", "tools/call", query, name=name, arguments=arguments)

    # The base class lists them whatever is switched on.
    for tool in anyio.run(MCPServer.list_tools, server):
        shape = tool.input_schema, tool.input_schema.get("$defs", {})
        reads = tool.annotations.read_only_hint
        yield Entrance(f"tool {tool.name}", *shape, partial(call, tool.name), reads)


def _routes(api, document=None):
    document = document or api.openapi()
    for route in iter_route_contexts(api.routes):
        if isinstance(route.endpoint, EvidenceApi):
            inner = _routes(route.endpoint.build(), document)
            yield from (each for each in inner if not each.name.endswith("/openapi.json"))
            continue
        for method in sorted(route.methods or ("GET", "POST", "DELETE")):
            operation = document["paths"].get(route.path_format, {}).get(method.lower())
            yield _route(method, route.path_format, operation, document["components"]["schemas"])


def _route(method, path, operation=None, definitions=None):
    names = [each.partition("}")[0] for each in path.split("{")[1:]]
    parameters = [{"name": each, "in": "path", "schema": {"type": "string"}} for each in names]
    parameters = (operation or {}).get("parameters", parameters)
    places = {each["name"]: each["in"] for each in parameters if each["in"] != "header"}
    fields = {each["name"]: each["schema"] for each in parameters if each["name"] in places}
    needed = [each["name"] for each in parameters if each.get("required", each["in"] == "path")]
    content = (operation or {}).get("requestBody", {}).get("content", {})
    if body := content.get("application/json", {}).get("schema"):
        body = Entrance("", {}, definitions, None)._choices(body)[0]
        fields, needed = fields | body.get("properties", {}), [*needed, *body.get("required", ())]

    def send(http, arguments, confined=None, **options):
        given = arguments | {k: v for k, v in (confined or {}).items() if k in fields}
        steps = {name: quote(str(given[name]), safe="") for name in names}
        query = {name: value for name, value in given.items() if places.get(name) == "query"}
        rest = {name: value for name, value in given.items() if name not in places}
        content = json.dumps(rest) if rest or method in ("POST", "PUT", "PATCH") else None
        headers = {"Content-Type": "application/json"} | options.get("headers", {})
        query |= options.get("query", {})
        target = path.format(**steps)
        return http.request(method, target, params=query, content=content, headers=headers)

    schema = {"type": "object", "properties": fields, "required": needed}
    return Entrance(f"{method} {path}", schema, definitions, send, method == "GET")
