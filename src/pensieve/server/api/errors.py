"""Every failure has one shape: `{"error": {"code", "message"}}`."""

from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.responses import Response

from pensieve.core.errors import InvalidRequestError, PensieveError
from pensieve.core.failures import explained
from pensieve.core.text import encodable


class Error(BaseModel):
    code: str
    message: str


class Failure(BaseModel):
    error: Error


ERROR_RESPONSES: dict[int | str, dict[str, Any]] = {
    "default": {"model": Failure, "description": "The request failed."}
}


def error_response(
    status: int, code: str, message: str, headers: Mapping[str, str] | None = None
) -> Response:
    failure = Failure(error=Error(code=code, message=encodable(message)))
    return Response(failure.model_dump_json(), status, headers, "application/json")


def internal_error(error: Exception) -> Response:
    if known := explained(error):
        return error_response(known.status, known.code, str(known), {"Retry-After": "2"})
    name = type(error).__name__
    message = f"Pensieve failed ({name}). Its log has more: a daemon's is pensieve.log."
    return error_response(500, "internal", message)


def problems_of(error: RequestValidationError) -> str:
    first = error.errors()[0]
    if first["type"] == "json_invalid":
        return f"The body is not JSON: {first['ctx']['error']} (character {first['loc'][-1]})."
    if isinstance(first.get("input"), bytes) and tuple(first["loc"]) == ("body",):
        return "Send the body as JSON, with `Content-Type: application/json`."
    return "; ".join(f"{each['loc'][-1]}: {each['msg']}" for each in error.errors()[:3]) + "."


def install_error_handlers(api: FastAPI) -> None:
    @api.exception_handler(PensieveError)
    async def expected(_: Request, error: PensieveError) -> Response:
        return error_response(error.status, error.code, str(error))

    @api.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> Response:
        return error_response(400, InvalidRequestError.code, problems_of(error))

    @api.exception_handler(HTTPException)
    async def unrouted(_: Request, error: HTTPException) -> Response:
        code = {404: "not_found", 413: "too_large"}.get(error.status_code, InvalidRequestError.code)
        return error_response(error.status_code, code, f"{error.detail}.", error.headers)

    @api.exception_handler(Exception)
    async def unexpected(_: Request, error: Exception) -> Response:
        return internal_error(error)
