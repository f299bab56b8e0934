"""GitHub through the user's own `gh`, dressed as the tools of GitHub's server. It only GETs."""

import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import urlencode

from pensieve.core.programs import TooMuchOutputError, run
from pensieve.mcp_client.complaints import complaint
from pensieve.mcp_client.records import Reply, ServerError, Tool
from pensieve.sources.connections.items import Collected
from pensieve.sources.connections.reading import collecting
from pensieve.sources.connections.reading.request import Request
from pensieve.sources.connections.recipes.github import SERVER
from pensieve.sources.github import NEEDS_SIGN_IN, TIMEOUT_SECONDS, quiet_environment

MOST_BYTES = 32 << 20

_ENDPOINTS = {
    "get_me": "user",
    "search_issues": "search/issues",
    "search_pull_requests": "search/issues",
    "get_issue_comments": "repos/{owner}/{repo}/issues/{issue_number}/comments",
    "get_pull_request_reviews": "repos/{owner}/{repo}/pulls/{pullNumber}/reviews",
    "get_pull_request_review_comments": "repos/{owner}/{repo}/pulls/{pullNumber}/comments",
}
_PARAMETERS = {
    "query": "q",
    "sort": "sort",
    "order": "order",
    "page": "page",
    "perPage": "per_page",
}


def collect(request: Request, check: Callable[[], None] = lambda: None) -> Iterator[Collected]:
    """`check` comes before each call, and raises if no more are wanted."""
    return collecting.collect(SERVER, _Gh(check), request)


class _Gh:
    def __init__(self, check: Callable[[], None]) -> None:
        self._check = check

    def tools(self) -> Sequence[Tool]:
        return [Tool(name) for name in _ENDPOINTS]

    def call(self, name: str, arguments: Mapping[str, Any]) -> Reply:
        self._check()
        query = {_PARAMETERS[key]: value for key, value in arguments.items() if key in _PARAMETERS}
        path = _ENDPOINTS[name].format_map(arguments)
        command = ["gh", "api", "--method", "GET", f"{path}?{urlencode(query)}".removesuffix("?")]
        try:
            done = run(command, quiet_environment(), TIMEOUT_SECONDS, most_bytes=MOST_BYTES)
        except OSError:
            raise ServerError("unreachable", "gh is not on the daemon's PATH.") from None
        except subprocess.TimeoutExpired:
            raise ServerError("hung", f"gh took over {TIMEOUT_SECONDS} s.") from None
        except TooMuchOutputError:
            raise ServerError("flooded", f"gh gave over {MOST_BYTES >> 20} MB.") from None
        if done.returncode == NEEDS_SIGN_IN:
            raise ServerError("sign_in", "gh is not signed in. Run `gh auth login`.")
        if done.returncode:
            said = " ".join(done.stderr.decode(errors="replace").split())[:300]
            if "HTTP" not in said:
                raise ServerError("unreachable", said or "gh failed, and gave no reason.")
            raise complaint(said, said)
        return Reply(done.stdout.decode(errors="replace"))
