"""Listings, timelines and payloads, and how far each caller sees."""

from datetime import UTC, datetime, timedelta

import pytest

from pensieve.core.errors import ForbiddenError, InvalidRequestError, NotFoundError
from pensieve.evidence.format import bodies
from pensieve.evidence.format.canonical import digest_of
from pensieve.evidence.format.records import Kind, payload_key, record_key
from pensieve.evidence.sink.listings import Filter
from pensieve.evidence.sink.tip import DamagedStoreError

from evidence_support import (
    COLLECTOR,
    READER,
    REPOSITORY,
    Script,
    made_up_change,
    scripted_run,
)

OTHER = "github.com/acme/other"
GAP = bodies.Gap(missing="model-exchange", reason="Hooks do not see it.")


def names(page):
    return [each.run for each in page.items]


def test_runs_are_filtered_and_paged_while_more_arrive(indexed_sink):
    catalog, now = indexed_sink.catalog(READER), datetime.now(UTC)
    codex = COLLECTOR._replace(identity="agent:codex@build-8")
    Script("old").add(Kind.LOG, {}, at=now - timedelta(days=30)).send(indexed_sink)
    scripted_run("codex", caller=codex).send(indexed_sink)
    scripted_run("other", repository=OTHER).send(indexed_sink)
    first = catalog.runs(Filter(), limit=2)
    scripted_run("newest").send(indexed_sink)
    second = catalog.runs(Filter(), first.cursor, 2)
    assert (names(first), names(second), second.cursor) == (["other", "codex"], ["old"], None)
    assert names(catalog.runs(Filter(identity=codex.identity))) == ["codex"]
    assert names(catalog.runs(Filter(repository=OTHER))) == ["other"]
    assert names(catalog.runs(Filter(until=now))) == ["old"]
    assert names(catalog.runs(Filter(since=now, repository=REPOSITORY))) == ["newest", "codex"]
    assert names(catalog.runs(Filter(identity="\0\ud800"))) == []
    for cursor, limit in ("é", 1), ("AAAA", 1), (None, 0), (None, 201):
        with pytest.raises(InvalidRequestError):
            catalog.runs(Filter(), cursor, limit)


def test_an_attempt_says_how_it_was_collected_and_what_it_lacks(indexed_sink):
    change = made_up_change("fix")
    Script("r", 1).start().command("ls").send(indexed_sink)
    Script("r", 2).start(session="s").commit(change).end().send(indexed_sink)
    Script("r", 3).start(["model-exchange"]).end([GAP]).send(indexed_sink)
    Script("r", 4).start(["patch"]).end().send(indexed_sink)
    Script("r", 5).start(["patch"], observes=("patch",)).end().send(indexed_sink)
    holed = Script("r", 6, provenance="imported").start(install_scope=None).edit("a").end()
    indexed_sink.submit(COLLECTOR, holed.submissions[::-2])
    attempts = indexed_sink.catalog(READER).run("r").attempts
    assert [(each.status, each.holes) for each in attempts] == [
        ("open", 0),
        ("sealed", 0),
        ("failed-evidence", 0),
        ("failed-evidence", 0),
        ("sealed", 0),
        ("incomplete", 1),
    ]
    assert [each.sha for each in attempts[1].commits] == [change.sha]
    assert (attempts[1].harness, attempts[1].install_scope) == ("claude-code", "managed")
    assert attempts[2].gaps == [GAP]
    assert attempts[3].classes == {"session": "present", "patch": "absent"}
    assert (attempts[5].provenance, attempts[5].install_scope) == ("imported", None)
    indexed_sink.rebuild()
    assert indexed_sink.catalog(READER).run("r").attempts == attempts


