"""Each way to tamper with a store is caught with its own message, on a folder and on MinIO."""

from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta

import msgspec
import pytest
from sqlalchemy import text

from pensieve.core.database import open_database
from pensieve.evidence.format.log import Block, open_checkpoint, parse_block, seal_checkpoint
from pensieve.evidence.format.records import parse_record, record_key
from pensieve.evidence.sink.objects import Objects
from pensieve.evidence.verify.audit import audit, witness_of
from pensieve.evidence.verify.examiner import Examiner
from pensieve.evidence.verify.reports import report_of
from pensieve.evidence.verify.stored.catalog import Catalog
from pensieve.evidence.verify.stored.source import StoredLog
from pensieve.evidence.verify.trust import Trust
from pensieve.evidence.witnesses import Witness

from evidence_support import READER, Script, made_up_change, perform, scripted_run
from verify_support import Disk, Relay, faults, new_key, verify_source, verify_store


class Scene:
    """`run-1` in three blocks, the last of which has its closing record, and then `run-2`."""

    def __init__(self, sink, place, minio):
        self.sink, self.place, self.disk = sink, place, Disk(place, minio)
        self.s3 = minio and minio.client
        script = Script().start().edit("cart.py")
        script.send(sink)
        script.command("pytest").commit(made_up_change("a")).send(sink)
        script.end().send(sink)
        self.receipt = Witness("the receipt", scripted_run("run-2").send(sink).checkpoint)
        self.trust = Trust(sink.about().keys)
        self.record = record_key(script.submissions[2].digest)
        self.payload = parse_record(script.submissions[2].record).payload.locator
        self.blocks = self.disk.keys("log/")[-4:]

    @contextmanager
    def read(self):
        """As `open_stored`, but with one client, since making one takes longer than a test."""
        with closing(Objects(self.disk.store)) as objects, closing(Catalog(None)) as catalog:
            yield StoredLog(objects, catalog, lambda _: None)

    def verify(self):
        with self.read() as log:
            return verify_source(log, trust=self.trust, damage=log.damage)

    def audit(self, server=None):
        trust = self.trust._replace(checkpoints=witness_of(server)) if server else self.trust
        with self.read() as log:
            examiner = Examiner(log, trust, damage=log.damage)
            return report_of(examiner, audit(log, examiner, server))


@pytest.fixture
def scene(sink, place, request):
    return Scene(sink, place, request.getfixturevalue("minio") if "://" in place else None)


def changed_payload(scene):
    scene.disk.replace(scene.payload, b"no\n")


def removed_payload(scene):
    scene.disk.remove(scene.payload)


def changed_record(scene):
    scene.disk.replace(scene.record, scene.disk.read(scene.record).replace(b"pytest", b"true  "))


def record_removed_from_the_middle(scene):
    scene.disk.remove(scene.record)


def block_removed_from_the_middle(scene):
    scene.disk.remove(scene.blocks[1])


def cut_tail_of_the_run(scene):
    for key in scene.blocks[2:]:
        scene.disk.remove(key)


def cut_tail_of_the_log(scene):
    scene.disk.remove(scene.blocks[3])
    assert scene.verify().intact, "what is left is sound in itself"
    scene.trust = scene.trust._replace(checkpoints=[scene.receipt])


def swapped_statement(scene):
    own, other = (parse_block(scene.disk.read(scene.blocks[at])) for at in (1, 3))
    swapped = Block(own.checkpoint, [other.statements[2], *own.statements[1:]])
    scene.disk.replace(scene.blocks[1], swapped.encode())


def wrong_key(scene):
    scene.trust = Trust([new_key().public])


def delete_marker(scene):
    scene.s3.delete_object(**scene.disk.where(scene.record))


def delete_marker_on_the_log(scene):
    scene.s3.delete_object(**scene.disk.where(scene.blocks[1]))


def second_version(scene):
    scene.s3.put_object(**scene.disk.where(scene.payload), Body=b"no\n")


def stripped_signature(scene):
    block = parse_block(scene.disk.read(scene.blocks[3]))
    bare = seal_checkpoint(open_checkpoint(block.checkpoint)[1], None)
    scene.disk.replace(scene.blocks[3], block._replace(checkpoint=bare).encode())


def shortened_lock(scene):
    soon = datetime.now(UTC) + timedelta(days=2)
    scene.disk.replace(scene.payload, b"ok\n", ObjectLockRetainUntilDate=soon)


def lock_that_can_be_lifted(scene):
    scene.disk.replace(scene.payload, b"ok\n", ObjectLockMode="GOVERNANCE")


def lifted_hold(scene):
    perform(scene.sink, "hold", "run-1")
    assert scene.verify().passed
    version = {"VersionId": scene.disk.version(scene.payload), **scene.disk.where(scene.payload)}
    scene.s3.put_object_legal_hold(**version, LegalHold={"Status": "OFF"})


