"""Secrets come from a prompt or stdin, since other users can read a command line."""

import getpass
import os
import sys

from pensieve.core.errors import InvalidRequestError


def ask_secret(label: str) -> str:
    """An empty answer is taken as it is."""
    if sys.stdin.isatty():
        return getpass.getpass(f"{label}: ").strip()
    return sys.stdin.buffer.readline().decode("utf-8-sig", "replace").strip()


def read_secret(label: str) -> str:
    if not (value := ask_secret(label)):
        raise InvalidRequestError(f"{label} is read from stdin, which gave nothing.")
    return value


def read_variable(given: str) -> tuple[str, str]:
    name, equals, value = given.partition("=")
    return name, value if equals else os.environ.get(name) or read_secret(name)
