"""Writes the TypeScript SDK."""

import json
import re
from collections.abc import Iterator, Sequence

from pensieve.client.workspace.generating.names import Scope, camel, lines_of
from pensieve.client.workspace.generating.shapes import (
    Alias,
    Either,
    Exactly,
    ListOf,
    MapOf,
    Named,
    Plain,
    Record,
    Service,
    Shape,
    TupleOf,
)

HEADER = "// Written by `pensieve sdk sync`, which replaces this whole folder. Do not edit it."
_PLAIN = {
    Plain.STRING: "string",
    Plain.INTEGER: "number",
    Plain.NUMBER: "number",
    Plain.BOOLEAN: "boolean",
    Plain.NULL: "null",
    Plain.ANY: "unknown",
    Plain.NEVER: "never",
}
_IDENTIFIER = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,79}")
# `await client` would call `then`, and an interface reads `new(…)` as a constructor.
_NOT_METHODS = (
    "then new constructor toString toLocaleString toJSON valueOf hasOwnProperty isPrototypeOf "
    "propertyIsEnumerable"
).split()


def index(services: Sequence[Service]) -> str:
    lines = [HEADER, "// A service's methods and types are in services/NAME.ts.", ""]
    lines.append('export * from "./runtime.js";')
    for each in services:
        summary = each.doc.strip().partition("\n\n")[0]
        lines += ["", *_comment(f"{summary}\nTool id: {each.tool_id}", "")]
        lines.append(f'export {{ {each.name} }} from "./services/{each.file}.js";')
    return "\n".join([*lines, ""])


def service_file(service: Service) -> str:
    scope = Scope(_NOT_METHODS, "_")
    methods = {
        scope.claim(m.name if _IDENTIFIER.fullmatch(m.name) else camel(m.name, "method")): m
        for m in service.methods
    }
    lines = [HEADER, 'import type { invoke } from "../transport.js";', ""]
    lines += [*_comment(service.doc, ""), f"export namespace {service.name} {{"]
    lines += [f"  /** What `Connector.create({service.name})` returns. */"]
    lines += ["  export interface Client {"]
    for name, method in methods.items():
        params = f"params{'' if method.needs_params else '?'}: {_type(method.params)}"
        lines += _comment(method.doc, "    ")
        lines.append(f"    {name}({params}): Promise<{_type(method.result)}>;")
    lines.append("  }")
    for each in service.types:
        lines += ["", *_comment(each.doc, "  "), *_definition(each)]
    lines += ["", f"  export const toolId = {literal(service.tool_id)};", ""]
    lines += [f"  export function bind({'' if methods else '_'}call: typeof invoke): Client {{"]
    lines.append("    return {")
    for name, method in methods.items():
        lines.append(f"      {name}: (params) => call(toolId, {literal(method.name)}, params),")
    return "\n".join([*lines, "    };", "  }", "}", ""])


def _definition(defined: Record | Alias) -> Iterator[str]:
    if isinstance(defined, Alias):
        yield f"  export type {defined.name} = {_type(defined.shape)};"
        return
    # Unlike an interface, an alias may be passed where a map is wanted.
    yield f"  export type {defined.name} = {{"
    for field in defined.fields:
        key = field.key if _IDENTIFIER.fullmatch(field.key) else literal(field.key)
        yield from _comment(field.doc, "    ")
        yield f"    {key}{'' if field.is_required else '?'}: {_type(field.shape)};"
    if defined.is_open or not defined.fields:
        yield f"    [key: string]: {'unknown' if defined.is_open else 'never'};"
    yield "  };"


def _type(shape: Shape) -> str:
    match shape:
        case Plain():
            return _PLAIN[shape]
        case Exactly(value):
            return literal(value)
        case Named(name):
            return name
        case ListOf(item):
            return f"({_type(item)})[]" if isinstance(item, Either) else f"{_type(item)}[]"
        case TupleOf(items):
            return f"[{', '.join(map(_type, items))}]"
        case MapOf(value):
            # Rows that differ in their keys have undefined for those that they lack.
            may_lack = isinstance(value, Either) and Plain.NULL in value.members
            return f"{{ [key: string]: {_type(value)}{' | undefined' * may_lack} }}"
        case Either(members):
            return " | ".join(dict.fromkeys(map(_type, members)))


def literal(value: object) -> str:
    return json.dumps(value, ensure_ascii=not (isinstance(value, str) and value.isprintable()))


def _comment(text: str, indent: str) -> list[str]:
    """Compilers take orders from comments, such as `@ts-nocheck` and `# sourceMappingURL=`."""
    lines = [
        re.sub(r"(?<!\w)@|(?<=\*)/|^/|#(?=\s*source)", r"\\\g<0>", line) for line in lines_of(text)
    ]
    if len(lines) < 2:
        return [f"{indent}/** {line} */" for line in lines]
    return [f"{indent}/**", *(f"{indent} * {line}".rstrip() for line in lines), f"{indent} */"]
