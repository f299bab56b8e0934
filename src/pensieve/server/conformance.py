"""Has every answer about evidence say whether the sink conforms, even the guard's refusals."""

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.types import Message, Send

from pensieve.app.evidence.host import EvidenceHost

EVIDENCE = "/api/v1/evidence"
_HEADER = "Pensieve-Conforming"


def declaring(send: Send, host: EvidenceHost) -> Send:
    """Adds a header, and a field to each JSON object that is not a download."""
    field = b""

    async def declared(message: Message) -> None:
        nonlocal field
        if message["type"] == "http.response.start":
            conforming = host.known_conformance()
            if conforming is None and message["status"] < 500:
                conforming = await run_in_threadpool(host.is_conforming)
            headers = MutableHeaders(scope=message)
            headers[_HEADER] = word = "true" if conforming else "false"
            headers.setdefault("Cache-Control", "no-store")
            is_ours = "content-length" in headers and "content-disposition" not in headers
            if is_ours and headers.get("content-type") == "application/json":
                field = f'{{"conforming":{word},'.encode()
                headers["Content-Length"] = str(int(headers["content-length"]) + len(field) - 1)
        elif field:
            message, field = {**message, "body": field + message["body"][1:]}, b""
        await send(message)

    return declared
