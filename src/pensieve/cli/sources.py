"""`status`, `sync` and `repo`."""

from __future__ import annotations

import time
from argparse import Namespace
from typing import TYPE_CHECKING

from pensieve.cli import work
from pensieve.cli.models import describe
from pensieve.cli.progress import with_progress
from pensieve.cli.terminal import client_for, harmless, print_json, sized, styled, tell
from pensieve.core.text import counted

if TYPE_CHECKING:
    from pensieve.client.calls.base import Json

_EXAMPLES = 5
_STATES = {
    "skipped": "skipped, so not kept current",
    "off": "off",
    "too_large": "not indexed: over max_repo_files",
    "missing": "missing from the disk",
    "failed": "failed",
}
_REASONS = {
    "name_only": "by name only",
    "no_text": "with no text in them",
    "odd_name": "odd name",
    "special": "not a regular file",
    "waiting": "still to be parsed",
}


def _describe(source: Json) -> str:
    facts = [_STATES[source["state"]]] if source["state"] in _STATES else []
    if progress := source["indexing"]:
        facts.append(
            f"indexing, {progress['done']:,} of {progress['total']:,}"
            if progress["total"]
            else "indexing"
        )
    elif source["state"] in ("on", "skipped"):
        facts.append(
            counted(source["files"], "file")
            + (" unlike the main checkout" if source["base"] else "")
        )
    if source["truncated"]:
        facts.append(f"{source['truncated']:,} cut at max_chunks")
    if source["state"] == "on" and not source["watched"]:
        facts.append("polled, not watched")
    branch = styled(f" [{source['branch']}]", "dim") if source["branch"] else ""
    lines = [f"{styled(source['path'], 'path')}{branch}  {', '.join(facts)}"]
    if source["skipped"]:
        reasons = (
            f"{count:,} {_REASONS.get(why, why)}" for why, count in source["skipped"].items()
        )
        lines.append(styled(f"    text not read: {', '.join(reasons)}", "dim"))
    return "\n".join(lines)


def _describe_agent(agent: Json) -> str:
    facts = ["off" if agent["state"] == "off" else "not read before `pensieve setup`"]
    if agent["state"] == "on":
        facts = [counted(agent["sessions"], "session")]
        facts += [
            agent["memory_files"] and counted(agent["memory_files"], "memory file"),
            agent["archived"] and f"{agent['archived']:,} only in the archive",
            agent["masked"] and counted(agent["masked"], "secret") + " masked",
            "" if agent["watched"] else "polled, not watched",
        ]
    elif agent["archived_bytes"]:
        facts.append(f"{sized(agent['archived_bytes'])} still archived")
    lines = [f"{styled(agent['id'], 'path')}  {', '.join(filter(None, facts))}"]
    unknown = agent["unknown_records"]
    skipped = [
        agent["malformed_lines"] and counted(agent["malformed_lines"], "malformed line"),
        unknown
        and f"{counted(sum(unknown.values()), 'unknown record')} ({', '.join(list(unknown)[:5])})",
        agent["unreadable"] and counted(agent["unreadable"], "unreadable file"),
        agent["own_runs"] and f"{agent['own_runs']:,} of Pensieve's own runs",
        agent["forgotten"] and f"{agent['forgotten']:,} forgotten",
    ]
    if any(skipped):
        lines.append(styled(f"    skipped: {', '.join(filter(None, skipped))}", "dim"))
    for path, problem in list(agent["unreadable_files"].items())[:_EXAMPLES]:
        lines.append(styled(f"    {path} {problem}", "dim"))
    return "\n".join(lines)


