"""`threads`, `thread`, `cluster` and `stale`."""

from __future__ import annotations

import json
import os
import sys
import time
from argparse import Namespace
from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING

from pensieve.cli.progress import FOREVER, with_progress
from pensieve.cli.sessions import local_time, outcome_lines, say_why_empty, short_ids
from pensieve.cli.terminal import (
    client_for,
    harmless,
    home_path,
    print_json,
    print_table,
    styled,
    tell,
)
from pensieve.core.errors import InvalidRequestError
from pensieve.core.text import counted

if TYPE_CHECKING:
    from pensieve.client.calls.base import Json

_SHOWN, _NARROW = 30, 120
_STATES = {
    "open": ("Open", "good"),
    "todo": ("To-do", "path"),
    "thoughts": ("Thoughts", "dim"),
    "loose_ends": ("Loose ends", "warn"),
    "complete": ("Closed", "dim"),
    "forgotten": ("Forgotten", "dim"),
}
_AGES = ((365 * 86_400, "y"), (86_400, "d"), (3600, "h"), (60, "m"))


def _age(iso: str) -> str:
    seconds = time.time() - datetime.fromisoformat(iso).timestamp() if iso else 0
    return next((f"{seconds // size:.0f}{unit}" for size, unit in _AGES if seconds >= size), "now")


def threads(arguments: Namespace) -> None:
    client = client_for(arguments)
    if arguments.limit is not None and arguments.limit < 1:
        raise InvalidRequestError("The limit must be 1 or more.")
    states = ["all"] if arguments.all else arguments.state
    chosen = {name: getattr(arguments, name) for name in ("repo", "project", "since")}
    limit = arguments.limit or (None if arguments.json or arguments.all else _SHOWN)
    listing = with_progress(
        client, lambda: client.threads(states, **chosen, limit=limit, scope="all", wait=FOREVER)
    )
    if arguments.json:
        print_json(listing)
        return
    shown, total = listing["threads"], listing["total"]
    short = _short_ids(shown)
    _print_rows([_row(each, short) for each in shown])
    for each in shown:
        for contradiction in each.get("contradictions", ()):
            print(styled(f"{_row(each, short)[0]}  {contradiction['text']}", "warn"))
    counts = [f"{_STATES[state][0]} {n:,}" for state, n in listing["counts"].items() if n]
    if not counts:
        say_why_empty(client, "threads")
    else:
        cut = f"{len(shown):,} of {total:,} shown; --limit N shows more. " * (len(shown) < total)
        tell(f"{cut if shown else 'Nothing to show. '}{', '.join(counts)}.")
    for note in {n: None for t in shown for n in t.get("outdated", ()) if n.startswith("Pull req")}:
        tell(note)
    if listing["left_out"] and (arguments.all or not counts):
        left_out = counted(listing["left_out"], "session")
        tell(f"Left out, for being old or in a temporary or app folder: {left_out}.")


def _print_rows(rows: list[tuple[str, ...]]) -> None:
    """Six columns leave no room for their text on a narrow terminal, so a thread gets two lines."""
    heads: tuple[str, ...] = ("ID", "State", "Age", "Where", "Title", "Next")
    shrinking: tuple[int, ...] = (3, 4, 5)
    if sys.stdout.isatty() and os.get_terminal_size().columns < _NARROW:
        heads, shrinking = (*heads[:3], "Thread"), (3,)
        rows = [
            line
            for *start, where, title, following in rows
            for line in (
                (*start, title),
                ("", "", "", " · ".join(filter(None, (where, following)))),
            )
        ]
    print_table(heads, rows, shrinking, dict(_STATES.values()))


def _short_ids(shown: list[Json]) -> dict[str, str]:
    """A version 7 UUID starts with its time, so a thread that is not shown may share its start."""
    short = short_ids([each["sessions"][0] for each in shown if each["sessions"]])
    return {id: max(start, id[:13] * (id[13:15] == "-7"), key=len) for id, start in short.items()}


def _row(thread: Json, short: dict[str, str]) -> tuple[str, ...]:
    id, state, steps = thread["id"], thread["state"]["value"], thread["steps"]
    if thread["sessions"]:
        id = short[thread["sessions"][0]] + "".join(id.partition("~")[1:])
    where = "@".join(filter(None, (thread.get("project"), thread.get("branch"))))
    more = f" (+{len(steps) - 1})" * (len(steps) > 1)
    is_live = steps and state != "complete"
    following = steps[0]["text"] + more if is_live else ""
    if is_live and steps[0]["action"] == "check":
        following = f"Check: {steps[0]['fact']}"
    age = _age(thread.get("last_activity", ""))
    return id, _STATES[state][0], age, where, thread["title"], following


