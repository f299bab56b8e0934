"""`pensieve memory`: import and export, a team's server, and the switch."""

from __future__ import annotations

from argparse import Namespace
from collections import defaultdict
from functools import partial
from typing import TYPE_CHECKING

from pensieve.cli.asking import read_secret
from pensieve.cli.progress import reporting
from pensieve.cli.terminal import client_for, harmless, print_json, tell
from pensieve.core.text import counted
from pensieve.core.web import is_loopback

if TYPE_CHECKING:
    from pensieve.client.calls.base import Json

_MOST_NAMED = 20


def _name(heading: str, names: list[str]) -> None:
    if names:
        more = [f"and {len(names) - _MOST_NAMED:,} more, which --json lists"]
        lines = names[:_MOST_NAMED] + more * (len(names) > _MOST_NAMED)
        print(harmless("\n  ".join([heading, *lines])))


def _name_skipped(skipped: list[Json]) -> None:
    by_reason = defaultdict(list)
    for each in skipped:
        by_reason[each["reason"]].append(each["path"])
    for reason, paths in by_reason.items():
        _name(f"Skipped {len(paths):,}. {reason}", paths)


def take_in(arguments: Namespace) -> None:
    options = {name: getattr(arguments, name) for name in ("force", "any_type", "encoding")}
    work = partial(client_for(arguments).import_pages, arguments.path, **options)
    with reporting("Importing", "pages") as note:
        done = work(progress=note)
    if arguments.json:
        print_json(done)
        return
    print(
        f"{counted(done['created'], 'page')} created, {len(done['updated']):,} updated, "
        f"{done['unchanged']:,} unchanged, {len(done['skipped']):,} skipped."
    )
    _name("Updated, with the earlier text kept in its history:", done["updated"])
    retitled = [f"{each['path']} is {each['title']}" for each in done["retitled"]]
    _name("Retitled, since another file has the same name:", retitled)
    guessed = [f"{each['path']} as {each['encoding']}" for each in done["guessed"]]
    _name("Not UTF-8, and read by a guess, which --encoding corrects:", guessed)
    _name_skipped(done["skipped"])
    if any(each["reason"].startswith("Unknown type") for each in done["skipped"]):
        print("--any-type takes in a page of an unknown type, as an untyped one.")


def give_out(arguments: Namespace) -> int:
    work = partial(client_for(arguments).export_pages, arguments.path, force=arguments.force)
    with reporting("Exporting", "pages") as note:
        done = work(progress=note)
    if arguments.json:
        print_json(done)
    else:
        print(
            f"{counted(done['written'], 'page')} written, {done['unchanged']:,} unchanged, "
            f"{len(done['skipped']):,} skipped."
        )
        renamed = [f"{each['title']} is {each['path']}" for each in done["renamed"]]
        _name("Under another name, which an import turns back:", renamed)
        _name("Left alone, and no page's file:", done["others"])
        _name_skipped(done["skipped"])
    if done["skipped"]:
        tell(f"pensieve: The export lacks {counted(len(done['skipped']), 'page')}.")
    return 1 if done["skipped"] else 0


def connect(arguments: Namespace) -> None:
    if (token := arguments.token) in (None, "-"):
        token = read_secret("Token")
    done = client_for(arguments).connect_memory(arguments.url, token)
    if done["url"].startswith("http:") and not is_loopback(done["url"]):
        tell("This is plain HTTP: unless the network is private, others can read the token.")
    if arguments.json:
        print_json(done)
        return
    rights = "read and write" if done["may_write"] else "only read"
    pages = counted(done["pages"], "page")
    print(
        harmless(f"Memory is now {done['url']}, with {pages}. As {done['name']} you may {rights}.")
    )
    if done["local_pages"]:
        print(
            f"This machine keeps its own {counted(done['local_pages'], 'page')} until "
            "`pensieve memory disconnect`. To share them, export before connecting, then import."
        )


def disconnect(arguments: Namespace) -> None:
    client_for(arguments).disconnect_memory()
    if arguments.json:
        print_json({"url": None})
    else:
        print("Memory is this machine's own. No token for a memory server is kept.")


def switch(arguments: Namespace) -> None:
    client_for(arguments).update_settings({"memory": arguments.is_on})
    if arguments.json:
        print_json({"memory": arguments.is_on})
    elif arguments.is_on:
        print("Memory is on. Agents get its tools in their next session.")
    else:
        print("Memory is off for agents. The pages stay, and so do these commands.")
