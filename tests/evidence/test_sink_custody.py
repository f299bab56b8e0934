"""Extensions, holds, checks, disposal and break-glass, and the leave that each needs."""

from datetime import UTC, datetime, timedelta

import msgspec
import pytest

from pensieve.blobs.locked.opening import open_locked_store
from pensieve.core.errors import ForbiddenError, NotFoundError, UnreachableError
from pensieve.evidence.deadlines import by_the_calendar
from pensieve.evidence.format.authorizations import Request, authorize, checked
from pensieve.evidence.format.canonical import canonical, digest_of
from pensieve.evidence.format.keys import Signer
from pensieve.evidence.format.records import Kind, payload_key, record_key
from pensieve.evidence.format.refusals import DisposedError, RefusedError
from pensieve.evidence.sink import custody, disposal
from pensieve.evidence.sink.retention import Limits

from evidence_support import (
    PERSON,
    READER,
    REPOSITORY,
    Script,
    made_up_change,
    perform,
    running_sink,
    scripted_run,
)
from support import eventually

KEY = Signer(bytes(32))
OTHER = "github.com/acme/other"


def in_days(days):
    return datetime.now(UTC) + timedelta(days=days)


def old(run, *outputs, **options):
    """A run whose payloads expired long ago, though a lock starts when they arrive."""
    script = Script(run, **options)
    for output in outputs:
        script.add(Kind.LOG, {}, output, "text/plain", at=in_days(-200))
    return script


def refusal(call, *arguments, **options):
    with pytest.raises(RefusedError) as refused:
        call(*arguments, **options)
    return refused.value.reason


def locks(sink, place, run):
    """What the store says of each record and payload of a run."""
    store, found = open_locked_store(place), []
    for event in sink.catalog(READER).timeline(run).items:
        found.append(store.head(record_key(event.digest), event.storage.record.version))
        if payload := event.storage.payload:
            found.append(store.head(payload_key(payload.digest), payload.version))
    return found


def events(sink, kind=Kind.CUSTODY, caller=READER):
    return [each.record["body"] for each in sink.catalog(caller).records(kind).items]


def signed(authorization, **changes):
    fields = msgspec.to_builtins(msgspec.structs.replace(authorization, **changes))
    del fields["signature"]
    return msgspec.structs.replace(authorization, **changes, signature=KEY.sign(canonical(fields)))


@pytest.mark.slow
def test_an_extension_lengthens_every_lock_and_that_of_the_log(locked_sink, bucket):
    scripted_run("run-1").send(locked_sink)
    until = in_days(2000)
    done = perform(locked_sink, "extend", "run-1", until=until)
    assert (done.records, done.payloads, done.missing) == (5, 2, [])
    assert all(lock.until >= until for lock in locks(locked_sink, bucket, "run-1"))
    assert all(lock.until >= until for lock in locks(locked_sink, bucket, f"key-{1:016}"))
    store = open_locked_store(bucket)
    assert all(store.head(*each[:2]).until >= until for each in store.versions("log/"))


def test_retention_only_grows_and_stays_under_the_ceiling(sink):
    scripted_run("run-1").send(sink)
    perform(sink, "extend", "run-1", until=in_days(500))
    sink.rebuild()
    for days in -1, 499, 4000:
        assert refusal(perform, sink, "extend", "run-1", until=in_days(days)) == "bad_retention"
    assert len(events(sink)) == 1


@pytest.mark.slow
def test_a_hold_covers_later_records_and_outlasts_a_release_of_another_run(locked_sink, bucket):
    first = Script("first").command("ls", b"shared")
    first.send(locked_sink)
    Script("second").command("ls", b"shared").command("ls", b"own").send(locked_sink)
    for run in "first", "second":
        perform(locked_sink, "hold", run)
    first.command("pwd", b"later").send(locked_sink)
    perform(locked_sink, "release", "second")
    assert [lock.is_held for lock in locks(locked_sink, bucket, "first")] == [True] * 4
    held = [lock.is_held for lock in locks(locked_sink, bucket, "second")]
    assert held == [False, True, False, False]
    perform(locked_sink, "release", "first")
    assert not any(lock.is_held for lock in locks(locked_sink, bucket, "first"))


