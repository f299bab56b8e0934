"""Secrets come from a prompt or stdin, since other users can read a command line."""

import getpass
import os
import sys

from pensieve.core.errors import InvalidRequestError


def read_secret(label: str) -> str:
    value = getpass.getpass(f"{label}: ") if sys.stdin.isatty() else sys.stdin.readline()
    if not value.strip():
        raise InvalidRequestError(f"{label} is read from stdin, which gave nothing.")
    return value.strip()


def read_variable(given: str) -> tuple[str, str]:
    name, equals, value = given.partition("=")
    return name, value if equals else os.environ.get(name) or read_secret(name)
