"""What a thread says of the evidence for its commits."""

import json

import jsonschema
import pytest
from bs4 import BeautifulSoup
from msgspec import to_builtins

from pensieve.app.views import Caller
from pensieve.evidence.changes import change_of
from pensieve.evidence.format.bodies import Gap
from pensieve.evidence.format.log import block_key
from pensieve.threads.card import CoveredCommit, json_schema
from pensieve.threads.coverage import Claims, coverage_of
from pensieve.threads.trace import Deed

from evidence_support import Script, running_sink
from support import write
from workshop import Shop, listed

ALL = Caller("all")
TAG = "<img src=x onerror=alert(1)>"
A, B = "a" * 40, "b" * 40
LOSS = (Gap(missing="tool-call", reason="The spool was full."),)


class Index:
    def __init__(self, claims):
        self._commits = [CoveredCommit(*each) for each in claims]

    def claims(self, shas, sessions):
        return Claims(self._commits, conforming=True)


@pytest.mark.parametrize(
    ("printed", "claims", "statuses"),
    [
        (["aaaaaaa", "bbbbbbb"], [(A, "sealed")], ["sealed", "none"]),
        (["aaaaaaa"], [(A, "imported"), (A, "sealed"), (A, "derived")], ["sealed"]),
        (["aaaaaaa"], [(A, "imported"), (A, "failed-evidence")], ["failed-evidence"]),
        (["", ""], [(A, "sealed"), (B, "incomplete")], ["sealed", "incomplete"]),
        (["", "aaaaaaa"], [(A, "sealed")], ["none", "sealed"]),
        (["", ""], [(A, "sealed")], ["unknown", "unknown"]),
        ([""], [(A, "sealed"), (B, "sealed")], ["unknown"]),
    ],
)
def test_commits_are_matched_by_what_git_printed_and_never_by_a_guess(printed, claims, statuses):
    deeds = [Deed(0, "commit", "", "", "main", name) for name in printed]
    assert [each.status for each in coverage_of(deeds, [], Index(claims)).commits] == statuses


def committing(home, *subjects):
    """A session, and the change that each of its commits made."""
    session, changes = Shop(home).session(branch="cart"), []
    for number, subject in enumerate(subjects):
        session.write(f"part{number}.py").commit(subject)
        changes.append(change_of(str(session.folder), session.sha))
    return session.end(), changes


def only_thread(app):
    app.inner.setup.start("threads")
    [card] = listed(app)
    assert "coverage" not in card
    return app.inner.threads.thread(card["id"], ALL)


def test_someone_who_keeps_no_evidence_sees_none_and_gets_no_store(app, home):
    committing(home, "work")
    assert only_thread(app).coverage is None
    assert not (app.data / "evidence").exists()


def test_each_commit_has_the_status_of_its_evidence(app, home):
    _, (sealed, failed, holed, _) = committing(home, TAG, "second", "third", "fourth")
    sink = app.inner.commons.evidence.sink()
    Script("good").start().command("pytest").commit(sealed).end().send(sink)
    Script("lossy").start(install_scope="user").commit(failed, LOSS).end(LOSS).send(sink)
    script = Script("holed").start().command("pytest").commit(holed).end()
    del script.submissions[1]
    script.send(sink)

    thread = only_thread(app)
    assert [(c.status, c.run, c.authoritative) for c in thread.coverage.commits] == [
        ("sealed", "good", True),
        ("failed-evidence", "lossy", False),
        ("incomplete", "holed", True),
        ("none", "", False),
    ]
    assert (thread.coverage.commits[0].sha, thread.coverage.conforming) == (sealed.sha, False)
    jsonschema.validate(json.loads(json.dumps(to_builtins(thread))), json_schema())


def test_a_damaged_store_leaves_every_commit_unknown(app, home):
    committing(home, "work")
    write(app.data / "evidence/store", {block_key(0): "not a block"})
    coverage = only_thread(app).coverage
    assert [each.status for each in coverage.commits] == ["unknown"]
    assert "damaged" in coverage.problem


@pytest.mark.slow
def test_the_command_the_agent_and_the_page_have_it_but_not_a_shared_copy(cli, home):
    session, (sealed, _) = committing(home, TAG, "second")
    with running_sink(cli.data) as sink:
        Script().start().commit(sealed).end().send(sink)
    cli.json("setup", "threads")
    cli.json("sync")
    said = cli.run("thread", session.id).stdout
    assert f"{sealed.sha[:7]}  sealed  {TAG}" in said
    assert "none  second" in said
    assert "non-conforming" in said
    for_agent = cli.run("thread", session.id, "--agent").stdout
    assert f"Evidence (non-conforming store): {sealed.sha[:10]} sealed" in for_agent

    cli.run("thread", session.id, "-o", "thread.html")
    page = BeautifulSoup((home / "thread.html").read_text(), "html.parser")
    rows = page.find("h3", string="Evidence").find_next("ul")
    assert (TAG in rows.text, rows.img) == (True, None)
    assert "coverage" not in cli.json("thread", session.id, "--share")
