"""`work`: what writes summaries, and how far it has got."""

from __future__ import annotations

import os
import time
from argparse import Namespace
from typing import TYPE_CHECKING

from pensieve.cli.asking import ask_secret
from pensieve.cli.terminal import client_for, harmless, print_json, sized, styled, tell
from pensieve.core.errors import InvalidRequestError
from pensieve.core.text import counted

if TYPE_CHECKING:
    from pensieve.client.calls.base import Json

_POLL_SECONDS, _LINE_SECONDS = 0.25, 5
_NO_ENGINE = (
    "No engine runs. An agent connected with --all-tools can answer the jobs, "
    "or choose one with `pensieve work use`."
)
_INSIGHTS = (
    "In Developer mode it also writes insights, from commit subjects, file names and key words. "
    "The written_insights setting switches that off."
)


def headline(work: Json) -> str:
    writer = f"Summaries are written by {work['title'] or 'an engine that is not set up'}."
    return harmless(f"{_NO_ENGINE if work['engine'] == 'agent' else writer}\n{_counts(work)}")


def _counts(work: Json) -> str:
    if download := work["download"]:
        return f"Downloading the model, {sized(download['done'])} of {sized(download['total'])}."
    given_up = f", {work['failed']:,} given up" * bool(work["failed"])
    limit = " The rest wait for engine_daily_jobs." * work["at_daily_limit"]
    return f"{work['answered']:,} written, {work['waiting']:,} waiting{given_up}.{limit}"


def _report(arguments: Namespace, work: Json) -> None:
    if arguments.json:
        print_json(work)
        return
    print(headline(work))
    for each in work["failures"]:
        fate = "given up" if each["given_up"] else "to be tried again"
        print(styled(f"    {each['subject']}, {fate}: {each['problem']}", "dim"))


def status(arguments: Namespace) -> None:
    _report(arguments, work := client_for(arguments).work())
    if work["problem"] and not arguments.json:
        print(styled(work["problem"], "bad"))


def _variables(command: str, named: list[str]) -> dict[str, str]:
    # Not at the top, since `status` imports this module.
    from pensieve.app.work.engines.variables import of_providers

    if unset := [name for name in named if name not in os.environ]:
        name = unset[0].partition("=")[0]
        raise InvalidRequestError(f"--env takes the name of a variable that is set. Export {name}.")
    return of_providers(command, os.environ) | {name: os.environ[name] for name in named}


def use(arguments: Namespace) -> None:
    key, model, target = None, arguments.model or "", arguments.target or ""
    if arguments.key:
        key = ask_secret("Key")
    if arguments.engine == "builtin" and os.path.exists(model):
        model = os.path.abspath(model)
    if target.startswith(("./", "../")):
        # It is run in another folder.
        program, space, rest = target.partition(" ")
        target = f'"{os.path.abspath(program)}"{space}{rest}'
    client, kept = client_for(arguments), None
    if arguments.engine.strip().lower() == "cli" or arguments.env:
        command = target.strip() or client.settings()["engine_command"]
        kept = _variables(command, arguments.env or [])
    work = client.use_engine(arguments.engine, target, model=model, key=key, environment=kept)
    _report(arguments, work)
    if kept:
        tell(f"Kept for it from this shell: {', '.join(sorted(kept))}.")
    if work["engine"] in ("cli", "server"):
        tell(
            f"The text of {counted(work['waiting'], 'job')} goes to it now, and that of each new "
            "session later. If it is paid for, each is a request. To stop: pensieve work use agent"
        )
        if client.settings()["written_insights"]:
            tell(_INSIGHTS)
    elif work["download_bytes"] is not None:
        size = f" ({sized(work['download_bytes'])})" * bool(work["download_bytes"])
        tell(f"The model{size} is downloaded from Hugging Face for the first job.")


def run(arguments: Namespace) -> int:
    client = client_for(arguments)
    if arguments.again and (work := client.run_work(again=True))["engine"] == "agent":
        _report(arguments, work)
        return 0
    client.sync()
    work, told_at, told = client.run_work(), time.monotonic(), ""
    while work["busy"]:
        time.sleep(_POLL_SECONDS)
        work = client.work()
        if time.monotonic() - told_at > _LINE_SECONDS and _counts(work) != told and work["busy"]:
            tell(told := _counts(work))
            told_at = time.monotonic()
    _report(arguments, work)
    if work["problem"]:
        tell(f"pensieve: {work['problem']}")
    return 1 if work["problem"] or work["failures"] or work["at_daily_limit"] else 0
