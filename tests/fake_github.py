"""GitHub's GraphQL API on a Unix socket, as far as `gh pr list` uses it."""

import json
import os
import shutil
import subprocess
import tempfile
import threading
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingUnixStreamServer

import pytest

from rig.programs import FOLDER

GH = FOLDER / "gh"
VERSION = "2.102.0"
_MOST_IN_A_PAGE = 100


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
        self.pulls, self.requests, self.status, self.times_out_on_checks = [], [], 200, False
        # A socket's path may have only about a hundred bytes.
        self._folder = Path(tempfile.mkdtemp(prefix="gh"))
        self._server = ThreadingUnixStreamServer(str(self._folder / "s"), _Handler)
        self._server.github = self
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        (self._folder / "config.yml").write_text(
            f'version: "1"\nhttp_unix_socket: {self._folder / "s"}\n'
        )
        (self._folder / "gh").symlink_to(GH / "bin/gh")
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


def check_run(name, conclusion):
    status = "COMPLETED" if conclusion else "IN_PROGRESS"
    return {"__typename": "CheckRun", "name": name, "status": status, "conclusion": conclusion}


def commit_status(context, state):
    return {"__typename": "StatusContext", "context": context, "state": state}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, answer = self.server.github.answer(request)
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
