"""Writes a thread's file from its story, its evidence and its state."""

import ntpath
import re
from collections.abc import Iterator, Sequence
from time import gmtime, strftime
from typing import Literal

from pensieve.agents.registry import AGENTS
from pensieve.core.build import VERSION
from pensieve.core.quoting import shell_line
from pensieve.core.text import counted
from pensieve.threads import card
from pensieve.threads.contradictions import contradictions
from pensieve.threads.evidence import Evidence, Findings
from pensieve.threads.resources import resources_of
from pensieve.threads.states import Entry, Verdict, is_running
from pensieve.threads.steps import reminders, steps_left
from pensieve.threads.story import Story

_SESSION_ID = re.compile(r"\w[\w.-]{0,200}", re.ASCII)
_DESCRIPTION_CHARS, _MOST_CHANGES = 4000, 20


def rfc3339(time: float) -> str:
    return strftime("%Y-%m-%dT%H:%M:%S+00:00", gmtime(time)) if time else ""


def resume_words(story: Story) -> list[str]:
    """Empty if the agent could not find the session. An odd id is not passed on to it."""
    if not story.sessions or story.is_archived or not _SESSION_ID.fullmatch(story.sessions[0]):
        return []
    agent = AGENTS[story.agent]
    return [agent.program, agent.resume, story.sessions[0]] if story.can_resume else []


def describe(
    story: Story,
    evidence: Evidence,
    verdict: Verdict,
    history: Sequence[Entry],
    seat: card.Seat | None,
    now: float,
) -> card.Thread:
    findings, tickets, standing = evidence.findings, evidence.tickets, story.standing
    steps = steps_left(evidence)
    if verdict.state != "complete":
        steps = [*reminders(evidence), *steps]
    branches = [branch for each in findings for branch in each.branches]
    trunk = next((folder.branch for each in findings for folder in each.folders), "")
    words = resume_words(story)
    is_placed = story.cwd.startswith("/") or ntpath.isabs(story.cwd)
    resume = shell_line(words, story.cwd if is_placed else "") if words else ""
    start = ["pensieve", "start" if verdict.state == "todo" else "fork", story.id]
    has_nothing_to_pick_up = verdict.state == "complete" and not story.sessions
    description = tickets[0].description[:_DESCRIPTION_CHARS] if tickets else ""
    next_step = steps[0].text if steps and verdict.state != "complete" else ""
    return card.Thread(
        schema="pensieve-thread/2",
        id=story.id,
        title=story.title or story.id,
        label=tickets[0].key if tickets else branches[0].name if branches else story.title,
        kind="ticket" if tickets else "branch" if branches else "work",
        locality="local",
        state=card.StateRecord(verdict.state, verdict.why, verdict.set_by),
        made_at=rfc3339(now),
        last_activity=rfc3339(evidence.last_activity),
        last_session=rfc3339(evidence.last_session),
        origin=card.Origin(generator=f"pensieve {VERSION}"),
        core=card.Core(
            problem=standing.request or description,
            goal=story.title,
            state=verdict.why,
            next=next_step,
            question=evidence.question,
            as_of=rfc3339(evidence.last_activity),
        ),
        since_last_session=list(_since(evidence)),
        outdated=list(_outdated(story, findings)),
        resources=list(resources_of(story, evidence)),
        handoff=card.Handoff(
            next_step,
            [] if has_nothing_to_pick_up else [resume or shell_line(start)],
            [shell_line(["pensieve", "thread", story.id, "--agent"])],
        ),
        last_words=standing.words if story.sessions else description,
        local=card.Local(resume) if resume else None,
        history=[
            card.Change(each.state, rfc3339(each.at), each.set_by, each.reason)
            for each in history[-_MOST_CHANGES:]
        ],
        sessions=list(story.sessions),
        tickets=[ticket.key for ticket in tickets],
        steps=steps,
        folders=[folder for each in findings for folder in each.folders],
        branches=branches,
        pull_requests=[pull for each in findings for pull in _pulls(each)],
        pull_requests_status=_pulls_status(findings),
        ticket_details=[
            card.TicketRecord(t.key, t.status, t.title, t.assignee, t.url) for t in tickets
        ],
        contradictions=[]
        if verdict.state == "complete" and verdict.set_by == "auto"
        else contradictions(evidence, is_running=is_running(evidence, now)),
        agent=story.agent,
        project=ntpath.basename(findings[0].root if findings else story.cwd),
        cwd=story.cwd,
        branch=branches[0].name if branches else standing.branch.removesuffix("HEAD") or trunk,
        cluster=seat,
    )


def timeline(story: Story, evidence: Evidence) -> list[card.Moment]:
    """What the person typed is private."""
    moments = [(ask.time, story.agent, ask.text, True) for ask in story.asks]
    moments += [(d.time, "git", f"Committed: {d.subject or d.name}", False) for d in story.commits]
    private = {each.link for each in evidence.mentions if each.is_private and each.link}
    for link in story.links:
        if link.is_made:
            is_private = link.reach in ("private", "local") or link.place in private
            moments.append((link.time, link.kind, link.title, is_private))
    for pull in (pull for each in evidence.findings for pull in each.pulls):
        moments.append((pull.created, "github", f"Opened #{pull.number}: {pull.title}", False))
        moments.append((pull.closed, "github", f"#{pull.number} was {pull.state}", False))
    return [card.Moment(rfc3339(each[0]), *each[1:]) for each in sorted(moments) if each[0]]


def _pulls_status(findings: Sequence[Findings]) -> Literal["known", "unknown", "none"]:
    found = {each.pulls_status for each in findings}
    return "unknown" if found & {"unknown", "asking"} else "known" if "known" in found else "none"


def _pulls(findings: Findings) -> Iterator[card.Pull]:
    for pull in findings.pulls:
        named = (pull.number, pull.url, pull.title, pull.branch)
        if pull.state == "open" and findings.pulls_status != "known":
            yield card.Pull(*named, "unknown", pull.is_draft, "unknown", "unknown")
        else:
            status = (pull.state, pull.is_draft, pull.checks, pull.review)
            yield card.Pull(*named, *status, list(pull.failing))


def _since(evidence: Evidence) -> Iterator[str]:
    if not (moment := evidence.last_session):
        return
    for findings in evidence.findings:
        for pull in findings.pulls:
            if max(pull.created, pull.closed) > moment:
                yield f"#{pull.number} was {'opened' if pull.state == 'open' else pull.state}."
        for branch in findings.branches:
            if branch.unpulled:
                more = counted(branch.unpulled, "more commit")
                yield f"{branch.remote} has {more} on {branch.name}."
    for ticket in evidence.tickets:
        if ticket.updated > moment:
            yield f"{ticket.key} changed, and is {ticket.status}."


def _outdated(story: Story, findings: Sequence[Findings]) -> Iterator[str]:
    for each in findings:
        yield from each.notes
        for branch in each.branches:
            if branch.status == "unmerged" and branch.behind:
                yield f"{branch.name} is {counted(branch.behind, 'commit')} behind {each.default}."
    if story.is_archived:
        yield "The agent has deleted the transcript, so the session can be forked but not resumed."
