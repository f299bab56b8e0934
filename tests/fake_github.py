"""GitHub on a Unix socket: GraphQL as far as `gh pr list` uses it, and issues by REST."""

import json
import os
import shlex
import shutil
import subprocess
import tempfile
import threading
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingUnixStreamServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from rig.programs import FOLDER
from support import need

GH = FOLDER / "gh"
VERSION = "2.102.0"
_MOST_IN_A_PAGE = 100
_MOST_FOUND = 1000


def install():
    if not list(GH.glob(f"conda-meta/gh-{VERSION}-*.json")):
        create = ["micromamba", "create", "-y", "-q", "-p", GH, "-c", "conda-forge"]
        subprocess.run([*create, f"gh={VERSION}"], check=True)


class GitHub:
    """Points the real gh at itself, through the environment."""

    def __init__(self, monkeypatch):
        if not (GH / "bin/gh").exists():
            message = "gh is not installed: run `PYTHONPATH=tests python -m fake_github`"
            (pytest.fail if os.environ.get("CI") else pytest.skip)(message)
        need("unshare")
        self.pulls, self.requests, self.status, self.times_out_on_checks = [], [], 200, False
        self.issues, self.lists, self.gets = [], {}, []
        # A socket's path may have only about a hundred bytes.
        self._folder = Path(tempfile.mkdtemp(prefix="gh"))
        self._server = ThreadingUnixStreamServer(str(self._folder / "s"), _Handler)
        self._server.github = self
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        (self._folder / "config.yml").write_text(
            f'version: "1"\nhttp_unix_socket: {self._folder / "s"}\n'
        )
        # With no network at all, since a socket in the file system still reaches us.
        unshare = [shutil.which("unshare"), "--net", *(["-r"] if os.geteuid() else [])]
        isolated = shlex.join([*unshare, str(GH / "bin/gh")])
        (self._folder / "gh").write_text(f'#!/bin/sh\nexec {isolated} "$@"\n')
        (self._folder / "gh").chmod(0o755)
        self.environment = {
            "GH_CONFIG_DIR": str(self._folder),
            "GH_TOKEN": "dummy",
            "PATH": f"{self._folder}{os.pathsep}{os.environ['PATH']}",
        }
        for name, value in self.environment.items():
            monkeypatch.setenv(name, value)

    def close(self):
        self._server.shutdown()
        self._server.server_close()
        shutil.rmtree(self._folder)

    def open(self, branch, head, checks=(), **fields):
        number = len(self.pulls) + 1
        contexts = {"nodes": list(checks), "pageInfo": {"hasNextPage": False}}
        rollup = {"contexts": contexts} if checks else None
        pull = {
            "number": number,
            "url": f"https://github.com/team/shop/pull/{number}",
            "title": f"About {branch}",
            "state": "OPEN",
            "isDraft": False,
            "headRefName": branch,
            "headRefOid": head,
            "baseRefName": "main",
            "headRepositoryOwner": {"id": "O", "login": "team"},
            "isCrossRepository": False,
            "mergeCommit": None,
            "reviewDecision": None,
            "createdAt": "2020-01-01T00:00:00Z",
            "closedAt": None,
            "statusCheckRollup": {"nodes": [{"commit": {"statusCheckRollup": rollup}}]},
        }
        self.pulls.append(pull | fields)
        return self.pulls[-1]

    def answer(self, request):
        self.requests.append(request)
        query, variables = request["query"], request["variables"]
        assert query.lstrip().startswith(("query", "fragment")), "only reads are expected"
        if self.status != 200:
            return self.status, {"message": "Bad credentials"}
        if self.times_out_on_checks and "statusCheckRollup" in query:
            return 502, {"message": "We couldn't respond to your request in time."}
        if (limit := variables["limit"]) > _MOST_IN_A_PAGE:
            return 200, {"errors": [{"type": "EXCESSIVE_PAGINATION", "message": "Too many."}]}
        found = [
            {name: value for name, value in pull.items() if name in query}
            for pull in reversed(self.pulls)
            if pull["state"] in variables["state"]
            and variables.get("headBranch") in (None, pull["headRefName"])
        ]
        start = int(variables.get("endCursor") or 0)
        page = {"hasNextPage": start + limit < len(found), "endCursor": str(start + limit)}
        pulls = {"totalCount": len(found), "nodes": found[start : start + limit], "pageInfo": page}
        return 200, {"data": {"repository": {"pullRequests": pulls}}}

    def involve(self, number, title, updated, *, pull=False, **fields):
        """Adds what a search finds. Its comments and reviews go in `lists`, by their path."""
        issue = {
            "id": number,
            "number": number,
            "title": title,
            "html_url": f"https://github.com/team/shop/{'pull' if pull else 'issues'}/{number}",
            "state": "open",
            "updated_at": updated,
            "user": {"login": "dana"},
            "comments": 0,
            **({"pull_request": {"merged_at": None}} if pull else {}),
        }
        self.issues.append(issue | fields)

    def get(self, path, query):
        self.gets.append((path, query))
        if self.status != 200:
            return self.status, {"message": "API rate limit exceeded for user ID 1."}
        if path == "/user":
            return 200, {"login": "dana"}
        size = int(query["per_page"])
        start = (int(query.get("page", 1)) - 1) * size
        if path != "/search/issues":
            return 200, self.lists.get(path, [])[start : start + size]
        if start >= _MOST_FOUND:
            return 422, {"message": "Only the first 1000 search results are available"}
        found = [
            issue
            for issue in sorted(self.issues, key=lambda issue: issue["updated_at"])
            if ("pull_request" in issue) == ("is:pr" in query["q"])
            and issue["updated_at"] >= query["q"].partition("updated:>=")[2]
        ]
        page = found[start : start + size]
        return 200, {"total_count": len(found), "incomplete_results": False, "items": page}


def check_run(name, conclusion):
    status = "COMPLETED" if conclusion else "IN_PROGRESS"
    return {"__typename": "CheckRun", "name": name, "status": status, "conclusion": conclusion}


def commit_status(context, state):
    return {"__typename": "StatusContext", "context": context, "state": state}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self._send(*self.server.github.answer(request))

    def do_GET(self):
        url = urlsplit(self.path)
        self._send(*self.server.github.get(url.path, dict(parse_qsl(url.query))))

    def _send(self, status, answer):
        body = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    install()
