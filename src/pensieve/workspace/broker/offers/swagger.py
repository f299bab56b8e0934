"""Rewrites an operation of Swagger 2.0 as OpenAPI 3 has it."""

from pensieve.workspace.broker.offers.documents import as_list, as_object, as_text
from pensieve.workspace.services import Json

_FORM, _MULTIPART, _JSON = (
    "application/x-www-form-urlencoded",
    "multipart/form-data",
    "application/json",
)
_STYLES = {"ssv": "spaceDelimited", "pipes": "pipeDelimited", "tsv": "tabDelimited"}


def server_of(document: Json, *, has_address: bool) -> str:
    """With no host, or an address in its place, the result is only a path."""
    path = "/" + as_text(document.get("basePath")).lstrip("/")
    if has_address or not (host := as_text(document.get("host"))):
        return path
    if not (schemes := as_list(document.get("schemes"))):
        return f"//{host}{path}"
    return f"{'https' if 'https' in schemes else 'http'}://{host}{path}"


def upgraded(document: Json, operation: Json, parameters: list[Json]) -> tuple[Json, list[Json]]:
    """`operation` has its responses already followed."""
    consumes, produces = (
        [each for each in as_list(operation.get(key, document.get(key))) if as_text(each)]
        for key in ("consumes", "produces")
    )
    responses = {
        status: {"content": dict.fromkeys(produces or [_JSON], each)} if "schema" in each else each
        for status, each in operation["responses"].items()
    }
    body = next((each for each in parameters if each.get("in") == "body"), None)
    if body:
        body = body | {"content": dict.fromkeys(consumes or [_JSON], body)}
    elif fields := [each for each in parameters if each.get("in") == "formData"]:
        body = _form(fields, consumes)
    rest = [
        each | _style(each) | {"schema": each.get("schema", each)}
        for each in parameters
        if each.get("in") not in ("body", "formData")
    ]
    return operation | {"responses": responses, "requestBody": body}, rest


def _style(parameter: Json) -> Json:
    spelling = as_text(parameter.get("collectionFormat"))
    return {"style": _STYLES.get(spelling), "explode": spelling == "multi"}


def _form(fields: list[Json], consumes: list[str]) -> Json:
    by_name = {as_text(each.get("name")): each for each in fields}
    required = [name for name, each in by_name.items() if each.get("required") is True]
    has_file = any("file" in (f.get("type"), as_object(f.get("items")).get("type")) for f in fields)
    is_multipart = has_file or (_MULTIPART in consumes and _FORM not in consumes)
    content = {
        "schema": {"type": "object", "properties": by_name, "required": required},
        "encoding": {name: _style(each) for name, each in by_name.items()},
    }
    return {"required": bool(required), "content": {_MULTIPART if is_multipart else _FORM: content}}