def overall_status(arguments: Namespace) -> None:
    now = client_for(arguments).status()
    if arguments.json:
        print_json(now)
        return
    if now.get("is_team"):
        print(f"{styled('Pensieve ' + now['version'], 'bold')}  a team's server at {now['url']}")
        print(harmless(f"pid {now['pid']}, port {now['port']}, data in {now['data']}"))
        print(
            harmless(f"On {now['database']}, with files in {now['store']}"),
            harmless(f"Evidence is in {now['evidence_store']}, ")
            + ("which is write-once" if now["conforming"] else "and is not conforming"),
            *now["problems"],
            sep="\n",
        )
        return
    has_problem = now["problems"] or now["meaning"]["problem"]
    resting = styled("needs attention", "warn") if has_problem else styled("up to date", "good")
    activity = styled("indexing", "warn") if now["busy"] else resting
    print(f"{styled('Pensieve ' + now['version'], 'bold')}  {activity}")
    print(harmless(f"pid {now['pid']}, port {now['port']}, data in {now['data']}"))
    mode = f"{now['setup'].capitalize()} mode. " if now["setup"] else ""
    print(f"{mode}{describe(now['meaning'])}")
    if now["memory_server"]:
        print(harmless(f"The wiki is on {now['memory_server']}"))
    print(f"{work.headline(now['work'])}\n" if now["work"]["engine"] != "agent" else "")
    if reading := now["reading_sessions"]:
        print(f"Reading sessions, {reading['done']:,} of {reading['total']:,}")
    if (blaming := now["blaming"]) and blaming["total"]:
        print(f"Finding who wrote each file, {blaming['done']:,} of {blaming['total']:,}")
    for agent in now["agents"]:
        print(_describe_agent(agent))
    for source in now["sources"]:
        print(_describe(source))
    if not (now["sources"] or now["setup"]):
        print("Nothing is indexed yet. Run `pensieve setup`, or `pensieve repo index` in a repo.")
    for problem in now["problems"]:
        print(styled(problem, "bad"))


def sync(arguments: Namespace) -> int:
    client, started = client_for(arguments), time.monotonic()
    now = with_progress(client, lambda: client.sync(vectors=arguments.vectors))
    if arguments.json:
        print_json(now)
    else:
        active = [source for source in now["sources"] if source["state"] == "on"]
        files = counted(sum(source["files"] for source in active), "file")
        agents = [agent for agent in now["agents"] if agent["state"] == "on"]
        sessions = counted(sum(agent["sessions"] for agent in agents), "session")
        counts = [counted(len(active) + len(agents), "source")]
        counts += [files] * bool(active or not agents) + [sessions] * bool(agents)
        print(f"Synced {', '.join(counts)}, in {time.monotonic() - started:.1f} s.")
        if arguments.vectors:
            print(describe(now["meaning"]))
        if now["agents"] and not (agents or now["setup"]):
            tell("No sessions are read until you run `pensieve setup threads`.")
    for problem in now["problems"]:
        tell(f"pensieve: {problem}")
    # The sync does not wait for the engine, and has not failed if that has.
    return 1 if set(now["problems"]) - {now["work"]["problem"]} else 0


def _report(arguments: Namespace, folder: Json) -> None:
    if arguments.json:
        print_json(folder)
    elif folder["agent"]:
        print(_describe_agent(folder["agent"]))
    elif folder["source"]:
        print("\n".join(map(_describe, [*folder["inside"], folder["source"]])))
    else:
        print(harmless(f"{folder['path']} is not indexed. Run `pensieve repo index` to index it."))
    if folder["source"] and folder["source"]["problem"]:
        tell(f"pensieve: {folder['source']['problem']}")


def status(arguments: Namespace) -> None:
    folder = client_for(arguments).source(arguments.path)
    _report(arguments, folder)
    if arguments.json:
        return
    for reason, paths in folder["skipped_paths"].items():
        print(f"\n{styled(_REASONS.get(reason, reason), 'bold')}")
        for path in paths[:_EXAMPLES]:
            print(harmless(f"    {path}"))
        if (more := folder["source"]["skipped"].get(reason, 0) - _EXAMPLES) > 0:
            print(styled(f"    and {more:,} more", "dim"))


def index(arguments: Namespace) -> int:
    client = client_for(arguments)
    folder = with_progress(client, lambda: client.index(arguments.path))
    _report(arguments, folder)
    return 1 if folder["source"] and folder["source"]["problem"] else 0


def skip(arguments: Namespace) -> None:
    _report(arguments, client_for(arguments).skip(arguments.path))


def remove(arguments: Namespace) -> None:
    _report(arguments, client_for(arguments).remove(arguments.path))
