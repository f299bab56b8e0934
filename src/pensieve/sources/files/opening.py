"""Opens a file that may have become a link or a pipe since it was listed."""

import os
from io import BufferedReader
from typing import BinaryIO

_FLAGS = sum(getattr(os, flag, 0) for flag in ("O_NOFOLLOW", "O_NONBLOCK"))


def open_plain(path: str) -> BufferedReader:
    return open(path, "rb", opener=lambda name, flags: os.open(name, flags | _FLAGS))


def is_zip(file: BinaryIO) -> bool:
    return file.read(4) == b"PK\3\4"