def test_a_check_names_what_is_changed_or_gone(folder_sink, tmp_path):
    script = Script().command("a", b"one").command("b", b"two")
    script.send(folder_sink)
    assert perform(folder_sink, "check", "run-1").missing == []
    store = tmp_path / "sink/evidence/store"
    (store / payload_key(digest_of(b"one"))).write_bytes(b"1")
    (store / record_key(script.submissions[1].digest)).unlink()
    lost = sorted([digest_of(b"one"), script.submissions[1].digest])
    assert perform(folder_sink, "check", "run-1").missing == lost
    assert sorted(events(folder_sink)[0]["missing"]) == lost


def test_disposal_takes_only_what_has_expired_for_all_and_is_not_held(folder_sink, tmp_path):
    sink, catalog = folder_sink, folder_sink.catalog(READER)
    old("expired", b"gone", b"shared", b"under hold").send(sink)
    old("held", b"under hold").send(sink)
    old("extended", b"extended").send(sink)
    Script("young").command("ls", b"shared").send(sink)
    perform(sink, "hold", "held")
    perform(sink, "extend", "extended", until=in_days(30))
    sink.rebuild()
    for run in "held", "young", "extended":
        assert refusal(perform, sink, "dispose", run) == "retained"
    done = perform(sink, "dispose")
    assert (done.payloads, done.retained, done.has_more) == (1, 2, False)
    files = (tmp_path / "sink/evidence/store/payloads").glob("*/*")
    assert {file.read_bytes() for file in files} == {b"shared", b"under hold", b"extended"}
    sink.rebuild()
    with pytest.raises(DisposedError):
        catalog.payload(digest_of(b"gone"))
    with pytest.raises(NotFoundError):
        catalog.payload(digest_of(b"never"))
    kept = catalog.timeline("expired").items
    assert [(bool(e.record), e.is_disposed) for e in kept] == [(True, True), *[(True, False)] * 2]
    assert perform(sink, "check", "expired").missing == []
    perform(sink, "release", "held")
    assert perform(sink, "dispose", "held").payloads == 1


@pytest.mark.slow
def test_a_bucket_gives_up_a_payload_once_its_lock_has_ended(tmp_path, bucket):
    with running_sink(tmp_path, bucket, limits=Limits(floor=timedelta(seconds=2))) as sink:
        old("late", b"gone", b"held by hand").send(sink)
        store = open_locked_store(bucket)
        [by_hand] = store.versions(payload_key(digest_of(b"held by hand")))
        store.hold(by_hand.key, by_hand.id, on=True)
        eventually(lambda: perform(sink, "dispose").payloads, 30)
        assert list(store.versions("payloads/")) == [by_hand]
        assert refusal(perform, sink, "dispose", "late") == "retained"


def test_each_repository_is_told_of_the_disposal_of_what_it_shared(folder_sink):
    old("here", b"shared").send(folder_sink)
    old("there", b"shared", repository=OTHER).send(folder_sink)
    perform(folder_sink, "dispose", "here")
    [event] = events(folder_sink, caller=READER._replace(repositories=frozenset({OTHER})))
    assert (event["operation"], event["payloads"]) == ("dispose", [digest_of(b"shared")])


def test_a_killed_disposal_is_finished_but_spares_what_came_again(
    folder_sink, tmp_path, monkeypatch
):
    def fail(*_):
        raise UnreachableError("Killed.")

    old("expired", b"gone", b"again").send(folder_sink)
    with monkeypatch.context() as patch:
        patch.setattr(disposal, "erase", fail)
        with pytest.raises(UnreachableError):
            perform(folder_sink, "dispose")
    Script("young").command("ls", b"again").send(folder_sink)
    perform(folder_sink, "dispose")
    files = (tmp_path / "sink/evidence/store/payloads").glob("*/*")
    assert [file.read_bytes() for file in files] == [b"again"]
    assert folder_sink.catalog(READER).payload(digest_of(b"again")).content == b"again"


