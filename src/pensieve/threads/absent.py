"""What can still be said of work in a clone that is gone, or that git cannot read."""

from collections.abc import Iterable

from pensieve.threads.clone import is_long_lived
from pensieve.threads.evidence import Branch, Findings, Folder
from pensieve.threads.inquiry import GitHub, pulls_status
from pensieve.threads.pulls import ended, proof_by, pulls_of
from pensieve.threads.work import Home, Work


def unreadable(home: Home, work: Work, reason: str) -> Findings:
    folders = tuple(Folder(root, is_worktree=root != home.root) for root in work.checkouts)
    return Findings(home.root, home.repo, folders=folders, doubts=(reason.rstrip("."),))


def gone(home: Home, work: Work, github: GitHub, long_lived: Iterable[str]) -> Findings:
    """It is done only if the session's last commit reached the remote, and ended there."""
    names = [name for name in work.branches if not is_long_lived(name, long_lived)]
    known = github.pulls.known if github.pulls else ()
    pulls = {name: pulls_of(known, (name,), (), (), work.started) for name in names}
    proofs = {}
    for name in work.branches:
        last = next((each for each in reversed(work.commits) if each.branch == name), None)
        edits = (each for each in work.edits.values() if each.branch in (name, "") and each.lines)
        if not last or any(each.time > last.time for each in edits):
            continue
        is_pushed = work.pushes.get(name, -1) >= last.time
        if name not in pulls and is_pushed:
            proofs[name] = f"the session pushed its commits to {name}"
        for pull in ended(pulls.get(name, ()))[:1]:
            if (last.name and pull.head.startswith(last.name)) or (
                is_pushed and pull.closed >= last.time
            ):
                proofs[name] = proof_by(pull)
    is_done = bool(proofs) and proofs.keys() == work.branches.keys()
    status, notes = pulls_status(github, names) if names else ("none", ())
    root = next(iter(work.checkouts), home.root)
    return Findings(
        root=home.root,
        repo=home.repo,
        github=github.repo,
        folders=tuple(Folder(each, exists=False) for each in work.checkouts),
        branches=tuple(Branch(name, "landed") for name in names if name in proofs),
        pulls=tuple(pull for each in pulls.values() for pull in each),
        pulls_status=status,
        proofs=tuple(proofs.values()),
        doubts=()
        if is_done
        else (f"the folder {root} is gone, and nothing shows that its work landed",),
        notes=(*notes, f"The folder {root} is gone."),
        subjects=tuple(each.subject for each in work.commits if each.subject),
    )
