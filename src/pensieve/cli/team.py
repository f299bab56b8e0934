"""`pensieve serve`."""

import json
import os
from argparse import Namespace
from functools import cache

from pensieve.app.evidence.options import evidence_options
from pensieve.core.errors import InvalidRequestError
from pensieve.core.paths import HOST, DataFolder, chosen_port
from pensieve.server.team.main import run_team
from pensieve.server.team.options import Options

_USUAL_RATE = "500"
_SWITCH = dict.fromkeys(("1", "on", "true", "yes"), True) | dict.fromkeys(
    ("", "0", "off", "false", "no"), False
)


def serve(arguments: Namespace) -> None:
    def announce(url: str, link: str | None) -> None:
        if arguments.json:
            print(json.dumps({"url": url, "link": link, "pid": os.getpid()}), flush=True)
            return
        first = f"\nMake the first admin at {link}" if link else ""
        print(f"Pensieve is serving {url}, with MCP at {url}/mcp.{first}", flush=True)

    run_team(DataFolder(arguments.data), _options(arguments), announce)


def _options(arguments: Namespace) -> Options:
    @cache
    def given(name: str) -> str:
        return (
            getattr(arguments, name) or _variable(f"PENSIEVE_SERVE_{name.upper()}") or ""
        ).strip()

    rate, meaning = given("rate") or _USUAL_RATE, given("meaning").lower()
    if not rate.isdecimal():
        raise InvalidRequestError(f"--rate takes a whole number, not {rate!r}.")
    if meaning not in _SWITCH:
        raise InvalidRequestError(f"PENSIEVE_SERVE_MEANING takes on or off, not {meaning!r}.")
    database = database_url(given("database"))
    evidence = evidence_options(_variable)
    return Options(
        host=given("host").strip("[]") or HOST,
        port=chosen_port(arguments.port),
        urls=given("url").replace(",", " ").split(),
        database=database,
        store=given("store") or None,
        rate=int(rate),
        proxies=given("proxy").replace(",", " ").split(),
        meaning=_SWITCH[meaning],
        secret_key=_variable("PENSIEVE_SECRET_KEY"),
        shared_token=_variable("PENSIEVE_TOKEN"),
        evidence=evidence._replace(store=given("evidence_store") or evidence.store),
    )


def database_url(given: str) -> str | None:
    if given and "://" not in given:
        raise InvalidRequestError(
            "--database takes a postgresql:// URL. SQLite's file is in --data."
        )
    return given or None


def _variable(name: str) -> str | None:
    """It is taken out of the environment, so that no program that the server starts has it."""
    return os.environ.pop(name, "").strip() or None
