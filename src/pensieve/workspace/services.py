"""A service is what an agent sees in its SDK: a registered tool, Tables or Files."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from inspect import cleandoc
from typing import Any, get_type_hints

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel
from pydantic.json_schema import JsonSchemaMode, models_json_schema

from pensieve.core.access import Principal, Right
from pensieve.core.errors import InvalidRequestError, NotFoundError
from pensieve.workspace.misfits import misfits

Json = dict[str, Any]


class Wire(BaseModel):
    """Snake case in Python, and camel case in JSON."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        extra="forbid",
        use_attribute_docstrings=True,
    )


class MethodSpec(Wire):
    name: str
    """In camel case, and unique in its service."""
    description: str
    params: Json
    """The JSON Schema (2020-12) of one object. `#/$defs/X` in it means `types[X]`."""
    result: Json


class ServiceName(Wire):
    name: str
    """Such as `dog-api`, which the SDK has as `DogApi` in `services/dog-api.ts`."""
    description: str


class ServiceSpec(Wire):
    tool_id: str
    service: ServiceName
    methods: list[MethodSpec]
    types: dict[str, Json]


@dataclass(frozen=True, slots=True)
class Call:
    principal: Principal
    origin: str
    """Where the caller reaches this server, for the URLs that it is given."""


class OwnService:
    """A service made of functions `(params: Wire, call: Call) -> Wire`, and their docstrings."""

    def __init__(
        self, name: str, description: str, right: Right, functions: Sequence[Callable[..., Wire]]
    ) -> None:
        self.name, self.right, self._description = name, right, description
        self._functions = {to_camel(each.__name__): each for each in functions}
        self._hints = {name: get_type_hints(each) for name, each in self._functions.items()}

    @cached_property
    def spec(self) -> ServiceSpec:
        shapes: dict[str, list[tuple[type[BaseModel], JsonSchemaMode]]] = {
            name: [(hints["params"], "validation"), (hints["return"], "serialization")]
            for name, hints in self._hints.items()
        }
        refs, schema = models_json_schema([each for pair in shapes.values() for each in pair])
        methods = [
            MethodSpec(
                name=name,
                description=cleandoc(self._functions[name].__doc__ or ""),
                params=refs[params],
                result=refs[result],
            )
            for name, (params, result) in shapes.items()
        ]
        service = ServiceName(name=self.name, description=self._description)
        return ServiceSpec(
            tool_id=self.name, service=service, methods=methods, types=schema["$defs"]
        )

    def invoke(self, method: str, params: object, call: Call) -> Json:
        call.principal.require(self.right)
        if method not in self._functions:
            known = ", ".join(self._functions)
            raise NotFoundError(f"{self.name} has no method {method!r}. It has {known}.")
        shape = self._hints[method]["params"]
        try:
            checked = shape.model_validate(params)
        except ValidationError as error:
            raise InvalidRequestError(misfits(error, params, shape)) from None
        return self._functions[method](checked, call).model_dump(mode="json")
