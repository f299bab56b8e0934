"""What a service's reply becomes for the caller, with the credentials masked."""

import re
from base64 import b64encode
from contextlib import suppress
from http import HTTPStatus

from pensieve.core.web import seconds_from
from pensieve.mcp_client.records import Reply
from pensieve.workspace.broker.calling.network import Answer
from pensieve.workspace.broker.calling.styles import plain
from pensieve.workspace.broker.errors import ToolFailedError
from pensieve.workspace.broker.masking import Mask
from pensieve.workspace.broker.names import storable
from pensieve.workspace.broker.offers.bodies import kind_of
from pensieve.workspace.broker.offers.documents import load_json

_QUOTED, _LONGEST_ERROR_BODY = 400, 16_000
_CHARSET = re.compile("utf|iso|latin|windows|cp|gb|big5|euc|shift|koi8", re.IGNORECASE)
"""Python also has codecs that are no character sets, such as `hex` and `punycode`."""


def result_of(answer: Answer, expected: str, mask: Mask) -> object:
    """`expected` is what the document promised, and so what the SDK's types say."""
    media = answer.headers.get("content-type", "")
    kind = kind_of(media) if media else "text"
    if not answer.content and (expected not in ("text", "binary") or answer.status == 204):
        return None
    if expected == "json" or (expected == "any" and kind == "json"):
        try:
            return mask.value(load_json(_text(answer)))
        except ValueError:
            if kind == "json":
                raise ToolFailedError(
                    "The service's reply is not the JSON that it claims to be.",
                    status=answer.status,
                    body=storable(mask.text(_text(answer)), _LONGEST_ERROR_BODY),
                ) from None
    is_text = kind != "binary" and (media or b"\0" not in answer.content)
    if expected == "text" or (expected != "binary" and is_text):
        return mask.text(_text(answer))
    return {
        "contentType": mask.text(media),
        "base64": b64encode(mask.data(answer.content)).decode(),
    }


def failure(answer: Answer, mask: Mask, subject: str = "The service") -> ToolFailedError:
    body: object = mask.text(_text(answer))
    with suppress(ValueError):
        body = mask.value(load_json(_text(answer)))
    text = plain(body)
    phrase = next((f" {each.phrase}" for each in HTTPStatus if each == answer.status), "")
    said = storable(" ".join(text[: _QUOTED * 4].split()), _QUOTED)
    return ToolFailedError(
        f"{subject} answered HTTP {answer.status}{phrase}{': ' if said else '.'}{said}",
        status=answer.status,
        body=body if len(text) <= _LONGEST_ERROR_BODY else storable(text, _LONGEST_ERROR_BODY),
        retryAfter=seconds_from(answer.headers.get("retry-after", "")),
    )


def _text(answer: Answer) -> str:
    charset = answer.charset if answer.charset and _CHARSET.match(answer.charset) else "utf-8"
    return answer.content.decode(charset, "replace").removeprefix("\ufeff")


def result_of_tool(reply: Reply, mask: Mask) -> object:
    """Structured content, or every block if one is not text, or else the text, parsed if JSON."""
    if reply.structured is not None:
        return mask.value(reply.structured)
    if reply.blocks:
        return mask.value({"content": list(reply.blocks)})
    if reply.text.lstrip()[:1] in ("{", "["):
        with suppress(ValueError):
            return mask.value(load_json(reply.text))
    return mask.text(reply.text)
