"""What the commands share: a client, colours, and output that cannot steer the terminal."""

from __future__ import annotations

import json
import os
import sys
from argparse import Namespace
from collections.abc import Sequence

from pensieve.client.client import Client
from pensieve.core.paths import relative

_CODES = {
    "bold": "1",
    "dim": "2",
    "path": "35",
    "line": "32",
    "match": "1;33",
    "good": "32",
    "warn": "33",
    "bad": "31",
}
_CONTROLS = {
    code: "\ufffd" for code in (*range(0x20), *range(0x7F, 0xA0)) if chr(code) not in "\t\n"
}


def client_for(arguments: Namespace) -> Client:
    return Client(arguments.data, arguments.port, arguments.repos)


def harmless(text: str) -> str:
    return text.translate(_CONTROLS)


def styled(text: str, style: str) -> str:
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb" or not sys.stdout.isatty():
        return harmless(text)
    return f"\x1b[{_CODES[style]}m{harmless(text)}\x1b[0m"


def tell(message: str) -> None:
    """Say something beside the output."""
    sys.stdout.flush()
    print(harmless(message), file=sys.stderr)


def print_json(value: object) -> None:
    print(json.dumps(value, ensure_ascii=False, indent=2 if sys.stdout.isatty() else None))


def short_path(path: str) -> str:
    """Return a path as it would be typed from the current folder."""
    return relative(path, os.getcwd()) or path


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def sized(size: float) -> str:
    for unit in ("bytes", "KB", "MB", "GB"):
        if size < 999.5 or unit == "GB":
            break
        size /= 1000
    return f"{size:.{int(unit != 'bytes' and size < 10)}f} {unit}"


def home_path(path: str) -> str:
    inner = relative(path, os.path.realpath(os.path.expanduser("~")))
    return path if inner is None else f"~/{inner}".rstrip("/")


def print_table(heads: tuple[str, ...], rows: Sequence[tuple[object, ...]]) -> None:
    """Numbers go to the right. On a terminal the last column is cut to fit."""
    if not rows:
        return
    cells = [
        [f"{c:,}" if isinstance(c, int) else " ".join(str(c).split()) for c in r] for r in rows
    ]
    widths = [max(map(len, column)) for column in zip(heads, *cells, strict=True)]
    sides = [str.rjust if isinstance(cell, int) else str.ljust for cell in rows[0]]
    room = os.get_terminal_size().columns if sys.stdout.isatty() else 0
    for number, row in enumerate([heads, *cells]):
        line = "  ".join(pad(c, w) for pad, c, w in zip(sides, row, widths, strict=True)).rstrip()
        if room and len(line) > room and sides[-1] is str.ljust:
            line = line[: room - 1] + "…"
        print(harmless(line) if number else styled(line, "dim"))
