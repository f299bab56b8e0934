"""Collects as the daemon does, from a real session or from tools written as functions."""

import json
import time

from pensieve.mcp_client.complaints import complaint
from pensieve.mcp_client.records import Reply, ServerError, Tool
from pensieve.sources.connections.reading.collecting import collect
from pensieve.sources.connections.reading.request import Request
from pensieve.sources.connections.recipes import recipe_for

DAY = 24 * 3600


class Keeper:
    """Keeps what it is given, and moves its position only after a complete read."""

    def __init__(self, session=None, recipe=None, read=None):
        self.items, self.position, self.skipped, self.error = {}, None, [], None
        self._read = read or (
            lambda request: collect(recipe or recipe_for(None, session.tools()), session, request)
        )

    def collect(self, *keys):
        now, self.skipped, self.error, given = time.time(), [], None, []
        known = list(self.items.values())
        request = Request(now - 30 * DAY, self.position, keys, known, self.skipped.append, now)
        try:
            given.extend(self._read(request))
            self.position = now
        except ServerError as error:
            self.error = error
        self.items |= {item.id: item for item in given}
        return given

    @property
    def tickets(self):
        return {item.ticket.key: item.ticket for item in self.items.values() if item.ticket}

    @property
    def trouble(self):
        return self.error and self.error.trouble


class Scripted:
    """A session. It checks each call against the tool's schema, as a server would."""

    def __init__(self):
        self.listed, self.calls, self._functions = {}, [], {}

    def tool(self, name, function=None, required=(), **properties):
        types = {key: {"type": each} for key, each in properties.items() if isinstance(each, str)}
        schema = {"properties": properties | types, "required": list(required)}
        self.listed[name], self._functions[name] = Tool(name, schema=schema), function
        return self

    def tools(self):
        return list(self.listed.values())

    def call(self, name, arguments):
        import jsonschema

        self.calls.append((name, arguments))
        schema = {**self.listed[name].schema, "additionalProperties": False}
        jsonschema.Draft202012Validator(schema).validate(arguments)
        answer = self._functions[name](**arguments)
        return Reply(answer if isinstance(answer, str) else json.dumps(answer))

    def count(self, name):
        return sum(called == name for called, _ in self.calls)


def fail(words):
    raise complaint(words, words)


def ago(days):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - days * DAY))


def people(item):
    return [(each.role, each.id or each.email, each.is_me) for each in item.people]
