"""The last step of any offer: what cannot be checked goes, and inputs part from outputs."""

from pensieve.workspace.broker.offers.records import Offer, Skipped
from pensieve.workspace.broker.offers.schemas import Types
from pensieve.workspace.broker.offers.shapes import (
    named,
    reached,
    rebuilt,
    reference,
    uses,
    with_users,
    within,
)
from pensieve.workspace.services import Json


def finish(offer: Offer, types: Types) -> Offer:
    """A result of an unknown type is harmless, but arguments of one would go unchecked."""
    unknown = with_users(types.broken, types.named)
    methods, offer.methods = offer.methods, []
    for method in methods:
        if missing := sorted(uses(method.params) & unknown.keys()):
            offer.skipped.append(Skipped(method.operation, types.broken[unknown[missing[0]]]))
        else:
            offer.methods.append(method)
    _split_by_direction(offer, types)
    schemas = (schema for each in offer.methods for schema in (each.params, each.result))
    offer.types = reached(schemas, types.named)
    return offer


def _split_by_direction(offer: Offer, types: Types) -> None:
    """An id that is required and read-only must come back, and need not be sent."""

    def marked(schema: Json, mark: str) -> set[str]:
        properties = schema.get("properties", {})
        return {
            name
            for name in schema.get("required", ())
            if isinstance(each := properties.get(name), dict)
            and (mark in each or mark in types.named.get(named(each), ()))
        }

    def relieved(schema: Json, mark: str, names: dict[str, str]) -> Json:
        copy = rebuilt(schema, lambda each: relieved(each, mark, names))
        if spared := marked(schema, mark):
            copy["required"] = [name for name in schema["required"] if name not in spared]
        return copy | reference(names[named(schema)]) if named(schema) in names else copy

    one_way = [
        name
        for name, schema in types.named.items()
        if any(marked(each, "readOnly") or marked(each, "writeOnly") for each in within(schema))
    ]
    inputs = {name: types.namer.take(f"{name}Input") for name in with_users(one_way, types.named)}
    for name, twin in inputs.items():
        types.named[twin] = relieved(types.named[name], "readOnly", inputs)
        types.named[name] = relieved(types.named[name], "writeOnly", {})
    for method in offer.methods:
        method.params = relieved(method.params, "readOnly", inputs)
        method.result = relieved(method.result, "writeOnly", {})