def thread(arguments: Namespace) -> None:
    client, id, output = client_for(arguments), arguments.id, arguments.output
    if arguments.json and arguments.agent:
        raise InvalidRequestError("Choose one of --json and --agent.")
    if arguments.reason and not arguments.set:
        raise InvalidRequestError("--reason goes with --set.")
    is_json_file = output and output.lower().endswith(".json")
    form = "agent" if arguments.agent else "html" if output else "json"
    form = "json" if arguments.json or (is_json_file and form == "html") else form
    if id.lower().endswith((".html", ".htm", ".json")) or (os.path.isfile(id) and "." in id):
        if arguments.set or arguments.share or arguments.ask:
            raise InvalidRequestError("A thread file can only be read or converted.")
        from pensieve.app.threads.files import convert_file

        form = form if arguments.json or output else "agent"
        text = convert_file(id, form)
        found = json.loads(text) if form == "json" else {"text": text}
    else:
        if arguments.set:
            with_progress(client, lambda: client.thread(id, scope="all", cwd=".", wait=FOREVER))
            client.set_thread_state(id, arguments.set, arguments.reason or "", scope="all", cwd=".")
        ask, is_shared = arguments.ask or "", bool(arguments.share or arguments.ask)
        found = with_progress(
            client,
            lambda: client.thread(
                id, form, shared=is_shared, ask=ask, scope="all", cwd=".", wait=FOREVER
            ),
        )
    if output:
        text = json.dumps(found, ensure_ascii=False, indent=2) if form == "json" else found["text"]
        with open(output, "w", encoding="utf-8") as file:
            file.write(f"{text}\n")
        tell(f"Wrote {output}.")
    elif form == "agent":
        print(harmless(found["text"]))
    elif arguments.json:
        print_json(found)
    else:
        _print_thread(found)


def _print_thread(thread: Json) -> None:
    state, core = thread["state"], thread.get("core", {})
    label, style = _STATES[state["value"]]
    print(styled(thread["title"], "bold"))
    print(f"{styled(label, style)}  {harmless(state.get('why', ''))}\n")
    for name, values in _facts(thread):
        for number, value in enumerate(filter(None, values)):
            print(
                styled(f"{'' if number else name:<10}", "dim") + harmless(value.replace("\n", " "))
            )
    if state["value"] != "complete":
        print_steps("Steps left", thread["steps"])
    for name, text in (
        ("Last words" if thread.get("sessions") else "The ticket", thread.get("last_words")),
        ("Question", core.get("question")),
    ):
        if text:
            print("\n" + styled(name, "bold"))
            print(harmless("\n".join(f"  {line}".rstrip() for line in text.strip().splitlines())))
    for command in thread["handoff"].get("start", ()):
        print(f"\n{styled('Pick it up', 'bold')}\n  {harmless(command)}")


def _facts(thread: Json) -> Iterator[tuple[str, list[str]]]:
    active = thread.get("last_activity")
    yield "Thread", [thread["id"]]
    yield "Active", [local_time(active)] if active else []
    yield "Outcome", outcome_lines(thread)
    yield "Warning", list(map(_clash, thread.get("clashes", ())))
    yield "Folder", list(map(_folder, thread["folders"])) or [home_path(thread.get("cwd", ""))]
    yield "Branch", list(map(_branch, thread["branches"]))
    unknown = ["unknown"] * (thread["pull_requests_status"] == "unknown")
    yield "PR", list(map(_pull, thread["pull_requests"])) or unknown
    tickets = thread.get("ticket_details", ())
    yield "Ticket", [f"{t['key']} ({t['status']}) {t.get('title', '')}".strip() for t in tickets]
    if (seat := thread.get("cluster")) and seat["size"] > 1:
        holder = "this one" if seat["holder"] == thread["id"] else seat["holder"]
        share = f"{seat['share']:.0%} of the branch's lines"
        yield "Cluster", [f"{seat['size']} threads, held by {holder}; this wrote {share}"]
    yield "Evidence", _coverage(thread["coverage"]) if "coverage" in thread else []
    yield "Warning", [each["text"] for each in thread.get("contradictions", ())]
    yield "Since", thread.get("since_last_session", [])
    yield "Note", thread.get("outdated", [])
    related = thread.get("related", [])[:5]
    yield (
        "Related",
        [f"{r['thread'].rpartition(':')[2][:13]} {r['title']} ({r['why']})" for r in related],
    )
    links = [each for each in thread.get("resources", ()) if "relevance" in each][:5]
    yield "Files", [f"{each['title']} ({each['reach']})" for each in links]
    history = thread.get("history", [])[-5:]
    yield (
        "History",
        [f"{local_time(h['at'])}  {_STATES[h['state']][0]} ({h['by']})" for h in history],
    )