def test_a_timeline_is_in_the_order_of_the_chain(indexed_sink):
    scripts = [scripted_run("r"), Script("r", 2).start().end()]
    every = [each for script in scripts for each in script.submissions]
    indexed_sink.submit(COLLECTOR, every[::-1])
    catalog, seen, cursor = indexed_sink.catalog(READER), [], None
    for _ in range(3):
        page = catalog.timeline("r", cursor=cursor, limit=3)
        seen, cursor = seen + page.items, page.cursor
    assert ([each.digest for each in seen], cursor) == ([each.digest for each in every], None)
    assert catalog.timeline("r", 2).items == seen[5:]
    assert catalog.timeline("r", 2**70).items == catalog.timeline("r", cursor="_" * 16).items == []
    assert catalog.record(every[2].digest).record["body"]["command"] == "pytest"
    assert catalog.records(Kind.TOOL_CALL).items == seen[1:3]


def test_commits_are_found_by_sha_and_by_session(indexed_sink):
    one, two, amended = map(made_up_change, "abc")
    script = scripted_run("r", one, two)
    derived = bodies.Derivation(relation="amended-from", commit=amended, sources=(two.sha,))
    script.add(Kind.DERIVATION, derived).send(indexed_sink)
    catalog = indexed_sink.catalog(READER)
    found = catalog.commits(sessions=["session-of-r"], shas=[one.sha])
    assert [(each.sha, each.status, each.relation) for each in found] == [
        (one.sha, "sealed", None),
        (two.sha, "sealed", None),
        (amended.sha, None, "amended-from"),
    ]
    assert catalog.commits(shas=[two.sha, "0" * 40]) == [found[1]]
    assert catalog.commits(shas=[two.sha[:7].upper(), one.sha[:6], "\0"]) == [found[1]]


def test_a_payload_comes_with_its_type_lock_and_statement(sink):
    [accepted] = Script().command("ls", b"\xff\0raw").send(sink).outcomes
    read = sink.catalog(READER).payload(digest := digest_of(b"\xff\0raw"))
    assert (read.content, read.media_type) == (b"\xff\0raw", "text/plain")
    assert (read.locator, read.statement) == (payload_key(digest), accepted.statement.decode())
    assert bool(read.locked_until) == sink.conforming


def test_changed_bytes_are_never_served(folder_sink, tmp_path):
    script = Script().command("ls", b"true")
    script.send(folder_sink)
    store, catalog = tmp_path / "sink/evidence/store", folder_sink.catalog(READER)
    (store / payload_key(digest_of(b"true"))).write_bytes(b"false")
    with pytest.raises(DamagedStoreError, match="other bytes"):
        catalog.payload(digest_of(b"true"))
    (store / record_key(script.submissions[0].digest)).write_bytes(b"{}")
    assert [each.record for each in catalog.timeline("run-1").items] == [None]


def test_a_reader_sees_only_its_repositories_and_the_keys(sink):
    scripted_run("own").send(sink)
    hidden = [scripted_run("elsewhere", repository=OTHER)]
    hidden.append(scripted_run("nowhere", repository=None))
    for script in hidden:
        script.send(sink)
    reader = READER._replace(repositories=frozenset({REPOSITORY}))
    catalog, source, size = sink.catalog(reader), sink.source(reader), sink.about().size
    assert names(catalog.runs(Filter(kind=None))) == ["own"]
    assert len(source.entries(["kind:key"], size)) == sink.conforming
    for script in hidden:
        run, call = script.chain.run, sink.catalog(READER).record(script.submissions[1].digest)
        payload = call.storage.payload
        assert source.entries([f"run:{run}"], size) == []
        assert catalog.commits(sessions=[f"session-of-{run}"]) == []
        wanted = [(record_key(call.digest), call.storage.record.version)]
        wanted += [(payload_key(payload.digest), payload.version), ("../../pensieve.db", "1")]
        assert [each.is_present for each in source.fetch(wanted)] == [False] * 3
        assert [each.is_present for each in sink.source(READER).fetch(wanted)] == [
            True,
            True,
            False,
        ]
        for read, name in (
            (catalog.run, run),
            (catalog.timeline, run),
            (catalog.record, call.digest),
            (catalog.payload, payload.digest),
        ):
            with pytest.raises(NotFoundError):
                read(name)


def test_a_collector_reads_nothing(folder_sink):
    for reading in folder_sink.catalog, folder_sink.source:
        with pytest.raises(ForbiddenError):
            reading(COLLECTOR)
