"""OpenAPI 3.0 and 3.1, and Swagger 2.0: each operation becomes a method of one object."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import get_args
from urllib.parse import unquote, urljoin, urlsplit

from pensieve.core.errors import InvalidRequestError, TooLargeError
from pensieve.core.origins import origin_of
from pensieve.workspace.broker.addresses import HEADER_NAME, is_reserved_header
from pensieve.workspace.broker.names import Namer, method_name, storable
from pensieve.workspace.broker.offers import swagger
from pensieve.workspace.broker.offers.bodies import body_of, kind_of, result_of, style_of
from pensieve.workspace.broker.offers.documents import as_list, as_object, as_text, followed
from pensieve.workspace.broker.offers.finishing import finish
from pensieve.workspace.broker.offers.records import (
    Method,
    Offer,
    Parameter,
    Place,
    Plan,
    Skipped,
    UnofferableError,
)
from pensieve.workspace.broker.offers.schemas import Types
from pensieve.workspace.services import Json

MOST_OPERATIONS = 20_000
PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
_VERBS = ("get", "put", "post", "delete", "options", "head", "patch", "trace")
_LONGEST_PATH, _MOST_RESPONSES = 2_000, 10


def address_of(document: Json, given: str, source: str) -> str:
    """Return the base URL: the one that was given, or else the document's.

    `source` is the document's own URL, if it has one.
    """
    _check_version(document)
    if "swagger" in document:
        server = swagger.server_of(document, has_address=bool(given))
    else:
        server = _root_server(document) or "/"
    try:
        if given:
            ours, theirs = urlsplit(given), urlsplit(server)
            if ours.path.strip("/") or theirs.scheme or theirs.netloc:
                return given
            return ours._replace(path="/" + theirs.path.lstrip("./")).geturl()
        address = urljoin(source or "https:", server)
    except ValueError:
        address = given
    if not origin_of(address) or "{" in address:
        raise InvalidRequestError("The document does not say where the service is. Give its URL.")
    return address


def offer_of(document: Json, address: str) -> Offer:
    _check_version(document)
    info, types = as_object(document.get("info")), Types()
    about = types.text(info.get("description") or info.get("summary") or info.get("title"))
    offer = Offer(title=as_text(info.get("title")), description=about)
    home = {origin_of(address), origin_of(_root_server(document))}
    for verb, path, item in _operations(document, offer.skipped):
        offer.routes.append(operation := storable(f"{verb.upper()} {path}", _LONGEST_PATH + 10))
        if len(offer.routes) > MOST_OPERATIONS:
            raise TooLargeError(f"A document may have at most {MOST_OPERATIONS:,} operations.")
        try:
            method = _method(document, verb, path, item, types)
            assert method.plan
            method.plan["base"] = _own_base(document, item, verb, home)
            offer.methods.append(method)
        except UnofferableError as error:
            offer.skipped.append(Skipped(operation, storable(str(error), 300)))
    for name in as_object(document.get("webhooks")):
        offer.skipped.append(Skipped(storable(name, 200), "It is a webhook: the service calls it."))
    return finish(offer, types)


def _check_version(document: Json) -> None:
    if not str(document.get("openapi", document.get("swagger"))).startswith(("2", "3")):
        raise InvalidRequestError(
            "That is not an OpenAPI 3 or Swagger 2.0 document: it has no such `openapi` or "
            "`swagger` version at its top."
        )


def _operations(document: Json, skipped: list[Skipped]) -> Iterator[tuple[str, str, Json]]:
    for path, given in as_object(document.get("paths")).items():
        if path.startswith("x-"):
            continue
        try:
            item = followed(document, given)
        except UnofferableError as error:
            skipped.append(Skipped(storable(path, 200), storable(str(error), 300)))
            continue
        yield from ((verb, path, item) for verb in item if verb in _VERBS)


def _server(holder: Json) -> str:
    server = as_object(next(iter(as_list(holder.get("servers"))), None))
    variables = as_object(server.get("variables"))
    return PLACEHOLDER.sub(
        lambda found: str(as_object(variables.get(found[1])).get("default", found[0]))[:200],
        as_text(server.get("url"))[:_LONGEST_PATH].strip(),
    )


def _root_server(document: Json) -> str:
    inner = (
        _server(as_object(item[verb])) or _server(item)
        for verb, _, item in _operations(document, [])
    )
    return _server(document) or next(inner, "")


def _own_base(document: Json, item: Json, verb: str, home: set[str]) -> str | None:
    server = _server(as_object(item[verb])) or _server(item)
    if not server or server == _root_server(document):
        return None
    if server.startswith("/") and not server.startswith("//"):
        return server
    if not origin_of(server) or origin_of(server) not in home:
        raise UnofferableError(f"It is served from {server[:100]}, which is another origin.")
    return urlsplit(server).path


def _method(document: Json, verb: str, path: str, item: Json, types: Types) -> Method:
    if verb == "trace":
        raise UnofferableError("TRACE would send the credential back.")
    if len(path) > _LONGEST_PATH or not path.isprintable() or ".." in unquote(path).split("/"):
        raise UnofferableError("Its path is not a plain one.")
    given = followed(document, item[verb])
    given = given | {"responses": _successes(document, given, verb)}
    declared = _declared(document, item, given, path)
    if "swagger" in document:
        given, declared = swagger.upgraded(document, given, declared)
    parameters, params, namer = _parameters(declared, document, types)
    body = None
    if as_object((asked := followed(document, given.get("requestBody"))).get("content")):
        body, schema = body_of(asked, namer.take("body"), document, types)
        params["properties"][body["argument"]] = schema
        params["required"] += [body["argument"]] * (asked.get("required") is True)
    result, accept, reply = result_of(given["responses"], document, types)
    plan = Plan(
        verb=verb.upper(),
        path="/" + path.partition("#")[0].removeprefix("/"),
        base=None,
        parameters=parameters,
        body=body,
        accept=accept,
        reply=reply,
    )
    alias = storable(given.get("operationId"), 200)
    notes = ["Deprecated."] * (given.get("deprecated") is True)
    notes += (types.text(given.get(key) or item.get(key)) for key in ("summary", "description"))
    description = types.text("\n\n".join(dict.fromkeys(filter(None, notes))))
    operation = f"{verb.upper()} {path}"
    return Method(_name(alias, verb, path), alias, operation, description, params, result, plan)


def _name(alias: str, verb: str, path: str) -> str:
    # FastAPI appends the path and the verb to the function's name.
    own = alias.removesuffix(re.sub(r"\W", "_", path) + f"_{verb}")
    return method_name(own) or method_name(verb + " " + PLACEHOLDER.sub(r" by \1 ", path))


def _successes(document: Json, operation: Json, verb: str) -> Json:
    responses = as_object(operation.get("responses"))
    found: Json = {}
    statuses = [each for each in responses if each.startswith("2")][:_MOST_RESPONSES]
    for status in statuses or responses.keys() & {"default"}:
        found[status] = {}
        if status in ("204", "205") or verb == "head":
            found[status] = {"is_empty": True}
            continue
        with suppress(UnofferableError):
            found[status] = followed(document, responses[status])
    return found


def _declared(document: Json, item: Json, operation: Json, path: str) -> list[Json]:
    """The operation's parameters win over the path's. One that the path forgot is a string."""
    in_path = PLACEHOLDER.findall(path.partition("#")[0])
    found: dict[tuple[str, str], Json] = {
        ("path", name): {"name": name, "in": "path", "schema": {"type": "string"}}
        for name in in_path
    }
    for each in (*as_list(item.get("parameters")), *as_list(operation.get("parameters"))):
        parameter = followed(document, each)
        place, name = as_text(parameter.get("in")), as_text(parameter.get("name"))
        if place != "path" or name in in_path:
            found[place, name.lower() if place == "header" else name] = parameter
    return list(found.values())


def _parameters(
    declared: list[Json], document: Json, types: Types
) -> tuple[list[Parameter], Json, Namer]:
    parameters, properties, required, namer = [], {}, [], Namer()
    for each in declared:
        name, place = as_text(each.get("name")), each.get("in", "")
        is_required = place == "path" or each.get("required") is True
        is_named = HEADER_NAME.fullmatch(name) if place in ("header", "cookie") else name
        if place not in get_args(Place) or not is_named or len(name) > 200:
            if is_required:
                raise UnofferableError(f"Its parameter {name[:60]!r} has no valid name or place.")
            continue
        if place == "header" and is_reserved_header(name):
            continue
        style = style_of(each, "form" if place in ("query", "cookie") else "simple")
        for media, content in list(as_object(each.get("content")).items())[:1]:
            each = each | {"schema": as_object(content).get("schema")}
            style["style"] = "json" if kind_of(media) == "json" else style["style"]
        argument = namer.take(name if namer.is_free(name) else f"{name}_{place}")
        parameters.append(Parameter(argument=argument, name=name, place=place, **style))
        properties[argument] = types.convert(each.get("schema"), document)
        if description := types.text(each.get("description")):
            properties[argument]["description"] = description
        required += [argument] * is_required
    params = {"type": "object", "properties": properties, "required": required}
    return parameters, params | {"additionalProperties": False}, namer
