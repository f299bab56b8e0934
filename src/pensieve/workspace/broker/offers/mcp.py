"""Each tool of an MCP server becomes a method."""

from collections.abc import Sequence

from pensieve.mcp_client.records import Tool
from pensieve.workspace.broker.names import method_name, storable
from pensieve.workspace.broker.offers.finishing import finish
from pensieve.workspace.broker.offers.records import Method, Offer, Skipped
from pensieve.workspace.broker.offers.schemas import Types
from pensieve.workspace.services import Json

_LONGEST_NAME = 200


def offer_of(tools: Sequence[Tool], title: str, instructions: str) -> Offer:
    types = Types()
    offer = Offer(title, types.text(instructions or title))
    # Generators repeat one set of definitions under every tool, and one copy is enough.
    roots: dict[str, Json] = {}

    def converted(given: object) -> Json:
        if not isinstance(given, dict):
            return {}
        definitions = {key: given[key] for key in ("$defs", "definitions") if key in given}
        text = str(given)
        is_shared = text.count("'$ref': ") == sum(
            text.count(f"'$ref': '#/{key}/") for key in definitions
        )
        root = definitions if is_shared else given
        return types.convert(given, roots.setdefault(str(root), root))

    for tool in tools:
        if (name := storable(tool.name, _LONGEST_NAME)) != tool.name:
            offer.skipped.append(Skipped(name, "Its name is too long, or is not text."))
            continue
        params = converted(tool.schema) | {"type": "object"}
        # Servers ignore an argument that they do not know, so a misspelt one would go unnoticed.
        if params.keys() <= {"type", "properties", "required", "description"} and (
            params.get("properties")
            and set(params.get("required", ())) <= set(params["properties"])
        ):
            params["additionalProperties"] = False
        description, result = types.text(tool.description), converted(tool.output_schema)
        offer.methods.append(
            Method(method_name(name) or "call", name, name, description, params, result)
        )
    return finish(offer, types)
