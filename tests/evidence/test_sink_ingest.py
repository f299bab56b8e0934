"""What the sink takes, what it refuses, and what it says of both."""

import json
import os
from base64 import b64decode
from datetime import UTC, datetime, timedelta, timezone
from hashlib import sha256
from itertools import cycle

import pytest
from securesystemslib.dsse import Envelope
from securesystemslib.exceptions import VerificationError
from securesystemslib.signer import SSlibKey

from pensieve.blobs.locked.opening import open_locked_store
from pensieve.core.errors import TooLargeError
from pensieve.evidence.format import bodies, merkle
from pensieve.evidence.format.canonical import canonical, digest_of
from pensieve.evidence.format.chain import Submission
from pensieve.evidence.format.keys import Signer
from pensieve.evidence.format.log import open_checkpoint
from pensieve.evidence.format.records import MOST_PAYLOAD_BYTES, Kind, payload_key, record_key
from pensieve.evidence.format.statements import open_statement
from pensieve.evidence.ports import Accepted
from pensieve.evidence.sink.listings import Filter

from evidence_support import (
    COLLECTOR,
    FORGE,
    READER,
    Script,
    made_up_change,
    scripted_run,
)

KEY = Signer(bytes(32))
STRANGER = COLLECTOR._replace(identity="agent:codex@build-8")
FINDING = bodies.Finding(finding="rewrite", message="A branch was rewritten.")


def days(count):
    return timedelta(days=count)


def call(run="new", attempt=1, output=b"output", **options):
    return Script(run, attempt, **({"signer": KEY} | options)).command("ls", output).submissions[0]


def edited(submission, **changes):
    """`...` takes a field out."""
    fields = json.loads(submission.record) | changes
    record = canonical({name: value for name, value in fields.items() if value is not ...})
    return Submission(record, KEY.sign(record), submission.payload)


def storage_of(receipt, number=0):
    return open_statement(receipt.outcomes[number].statement)[1]


def test_a_run_is_stored_logged_and_proven(sink):
    script = scripted_run("run-1")
    receipt = script.send(sink)
    scripted_run("run-2").send(sink)
    source = sink.source(READER)
    _, checkpoint = open_checkpoint(source.checkpoint())
    entries = source.entries(["run:run-1"], checkpoint.size)
    assert [(each.statement, each.position) for each in entries] == receipt.outcomes
    for entry, submission in zip(entries, script.submissions, strict=True):
        root = bytes.fromhex(checkpoint.root)
        assert merkle.is_included(
            entry.statement, entry.position, checkpoint.size, entry.proof, root
        )
        envelope, storage = open_statement(entry.statement)
        assert bool(envelope.signatures) == storage.conforming == sink.conforming
        [fetched] = source.fetch([(record_key(submission.digest), storage.record.version)])
        assert fetched.content == submission.record
        assert fetched.locked_until == storage.record.locked_until
    assert sink.submit(script.caller, script.submissions).outcomes == receipt.outcomes
    assert sink.rebuild() == (checkpoint.size, 0)
    assert source.entries(["run:run-1"], checkpoint.size) == entries


FIRST = call("taken", output=b"first")
NEXT = edited(call("taken"), sequence=1, previous=FIRST.digest)
REFUSED = {
    "wrong_digest": [
        call()._replace(payload=b"outpux"),
        Script("new").start().submissions[0]._replace(payload=b"unnamed"),
        FIRST._replace(payload=b"other"),
    ],
    "missing_payload": [call()._replace(payload=None)],
    "missing_field": [edited(call(), **{name: ...}) for name in json.loads(FIRST.record)],
    "invalid_record": [
        edited(call(), created_at="0001-01-01T00:00:00+10:00"),
        edited(call(), body={"tool": 1}),
        Submission(b"\xff", ""),
    ],
    "not_canonical": [call()._replace(record=call().record + b" ")],
    "oversized": [call(output=bytes(MOST_PAYLOAD_BYTES + 1))],
    "bad_signature": [
        call()._replace(signature=FIRST.signature),
        Script("taken", sequence=1, previous=FIRST.digest).edit("a").submissions[0],
    ],
    "foreign_identity": [call(identity=STRANGER.identity), call("theirs", 2)],
    "forbidden_kind": [
        Script("new").add(Kind.FINDING, FINDING).submissions[0],
        call(f"landing-{'0' * 32}"),
        call(f"key-{2:016}"),
    ],
    "position_taken": [call("taken"), call("taken", signer=Signer(os.urandom(32)))],
    "bad_retention": [
        call(payload_retention=timedelta(hours=23)),
        call(payload_retention=days(401)),
        call(record_retention=days(3661)),
    ],
}


