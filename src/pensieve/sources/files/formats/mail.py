"""Mail messages: the main headers, the body, and the names of attachments."""

import email
import email.policy
from collections.abc import Iterator
from email.utils import parseaddr
from typing import BinaryIO

from bs4.dammit import UnicodeDammit

from pensieve.sources.files.formats.pieces import Author, Piece, UnreadError
from pensieve.sources.files.formats.web import pieces_of
from pensieve.sources.files.rules import Skip

_HEADERS = ("Subject", "From", "To", "Cc", "Date")


def read(file: BinaryIO) -> Iterator[Piece]:
    message = email.message_from_binary_file(file, policy=email.policy.default)
    is_enveloped = message.get_param("smime-type") == "enveloped-data"
    if is_enveloped or message.get_content_type() == "multipart/encrypted":
        raise UnreadError(Skip.ENCRYPTED)
    name, address = parseaddr(str(message.get("From", "")))
    yield Author(name or address)
    yield "\n".join(f"{header}: {message[header]}" for header in _HEADERS if header in message)
    if (body := message.get_body(("plain", "html"))) is not None:
        data = body.get_payload(decode=True)
        assert isinstance(data, bytes)
        declared = body.get_content_charset("utf-8")
        text = UnicodeDammit(data, [declared], user_encodings=["utf-8"]).unicode_markup or ""
        yield from pieces_of(text) if body.get_content_subtype() == "html" else [text]
    for part in message.walk():
        if filename := part.get_filename():
            yield f"Attachment: {filename}"
