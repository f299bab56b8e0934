"""Bodies in JSON or MessagePack. FastAPI's own models would cost more than storing a record."""

from collections.abc import Callable
from typing import Any, TypeVar

import msgspec
from fastapi import FastAPI, Request, Response
from fastapi.routing import iter_route_contexts
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from pensieve.core.errors import InvalidRequestError, first_line
from pensieve.evidence.wire import MESSAGEPACK

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])

_JSON = "application/json"
_SHAPES = "evidence_shapes"
_NAME = "Evidence"


async def body_of(request: Request, shape: type[T]) -> T:
    """An empty body is an empty object."""
    try:
        content = await request.body()
        if request.headers.get("content-type") == MESSAGEPACK:
            return msgspec.msgpack.decode(content, type=shape)
        return msgspec.json.decode(content or b"{}", type=shape)
    except (ValueError, RecursionError, ClientDisconnect) as error:
        raise InvalidRequestError(f"The body is not valid: {first_line(error)}") from None


async def answer(request: Request, work: Callable[[], object]) -> Response:
    return await run_in_threadpool(lambda: encoded(request, work()))


def encoded(request: Request, value: object) -> Response:
    if request.headers.get("accept") == MESSAGEPACK:
        return Response(msgspec.msgpack.encode(value), media_type=MESSAGEPACK)
    return Response(msgspec.json.encode(value), media_type=_JSON)


def address_of(request: Request) -> str:
    return request.client.host if request.client else ""


def shaped(gives: object, takes: object = None) -> Callable[[F], F]:
    """Say what a route's bodies are, for `/openapi.json`."""

    def noting(route: F) -> F:
        setattr(route, _SHAPES, (gives, takes))
        return route

    return noting


def with_shapes(api: FastAPI) -> dict[str, Any]:
    document = api.openapi()
    wanted: list[tuple[dict[str, Any], object]] = []
    for route in iter_route_contexts(api.routes):
        gives, takes = getattr(route.endpoint, _SHAPES, (None, None))
        for method in (route.methods or ()) if gives else ():
            operation = document["paths"][route.path_format][method.lower()]
            wanted.append((operation["responses"]["200"], gives))
            if takes:
                wanted.append((operation.setdefault("requestBody", {}), takes))
    schemas, components = msgspec.json.schema_components(
        [shape for _, shape in wanted], ref_template=f"#/components/schemas/{_NAME}{{name}}"
    )
    for (body, _), schema in zip(wanted, schemas, strict=True):
        body["content"] = {kind: {"schema": schema} for kind in (_JSON, MESSAGEPACK)}
    document["components"]["schemas"] |= {_NAME + name: each for name, each in components.items()}
    return document