def test_each_refusal_is_typed_stores_nothing_and_blocks_nothing(sink, place):
    sink.submit(COLLECTOR, [FIRST])
    sink.submit(STRANGER, [theirs := call("theirs", output=b"theirs", caller=STRANGER)])
    store = open_locked_store(place)
    before = list(store.versions(""))
    usurping = edited(call(), supersedes=theirs.digest)
    for reason, submissions in [*REFUSED.items(), ("foreign_identity", [usurping])]:
        outcomes = sink.submit(COLLECTOR, submissions).outcomes
        assert [each.reason for each in outcomes] == [reason] * len(submissions)
    for caller, submission, reason in (
        (COLLECTOR._replace(repositories=frozenset("x")), call(), "foreign_repository"),
        (
            COLLECTOR._replace(repositories=frozenset("x")),
            call(repository=None),
            "foreign_repository",
        ),
        (READER, call(caller=READER), "forbidden_kind"),
        (FORGE, call(caller=FORGE), "forbidden_kind"),
        (STRANGER, FIRST, "foreign_identity"),
    ):
        assert sink.submit(caller, [submission]).outcomes[0].reason == reason
    assert list(store.versions("")) == before
    taken, accepted = sink.submit(COLLECTOR, [call("taken"), NEXT]).outcomes
    assert (taken.next_attempt, type(accepted)) == (2, Accepted)


def test_nothing_that_is_accepted_can_break_the_index(indexed_sink):
    """Its block could never be taken back, and every replica would stop at it."""
    names = ["\U0001f9ea" * 300, "%_'\"\\:name", "#", "\u2028 \ufffe", "../.."]
    times = [datetime(1970, 1, 2, tzinfo=timezone(n * timedelta(hours=23.9))) for n in (1, -1)]
    sink = indexed_sink
    for name, number, time in zip(names, cycle([1, 2**31 - 1]), cycle(times), strict=False):
        caller, word = COLLECTOR._replace(identity=name), f"\0{name}"
        script = Script(name, number, caller, repository=name)
        script.start([name], session=name, version=word)
        script.add(Kind.LOG, {word: 1e300}, b"", name, at=time)
        script.end([bodies.Gap(missing=name, reason=word)], word).send(sink)
        assert len(sink.catalog(READER).timeline(name, number).items) == 3
    before = sink.catalog(READER).runs(Filter())
    assert (sink.rebuild().unreadable, sink.catalog(READER).runs(Filter())) == (0, before)


def test_one_batch_may_repeat_and_contradict_itself(folder_sink):
    first, again, rival = folder_sink.submit(COLLECTOR, [FIRST, FIRST, call("taken")]).outcomes
    assert (first, rival.reason, folder_sink.about().size) == (again, "position_taken", 1)


def test_too_much_at_once_is_refused_whole(folder_sink):
    large = call(output=bytes(MOST_PAYLOAD_BYTES))
    for batch in [FIRST] * 201, [large] * 2:
        with pytest.raises(TooLargeError):
            folder_sink.submit(COLLECTOR, batch)
    assert folder_sink.submit(COLLECTOR, []) == ([], None, False)


def test_another_job_of_one_workload_may_retry_a_run_but_not_add_to_its_attempt(folder_sink):
    first, second = (COLLECTOR._replace(identity=f"ci:shop#{number}") for number in (1, 2))
    Script("r", 1, first).start().send(folder_sink)
    Script("r", 2, second).start().send(folder_sink)
    adding = Script("r", 1, second, sequence=1, previous=FIRST.digest).edit("a").submissions
    assert folder_sink.submit(second, adding).outcomes[0].reason == "bad_signature"
    elsewhere = Script("r", 3, second, repository="github.com/acme/other").start().submissions
    assert folder_sink.submit(second, elsewhere).outcomes[0].reason == "foreign_identity"
    for identity, found in ("ci:shop", 1), ("ci:shop#2", 1), ("ci:sho", 0), ("ci:shop#3", 0):
        assert len(folder_sink.catalog(READER).runs(Filter(identity=identity)).items) == found


