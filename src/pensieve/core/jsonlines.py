"""Reads one line of JSON, whatever its text holds."""

import json
from typing import Any

import msgspec

_decode = msgspec.json.Decoder().decode


def parse_line(line: bytes | memoryview) -> Any:
    """Return a line's value, in which all text can be written as UTF-8, or raise `ValueError`."""
    try:
        try:
            return _decode(line)
        except (msgspec.DecodeError, UnicodeDecodeError):
            # JavaScript writes half a surrogate pair when it cuts a string inside an emoji.
            lenient = json.loads(bytes(line).decode("utf-8-sig", "replace"), parse_constant=str)
            return json.loads(json.dumps(lenient, ensure_ascii=False).encode(errors="replace"))
    except RecursionError:
        raise ValueError("nested too deeply") from None
