"""Writes the Python SDK: a module for each service, in the place of TypeScript's namespace."""

import keyword
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from pensieve.client.workspace.generating.names import Scope, lines_of, snake
from pensieve.client.workspace.generating.shapes import (
    Alias,
    Either,
    Exactly,
    Field,
    ListOf,
    MapOf,
    Method,
    Named,
    Plain,
    Record,
    Service,
    Shape,
    TupleOf,
)

PACKAGE = "pensieve_services"
_HEADER = "# Generated from the service's schemas. Do not edit it.\n# ruff: noqa\n# fmt: off"
_HEADER += "\n# mypy: no-warn-return-any"
_IMPORTS = """
from __future__ import annotations

import builtins
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Never, NotRequired, TypeAlias, TypedDict, Union

from pensieve.sdk import calling as _calling
"""
_PLAIN = {
    Plain.STRING: "str",
    Plain.INTEGER: "int",
    Plain.NUMBER: "float",
    Plain.BOOLEAN: "bool",
    Plain.NULL: "None",
    Plain.ANY: "Any",
    Plain.NEVER: "Never",
}
_BUILTINS = {"str", "int", "float", "bool", "list", "dict", "tuple", "builtins"}
_NOT_NAMES = (*keyword.kwlist, "self", "builtins")
_ATTRIBUTE = re.compile(r"[a-z][A-Za-z0-9_]*")


def module_name(file: str) -> str:
    return file.replace("-", "_")


def index(services: Sequence[Service]) -> str:
    """For type checkers, to which `pensieve.sdk` passes on every name in it."""
    lines = [_HEADER, ""]
    lines += [f"from . import {module_name(each.file)} as {each.name}" for each in services]
    return "\n".join([*lines, "", f"__all__: list[str] = {[each.name for each in services]}", ""])


def service_file(service: Service) -> str:
    scope = Scope(_NOT_NAMES, "_")
    methods = {scope.claim(snake(each.name, "method")): each for each in service.methods}
    lines = [_HEADER, *_docstring(service.doc, ""), _IMPORTS, f"TOOL_ID = {service.tool_id!r}"]
    lines += ["", "", "class Client(_calling.BaseClient):"]
    lines.append(f'    """What `Connector.create({service.name})` returns."""')
    for name, method in methods.items():
        lines += ["", *_method(name, method, hidden=methods)]
    for each in service.types:
        lines += ["", "", *_definition(each)]
    lines += ["", "", "def bind(invoke: _calling.Invoke) -> Client:"]
    return "\n".join([*lines, "    return Client(invoke, TOOL_ID)", ""])


@dataclass(frozen=True, slots=True)
class _Spelling:
    hidden: Collection[str] = ()
    """Names that mean something else here, as `list` does beside a method of that name."""
    is_evaluated: bool = False
    """Then a name must be quoted, since it may be defined further down."""
    is_argument: bool = False
    """Then any sequence or mapping will do: to a checker, `list[int]` is no `list[int | str]`."""

    def of(self, shape: Shape) -> str:
        match shape:
            case Plain():
                return self._builtin(_PLAIN[shape])
            case Exactly(value, kind):
                return self.of(kind) if kind is Plain.NUMBER else f"Literal[{value!r}]"
            case Named(name):
                return f'"{name}"' if self.is_evaluated else name
            case ListOf(item):
                # A string is a sequence of strings, and must not pass for a list of them.
                is_wide = self.is_argument and item is not Plain.STRING
                return f"{'Sequence' if is_wide else self._builtin('list')}[{self.of(item)}]"
            case TupleOf(items):
                return self.of(ListOf(Either(items)))
            case MapOf(value):
                holder = "Mapping" if self.is_argument else self._builtin("dict")
                return f"{holder}[{self._builtin('str')}, {self.of(value)}]"
            case Either(members):
                return self._union(members)

    def _union(self, members: Sequence[Shape]) -> str:
        exact = [m for m in members if isinstance(m, Exactly) and m.kind is not Plain.NUMBER]
        parts = [f"Literal[{', '.join(repr(each.value) for each in exact)}]"] * bool(exact)
        parts += dict.fromkeys(map(self.of, _without(members, set(exact))))
        is_spelled_out = self.is_evaluated and len(parts) > 1
        return f"Union[{', '.join(parts)}]" if is_spelled_out else " | ".join(parts)

    def _builtin(self, name: str) -> str:
        return f"builtins.{name}" if name in self.hidden else name


