"""From a real archive, into the folder store."""

import shutil

import pytest

from pensieve.core.paths import DataFolder
from pensieve.evidence.collect.courier import Courier
from pensieve.evidence.collect.importing import Choice, Importer, open_archive
from pensieve.evidence.collect.spool import Spool
from pensieve.evidence.format.canonical import canonical, digest_of

from chat import Chat
from spool_support import TOKEN, Store, every_byte
from support import write


def imported(app, choice=None, **options):
    app.inner.sync()
    spool = Spool(DataFolder(app.data))
    with open_archive(spool.data) as archive, Courier(spool) as courier:
        (importer := Importer(archive, courier, choice or Choice())).run(**options)
    assert not importer.waiting
    return importer.counts


def test_a_session_is_imported_once_and_again_when_it_has_grown(threads, home):
    store = Store(threads.data / "evidence/store")
    chat = Chat(home).turn("Fix the cart").save()
    child = chat.subagent().turn("Look around").save()
    Chat(home, cwd="/code/other").turn("Something else").save()
    assert imported(threads, is_dry=True) == {"imported": 3}
    assert not store.records()

    assert imported(threads, Choice(folder="/code/shop")) == {"imported": 2, "not_chosen": 1}
    start, transcript, end = store.records(run := f"import-claude-code-{chat.id}")
    assert {(each.provenance, each.observed) for each in store.records()} == {("imported", False)}
    assert (start.body["origin"], start.body["session"]) == (f"claude-code:{chat.path}", chat.id)
    assert (start.body["install_scope"], start.supersedes) == (None, None)
    assert (store.payload(transcript), end.body["status"]) == (chat.bytes(), "sealed")
    assert store.records(f"import-claude-code-{child.id}")

    assert imported(threads) == {"imported": 1, "unchanged": 2}
    assert (imported(threads), len(store.records())) == ({"unchanged": 3}, 9)

    chat.turn("And the totals").save()
    assert imported(threads, Choice([chat.id[:8]])) == {"superseded": 1, "not_chosen": 2}
    again, transcript, _ = store.records(run)[3:]
    assert (again.attempt, again.supersedes) == (2, digest_of(canonical(start)))
    assert store.payload(transcript) == chat.bytes()


@pytest.mark.slow
def test_what_was_masked_or_forgotten_stays_so(threads, home):
    write(threads.data, {"evidence/capture.toml": "redact.customer = 'CUST-[0-9]+'"})
    chat = Chat(home).turn(f"Use {TOKEN} for CUST-1234").turn("The kumquat merger is off").save()
    doomed = Chat(home).turn("A lychee").save()
    threads.inner.sync()
    threads.inner.forgetting.text("kumquat merger")
    threads.inner.forgetting.session(doomed.id)
    chat.turn("More on the kumquat merger").save()
    assert imported(threads) == {"imported": 1}
    _, transcript, _ = Store(threads.data / "evidence/store").records()
    assert transcript.redactions == ("customer", "forgotten", "token")
    for planted in (TOKEN, "CUST-1234", "kumquat", "lychee"):
        assert planted.encode() not in every_byte(threads.data / "evidence")


@pytest.mark.slow
def test_the_command_imports_what_an_agent_has_deleted_through_the_daemon(cli, home):
    assert "no sessions" in cli.run("evidence", "import").stdout
    chat = Chat(home).turn("Fix the cart").save()
    cli.run("setup", "threads")
    cli.run("sync")
    shutil.rmtree(home / ".claude/projects")
    (run,) = cli.json("evidence", "import")["runs"]
    assert chat.id in run
    assert cli.run("evidence", "import").stdout == "Sessions: 1 imported before.\n"
    assert "no such session" in cli.run("evidence", "import", "zzz").stderr
    assert "intact, not conforming" in cli.run("verify", f"run/{run}").stdout
