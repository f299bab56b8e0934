"""`resume`, `fork`, `handoff`, `ship`, `discard` and `start`: each starts an agent on a thread."""

from __future__ import annotations

import os
import shutil
import sys
from argparse import Namespace
from typing import TYPE_CHECKING

from pensieve.cli.progress import FOREVER, with_progress
from pensieve.cli.terminal import client_for, harmless, home_path, print_json, tell
from pensieve.cli.threads import print_steps
from pensieve.core.errors import InvalidRequestError
from pensieve.core.handover import hand_over

if TYPE_CHECKING:
    from pensieve.client.calls.base import Json


def launch(arguments: Namespace) -> int:
    client, id, agent = client_for(arguments), arguments.id, getattr(arguments, "agent", None)
    with_progress(client, lambda: client.threads(limit=1, scope="all", wait=FOREVER))
    launched = client.launch(
        id, arguments.action, agent, open=arguments.window, scope="all", cwd="."
    )
    return _go(launched, arguments)


def handoff(arguments: Namespace) -> int:
    client, to = client_for(arguments), arguments.to
    if arguments.window and not to:
        raise InvalidRequestError("Say which agent to start, with --to.")
    with_progress(client, lambda: client.threads(limit=1, scope="all", wait=FOREVER))
    launched = client.handoff(
        arguments.id, to, budget=arguments.budget, open=arguments.window, scope="all", cwd="."
    )
    if to or arguments.json:
        return _go(launched, arguments)
    print(harmless(launched["prompt"]))
    left_out = f", {launched['left_out']:,} left out" * bool(launched["left_out"])
    tell(f"About {launched['tokens']:,} tokens{left_out}. --to AGENT starts an agent on it.")
    return 0


def start(arguments: Namespace) -> int:
    client, repo = client_for(arguments), arguments.repo
    repo = os.path.abspath(repo) if repo and os.path.isdir(repo) else repo
    started = client.start_todo(
        arguments.id, repo, arguments.agent, open=arguments.window, scope="all"
    )
    if "choose_from" in started and not arguments.json:
        known = "".join(f"\n  {home_path(each)}" for each in started["choose_from"])
        raise InvalidRequestError(
            f"Say which repo {started['project']} is for, with --repo.{known}"
        )
    return _go(started, arguments)


def _go(launched: Json, arguments: Namespace) -> int:
    """At a terminal the agent takes it over. Anywhere else, the command is the result."""
    if arguments.json:
        print_json(launched)
        return 0
    if launched["terminal"]:
        tell(f"Opened in {launched['terminal']}.")
        return 0
    program = launched["argv"][0]
    if arguments.window:
        tell("No terminal could be opened, so here is the command.")
    elif not arguments.print and sys.stdin.isatty() and sys.stdout.isatty():
        if shutil.which(program):
            return (
                hand_over(launched["argv"], launched["folder"])
                if _agrees(launched, arguments)
                else 1
            )
        tell(f"`{program}` is not on the PATH, so here is the command.")
    print(harmless(launched["command"]) if sys.stdout.isatty() else launched["command"])
    return 0


def _agrees(launched: Json, arguments: Namespace) -> bool:
    if not launched["steps"]:
        return True
    action = arguments.action
    print_steps(f"To {action} it", launched["steps"], with_facts=action == "discard")
    try:
        return input(f"\nStart {launched['argv'][0]} on these steps? [y/N] ").strip().lower() in (
            "y",
            "yes",
        )
    except EOFError:
        return False
