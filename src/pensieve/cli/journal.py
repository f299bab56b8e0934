"""`pensieve journal`, and the two commands that Pi's extension runs."""

from __future__ import annotations

import sys
from argparse import Namespace

from pensieve.cli.terminal import client_for, harmless, print_json, styled
from pensieve.client import launcher
from pensieve.core.paths import HOST, DataFolder, chosen_port
from pensieve.core.text import counted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pensieve.client.calls.base import Json

_MOST_STDIN_BYTES = 4_000_000


def status(arguments: Namespace) -> int:
    return _show(arguments, client_for(arguments).journal_status())


def run(arguments: Namespace) -> int:
    return _show(arguments, client_for(arguments).run_journal())


def _show(arguments: Namespace, found: Json) -> int:
    if arguments.json:
        print_json(found)
    elif not found["agents"]:
        print("Nothing is journaled. That takes `pensieve setup threads memory`, and `journal` on.")
    else:
        print(f"The sessions of {' and '.join(found['agents'])} are journaled.")
        for key, what in (("summarising", "the text engine"), ("unsent", "the wiki")):
            if found[key]:
                print(f"Waiting for {what}: {counted(found[key], 'part')}.")
    if found["problem"] and not arguments.json:
        print(styled(harmless(found["problem"]), "warn"))
    return int(bool(found["problem"]))


def locate(arguments: Namespace) -> None:
    data = DataFolder(arguments.data)
    if _is_switched_off(data):
        print_json({"url": None})
        return
    daemon = launcher.ensure(data, chosen_port(arguments.port), [], replace_outdated=True)
    print_json({"url": f"http://{HOST}:{daemon.port}", "token": daemon.token})


def _is_switched_off(data: DataFolder) -> bool:
    """Installing the extension is consent enough, until the user says otherwise."""
    import json

    try:
        with open(data.settings, "rb") as file:
            return json.load(file)["memory"] is False
    except (OSError, ValueError, LookupError, TypeError):
        return False


def mask(arguments: Namespace) -> None:
    from pensieve.app.journal.privacy import for_the_journal

    text = sys.stdin.buffer.read(_MOST_STDIN_BYTES).decode(errors="replace")
    subject = f"pi/{arguments.session}"
    print_json({"text": for_the_journal(DataFolder(arguments.data), text, subject, arguments.cwd)})
