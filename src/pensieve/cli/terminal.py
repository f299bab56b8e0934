"""What the commands share: a client, colours, and output that cannot steer the terminal."""

from __future__ import annotations

import json
import os
import sys
from argparse import Namespace
from collections.abc import Mapping, Sequence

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
_NARROWEST = 10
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


def report(arguments: Namespace, value: object, sentence: str) -> None:
    if arguments.json:
        print_json(value)
    else:
        print(harmless(sentence))


def minute(moment: str) -> str:
    """Shorten a time in UTC, as the API spells it."""
    return f"{moment[:10]} {moment[11:16]} UTC"


def short_path(path: str) -> str:
    """Return a path as it would be typed from the current folder."""
    return relative(path, os.getcwd()) or path


def sized(size: float) -> str:
    for unit in ("bytes", "KB", "MB", "GB"):
        if size < 999.5 or unit == "GB":
            break
        size /= 1000
    return f"{size:.{int(unit != 'bytes' and size < 10)}f} {unit}"


def home_path(path: str) -> str:
    inner = relative(path, os.path.realpath(os.path.expanduser("~")))
    return path if inner is None else f"~/{inner}".rstrip("/")


def print_table(
    heads: tuple[str, ...],
    rows: Sequence[tuple[object, ...]],
    shrinking: tuple[int, ...] = (-1,),
    styles: Mapping[str, str] | None = None,
) -> None:
    """Numbers go to the right. On a terminal the widest of the `shrinking` columns are cut to fit.

    `styles` are for the cells of the second column, by their text.
    """
    if not rows:
        return
    cells = [
        [f"{c:,}" if isinstance(c, int) else " ".join(str(c).split()) for c in r] for r in rows
    ]
    widths = [max(map(_width, column)) for column in zip(heads, *cells, strict=True)]
    is_number = [isinstance(cell, int) for cell in rows[0]]
    room = os.get_terminal_size().columns if sys.stdout.isatty() else 0
    for _ in range(sum(widths) + 2 * (len(widths) - 1) - room if room else 0):
        widest = max(shrinking, key=widths.__getitem__)
        widths[widest] -= not is_number[widest] and widths[widest] > _NARROWEST
    for number, row in enumerate([heads, *cells]):
        fitted = list(map(_fit, row, widths, is_number))
        if number and styles and row[1] in styles:
            fitted[1] = styled(fitted[1], styles[row[1]])
        line = "  ".join(fitted).rstrip()
        print(line if number else styled(line, "dim"))


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(harmless(text))


def _fit(text: str, width: int, is_number: bool) -> str:
    text = harmless(text)
    if _width(text) > width:
        text = text[: width - 1]
        while _width(text) >= width:
            text = text[:-1]
        text += "…"
    padding = " " * (width - _width(text))
    return padding + text if is_number else text + padding
