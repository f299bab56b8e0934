"""The two ways to end a thread: ship its work, or discard it. An agent carries either out."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from pensieve.core.text import counted
from pensieve.threads.evidence import Evidence, Findings
from pensieve.threads.steps import Step, steps_left


def ship_plan(evidence: Evidence) -> list[Step]:
    return [
        step for step in steps_left(evidence) if step.action not in ("wait", "start", "recover")
    ]


def discard_plan(evidence: Evidence) -> list[Step]:
    """Each step says what it would destroy, and none comes with a command to paste."""
    if evidence.is_closed:
        return []
    steps = [step for findings in evidence.findings for step in _discard(findings)]
    for ticket in evidence.tickets:
        if not ticket.is_done:
            text = f"Mark {ticket.key} cancelled"
            steps.append(Step("cancel_ticket", text, "tracker", ticket.key, leaves_machine=True))
    return steps


def joined(parts: Sequence[Evidence], root: str, branch: str) -> Evidence:
    """Return the evidence of one branch, from the threads that share it, newest first."""
    live = [each for each in parts if not each.is_closed] or parts
    findings = [each for part in live for each in part.findings if each.root == root]
    fullest = max(findings, key=lambda each: sum(f.uncommitted_count for f in each.folders))
    own = replace(
        fullest,
        branches=tuple(each for each in fullest.branches if each.name == branch),
        pulls=tuple(each for each in fullest.pulls if each.branch == branch),
        folders=tuple(each for each in fullest.folders if each.branch == branch),
        left_behind=tuple(each for each in fullest.left_behind if each.branch == branch),
        stranded=tuple(dict.fromkeys(s for each in findings for s in each.stranded)),
        stashes=tuple(dict.fromkeys(s for each in findings for s in each.stashes)),
    )
    return Evidence(
        last_session=max(each.last_session for each in parts),
        is_mid_turn=parts[0].is_mid_turn,
        has_written=True,
        question=parts[0].question,
        todos=parts[0].todos,
        findings=(own,),
        tickets=tuple(dict.fromkeys(ticket for each in parts for ticket in each.tickets)),
        untested=next((each.untested for each in live if each.untested), None),
        is_closed=all(each.is_closed for each in parts),
        mentions=tuple({m.path: m for each in reversed(parts) for m in each.mentions}.values()),
    )


def _discard(findings: Findings) -> Iterator[Step]:
    names = {branch.name for branch in findings.branches}
    for folder in findings.folders:
        if folder.operation:
            yield Step("abort", f"Abort the {folder.operation}", "agent", folder.path)
        if count := folder.uncommitted_count:
            listed = ", ".join(folder.uncommitted) + ", …" * (count > len(folder.uncommitted))
            text = f"Drop the uncommitted changes to {listed}"
            yield Step(
                "drop_changes",
                text,
                "agent",
                folder.path,
                "there is no copy, and edits of yours may be among them",
            )
    for stash in findings.stashes:
        yield Step("drop_stash", f"Drop the stash {stash[:7]}", "agent", stash, "it has no copy")
    for pull in findings.pulls:
        if pull.state == "open":
            text = f"Close #{pull.number} without merging"
            yield Step("close_pr", text, "agent", pull.url, leaves_machine=True)
    for folder in findings.folders:
        if folder.is_worktree and folder.exists and folder.branch in names:
            fact = "its ignored files would go with it"
            yield Step("remove_worktree", "Remove the worktree", "agent", folder.path, fact)
    for branch in findings.branches:
        fact = f"{counted(branch.ahead, 'commit')} did not land" * (branch.status == "unmerged")
        if branch.is_local:
            yield Step("delete_branch", f"Delete {branch.name}", "agent", branch.name, fact)
        if branch.remote:
            text = f"Delete {branch.name} on {branch.remote}"
            yield Step("delete_remote_branch", text, "agent", branch.name, fact, "", True)
    for name in findings.unpublished:
        text, fact = f"Take its unpushed commits out of {name}", "other work may be among them"
        yield Step("undo_commits", text, "you", name, fact)