def test_any_forge_job_of_a_repository_may_correct_another(folder_sink):
    run, other = f"finding-{'0' * 32}", FORGE._replace(identity="forge:nightly")
    first = Script(run, caller=FORGE).add(Kind.FINDING, FINDING)
    first.send(folder_sink)
    digest = first.submissions[0].digest
    Script(run, 2, other).add(Kind.FINDING, FINDING, supersedes=digest).send(folder_sink)
    foreign = Script(run, 3, other, repository="github.com/acme/other").add(Kind.FINDING, FINDING)
    assert folder_sink.submit(other, foreign.submissions).outcomes[0].reason == "foreign_identity"


def test_a_second_run_that_claims_a_commit_is_a_finding(sink):
    change = made_up_change("contested")
    for script in (
        scripted_run("first", change),
        Script("first", 2).commit(change),
        Script("retold", provenance="imported").commit(change),
        Script("fork", repository="github.com/fork/shop").commit(change),
        second := scripted_run("second", change),
        Script("second", 2).commit(change),
    ):
        script.send(sink)
    sink.submit(COLLECTOR, second.submissions)
    [finding] = sink.catalog(READER).records(Kind.FINDING).items
    assert "first and second" in finding.record["body"]["message"]
    assert f"commit:{change.sha}" in finding.storage.labels
    assert len(sink.catalog(READER).runs(Filter()).items) == 4


@pytest.mark.slow
def test_a_late_record_is_still_locked_and_its_block_outlasts_it(locked_sink, bucket):
    now, store = datetime.now(UTC), open_locked_store(bucket)
    late = Script("late").add(Kind.LOG, {}, b"late", at=now - days(500)).send(locked_sink)
    stored = storage_of(late)
    assert (
        now + days(1) <= stored.payload.locked_until <= stored.record.locked_until < now + days(2)
    )
    longest = storage_of(Script("long", record_retention=days(3000)).start().send(locked_sink))
    for each in store.versions("log/"):
        assert store.head(each.key, each.id).until >= longest.record.locked_until


@pytest.mark.slow
def test_a_payload_is_stored_once_under_the_longest_lock(locked_sink, bucket):
    receipts = [
        Script(f"r{n}", payload_retention=days(n)).command("ls", b"same").send(locked_sink)
        for n in (10, 300, 20)
    ]
    short, long, after = (storage_of(each).payload for each in receipts)
    [version] = open_locked_store(bucket).versions("payloads/")
    assert short.version == long.version == after.version == version.id
    assert short.locked_until + days(289) < long.locked_until == after.locked_until


def test_other_bytes_under_a_digest_are_not_vouched_for(sink, place):
    store, key = open_locked_store(place), payload_key(digest_of(b"true"))
    store.put(key, b"false", datetime.now(UTC) + days(1))
    stored = storage_of(Script().command("ls", b"true").send(sink)).payload
    [fetched] = sink.source(READER).fetch([(key, stored.version)])
    assert (fetched.content, fetched.is_overwritten) == (b"true", sink.conforming)


@pytest.mark.slow
def test_a_marker_is_reported_and_hides_nothing(locked_sink, minio, bucket):
    stored = storage_of(Script().command("ls", b"true").send(locked_sink)).payload
    key = payload_key(stored.digest)
    minio.client.delete_object(Bucket=bucket.split("/")[2], Key=f"evidence/{key}")
    [fetched] = locked_sink.source(READER).fetch([(key, stored.version)])
    assert (fetched.content, fetched.is_hidden) == (b"true", True)


@pytest.mark.slow
def test_a_statement_verifies_with_a_dsse_library_and_none_of_our_code(locked_sink):
    submission = call()
    [accepted] = locked_sink.submit(COLLECTOR, [submission]).outcomes
    [published] = locked_sink.about().keys

    public = b64decode(published.removeprefix("ed25519:"))
    key = SSlibKey(sha256(public).hexdigest(), "ed25519", "ed25519", {"public": public.hex()})
    envelope = Envelope.from_dict(json.loads(accepted.statement))
    assert envelope.verify([key], 1)
    statement = json.loads(envelope.payload)
    assert statement["_type"] == "https://in-toto.io/Statement/v1"
    assert [each["digest"]["sha256"] for each in statement["subject"]] == [
        sha256(submission.record).hexdigest(),
        sha256(b"output").hexdigest(),
    ]
    said = statement["predicate"]
    assert (said["mechanism"], said["address"]) == ("s3-object-lock-compliance", "127.0.0.1")
    envelope.payload = envelope.payload.replace(b"127.0.0.1", b"127.0.0.2")
    with pytest.raises(VerificationError):
        envelope.verify([key], 1)