ON_EITHER = [
    (changed_payload, "changed-payload", "was changed: its bytes now hash to"),
    (removed_payload, "missing-payload", "no custody record disposes of it"),
    (changed_record, "changed-record", "was changed: its bytes now hash to"),
    (record_removed_from_the_middle, "missing-record", "is gone from the store"),
    (block_removed_from_the_middle, "missing-block", "is gone. Nothing from entry"),
    (cut_tail_of_the_run, "unclosed", "no closing record after record 3"),
    (cut_tail_of_the_log, "cut-log", "as the receipt shows"),
    (swapped_statement, "changed-block", "its root is not that of the statements"),
]
ON_A_BUCKET = [
    (wrong_key, "wrong-key", "not the one that you pinned"),
    (delete_marker, "delete-marker", "The record"),
    (delete_marker_on_the_log, "delete-marker", "The log's block"),
    (second_version, "overwritten", "a second version with other bytes"),
    (stripped_signature, "changed-block", "it is not signed by the sink's key"),
    (shortened_lock, "shortened-lock", "though the sink signed for"),
    (lock_that_can_be_lifted, "not-locked", "has no lock"),
    (lifted_hold, "lifted-hold", "has lost its legal hold"),
]


def each_of(table):
    return pytest.mark.parametrize(
        ("tamper", "code", "words"), table, ids=[t[0].__name__ for t in table]
    )


def check_caught(scene, tamper, code, words):
    before = scene.verify()
    assert (before.intact, before.passed, faults(before)) == (True, scene.sink.conforming, [])
    tamper(scene)
    report = scene.verify()
    first = report.problems[0]
    assert (first.code, report.passed) == (code, False)
    assert words in first.message
    assert not getattr(report, first.breaks)
    # Where the log cannot be read to its end, the run's end is not seen either.
    assert set(faults(report)) <= {code, "unclosed" if code.endswith("-block") else code}


@each_of(ON_EITHER)
def test_a_tampering_is_caught(scene, tamper, code, words):
    check_caught(scene, tamper, code, words)
    if code != "unclosed":
        assert code in faults(scene.audit())


@pytest.mark.slow
@each_of(ON_A_BUCKET)
def test_a_tampering_with_a_bucket_is_caught(locked_sink, bucket, minio, tamper, code, words):
    check_caught(scene := Scene(locked_sink, bucket, minio), tamper, code, words)
    assert code in faults(scene.audit())


def test_a_folder_never_passes_for_signed(folder_sink, tmp_path):
    scripted_run().send(folder_sink)
    report = verify_store(tmp_path / "sink/evidence/store", trust=Trust([new_key().public]))
    assert (report.intact, faults(report)) == (False, ["unsigned"])


def test_an_index_that_leaves_out_a_record_is_caught(scene, tmp_path):
    server = scene.sink.source(READER)
    assert faults(scene.audit(server)) == faults(verify_source(server, trust=scene.trust)) == []
    middle = server.entries(["run:run-1"], scene.sink.about().size)[2].position
    database = open_database(str(tmp_path / "sink/pensieve.db"))
    with database.begin() as connection:
        connection.execute(text("DELETE FROM evidence_labels WHERE position = :at"), {"at": middle})
    database.dispose()
    through_it = verify_source(server, trust=scene.trust)
    assert faults(through_it) == ["removed-record"]
    assert "Record 2 is missing from the chain" in through_it.problems[0].message
    assert scene.verify().intact, "the store itself has it"
    lie = scene.audit(server).problems[0]
    assert lie.code == "lying-index"
    assert f"leaves out entry {middle}" in lie.message


def test_a_server_cannot_swap_repeat_or_add_a_statement(scene):
    server = scene.sink.source(READER)
    others = server.entries(["run:run-2"], scene.sink.about().size)

    def through(alter):
        relay = Relay(server, lambda entries: alter(entries) if len(entries) > 1 else entries)
        return faults(verify_source(relay, trust=scene.trust)), faults(scene.audit(relay))

    def swap(entries):
        return [*entries[:2], entries[2]._replace(statement=others[2].statement), *entries[3:]]

    assert through(swap) == (["removed-record", "swapped-statement"], ["lying-index"])
    assert "lying-index" in through(lambda entries: [*entries, entries[0]])[0]
    assert through(lambda entries: [*entries, others[0]])[0] == ["lying-index"]


def test_an_audit_sees_a_server_that_hides_the_end_of_the_log(scene):
    stale = Relay(scene.sink.source(READER), lambda entries: entries)
    stale.checkpoint = lambda: parse_block(scene.disk.read(scene.blocks[2])).checkpoint
    assert faults(verify_source(stale, trust=scene.trust)) == []
    assert faults(scene.audit(stale)) == ["lying-index"]


def test_an_audit_sees_a_store_that_lost_what_the_server_has(scene):
    server = Relay(scene.sink.source(READER), lambda entries: entries)
    server.checkpoint = lambda: scene.receipt.sealed
    server.consistency = lambda *_: []
    scene.disk.remove(scene.blocks[3])
    report = scene.audit(server)
    assert "cut-log" in faults(report)
    assert any("does not name" in note and note.endswith(": 5.") for note in report.notes)


@pytest.mark.slow
def test_what_a_stranger_put_in_the_log_is_passed_over_once_it_is_marked(
    locked_sink, bucket, minio
):
    scene = Scene(locked_sink, bucket, minio)
    key = scene.blocks[3][:-3] + f"{locked_sink.about().size:03}"
    minio.client.put_object(**scene.disk.where(key), Body=msgspec.json.encode({"not": "ours"}))
    assert faults(scene.verify()) == ["changed-block"]
    minio.client.delete_object(**scene.disk.where(key))
    assert scene.verify().passed
    scripted_run("run-3").send(locked_sink)
    assert verify_store(bucket, "run-3", scene.trust).passed
