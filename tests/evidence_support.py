"""Sinks on a folder and on a real MinIO, and scripted runs to send them."""

import os
import tempfile
import uuid
from contextlib import contextmanager
from datetime import timedelta
from functools import cache
from hashlib import sha1
from pathlib import Path

from pensieve.core.database import open_database
from pensieve.core.paths import DataFolder
from pensieve.core.vault import Vault
from pensieve.evidence.format import bodies
from pensieve.evidence.format.authorizations import Request, authorize
from pensieve.evidence.format.canonical import digest_of
from pensieve.evidence.format.chain import Chain
from pensieve.evidence.format.keys import Signer
from pensieve.evidence.format.records import Environment, Kind
from pensieve.evidence.ports import MOST_AT_ONCE, Accepted, Caller, Role
from pensieve.evidence.sink.opening import open_sink

REPOSITORY = "github.com/acme/shop"
SECRET = "a secret for tests, and long enough to be one"
COLLECTOR = Caller("agent:claude-code@build-7", Role.COLLECTOR, None, "127.0.0.1")
FORGE = Caller("forge:acme/shop", Role.FORGE, None, "127.0.0.1")
READER = Caller("auditor", Role.READER, None, "127.0.0.1")
PERSON = Caller("person:admin", Role.READER, None, "127.0.0.1")


def locked_bucket(minio, monkeypatch):
    """Return the address of an empty store, and point boto3 at its server."""
    name = f"test-{uuid.uuid4().hex}"
    minio.client.create_bucket(Bucket=name, ObjectLockEnabledForBucket=True)
    for variable, value in minio.environment.items():
        monkeypatch.setenv(variable, value)
    return f"s3://{name}/evidence"


@cache
def _empty_database():
    """Migrating takes longer than most tests do."""
    with tempfile.TemporaryDirectory() as folder:
        open_database(f"{folder}/empty.db").dispose()
        return Path(folder, "empty.db").read_bytes()


@contextmanager
def running_sink(folder, place=None, database=None, *, secret=SECRET, **options):
    """The store is `folder/evidence/store` and the index `folder/pensieve.db`, unless given."""
    (data := DataFolder(folder)).create()
    if not (database or os.path.exists(data.database)):
        Path(data.database).write_bytes(_empty_database())
    engine = database or open_database(data.database)
    place = place or os.path.join(data.path, "evidence", "store")
    try:
        sink = open_sink(str(place), engine, Vault(data, engine, secret), **options)
        try:
            yield sink
        finally:
            sink.close()
    finally:
        if not database:
            engine.dispose()


def made_up_change(name, *parents):
    """A commit that no repository has."""
    sha, tree, patch = (sha1(f"{part} {name}".encode()).hexdigest() for part in "stp")
    return bodies.Change(
        sha=sha, tree=tree, parents=parents, patch_id=patch, verbatim_patch_id=patch
    )


class Script:
    """Writes an attempt as a collector would: `Script("r").start().command("ls").end().send(sink)`.

    `options` are those of `Chain`.
    """

    def __init__(self, run="run-1", attempt=1, caller=COLLECTOR, **options):
        defaults = {
            "identity": caller.identity,
            "environment": Environment("ci", "build-7"),
            "policy_digest": digest_of(b"profile"),
            "record_retention": timedelta(days=400),
            "payload_retention": timedelta(days=90),
            "signer": Signer(os.urandom(32)),
            "repository": REPOSITORY,
        }
        self.chain = Chain(run=run, attempt=attempt, **(defaults | options))
        self.caller, self.submissions = caller, []
        self._sent, self._segment, self._required, self._captured = 0, 0, (), set()

    def add(self, kind, body, payload=None, media_type="application/json", **options):
        self.submissions.append(self.chain.add(kind, body, payload, media_type, **options))
        self._captured.add(kind.value)
        return self

    def start(self, required=("session",), **fields):
        self._required = tuple(required)
        defaults = {"harness": "claude-code", "version": "2.1.0", "arguments": ("claude",)}
        defaults |= {"events": ("PostToolUse",), "install_scope": "managed", "managed_only": True}
        start = bodies.SessionStart(required=self._required, **(defaults | fields))
        return self.add(Kind.SESSION, start)

    def command(self, command, output=b"ok\n", succeeded=True):
        call = bodies.ToolCall(tool="Bash", action="command", command=command, succeeded=succeeded)
        return self.add(Kind.TOOL_CALL, call, output, "text/plain")

    def edit(self, path, content=None):
        call = bodies.ToolCall(tool="Edit", action="edit", paths=(path,), succeeded=True)
        return self.add(Kind.TOOL_CALL, call, content or f"edited {path}".encode(), "text/plain")

    def commit(self, change, gaps=()):
        """Seal the records since the last commit. None seals the terminal segment."""
        status = "failed-evidence" if gaps else "sealed"
        seal = bodies.CommitEvidence(commit=change, first=self._segment, status=status, gaps=gaps)
        self.add(Kind.COMMIT_EVIDENCE, seal)
        self._segment = self.chain.sequence
        return self

    def end(self, gaps=(), outcome="exit 0"):
        end = bodies.SessionEnd(
            status="failed-evidence" if gaps else "sealed",
            outcome=outcome,
            required=self._required,
            captured=tuple(sorted(self._captured)),
            gaps=gaps,
        )
        return self.add(Kind.SESSION, end)

    def send(self, sink):
        """Send what is new, all of which must be accepted. Return the last receipt."""
        while some := self.submissions[self._sent : self._sent + MOST_AT_ONCE]:
            receipt = sink.submit(self.caller, some)
            assert all(isinstance(each, Accepted) for each in receipt.outcomes), receipt.outcomes
            self._sent += len(some)
        return receipt


def scripted_run(run="run-1", *changes, **options):
    """A whole attempt, not yet sent, with an edit and a test before each commit."""
    script = Script(run, **options).start(session=f"session-of-{run}")
    for change in changes or [made_up_change(run)]:
        script.edit("cart.py", f"{run} towards {change.sha}".encode())
        script.command("pytest", f"3 passed in {run}\n".encode()).commit(change)
    return script.end()


def perform(sink, operation, run=None, **fields):
    """Have a person ask for custody, a break-glass or a rotation."""
    request = Request(operation=operation, run=run, **({"reason": "Case 12"} | fields))
    return sink.perform(PERSON, request, authorize(request, PERSON.identity, Signer(bytes(32))))
