"""Reads one service's JSON Schemas into named types."""

import graphlib
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from pensieve.client.workspace.generating.names import Scope, pascal
from pensieve.client.workspace.generating.rules import (
    KINDS,
    Rules,
    constants_of,
    doc_of,
    is_nullable,
    kinds_of,
    rules_of,
    values,
)
from pensieve.client.workspace.generating.shapes import (
    Alias,
    Either,
    Field,
    ListOf,
    MapOf,
    Named,
    Plain,
    Record,
    Shape,
    TupleOf,
    either,
)

_RESERVED = (
    "Client Promise Any Literal Mapping Never NotRequired Sequence TypeAlias TypedDict Union "
    "None True False"
).split()
_UNIONS = ("anyOf", "oneOf")
_DEEPEST = 24
_MOST_NAME_CHARS = 100
_MOST_JOINS = 256
"""For one definition: n unions joined by `allOf` have 2ⁿ outcomes."""


class Reader:
    def __init__(self, types: Mapping[str, Any], most_steps: int) -> None:
        self._root, self._steps_left = {"$defs": types}, most_steps
        self._scope = Scope(_RESERVED, "Type")
        self._names = {key: self._scope.claim(pascal(key, "Type")) for key in types}
        self._records: dict[frozenset[tuple[str, int]], str] = {}
        self._unfilled: deque[tuple[str, str, Rules]] = deque()
        self._defined: dict[str, Record | Alias] = {}
        self.untyped = 0
        # Unions go last, so that their members are already known by their own names.
        for key in sorted(types, key=lambda k: bool(values(rules_of([types[k]]), *_UNIONS))):
            name = self._names[key]
            shape = self.shape([types[key]], name, seen=frozenset([id(types[key])]), is_own=True)
            if shape != Named(name) or name not in self._defined:
                self._defined[name] = Alias(name, doc_of([types[key]]), shape)

    def finish(self) -> dict[str, Record | Alias]:
        """Fields are read last and in turn, so that a long chain of records needs no recursion."""
        while self._unfilled:
            name, doc, rules = self._unfilled.popleft()
            is_open = any(values(rules, "patternProperties", "additionalProperties"))
            self._defined[name] = Record(name, doc, list(self._fields(name, rules)), is_open)
        self._cut_loops()
        return self._defined

    def shape(
        self,
        schemas: Sequence[object],
        hint: str,
        depth: int = 0,
        seen: frozenset[int] = frozenset(),
        beside: Sequence[tuple[str, Any]] = (),
        *,
        is_own: bool = False,
    ) -> Shape:
        """A record is named after `hint`, and with `is_own` exactly that.

        `seen` has the schemas that these are already known to fit, and `beside` more rules.
        """
        rules = [*beside, *rules_of(schemas)]
        self._steps_left -= 1 + len(rules)
        if depth > _DEEPEST or self._steps_left < 0:
            return self._give_up()
        if is_nullable(schemas):
            bare = [each | {"nullable": False} for each in schemas if isinstance(each, dict)]
            return either([self.shape(bare, hint, depth + 1, seen, beside), Plain.NULL])
        if named := self._only_a_name(rules):
            return named
        rules, seen = self._with_targets(rules, seen)
        if unions := [at for at, (key, _) in enumerate(rules) if key in _UNIONS]:
            branches = self._open_branches(rules.pop(unions[0])[1], seen)
            if len(branches) ** len(unions) > _MOST_JOINS and len(unions) > 1:
                return self._give_up()
            if branches:
                return either(
                    [self.shape([b], hint + _tag(b), depth + 1, seen, rules) for b in branches]
                )
            return self.shape([], hint, depth + 1, seen, rules, is_own=is_own)
        if (constants := constants_of(rules)) is not None:
            return either(constants)
        if (kinds := kinds_of(rules)) is None:
            return Plain.ANY
        own = is_own and len(kinds) == 1
        return either(
            [
                self._object(rules, hint, doc_of(schemas), depth, own)
                if kind == "object"
                else self._array(rules, hint, depth)
                if kind == "array"
                else KINDS.get(kind, Plain.ANY)
                for kind in kinds
            ]
        )

    def _give_up(self) -> Shape:
        self.untyped += 1
        return Plain.ANY

    def _only_a_name(self, rules: Rules) -> Named | None:
        match [rule for rule in rules if rule != ("type", "object")]:
            case [("$ref", ref)]:
                match _steps(ref):
                    case ["$defs", key] if key in self._names:
                        return Named(self._names[key])
        return None

    def _with_targets(self, rules: Rules, seen: frozenset[int]) -> tuple[Rules, frozenset[int]]:
        """Put in place of each reference the rules that it leads to."""
        found, visited = list(rules), set(seen)
        for keyword, ref in found:
            if keyword != "$ref":
                continue
            if (target := self._target(ref)) is None:
                self._give_up()
            elif id(target) not in visited:
                visited.add(id(target))
                found += rules_of([target])
        self._steps_left -= len(found)
        return [rule for rule in found if rule[0] != "$ref"], frozenset(visited)

    def _target(self, ref: str) -> object:
        target: Any = self._root
        try:
            for step in _steps(ref):
                target = target[int(step) if isinstance(target, list) else step]
        except (LookupError, TypeError, ValueError):
            return None
        return None if target is self._root else target

    def _open_branches(self, branches: list[Any], seen: frozenset[int]) -> list[Any]:
        """A Cat is all of Pet, and a Pet one of Cat and Dog: for a Cat, that is settled."""
        refs = values(rules_of(branches), "$ref")
        return [] if any(id(self._target(ref)) in seen for ref in refs) else branches

    def _array(self, rules: Rules, hint: str, depth: int) -> Shape:
        hint = f"{hint}Item"
        leading: list[object] = next(iter(values(rules, "prefixItems")), [])
        items = [self.shape([each], hint, depth + 1) for each in leading]
        rest = self.shape(values(rules, "items"), hint, depth + 1)
        is_closed = rest is Plain.NEVER or len(items) in values(rules, "maxItems")
        if items and is_closed and len(items) in values(rules, "minItems"):
            return TupleOf(tuple(items))
        return ListOf(either(items if items and is_closed else [*items, rest]))

    def _object(self, rules: Rules, hint: str, doc: str, depth: int, is_own: bool) -> Shape:
        others = values(rules, "additionalProperties")
        patterned = [
            each for group in values(rules, "patternProperties") for each in group.values()
        ]
        is_empty = False in others and not patterned
        if not (any(values(rules, "properties", "required")) or is_empty):
            shapes = [self.shape([each], f"{hint}Value", depth + 1) for each in patterned]
            if others or not shapes:
                shapes.append(self.shape(others, f"{hint}Value", depth + 1))
            return MapOf(either(shapes))
        # By its parts' identities, a record that holds itself is met again and not unrolled.
        identity = frozenset((key, id(value)) for key, value in rules if key != "type")
        if is_own or identity not in self._records:
            name = hint if is_own else self._scope.claim(hint[:_MOST_NAME_CHARS])
            self._records[identity] = name
            self._defined[name] = Record(name, doc, [], False)
            self._unfilled.append((name, doc, rules))
        return Named(self._records[identity])

    def _fields(self, name: str, rules: Rules) -> Iterator[Field]:
        schemas: dict[str, list[object]] = {}
        for group in values(rules, "properties"):
            for key, schema in group.items():
                schemas.setdefault(key, []).append(schema)
        listed = (key for each in values(rules, "required") for key in each)
        required = dict.fromkeys(key for key in listed if isinstance(key, str))
        for key in schemas | required:
            found = schemas.get(key) or list(filter(None, values(rules, "additionalProperties")))
            shape = self.shape(found, name + pascal(key, "Field"))
            yield Field(key, shape, key in required, doc_of(found))

    def _cut_loops(self) -> None:
        """Neither language takes an alias that is itself, with no list or record in between."""
        aliases = {n: each for n, each in self._defined.items() if isinstance(each, Alias)}
        leads_to = {name: _names_in(each.shape) for name, each in aliases.items()}
        while True:
            try:
                graphlib.TopologicalSorter(leads_to).prepare()
                return
            except graphlib.CycleError as error:
                del leads_to[name := error.args[1][0]]
                self._defined[name] = replace(aliases[name], shape=self._give_up())


def _steps(ref: str) -> list[str]:
    if not ref.startswith("#/"):
        return []
    return [each.replace("~1", "/").replace("~0", "~") for each in unquote(ref[2:]).split("/")]


def _tag(branch: object) -> str:
    """Name a union's branch by what it refers to, or by the constant that tells it apart."""
    rules = rules_of([branch])
    fields = [each for group in values(rules, "properties") for each in group.values()]
    constants = values(rules_of(fields), "const")
    tags = [*(ref.rpartition("/")[2] for ref in values(rules, "$ref")), *map(str, constants)]
    return pascal(tags[0], "") if tags else ""


def _names_in(shape: Shape) -> list[str]:
    members = shape.members if isinstance(shape, Either) else (shape,)
    return [each.name for each in members if isinstance(each, Named)]