def _without(shapes: Sequence[Shape], unwanted: Collection[Shape]) -> list[Shape]:
    return [each for each in shapes if each not in unwanted]


def _method(name: str, method: Method, hidden: Collection[str]) -> Iterator[str]:
    argument = _Spelling(hidden, is_argument=True)
    if record := method.record:
        scope = Scope([*_NOT_NAMES, "others"], "_")
        fields = {scope.claim(snake(each.key, "arg")): each for each in record.fields}
        params = ["*"] * bool(fields) + [
            f"{key}: {argument.of(each.shape)}{'' if each.is_required else ' = _calling.ABSENT'}"
            for key, each in fields.items()
        ]
        params += ["**others: Any"] * record.is_open
        pairs = [f"{each.key!r}: {key}" for key, each in fields.items()]
        sent = f"{{{', '.join(['**others'] * record.is_open + pairs)}}}"
        notes = _notes(fields)
    else:
        default = "" if method.needs_params else " = _calling.ABSENT"
        params, sent, notes = [f"params: {argument.of(method.params)}{default}"], "params", ""
    result = _Spelling(hidden).of(method.result)
    yield f"    def {name}("
    yield from (f"        {each}," for each in ["self", *params])
    yield f"    ) -> {result}:"
    yield from _docstring(f"{method.doc}\n\n{notes}", "        ")
    call = f"self._call({method.name!r}, {sent})"
    yield f"        return {call}"


def _notes(fields: dict[str, Field]) -> str:
    documented = {name: each.doc for name, each in fields.items() if each.doc}
    return "\n".join(f"{name}: " + "\n    ".join(lines_of(doc)) for name, doc in documented.items())


def _definition(defined: Record | Alias) -> Iterator[str]:
    if isinstance(defined, Alias):
        yield f"{defined.name}: TypeAlias = {_Spelling(is_evaluated=True).of(defined.shape)}"
        yield from _docstring(defined.doc, "")
    elif all(_is_attribute(each.key) for each in defined.fields):
        yield f"class {defined.name}(TypedDict):"
        yield from _docstring(defined.doc, "    ") or ["    pass"] * (not defined.fields)
        for each in defined.fields:
            yield f"    {each.key}: {_item(each, _Spelling())}"
            yield from _docstring(each.doc, "    ")
    else:
        yield f'{defined.name} = TypedDict("{defined.name}", {{'
        # Pyright refuses an empty key.
        for each in (field for field in defined.fields if field.key):
            yield f"    {each.key!r}: {_item(each, _Spelling(is_evaluated=True))},"
        yield "})"
        notes = _notes({each.key: each for each in defined.fields})
        yield from _docstring(f"{defined.doc}\n\n{notes}", "")


def _is_attribute(key: str) -> bool:
    return bool(_ATTRIBUTE.fullmatch(key)) and not keyword.iskeyword(key) and key not in _BUILTINS


def _item(field: Field, spelling: _Spelling) -> str:
    text = spelling.of(field.shape)
    return text if field.is_required else f"NotRequired[{text}]"


def _docstring(text: str, indent: str) -> list[str]:
    # Mypy takes orders from a line that begins `# mypy:`, even inside a string.
    lines = [re.sub(r'\\|"(?=""|$)', r"\\\g<0>", line) for line in lines_of(text)]
    lines = [f" {line}" if line.startswith("#") else line for line in lines]
    if len(lines) < 2:
        return [f'{indent}"""{line}"""' for line in lines]
    rest = (f"{indent}{line}".rstrip() for line in lines[1:])
    return [f'{indent}"""{lines[0]}', *rest, f'{indent}"""']
