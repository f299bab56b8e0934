"""The methods of `pensieve.Client`, each with the route that it is seen to call."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NoReturn, cast

from pensieve import Client, PensieveError
from scripts.references.markdown import table
from scripts.references.routes import route_of


class _SentError(Exception):
    pass


class _Listener:
    def __init__(self) -> None:
        self.request = ("", "")

    def send(self, verb: str, target: str, *_: object) -> NoReturn:
        self.request = (verb, target.partition("?")[0])
        raise _SentError


def reference(routes: list[str]) -> str:
    sections = []
    for part in Client.__mro__:
        if rows := [
            [f"`{name}`", _arguments(method), _summary(method), _route(method, routes)]
            for name, method in vars(part).items()
            if inspect.isfunction(method) and not name.startswith("_")
        ]:
            listed = table(["Method", "Arguments", "Does", "Route"], rows)
            sections.append(f"## {part.__name__}\n\n{listed}")
    return "\n".join(sections)


def _summary(method: Callable[..., Any]) -> str:
    return inspect.getdoc(method) or ""


def _arguments(method: Callable[..., Any]) -> str:
    signature = inspect.signature(method)
    bare = [
        each.replace(annotation=each.empty, default=... if _has_a_function(each) else each.default)
        for each in list(signature.parameters.values())[1:]
    ]
    spelt = str(inspect.Signature(bare))[1:-1].replace("Ellipsis", "…")
    return spelt and f"`{spelt}`"


def _has_a_function(parameter: inspect.Parameter) -> bool:
    """Its `repr` would have an address, which differs from run to run."""
    return inspect.isfunction(parameter.default)


def _route(method: Callable[..., Any], routes: list[str]) -> str:
    # The others read files or stop the daemon.
    calls = ("self._get(", "self._call(", "self._about_code(")
    if not any(call in inspect.getsource(method) for call in calls):
        return ""
    client = cast(Any, Client.__new__(Client))
    client._connection = listener = _Listener()
    needed = {
        each.name: {} if str(each.annotation).startswith(("Mapping", "dict", "Json")) else "NAME"
        for each in list(inspect.signature(method).parameters.values())[1:]
        if each.default is each.empty and each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    }
    with suppress(_SentError, PensieveError):
        method(client, **needed)
    route = route_of(*listener.request, routes)
    return f"`{route}`" if route else ""