def _coverage(coverage: Json) -> list[str]:
    lines = [
        f"{each['sha'][:7] or '?':<7}  {each['status']}  {each.get('subject', '')}".rstrip()
        for each in coverage["commits"]
    ]
    caveat = "" if coverage["conforming"] else "The store is a folder, and so non-conforming."
    return [*lines, coverage.get("problem", caveat)]


def _clash(clash: Json) -> str:
    other = clash.get("title") or f"{clash['agent']} {clash['session']}"
    return f"Another live session is changing {clash['name']} too: {other}"


def _folder(folder: Json) -> str:
    count, path = folder["uncommitted_count"], home_path(folder["path"])
    files = ", ".join(folder["uncommitted"][:5]) + ", …" * (count > 5)
    return path + " (gone)" * (not folder["exists"]) + f", uncommitted: {files}" * bool(count)


def _branch(branch: Json) -> str:
    facts = [branch["status"].replace("_", " ")]
    if branch["status"] == "unmerged":
        facts += [f"{branch['ahead']} ahead", f"{branch['behind']} behind"]
        facts += [f"{branch['unpushed']} not pushed"] * bool(branch["unpushed"])
    return f"{branch['name']} ({', '.join(facts)})"


def _pull(pull: Json) -> str:
    facts = ["draft" if pull["draft"] and pull["state"] == "open" else pull["state"]]
    if pull["state"] == "open":
        facts += [f"checks {pull['checks']}"] * (pull["checks"] != "none")
        facts += [pull["review"].replace("_", " ")] * (pull["review"] != "none")
    return f"#{pull['number']} ({', '.join(facts)}) {pull['url']}"


def print_steps(heading: str, steps: list[Json], *, with_facts: bool = False) -> None:
    if steps:
        print("\n" + styled(heading, "bold"))
    for number, step in enumerate(steps, 1):
        fact = f": {step['fact']}" if with_facts and "fact" in step else ""
        print(f"  {number}. {harmless(step['text'] + fact)} " + styled(f"({step['who']})", "dim"))
        if "command" in step:
            print(styled(f"     {step['command']}", "dim"))


def cluster(arguments: Namespace) -> None:
    client, form = client_for(arguments), "agent" if arguments.agent else "json"
    found = with_progress(
        client, lambda: client.cluster(arguments.id, form, scope="all", cwd=".", wait=FOREVER)
    )
    if arguments.json:
        print_json(found)
    elif arguments.agent:
        print(harmless(found["text"]))
    else:
        files = f", {counted(found['uncommitted'], 'uncommitted file')}" * bool(
            found["uncommitted"]
        )
        print(styled(f"{found['project']}@{found['branch']}", "bold") + files)
        short = _short_ids(found["threads"])
        rows = []
        for each in found["threads"]:
            id, state, age, _, title, _ = _row(each, short)
            holds = ", holds the branch" * (each["id"] == found["holder"])
            rows.append((id, state, age, f"{found['shares'][each['id']]:.0%}{holds}", title))
        print_table(("ID", "State", "Age", "Lines", "Title"), rows)
        print_steps("To ship it", found["ship"])
        print_steps("To discard it", found["discard"], with_facts=True)


def stale(arguments: Namespace) -> None:
    client = client_for(arguments)
    report = with_progress(
        client, lambda: client.stale(arguments.repo, scope="all", cwd=os.getcwd(), wait=FOREVER)
    )
    if arguments.json:
        print_json(report)
        return
    for each in report["items"]:
        name = home_path(each["path"])
        name = f"{each['branch']} in {name}" if each["kind"] == "branch" else name
        verdict = styled(each["verdict"], "good" if each["command"] else "warn")
        print(
            f"{verdict}  {each['kind']} {styled(name, 'bold')}\n        {harmless(each['reason'])}"
        )
        if each["command"]:
            print(styled(f"        {each['command']}", "dim"))
    sys.stdout.flush()
    for problem in report["problems"]:
        tell(problem)
    if not report["items"]:
        tell("Nothing looks abandoned.")
