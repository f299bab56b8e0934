"""`setup` and `forget`."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from pensieve.cli.progress import with_progress
from pensieve.cli.terminal import client_for, harmless, home_path, print_json, sized, styled, tell
from pensieve.client.workspace.project import nearest_rc
from pensieve.core.errors import InvalidRequestError
from pensieve.core.text import counted

if TYPE_CHECKING:
    from pensieve.client.calls.base import Json
    from pensieve.client.client import Client

_GROUPS = {"agent": "Agent sessions", "repo": "Repos", "folder": "Folders"}
_WORDS = ("threads", "recommended", "agents", "repos/discover", "images", "video", "audio")
_MEMORY = "memory"
_MEMORY_IS_ON = """Agents can recall from the wiki and write to it, once restarted.
`pensieve integrate recommended` has their sessions start with it."""
_NO_MEMORY = "To give your agents a shared memory: `pensieve setup memory`."
_MOST_LISTED = 10
_MOST_STDIN_BYTES = 100_000
_TRACKER = "To have your tickets as to-dos: `pensieve connections login jira`, linear or asana."
_NEXT_STEPS = """
pensieve setup threads        keep and search the sessions, and index no files
pensieve setup recommended    also index everything marked [x]
pensieve setup ID…            exactly these; a folder's path will do too
pensieve setup memory         give your agents a shared wiki, and journal their sessions"""


def setup(arguments: Namespace) -> int:
    given = (arguments.server, arguments.token, arguments.agent, arguments.no_browser or None)
    has_flags = any(each is not None for each in given)
    if has_flags and arguments.sources:
        raise InvalidRequestError(
            "Set up sources, or else a workspace: one command does not do both."
        )
    if has_flags or (not arguments.sources and nearest_rc(Path.cwd())):
        from pensieve.cli import joining

        joining.setup(arguments)
        return 0
    client = client_for(arguments)
    words = [_as_source(word) for word in arguments.sources]
    if not words:
        found = client.scan()
        (print_json if arguments.json else _print_findings)(found)
        return 0
    if set(words) == {_MEMORY}:
        _switch_memory_on(client, as_json=arguments.json)
        return 0
    mode = "threads" if "threads" in words else "developer"
    chosen = client.setup(mode, [word for word in words if word != "threads"])
    if arguments.json:
        print_json(chosen)
    else:
        _print_chosen(chosen, client)
    if chosen["problem"]:
        tell(
            "Setup is saved, but images, video and audio are found by name only for now. "
            f"{chosen['problem']}\nThen run `pensieve stop`, and the next command loads them."
        )
    return 1 if chosen["problem"] else 0


def _switch_memory_on(client: Client, *, as_json: bool) -> None:
    mode = client.update_settings({"memory": True})["mode"]
    if as_json:
        print_json({"mode": mode, "memory": True})
        return
    print(styled("Memory is on.", "good"), _MEMORY_IS_ON)
    if not mode:
        print(
            "To journal the sessions of Claude Code and Codex, also run `pensieve setup threads`."
        )


def _print_chosen(chosen: Json, client: Client) -> None:
    mode = chosen["mode"]
    print(styled(f"{mode.capitalize()} mode is on.", "good"))
    for agent in chosen["agents"]:
        print(f"  {agent['name']}: {counted(agent['files'], 'session')}, {sized(agent['bytes'])}")
    for source in chosen["sources"]:
        is_sweep = source == "repos/discover"
        print("  Every repo that is found" if is_sweep else harmless(f"  {_short_id(source)}"))
    if chosen["off"]:
        print(f"Switched off: {', '.join(chosen['off'])}")
    if mode == "developer" and (meaning := client.status()["meaning"])["state"] != "off":
        problem = meaning["problem"] != chosen["problem"] and meaning["problem"]
        print(harmless(problem or f"Search by meaning follows, with {meaning['model']}."))
    if chosen["agents"] or chosen["sources"]:
        print("Reading goes on in the background. `pensieve sync` waits for it.")
    elif not chosen["off"]:
        print("No agent has left sessions here yet. They will be read as they come.")
    print(f"Memory is on. {_MEMORY_IS_ON}" if chosen["memory"] else styled(_NO_MEMORY, "dim"))
    if not any(each["on"] for each in client.connections()["connections"]):
        print(styled(_TRACKER, "dim"))


def _as_source(word: str) -> str:
    if word.lower() in (*_WORDS, _MEMORY) or word.startswith("agents/"):
        return word.lower()
    return os.path.abspath(word) if os.path.exists(word) else word


def _short_id(id: str) -> str:
    category, _, path = id.partition("/")
    return f"{category}/{home_path(path)}"


def _print_findings(found: Json) -> None:
    width = min(max((len(_short_id(each["id"])) for each in found["candidates"]), default=0), 50)
    for kind, title in _GROUPS.items():
        members = [each for each in found["candidates"] if each["kind"] == kind]
        if members:
            print(styled(title, "bold"))
        for each in members:
            count = counted(each["files"], "session" if kind == "agent" else "file")
            size = f"{count}, {sized(each['bytes'])}"
            use = f", {counted(each['sessions'], 'agent session')}" if each["sessions"] else ""
            box = styled("[x]", "good") if each["recommended"] else "[ ]"
            print(
                f"  {box} {harmless(_short_id(each['id'])):<{width}}  {styled(size + use, 'dim')}"
            )
    if not found["candidates"]:
        print("No sessions, repos or document folders were found.")
    if found["mode"]:
        print(f"\n{found['mode'].capitalize()} mode is on. To change that:", end="")
    print(_NEXT_STEPS)


def forget(arguments: Namespace) -> int:
    text = arguments.text
    if (arguments.id is None) == (text is None):
        raise InvalidRequestError("Give a session's id, or else --text and the text.")
    if text == "-":
        text = sys.stdin.buffer.read(_MOST_STDIN_BYTES).decode(errors="replace")
    client = client_for(arguments)

    def ask(*, dry_run: bool) -> Json:
        request = partial(client.forget, arguments.id, text=text, dry_run=dry_run)
        return with_progress(client, request, "Going through")

    is_asked = sys.stdin.isatty() and not (arguments.yes or arguments.json or arguments.dry_run)
    if is_asked:
        _print_outcome(ask(dry_run=True), is_text=bool(text))
        print("This cannot be undone. Forget it? [y/N] ", end="", flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            tell("Nothing was forgotten.")
            return 1
    elif arguments.id and not (arguments.yes or arguments.dry_run):
        # With nobody to ask, the start of an id is too easy a thing to get wrong.
        doomed = ask(dry_run=True)["sessions"]
        if not any(id.lower() in arguments.id.lower() for id in doomed):
            raise InvalidRequestError("With no terminal to ask on, give the whole id, or --yes.")
    outcome = ask(dry_run=arguments.dry_run)
    if arguments.json:
        print_json(outcome)
    elif is_asked:
        print("Forgotten.")
    else:
        _print_outcome(outcome, is_text=bool(text))
    return 0


def _print_outcome(outcome: Json, *, is_text: bool) -> None:
    removed, changed = outcome["sessions"], outcome["changed"]
    verb = "Would remove" if outcome["dry_run"] else "Removed"
    if is_text:
        heading = f"{verb} the text from {counted(len(changed), 'session')} and from the index"
        sections = {f"{heading}, now and in future": changed}
        if items := outcome["items"]:
            sections[f"{verb} it from {counted(items, 'collected item')}"] = []
        if pages := outcome["pages"]:
            sections[f"{verb} it from every revision of {counted(len(pages), 'wiki page')}"] = pages
    else:
        sections = {f"{verb} {counted(len(removed), 'session')}": removed}
        if changed:
            sections[f"{verb} the copied turns from {counted(len(changed), 'fork')}"] = changed
    if outcome["originals"]:
        sections["Not touched, and yours to delete"] = list(map(home_path, outcome["originals"]))
    sections["Out of Pensieve's reach"] = outcome["untouched"]
    for heading, items in sections.items():
        print(styled(f"{heading}{':' if items else '.'}", "bold"))
        for item in items[:_MOST_LISTED]:
            print(harmless(f"  {item}"))
        if len(items) > _MOST_LISTED:
            print(f"  and {len(items) - _MOST_LISTED:,} more, which --json lists")
