"""The steps between a thread and Closed. None of them can lose work."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from pensieve.core.quoting import shell_line
from pensieve.core.text import counted
from pensieve.sources.github import PullRequest
from pensieve.threads.evidence import Branch, Evidence, Findings, Folder

Who = Literal["you", "agent", "tracker"]

_DOUBTS_NAMED = 3


class Step(Struct, frozen=True, omit_defaults=True):
    action: str
    text: str
    who: Who
    target: str
    """The folder, branch, pull request or ticket that it acts on."""
    fact: str = ""
    """What is so now, and keeps the thread from closing. Empty for a step that follows another."""
    command: str = ""
    leaves_machine: bool = False


def steps_left(evidence: Evidence) -> list[Step]:
    if evidence.is_closed:
        return []
    steps = [step for findings in evidence.findings for step in steps_in(findings)]
    steps += [step for findings in evidence.findings for step in _recovery(findings)]
    for ticket in evidence.tickets:
        if not (evidence.last_session or evidence.findings):
            text = f"Start {ticket.key} in a worktree"
            command = shell_line(["pensieve", "start", ticket.key])
            steps.append(Step("start", text, "agent", ticket.key, command=command))
        # No tracker would ever close a ticket that is known only by its key.
        if ticket.source and not ticket.is_done:
            text, fact = f"Mark {ticket.key} done", f"{ticket.key} is {ticket.status}"
            if ticket.is_dormant:
                fact = f"{ticket.key} was {ticket.status} when its connection was last on"
            steps.append(Step("close_ticket", text, "tracker", ticket.key, fact, "", True))
    return steps


def reminders(evidence: Evidence) -> list[Step]:
    """What the session left in the air. These hold no thread open."""
    asked = [Step("answer", "Answer the session's question", "you", "session")]
    todos = [Step("todo", f"Finish: {todo}", "agent", "session") for todo in evidence.todos]
    return (asked if evidence.question else []) + todos


def steps_in(findings: Findings) -> Iterator[Step]:
    root, remote = findings.root, findings.remote
    for folder in findings.folders:
        yield from _in_folder(folder)
    for stash in findings.stashes:
        command = _git(root, "stash", "show", "-p", "--include-untracked", stash)
        text = f"Apply or drop the stash {stash[:7]}"
        yield Step("unstash", text, "you", stash, "some of its edits are in a stash", command)
    for each in findings.stranded:
        where = "on a detached HEAD" if each.folder else "on no branch"
        fact = f"{counted(each.count, 'commit')} {where} did not land"
        text = f"Put {each.sha[:7]} on a branch, or set the thread aside"
        command = _git(root, "branch", f"rescue-{each.sha[:7]}", each.sha)
        yield Step("restore", text, "you", each.sha, fact, command)
    dirty = {folder.branch for folder in findings.folders if folder.uncommitted_count}
    for branch in findings.branches:
        yield from _on_branch(branch, findings, branch.name in dirty)
    named = {branch.name for branch in findings.branches}
    for pull in findings.pulls:
        if pull.state == "open" and pull.branch not in named:
            yield from _for_pull(pull, findings)
    to_push = (dirty - named - {""}) if remote else set()
    for name in sorted(to_push.union(findings.unpublished)):
        fact = f"its work is in {name}, which is not pushed" if name in findings.unpublished else ""
        yield from _reconcile(name, findings)
        command = _git(root, "push", "--", remote, _refspec(name))
        yield Step("push", f"Push {name} to {remote}", "agent", name, fact, command, True)
    if doubts := findings.doubts:
        more = [f"{len(doubts) - _DOUBTS_NAMED} more like that"] * (len(doubts) > _DOUBTS_NAMED)
        fact = "; ".join([*doubts[:_DOUBTS_NAMED], *more])
        yield Step("check", "Check what became of the work, then set the state", "you", root, fact)
    if findings.pulls_status == "asking" and findings.branches:
        yield Step("wait", "Wait for GitHub's answer", "tracker", root, "GitHub is being asked")


def _recovery(findings: Findings) -> Iterator[Step]:
    """It names a fact only for a thread that those edits already keep from closing."""
    if lost := findings.recoverable:
        files = lost.paths[0] if len(lost.paths) == 1 else counted(len(lost.paths), "file")
        fact = f"its edits to {files} are in no commit, stash or working tree"
        text = f"Recover the lost edits to {files}, or set the thread aside"
        command = shell_line(["pensieve", "lost", f"--session={lost.session}"])
        yield Step("recover", text, "you", "session", fact * bool(findings.lost), command)


def _git(folder: str, *words: str) -> str:
    return shell_line(["git", "-C", folder, *words])


def _refspec(branch: str) -> str:
    """A name that starts with + would force the push."""
    return branch if branch[0].isalnum() else f"refs/heads/{branch}"


def _reconcile(branch: str, findings: Findings) -> Iterator[Step]:
    if branch in findings.diverged:
        text = f"Reconcile {branch} with the remote's, which has commits that it lacks"
        yield Step("reconcile", text, "agent", branch)


def _in_folder(folder: Folder) -> Iterator[Step]:
    command = _git(folder.path, "status")
    if folder.operation:
        text, fact = f"Finish the {folder.operation}", f"a {folder.operation} is in progress"
        yield Step("continue", text, "agent", folder.path, fact, command)
    if count := folder.uncommitted_count:
        where = " on a detached HEAD" if folder.is_detached else ""
        text = f"Commit {folder.uncommitted[0] if count == 1 else counted(count, 'file')}"
        fact = counted(count, "uncommitted file") + where
        yield Step("commit", text, "agent", folder.path, fact, command)


def _on_branch(branch: Branch, findings: Findings, is_dirty: bool) -> Iterator[Step]:
    name, root, remote = branch.name, findings.root, branch.remote or findings.remote
    pulls = [pull for pull in findings.pulls if pull.branch == name]
    pull = next((each for each in pulls if each.state == "open"), None)
    if branch.status == "deleted" and not pull:
        if not findings.stranded:
            fact = f"{name} was deleted, and nothing shows that its work landed"
            yield Step(
                "check", f"Check what became of {name}, then set the state", "you", name, fact
            )
        return
    if branch.status == "empty" and not (is_dirty or pull):
        if not (findings.stranded or findings.stashes):
            text = f"Go on with {name}, or set the thread aside"
            yield Step("check", text, "you", name, f"{name} has no commits of its own")
        return
    if branch.status in ("landed", "given_up") and not is_dirty:
        # What GitHub last said of it may be old, and git's proof is not.
        if pull and findings.pulls_status == "known":
            text = f"Close #{pull.number}, since its work has landed"
            yield Step("close_pr", text, "you", pull.url, f"#{pull.number} is open", "", True)
        return
    if remote and (is_dirty or (branch.is_local and (branch.unpushed or not branch.remote))):
        fact = f"{counted(branch.unpushed, 'commit')} not pushed" if branch.unpushed else ""
        text = f"Push {name} to {remote}"
        if branch.is_upstream_gone:
            fact = f"{name} was deleted on the remote, and nothing shows that it landed"
            text += " again, unless it has landed"
        yield from _reconcile(name, findings)
        command = _git(root, "push", "-u", "--", remote, _refspec(name))
        yield Step("push", text, "agent", name, fact, command, True)
    if pull:
        yield from _for_pull(pull, findings)
        return
    default = findings.default or "the default branch"
    fact = f"{name} is not merged into {default}" if branch.status == "unmerged" else ""
    if pulls and fact:
        fact = f"{name} has commits that #{pulls[0].number} ({pulls[0].state}) is not known to have"
    if findings.github:
        command = shell_line(["gh", "pr", "create", "-R", findings.github, f"--head={name}"])
        unless = "" if findings.pulls_status == "known" else ", unless it has one"
        text = f"Open a pull request for {name}{unless}"
        yield Step("open_pr", text, "agent", name, "", command, True)
    yield Step("merge", f"Merge {name} into {default}", "you", name, fact, "", bool(remote))


def _for_pull(pull: PullRequest, findings: Findings) -> Iterator[Step]:
    name, url = f"#{pull.number}", pull.url

    def step(action: str, text: str, who: Who, fact: str, verb: str = "") -> Step:
        command = shell_line(["gh", "pr", verb, "--", url]) if verb else ""
        return Step(action, text, who, url, fact, command, leaves_machine=True)

    if findings.pulls_status != "known":
        fact = f"{name} was open, and its state is now unknown"
        yield step("merge", f"Merge {name}, if it is still open", "you", fact, "view")
        return
    if pull.checks == "failing":
        text = f"Fix the failing checks of {name}: {', '.join(pull.failing[:3])}"
        yield step("fix_checks", text, "agent", "checks are failing", "checks")
    elif pull.checks == "pending":
        yield step("wait_checks", f"Wait for the checks of {name}", "tracker", "", "checks")
    if pull.is_draft:
        yield step("ready", f"Mark {name} ready for review", "agent", "", "ready")
    if pull.review == "changes_requested":
        yield step("address_review", f"Address the review of {name}", "agent", "changes are asked")
    elif pull.review == "review_required":
        yield step("review", f"Get {name} reviewed", "you", "")
    approved = " and approved" if pull.review == "approved" else ""
    yield step("merge", f"Merge {name}", "you", f"{name} is open{approved}", "merge")
