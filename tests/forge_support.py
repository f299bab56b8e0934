"""A repository whose commits an agent makes, and the sink that has their evidence."""

import os
import subprocess
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import count
from uuid import uuid4

from pensieve.evidence.changes import change_of
from pensieve.evidence.forge import gates, landing, reconciling
from pensieve.evidence.forge.auditor import Auditor
from pensieve.evidence.forge.policy import POLICY_FILE, Floor, parse
from pensieve.evidence.forge.repository import open_repository
from pensieve.evidence.forge.writing import Writer
from pensieve.evidence.format import bodies
from pensieve.evidence.format.authorizations import Request, authorize
from pensieve.evidence.format.keys import Signer
from pensieve.evidence.format.records import Kind
from pensieve.evidence.ports import Caller, Role
from pensieve.evidence.verify.examiner import Examiner
from pensieve.evidence.verify.trust import Trust

from evidence_support import FORGE, READER, REPOSITORY, Script, scripted_run
from support import git, make_repo, write

ON_A_FOLDER = "[require]\nconforming = false\n"
ZERO = "0" * 40
LINES = "".join(f"line {number}\n" for number in range(30))


def codes(found):
    return [each.code for each in found.problems]


def findings(report):
    return [each.finding.finding for each in report.findings if each.is_new]


def ssh_key(file):
    """Returns its line for `allowed_signers`."""
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", file], check=True)
    return f"test@example.invalid {file.with_suffix('.pub').read_text().strip()}"


class Shop:
    """`main` has the epoch, and then an agent's commit of the policy."""

    def __init__(self, folder, sink, policy=""):
        self.sink, self.floor, self.keys, self.later = sink, ON_A_FOLDER, (), timedelta()
        self.root = make_repo(folder, {"cart.py": LINES})
        self.git("remote", "add", "origin", f"https://{REPOSITORY}.git")
        self.epoch, self._numbers = self.head(), count(1)
        self.set_policy(policy)

    def git(self, *arguments):
        return git(self.root, *arguments)

    def head(self, name="HEAD"):
        return self.git("rev-parse", name)

    def set_policy(self, text):
        return self.agent({POLICY_FILE: f'epoch = "{self.epoch}"\n{text}'})

    def commit(self, files=None, *options, message=None):
        number = next(self._numbers)
        write(self.root, files or {f"file-{number}.py": f"# {uuid4()}\n"})
        self.git("add", "-A")
        self.git("commit", "-q", "-m", message or f"Change {number}", *options)
        return self.head()

    def signed(self, key, files=None, *options):
        self.git("config", "gpg.format", "ssh")
        return self.commit(files, f"-S{key}", *options)

    def change(self, sha):
        return change_of(str(self.root), sha)

    def record(self, sha, **options):
        scripted_run(f"run-{uuid4()}", self.change(sha), **options).send(self.sink)
        return sha

    def agent(self, files=None, **options):
        return self.record(self.commit(files), **options)

    def claim(self, relation, sha, *sources, is_sealed=False):
        said = bodies.Derivation(relation=relation, commit=self.change(sha), sources=sources)
        script = Script(f"run-{uuid4()}").start().add(Kind.DERIVATION, said)
        (script.commit(said.commit) if is_sealed else script).end().send(self.sink)

    def branch(self, name="topic"):
        self.git("checkout", "-q", "-B", name, "main")

    def on_main(self):
        self.git("checkout", "-q", "main")
        return self.head()

    def squash(self, name="topic", files=None, message="Add the feature"):
        self.on_main()
        self.git("merge", "-q", "--squash", name)
        write(self.root, files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "-m", message)
        return self.head()

    def break_glass(self, *shas):
        until = datetime.now(UTC) + timedelta(hours=1)
        request = Request(
            operation="break-glass",
            reason="The shop is down",
            until=until,
            repository=REPOSITORY,
            commits=shas,
        )
        person = Caller("person:on-call", Role.READER, None, "127.0.0.1")
        self.sink.perform(
            person, request, authorize(request, person.identity, Signer(os.urandom(32)))
        )

    def clone(self, folder):
        """It has `main`, and no object that only another branch had."""
        git(self.root, "clone", "-q", "--no-local", "--single-branch", "-b", "main", ".", folder)
        return folder

    @contextmanager
    def auditor(self, root=None, before=None):
        now = datetime.now(UTC) + self.later
        examiner = Examiner(self.sink.source(READER), Trust(self.keys), now)
        with open_repository(str(root or self.root), REPOSITORY, "main") as repository:
            floor = parse(self.floor.encode(), Floor, "The floor")
            update = before and gates.Update("refs/heads/main", before, before)
            yield Auditor(
                repository, examiner, floor, update and landing.policy_commit(repository, update)
            )

    def verdict(self, sha, root=None):
        with self.auditor(root) as auditor:
            return auditor.commit(sha).commits[-1]

    def pull_request(self, head="topic", **options):
        with self.auditor() as auditor:
            return gates.pull_request(auditor, head, **options)

    def land(self, before, after="main", ref="main", root=None, **options):
        with self.auditor(root, before if ref == "main" else None) as auditor:
            update = landing.update_of(auditor.repository, ref, before, after)
            return landing.record_landing(
                auditor, self.writer(auditor), update, "merger", **options
            )

    def reconcile(self, root=None, **options):
        with self.auditor(root) as auditor:
            return reconciling.reconcile(auditor, self.writer(auditor), **options)

    def landings(self, ref="refs/heads/main"):
        with self.auditor() as auditor:
            return auditor.ledger.landings(ref)

    def writer(self, auditor):
        return Writer(self.sink.intake(FORGE), FORGE.identity, REPOSITORY, auditor.rules)
