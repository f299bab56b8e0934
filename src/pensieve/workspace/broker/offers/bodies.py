"""What an operation takes as its body, and what it gives back."""

import re
from typing import Literal

from pensieve.workspace.broker.offers.documents import as_object, as_text
from pensieve.workspace.broker.offers.records import Body, Style, UnofferableError
from pensieve.workspace.broker.offers.schemas import Types
from pensieve.workspace.broker.offers.shapes import named, rebuilt
from pensieve.workspace.services import Json

Kind = Literal["json", "form", "multipart", "text", "binary"]

_PREFERRED: tuple[Kind, ...] = ("json", "form", "multipart", "text", "binary")
_MEDIA = re.compile(r"[\w.+*-]+/[\w.+*-]+( ?;[ -~]*[!-~])?", re.ASCII)
_TEXT = re.compile(r"text/.*|.*[/+-](xml|yaml|javascript|ndjson|jsonl|csv|graphql|sql|diff|patch)")
_ANY_OF_KIND = {"json": "application/json", "text": "text/plain"}
_STRING = {"type": "string"}
_BASE64 = _STRING | {"contentEncoding": "base64"}
_UPLOAD = {
    "type": "object",
    "description": "A file to send. Give its content as `text` or as `base64`.",
    "properties": {"filename": _STRING, "contentType": _STRING, "text": _STRING, "base64": _BASE64},
    "additionalProperties": False,
}
_BINARY = {
    "type": "object",
    "description": "A reply that is not text.",
    "properties": {"contentType": _STRING, "base64": _BASE64},
    "required": ["contentType", "base64"],
}
_UPLOAD_DEPTH, _MOST_LOOKED_AT = 5, 2_000


def kind_of(media: str) -> Kind:
    name = media.partition(";")[0].strip().lower()
    if name.endswith(("/json", "+json")):
        return "json"
    if name == "application/x-www-form-urlencoded":
        return "form"
    if name == "multipart/form-data":
        return "multipart"
    return "text" if _TEXT.fullmatch(name) else "binary"


def style_of(given: Json, default: str) -> Style:
    style = as_text(given.get("style")) or default
    return Style(style=style, explode=given.get("explode", style == "form") is True)


def _is_file(schema: Json) -> bool:
    is_raw = "contentMediaType" in schema and "contentEncoding" not in schema
    return schema.get("format") == "binary" or is_raw


def _chosen(content: Json, root: Json, types: Types) -> tuple[str, Kind, Json]:
    """Return the media type that is easiest to use from code, with its kind and its schema."""
    usable = [each for each in content if _MEDIA.fullmatch(each) and len(each) < 200]
    if not usable:
        raise UnofferableError("Its body has no valid media type.")
    media = min(usable, key=lambda each: (_PREFERRED.index(kind_of(each)), "*" in each))
    schema = types.convert(as_object(content[media]).get("schema"), root)
    # Spring writes */* for what is JSON.
    is_json = media in ("*/*", "application/*") and schema and not _is_file(schema)
    return media, "json" if is_json else kind_of(media), schema


def body_of(given: Json, argument: str, root: Json, types: Types) -> tuple[Body, Json]:
    content = as_object(given.get("content"))
    media, kind, schema = _chosen(content, root, types)
    if kind == "binary" and media.startswith("multipart/"):
        raise UnofferableError(f"Its body is {media}, which Pensieve cannot write.")
    sent = _ANY_OF_KIND.get(kind, "application/octet-stream") if "*" in media else media
    body = Body(argument=argument, media=sent, kind=kind)
    if kind in ("form", "multipart"):
        encodings = as_object(as_object(content[media]).get("encoding"))
        body["styles"] = {
            name: style_of(each, "form")
            for name, each in encodings.items()
            if as_object(each).keys() & {"style", "explode"}
        }
    if kind == "multipart":
        schema, body["files"] = _with_uploads(schema, types)
    elif kind == "text":
        schema = _STRING | {"description": f"As {sent}."}
    elif kind == "binary":
        schema = types.own("Upload", _UPLOAD)
    description = types.text(given.get("description"))
    return body, schema | {"description": description} if description else schema


def _with_uploads(schema: Json, types: Types) -> tuple[Json, list[str]]:
    """Return the form with an `Upload` for each file, and the names of those fields."""
    files: list[str] = []
    room = _MOST_LOOKED_AT

    def changed(each: Json, depth: int) -> Json:
        nonlocal room
        if (room := room - 1) < 0 or depth > _UPLOAD_DEPTH:
            return each
        if _is_file(each):
            notes = {key: each[key] for key in ("description",) if key in each}
            return types.own("Upload", _UPLOAD) | notes
        if name := named(each):
            inlined = changed(types.named[name], depth + 1)
            return each if inlined == types.named[name] else inlined
        copy = rebuilt(each, lambda inner: changed(inner, depth + 1))
        fields = each.get("properties", {})
        files.extend(name for name in fields if copy["properties"][name] != fields[name])
        return copy

    return changed(schema, 0), files


def result_of(
    responses: Json, root: Json, types: Types
) -> tuple[Json, str, Literal["json", "text", "binary", "any"]]:
    """Return the result's schema, what to accept, and how to read the reply."""
    schemas: list[Json] = []
    accepted: dict[str, Kind | None] = {}
    for response in responses.values():
        if not (content := as_object(response.get("content"))):
            # Many documents say nothing of a reply that has a body all the same.
            schemas.append({"type": "null"} if response.get("is_empty") else {})
            continue
        try:
            media, kind, schema = _chosen(content, root, types)
        except UnofferableError:
            media, kind, schema = "*/*", "json", {}
        if _is_file(schema) and kind != "text":
            kind = "binary"
        elif "*/*" in media or (kind == "json" and not schema):
            accepted[media] = None
            schemas.append(schema)
            continue
        accepted[media] = kind = kind if kind in ("json", "binary") else "text"
        if kind != "json":
            schema = types.own("Binary", _BINARY) if kind == "binary" else _STRING
        schemas.append(schema)
    distinct = [each for at, each in enumerate(schemas) if each not in schemas[:at]]
    known = [each for each in distinct if each]
    result = {"anyOf": known} if len(known) > 1 else next(iter(known), {})
    if len(known) < len(distinct) and known == [{"type": "null"}]:
        result = {}
    accept = ", ".join([*(accepted or ["application/json"]), "*/*;q=0.1"])
    match list(set(accepted.values())):
        case ["json" | "text" | "binary" as only]:
            return result, accept, only
    return result, accept, "any"
