"""Connections to `scripted_server`, which a test can change while they run."""

import json
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

from pensieve.app.views import Caller
from pensieve.mcp_client.records import Server

ALL = Caller("all")


def ago(days):
    return datetime.fromtimestamp(time.time() - days * 86_400, UTC).isoformat()


def issue(key, title="Fix the cart", status="Todo", assignee="Ada Quill", days=1, **more):
    return {
        "id": key,
        "title": title,
        "status": status,
        "statusType": "completed" if status == "Done" else "unstarted",
        "assignee": assignee,
        "url": f"https://tracker.example/{key}",
        "updatedAt": ago(days),
        **more,
    }


def note(id, title, text="", days=1, **more):
    url = f"https://chat.example/m/{id}"
    return {"id": id, "title": title, "text": text, "url": url, "updated": ago(days), **more}


def plan(kind="message", tool="list_notes"):
    return json.dumps({"calls": [{"tool": tool, "kind": kind, "cursor_argument": "cursor"}]})


class Service:
    def __init__(self, home, name, **script):
        self.name, self.file = name, home / f"{name}.json"
        self.command = (
            sys.executable,
            "-I",
            "-S",
            str(Path(__file__).with_name("scripted_server.py")),
            str(self.file),
        )
        self.set(**script)

    def set(self, **script):
        (draft := self.file.with_suffix(".draft")).write_text(json.dumps(script))
        draft.replace(self.file)

    def add_to(self, app):
        app.inner.registry.add(self.name, Server(command=self.command))
        return self

    def calls(self, tool=None):
        log = self.file.with_suffix(".calls")
        calls = map(json.loads, log.read_text().splitlines() if log.exists() else ())
        return [each for each in calls if tool in (None, each["tool"])]


def connected(app, home, name, kind="message", **script):
    """Add a server, give it a plan if it needs one, and wait for its first collection."""
    service = Service(home, name, **script).add_to(app)
    app.inner.collector.wait()
    if "issues" not in script:
        (job,) = plan_jobs(app)
        app.inner.work.desk.submit(job.id, plan(kind), ALL)
        app.inner.collector.wait()
    assert state(app, name).state == "ok", state(app, name)
    return service


def plan_jobs(app):
    return [
        job for job in app.inner.work.desk.pending(ALL, 5).jobs if job.kind == "connection_plan"
    ]


def state(app, name):
    return app.inner.collector.state(name)
