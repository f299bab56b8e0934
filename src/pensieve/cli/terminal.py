"""What the commands share: a client, colours, and output that cannot steer the terminal."""

from __future__ import annotations

import json
import os
import sys
from argparse import Namespace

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
