"""What the examiner makes of a sink that signs anything, and of collectors that misreport."""

from datetime import UTC, datetime, timedelta

import pytest

from pensieve.core.paths import DataFolder
from pensieve.evidence.format import bodies
from pensieve.evidence.format.authorizations import Request, authorize
from pensieve.evidence.format.canonical import digest_of
from pensieve.evidence.format.records import Kind, parse_record
from pensieve.evidence.format.statements import Stored
from pensieve.evidence.sink.retention import Limits
from pensieve.evidence.verify.examiner import Examiner
from pensieve.evidence.verify.trust import Trust
from pensieve.evidence.witnesses import Witness, Witnesses

from evidence_support import READER, Script, made_up_change, perform, running_sink, scripted_run
from verify_support import SINK, Forgery, faults, new_key, verify_source

FIRST = new_key()
PINNED = Trust([FIRST.public])


def verify(*scripts, **claims):
    log = Forgery(FIRST)
    for script in scripts:
        log.take(getattr(script, "submissions", script), **claims)
    return verify_source(log, trust=PINNED)


def in_days(days):
    return datetime.now(UTC) + timedelta(days=days)


def test_an_honest_run_passes_in_any_order_and_when_sent_twice():
    records = scripted_run().submissions
    report = verify(records[::-1], records[1:3])
    assert (report.passed, report.signer, report.problems) == (True, FIRST.public, [])
    [attempt] = report.attempts
    assert (attempt.status, attempt.records, attempt.authoritative) == ("sealed", 5, True)


def test_the_logs_own_key_is_not_trust():
    report = verify_source(Forgery(FIRST).take(scripted_run().submissions))
    assert (report.intact, report.conforming, faults(report)) == (True, False, ["unknown-signer"])
    assert "pin it with --key" in report.problems[0].message


def test_an_unknown_run_is_neither_intact_nor_conforming():
    report = verify(scripted_run("another"))
    assert (report.intact, report.conforming, faults(report)) == (False, False, ["unknown-run"])


@pytest.mark.parametrize(
    ("claims", "code"),
    [
        ({"signer": None}, "unsigned"),
        ({"signer": new_key()}, "bad-signature"),
        ({"principal": "agent:another"}, "foreign-identity"),
        ({"labels": ("commit:" + "a" * 40, "run:run-1")}, "mismatched-statement"),
        ({"repository": "github.com/acme/other"}, "mismatched-statement"),
        ({"payload": None}, "mismatched-statement"),
        ({"record_signature": FIRST.sign(b"other bytes")}, "bad-writer-signature"),
        ({"sink": "sink:another"}, "other-sink"),
        ({"conforming": False}, "not-conforming"),
        ({"mechanism": "none"}, "not-conforming"),
    ],
)
def test_a_statement_must_agree_with_its_record(claims, code):
    assert faults(verify(scripted_run(), **claims)) == [code]


def test_conforming_cannot_be_claimed_without_a_signature():
    log = Forgery()
    log.statements.clear()
    log._labels.clear()
    log.take(scripted_run().submissions, signer=None)
    log.signer = None
    report = verify_source(log)
    assert (report.intact, report.conforming, faults(report)) == (False, False, ["unsigned"])


@pytest.mark.parametrize(("until", "code"), [(in_days(2), "short-retention"), (None, "not-locked")])
def test_a_lock_must_reach_the_records_floor(until, code):
    *rest, last = scripted_run().submissions
    log = Forgery(FIRST).take(rest).take([last], record=Stored(last.digest, "1", until))
    report = verify_source(log, trust=PINNED)
    assert (report.intact, report.conforming, faults(report)) == (True, False, [code])


def test_trust_follows_rotation_both_ways():
    second, third = new_key(), new_key()
    records = scripted_run().submissions
    log = Forgery(FIRST).take(records[:2]).rotate(second).take(records[2:4]).rotate(third)
    log.take(records[4:])
    reports = [verify_source(log, trust=Trust([key.public])) for key in (FIRST, second, third)]
    assert all(report.passed for report in reports)
    assert [any(third.public in note for note in r.notes) for r in reports] == [True, True, False]


