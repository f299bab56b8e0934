"""Any bytes as text and back: names, and whatever git prints, which may be a whole pack.

`os.fsdecode` does the same except on Windows, where it fails at the first byte that is not UTF-8.
"""

import sys

_ENCODING = sys.getfilesystemencoding()


def as_text(raw: bytes) -> str:
    return raw.decode(_ENCODING, "surrogateescape")


def as_bytes(text: str) -> bytes:
    return text.encode(_ENCODING, "surrogateescape")
