"""Reads the answer to `agent.sdk.specs`."""

from __future__ import annotations

import json
import keyword
from collections.abc import Sequence

from pensieve.client.workspace.failures import KINDS
from pensieve.client.workspace.generating.names import pascal, snake
from pensieve.client.workspace.generating.rules import doc_of
from pensieve.client.workspace.generating.schemas import Reader
from pensieve.client.workspace.generating.shapes import (
    Alias,
    Method,
    Named,
    Plain,
    Record,
    Service,
    Shape,
)
from pensieve.client.workspace.manifest import Spec
from pensieve.core.errors import ConflictError

OWN = {"tables": "Tables", "files": "Files"}
"""Pensieve's own services, by their tool ids."""
_RESERVED = {
    *"Connector PensieveError RpcError NotConnectedError UnavailableError".split(),
    *(kind.__name__ for kind in KINDS.values()),
    *"Object Promise Symbol None True False".split(),
}
_DEVICES = {"con", "prn", "aux", "nul", *(f"{k}{n}" for k in ("com", "lpt") for n in range(10))}
_STEPS_PER_CHAR = 2
_FEWEST_STEPS = 20_000


def names_of(spec: Spec) -> tuple[str, str]:
    """Return a service's identifier, and the stem of its file."""
    name = pascal(stem := snake(spec["service"]["name"], "tool"), "Tool")
    if name in _RESERVED or stem in _DEVICES or keyword.iskeyword(stem):
        name, stem = f"{name}Tool", f"{stem}_tool"
    return name, stem.replace("_", "-")


def read_services(specs: Sequence[Spec]) -> list[Service]:
    """Two tools of one name are refused: numbering them could send a call to the wrong one."""
    claimed = {name.lower(): id for id, name in OWN.items()}
    for spec in specs:
        if (other := claimed.setdefault(names_of(spec)[0].lower(), spec["toolId"])) != spec[
            "toolId"
        ]:
            raise ConflictError(
                f"service.name {json.dumps(spec['service']['name'])} is claimed by both {other} "
                f"and {spec['toolId']}. Rename one in the Workspace tab."
            )
    return sorted(map(read_service, specs), key=lambda each: each.name)


def read_service(spec: Spec) -> Service:
    reader = Reader(spec["types"], _FEWEST_STEPS + _STEPS_PER_CHAR * len(json.dumps(spec)))
    shapes = [
        [
            reader.shape([each.get(part, {})], pascal(each["name"], "Method") + part.title())
            for part in ("params", "result")
        ]
        for each in spec["methods"]
    ]
    types = reader.finish()
    methods = [
        _method(each, params, result, types)
        for each, (params, result) in zip(spec["methods"], shapes, strict=True)
    ]
    name, file = names_of(spec)
    doc = doc_of([spec["service"]])
    return Service(spec["toolId"], name, file, doc, methods, list(types.values()), reader.untyped)


def _method(method: Spec, params: Shape, result: Shape, types: dict[str, Record | Alias]) -> Method:
    record = found if isinstance(found := _resolved(params, types), Record) else None
    # A call does return, whatever its schema says.
    result = Plain.ANY if _resolved(result, types) is Plain.NEVER else result
    return Method(method["name"], doc_of([method]), params, record, result)


def _resolved(shape: Shape, types: dict[str, Record | Alias]) -> Record | Shape:
    while isinstance(shape, Named):
        if isinstance(found := types[shape.name], Record):
            return found
        shape = found.shape
    return shape