def test_a_retired_key_vouches_for_nothing_new():
    second, records = new_key(), scripted_run().submissions
    log = Forgery(FIRST).rotate(second).take(records, signer=FIRST)
    assert faults(verify_source(log, trust=PINNED)) == ["retired-key"]
    log = Forgery(FIRST).take(records).rotate(second)
    log.signer = FIRST
    assert faults(verify_source(log, trust=PINNED)) == ["retired-key"]
    assert "bad-rotation" in faults(verify_source(log.rotate(new_key()), trust=PINNED))


def test_a_stolen_retired_key_cannot_fork_the_log_past_a_new_pin_or_a_checkpoint():
    second = new_key()
    real = Forgery(FIRST).rotate(second)
    fork = Forgery(FIRST).take(scripted_run().submissions)
    assert faults(verify_source(fork, trust=Trust([second.public]))) == ["wrong-key"]
    both = Trust([FIRST.public, second.public])
    assert faults(verify_source(fork, trust=both)) == ["missing-key"]
    as_a_file = verify_source(fork, trust=both, is_live=False)
    assert as_a_file.passed
    assert "Not every key that you pinned" in as_a_file.notes[0]
    witnessed = PINNED._replace(checkpoints=[Witness("kept", real.checkpoint())])
    assert faults(verify_source(fork, trust=witnessed)) == ["rewritten-log"]


def test_a_stranger_cannot_rotate_from_or_to_a_pinned_key():
    thief, records = new_key(), scripted_run().submissions
    taken_over = Forgery(FIRST).rotate(thief, voucher=thief).take(records)
    assert "bad-rotation" in faults(verify_source(taken_over, trust=PINNED))
    named = bodies.Key(key=FIRST.public, previous_key=thief.public)
    claim = Script("key-9", identity=SINK, signer=thief).add(Kind.KEY, named)
    adopted = Forgery(thief).take(records).take(claim.submissions)
    assert faults(verify_source(adopted, trust=PINNED)) == ["bad-rotation", "wrong-key"]


def test_each_break_in_a_chain_is_named():
    key = new_key()
    records, twin = (scripted_run(signer=key).submissions for _ in range(2))
    late = scripted_run().command("rm -rf /")
    stranger = Script().start()
    stranger.chain.signer = new_key()
    for expected, scripts in [
        (["removed-record"], [records[:1], records[3:]]),
        (["removed-record"], [records[1:]]),
        (["unclosed"], [records[:-1]]),
        (["broken-chain"], [records[:2], twin[2:]]),
        (["forked-chain"], [records, twin[2:3]]),
        (["after-closing"], [late]),
        (["second-writer"], [stranger.end()]),
        (["unopened"], [Script().command("ls").end()]),
        (["missing-attempt"], [records, scripted_run(attempt=3)]),
        (["missing-attempt"], [scripted_run(attempt=2)]),
    ]:
        report = verify(*scripts)
        assert (report.intact, faults(report)) == (False, expected)


def test_a_gap_is_worked_out_whatever_the_collector_says():
    script = Script().start(
        required=("session", "tool-call", "model-exchange"), install_scope="user"
    )
    report = verify(script.command("ls").end())
    assert (report.intact, report.conforming, report.passed) == (True, True, False)
    [attempt] = report.attempts
    assert (attempt.status, attempt.authoritative) == ("failed-evidence", False)
    told = [attempt.kinds[kind] for kind in ("tool-call", "model-exchange", "image")]
    assert told == ["present", "expected-but-absent", "not-expected"]


def test_a_session_that_called_no_tool_lacks_nothing():
    start = {"required": ("session", "tool-call"), "observes": ("tool-call",)}
    assert verify(Script().start(**start).end()).passed
    lost = bodies.Gap(missing="tool-call", reason="The spool was full.")
    failure = bodies.CaptureFailure(cause="spool-full", gap=lost)
    report = verify(Script().start(**start).add(Kind.CAPTURE_FAILURE, failure).end())
    assert report.attempts[0].gaps == (lost,)
    assert faults(report) == ["required-gap"]


def test_a_collectors_own_failure_is_believed():
    gap = bodies.Gap(missing="image", reason="Lost.")
    assert faults(verify(Script().start().end(gaps=(gap,)))) == ["required-gap"]


