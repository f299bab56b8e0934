"""A service and its types, as far as both languages can say them."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import TypeAlias

Shape: TypeAlias = "Plain | Exactly | Named | ListOf | TupleOf | MapOf | Either"


class Plain(Enum):
    STRING = auto()
    INTEGER = auto()
    NUMBER = auto()
    BOOLEAN = auto()
    NULL = auto()
    ANY = auto()
    NEVER = auto()


@dataclass(frozen=True, slots=True)
class Exactly:
    value: str | int | float | bool
    kind: Plain
    """To Python, true equals 1. This keeps them apart."""


@dataclass(frozen=True, slots=True)
class Named:
    name: str


@dataclass(frozen=True, slots=True)
class ListOf:
    item: Shape


@dataclass(frozen=True, slots=True)
class TupleOf:
    items: tuple[Shape, ...]


@dataclass(frozen=True, slots=True)
class MapOf:
    value: Shape


@dataclass(frozen=True, slots=True)
class Either:
    members: tuple[Shape, ...]


@dataclass(frozen=True, slots=True)
class Field:
    key: str
    shape: Shape
    is_required: bool
    doc: str


@dataclass(frozen=True, slots=True)
class Record:
    name: str
    doc: str
    fields: list[Field]
    is_open: bool
    """Its schema says that it takes other keys too."""


@dataclass(frozen=True, slots=True)
class Alias:
    name: str
    doc: str
    shape: Shape


@dataclass(frozen=True, slots=True)
class Method:
    name: str
    """As the server knows it."""
    doc: str
    params: Shape
    record: Record | None
    """What `params` names, if that is one record."""
    result: Shape

    @property
    def needs_params(self) -> bool:
        if self.record:
            return any(field.is_required for field in self.record.fields)
        return not (isinstance(self.params, MapOf) or self.params is Plain.ANY)


@dataclass(frozen=True, slots=True)
class Service:
    tool_id: str
    name: str
    """The identifier, such as `DogApi`."""
    file: str
    """Such as `dog-api`."""
    doc: str
    methods: list[Method]
    types: list[Record | Alias]
    untyped: int
    """How many schemas were too tangled, or referred to nothing, and so take any value."""


def either(shapes: list[Shape]) -> Shape:
    flat = (m for each in shapes for m in (each.members if isinstance(each, Either) else [each]))
    members = tuple(each for each in dict.fromkeys(flat) if each is not Plain.NEVER)
    if Plain.ANY in members:
        return Plain.ANY
    return Either(members) if len(members) > 1 else members[0] if members else Plain.NEVER
