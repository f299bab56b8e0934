"""Pull requests, through the user's own `gh`. It is only ever asked to list them."""

import os
import re
import subprocess
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any, Literal

import msgspec
from msgspec import Struct

from pensieve.core.programs import run
from pensieve.sources.git.checkout import normalise_remote

TIMEOUT_SECONDS = 30
NEEDS_SIGN_IN = 4

Checks = Literal["passing", "failing", "pending", "none", "unknown"]

_FIELDS = (
    "number,url,title,state,isDraft,headRefName,headRefOid,baseRefName,headRepositoryOwner,"
    "isCrossRepository,mergeCommit,reviewDecision,createdAt,closedAt"
)
_CHECKS = "statusCheckRollup"
_REPO = re.compile(r"([^/]+)/(\w[\w.-]*/[\w.-]+)", re.ASCII)
_GITHUB_OVER_SSH = re.compile(r"ssh\.github\.com|github\.com[-_][\w-]+")
_FAILED = {"FAILURE", "ERROR", "TIMED_OUT", "CANCELLED", "ACTION_REQUIRED", "STARTUP_FAILURE"}
_PASSED = {"SUCCESS", "NEUTRAL", "SKIPPED"}
_QUIET = {
    "GH_PROMPT_DISABLED": "1",
    "GH_NO_UPDATE_NOTIFIER": "1",
    "GH_NO_EXTENSION_UPDATE_NOTIFIER": "1",
    "GH_TELEMETRY": "false",
    "NO_COLOR": "1",
}
_DECORATING = ("GH_FORCE_TTY", "CLICOLOR_FORCE", "GH_DEBUG", "DEBUG")


class GhError(Exception):
    """Its text finishes the sentence "Pull requests are unknown: …"."""


class PullRequest(Struct, frozen=True):
    number: int
    url: str
    state: Literal["open", "merged", "closed"]
    branch: str
    head: str = ""
    title: str = ""
    base: str = ""
    is_draft: bool = False
    fork_owner: str | None = None
    """Set when the branch is in another repo, where its name says nothing about ours."""
    merge_commit: str = ""
    checks: Checks = "unknown"
    failing: tuple[str, ...] = ()
    review: str = "none"
    """`approved`, `changes_requested`, `review_required` or `none`."""
    created: float = 0.0
    closed: float = 0.0


def github_repo(urls: Iterable[str], other_hosts: Iterable[str]) -> str:
    """Return `host/owner/name` for the first remote on a known host.

    Any other host is left alone, since gh would send it the user's enterprise token.
    """
    hosts = {
        "github.com",
        *(each.lower() for each in (os.environ.get("GH_HOST", ""), *other_hosts)),
    }
    for url in urls:
        if match := _REPO.fullmatch(normalise_remote(url) or ""):
            host = "github.com" if _GITHUB_OVER_SSH.fullmatch(match[1]) else match[1]
            if host in hosts:
                return f"{host}/{match[2]}"
    return ""


def quiet_environment() -> dict[str, str]:
    return {k: v for k, v in os.environ.items() if k not in _DECORATING} | _QUIET


def list_pulls(repo: str, limit: int, *, head: str = "", checks: bool = True) -> list[PullRequest]:
    """Return a repo's latest pull requests in any state, newest first."""
    fields = f"{_FIELDS},{_CHECKS}" if checks else _FIELDS
    command = ["gh", "pr", "list", "-R", repo, "--state", "all", "--limit", str(limit)]
    command += ["--json", fields, *([f"--head={head}"] if head else [])]
    try:
        done = run(command, quiet_environment(), TIMEOUT_SECONDS)
    except OSError:
        raise GhError("gh is not installed, or is not on the daemon's PATH") from None
    except subprocess.TimeoutExpired:
        raise GhError(f"gh took over {TIMEOUT_SECONDS} s") from None
    if done.returncode == NEEDS_SIGN_IN:
        raise GhError("gh is not signed in (run `gh auth login`)")
    if done.returncode:
        said = " ".join(done.stderr.decode(errors="replace").split())[:200].rstrip(".")
        raise GhError(f"gh failed ({said or done.returncode})")
    try:
        return [_pull(each) for each in msgspec.json.decode(done.stdout, type=list[dict[str, Any]])]
    except (msgspec.MsgspecError, LookupError, TypeError, ValueError, AttributeError):
        raise GhError("gh's answer is not a list of pull requests") from None


def _pull(record: Mapping[str, Any]) -> PullRequest:
    outcomes = [
        (each.get("name") or each.get("context") or "", each.get("conclusion") or each.get("state"))
        for each in record.get(_CHECKS) or ()
    ]
    failing = [name for name, outcome in outcomes if outcome in _FAILED]
    checks = "passing" if all(outcome in _PASSED for _, outcome in outcomes) else "pending"
    checks = "failing" if failing else checks if outcomes else "none"
    owner = (record.get("headRepositoryOwner") or {}).get("login") or ""
    fields = {
        "number": record["number"],
        "url": record["url"],
        "state": record["state"].lower(),
        "branch": record["headRefName"],
        "head": _commit_id(record.get("headRefOid")),
        "title": record.get("title") or "",
        "base": record.get("baseRefName") or "",
        "is_draft": bool(record.get("isDraft")),
        "fork_owner": owner.lower() if record.get("isCrossRepository") else None,
        "merge_commit": _commit_id((record.get("mergeCommit") or {}).get("oid")),
        "checks": checks if _CHECKS in record else "unknown",
        "failing": list(dict.fromkeys(failing)),
        "review": (record.get("reviewDecision") or "none").lower(),
        "created": _time(record.get("createdAt")),
        "closed": _time(record.get("closedAt")),
    }
    return msgspec.convert(fields, PullRequest)


def _commit_id(text: str | None) -> str:
    return text if text and re.fullmatch("[0-9a-f]{40,64}", text) else ""


def _time(text: str | None) -> float:
    return max(datetime.fromisoformat(text).timestamp(), 0.0) if text else 0.0
