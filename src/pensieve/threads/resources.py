"""A thread's supporting context, each piece with who can reach it."""

import ntpath
from collections.abc import Iterator

from pensieve.core.text import counted
from pensieve.sources.connections.tickets import Ticket
from pensieve.threads.card import Resource
from pensieve.threads.evidence import Evidence, Findings, Mention
from pensieve.threads.links import Reach
from pensieve.threads.story import Story

_MOST_CODE = 10


def resources_of(story: Story, evidence: Evidence) -> Iterator[Resource]:
    collected = {each.link: each for each in evidence.mentions if each.link}
    for link in story.links:
        if mention := collected.get(link.place):
            yield _collected(mention, "made" if link.is_made else "used")
            continue
        ref = {"path" if link.kind == "file" else "url": link.place} if link.place else {}
        relevance = "made" if link.is_made else "used"
        yield Resource(link.kind, link.title, link.reach, ref, relevance=relevance)
    for path in story.outside:
        kind = "memory" if "/memory/" in path.replace("\\", "/") else "file"
        yield Resource(kind, ntpath.basename(path), "local", {"path": path}, relevance="made")
    for ticket in evidence.tickets:
        ref = {
            "key": ticket.key,
            "source": ticket.source,
            "url": ticket.url,
            "state": ticket.status,
        }
        title = f"{ticket.key} {ticket.title}".strip()
        yield Resource("ticket", title, _reach(ticket), {k: v for k, v in ref.items() if v})
    yield from (_collected(each, "related") for each in evidence.mentions if not each.link)
    for findings in evidence.findings:
        yield from _in_clone(story, findings)
    if story.sessions:
        ref = {"source": story.agent, "key": story.sessions[0]}
        ref |= {} if story.is_archived else {"path": story.transcript}
        yield Resource("session", story.title, "local", ref)


def _reach(item: Ticket | Mention) -> Reach:
    return "private" if item.is_private else "mcp"


def _collected(item: Mention, relevance: str) -> Resource:
    ref = {"source": item.source, "path": item.path} | ({"url": item.url} if item.url else {})
    return Resource(item.kind, item.title, _reach(item), ref, relevance=relevance)


def _in_clone(story: Story, findings: Findings) -> Iterator[Resource]:
    remote = {"git": f"https://{findings.url}", "repo": findings.url} if findings.url else {}
    for pull in findings.pulls:
        ref = {"url": pull.url, "branch": pull.branch, "state": pull.state}
        yield Resource("pr", f"#{pull.number} {pull.title}".strip(), "git", ref)
    for branch in findings.branches:
        ref = {"branch": branch.name, "state": branch.status}
        if not (branch.remote and remote):
            yield Resource("branch", branch.name, "local", ref | {"path": findings.root})
        elif branch.unpushed:
            yield Resource("branch", branch.name, "git", ref | remote)
        else:
            ref |= remote | {"commit": branch.tip}
            yield Resource("branch", branch.name, "git", ref)
            for path in branch.files[:_MOST_CODE] if story.sessions else ():
                yield Resource("code", path, "git", {**remote, "commit": branch.tip, "path": path})
        if branch.unpushed:
            title = f"{counted(branch.unpushed, 'unpushed commit')} on {branch.name}"
            yield Resource("change", title, "local", {"path": findings.root, "commit": branch.tip})
    for folder in findings.folders:
        if folder.exists:
            yield Resource("folder", ntpath.basename(folder.path), "local", {"path": folder.path})
        if folder.uncommitted_count:
            title = counted(folder.uncommitted_count, "uncommitted file")
            yield Resource("change", title, "local", {"path": folder.path})