def test_long_work_goes_in_parts(indexed_sink, monkeypatch):
    monkeypatch.setattr(disposal, "MOST_PAYLOADS", 3)
    monkeypatch.setattr(custody, "_HOLDINGS_IN_A_RECORD", 2)
    sink = indexed_sink
    old("long", *(b"%d" % number for number in range(5))).send(sink)
    assert len(perform(sink, "hold", "long").statements) == 3
    perform(sink, "release", "long")
    done = [perform(sink, "dispose") for _ in range(3)]
    assert [(each.payloads, each.has_more) for each in done] == [
        (3, True),
        (2, False),
        (0, False),
    ]


def test_break_glass_names_a_person_and_its_commits(folder_sink):
    sha = made_up_change("hotfix").sha
    perform(folder_sink, "break-glass", repository=REPOSITORY, commits=(sha,), until=in_days(1))
    [event] = events(folder_sink, Kind.BREAK_GLASS)
    assert (event["authorization"]["actor"], event["commits"]) == (PERSON.identity, [sha])
    assert len(folder_sink.source(READER).entries([f"commit:{sha}"], 1)) == 1


def test_an_authorization_works_once_even_after_the_database_is_lost(tmp_path, place):
    requests = [Request(operation="hold", run="run-1", reason="Case 12")]
    with running_sink(tmp_path / "first", place) as sink:
        scripted_run("run-1").send(sink)
        requests += [Request(operation="rotate", reason="Yearly")] * sink.conforming
        asked = [(PERSON, each, authorize(each, PERSON.identity, KEY)) for each in requests]
        for each in asked:
            sink.perform(*each)
            assert refusal(sink.perform, *each) == "replayed_authorization"
        perform(sink, "release", "run-1")
    with running_sink(tmp_path / "second", place) as sink:
        for each in asked:
            assert refusal(sink.perform, *each) == "replayed_authorization"
        assert not sink.catalog(READER).run("run-1").is_held


def test_an_authorization_is_for_one_person_one_request_and_a_while(folder_sink):
    scripted_run("run-1").send(folder_sink)
    request = Request(operation="hold", run="run-1", reason="Case 12")
    good, now = authorize(request, PERSON.identity, KEY), datetime.now(UTC)
    for bad in (
        authorize(request, "person:other", KEY),
        authorize(msgspec.structs.replace(request, run="run-2"), PERSON.identity, KEY),
        msgspec.structs.replace(good, nonce="another"),
        signed(good, operation="release"),
        signed(good, time=now - timedelta(minutes=11)),
        signed(good, time=now + timedelta(minutes=11)),
    ):
        assert refusal(folder_sink.perform, PERSON, request, bad) == "bad_authorization"
    with pytest.raises(ForbiddenError):
        folder_sink.perform(PERSON._replace(repositories=frozenset({OTHER})), request, good)
    with pytest.raises(NotFoundError):
        perform(folder_sink, "hold", "unknown")
    assert events(folder_sink) == []
    folder_sink.perform(PERSON, request, signed(good))


@pytest.mark.parametrize(
    ("fields", "fault"),
    [
        ({"operation": "extend", "run": "r"}, "needs `until`"),
        ({"operation": "hold"}, "needs `run`"),
        ({"operation": "check", "run": "r", "until": in_days(1)}, "takes no `until`"),
        ({"operation": "dispose", "run": ""}, "run"),
        ({"operation": "rotate", "reason": ""}, "reason"),
        ({"operation": "erase"}, "operation"),
    ],
)
def test_a_request_has_what_its_operation_needs_and_no_more(fields, fault):
    with pytest.raises(RefusedError, match=fault):
        checked({"reason": "Case 12"} | fields)


@pytest.mark.parametrize(
    ("start", "length", "end"),
    [
        ("2026-12-31", "7y", "2033-12-31"),
        ("2028-02-29", "1Y", "2029-03-01"),
        ("2026-08-31", "6m", "2027-03-01"),
        ("2026-01-15", "11m", "2026-12-15"),
        ("2026-01-15", "2030-01-01", "2030-01-01"),
    ],
)
def test_months_and_years_never_end_before_the_calendar_says(start, length, end):
    assert by_the_calendar(length, datetime.fromisoformat(start)).startswith(end)