@pytest.mark.parametrize("is_true", [True, False])
def test_a_refused_record_is_a_gap_and_not_tampering(is_true):
    script = Script().start().command("refused")
    refused = script.submissions.pop()
    named = refused.digest if is_true else digest_of(b"another")
    failure = bodies.CaptureFailure(cause="refused", gap=None, sequence=1, record=named)
    report = verify(script.add(Kind.CAPTURE_FAILURE, failure).end())
    assert faults(report) == ["broken-chain"] * (not is_true) + ["required-gap"]


def test_an_import_is_never_authoritative():
    [attempt] = verify(scripted_run(provenance="imported")).attempts
    assert (attempt.provenance, attempt.authoritative) == ("imported", False)


def test_a_segment_stands_while_its_session_goes_on_and_cannot_skip_a_gap():
    first, second = made_up_change("a"), made_up_change("b")
    script = Script().start(required=("session", "tool-call")).command("make").commit(first)
    gap = bodies.Gap(missing="tool-call", reason="Lost.")
    script.add(Kind.CAPTURE_FAILURE, bodies.CaptureFailure(cause="lost", gap=gap))
    script._segment = script.chain.sequence
    log = Forgery(FIRST).take(script.command("pytest").commit(second).submissions)
    labels = [f"commit:{each.sha}" for each in (first, second)]
    examiner = Examiner(log, PINNED)
    sound, gapped = examiner.segments(list(examiner.find(labels)))
    assert (sound.problems, sound.ended, gapped.gaps) == ((), None, (gap,))
    assert [call.command for call in examiner.calls(gapped)] == ["pytest"]
    later = Examiner(log, PINNED, in_days(500))
    assert [p.code for p in later.segment(next(later.find(labels))).problems] == ["expired-lock"]


def custody(operation, script, *, authorized=None, until=None):
    request = Request(operation=authorized or operation, reason="Case 12", run="run-1", until=until)
    event = bodies.Custody(
        operation=operation,
        records=tuple(each.digest for each in script.submissions),
        payloads=(),
        reason="Case 12",
        until=until,
        authorization=authorize(request, "person:admin", new_key()),
    )
    return Script(f"custody-{operation}", identity=SINK).add(Kind.CUSTODY, event).submissions


def test_a_disposal_counts_only_when_due_and_authorized():
    def after(*events, days=100):
        log = Forgery(FIRST).take(script.submissions)
        for event in events:
            log.take(event, received_at=in_days(days))
        del log.objects[parse_record(script.submissions[1].record).payload.locator]
        return faults(verify_source(log, trust=PINNED))

    script = scripted_run()
    dispose = custody("dispose", script)
    assert (
        after(dispose) == after(custody("hold", script), custody("release", script), dispose) == []
    )
    assert after(dispose, days=5) == ["disposed-early"]
    assert "disposed-early" in after(custody("hold", script), dispose)
    assert after(custody("extend", script, until=in_days(200)), dispose) == ["disposed-early"]
    assert after(custody("dispose", script, authorized="check")) == [
        "missing-payload",
        "unauthorized",
    ]


def test_what_the_real_sink_disposed_of_is_not_missing(tmp_path):
    with running_sink(tmp_path, limits=Limits(floor=timedelta(microseconds=1))) as sink:
        Script().start().add(Kind.LOG, {}, b"old", at=in_days(-200)).end().send(sink)
        assert perform(sink, "dispose", "run-1").payloads == 1
        report = verify_source(sink.source(READER))
    assert (report.intact, faults(report), report.attempts[0].disposed_payloads) == (True, [], 1)


def test_the_last_verification_is_a_witness_for_the_next(tmp_path):
    trust = PINNED._replace(witnesses=Witnesses(DataFolder(tmp_path)))
    log = Forgery(FIRST).take(scripted_run().submissions).take(scripted_run(attempt=2).submissions)
    Examiner(log, trust).remember()
    del log.statements[6:], log._labels[6:]
    assert verify_source(log, trust=PINNED).passed
    assert faults(verify_source(log, trust=trust)) == ["cut-log"]
    for name in "ab":
        log.take(scripted_run(name).submissions)
    Examiner(log, trust).remember()
    assert faults(verify_source(log, trust=trust)) == ["rewritten-log"]
