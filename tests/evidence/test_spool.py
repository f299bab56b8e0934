"""A real spool and a real sink, with the courier's passes made by hand."""

import os
import random
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from pensieve.core.errors import SettingsError, UnreachableError
from pensieve.core.paths import DataFolder
from pensieve.evidence.collect.courier import Courier
from pensieve.evidence.collect.following import Follower
from pensieve.evidence.collect.outbox import Outbox
from pensieve.evidence.collect.owners import has_died, owner_of
from pensieve.evidence.collect.projecting import Projecting
from pensieve.evidence.collect.routes import Routes
from pensieve.evidence.collect.spool import Spool
from pensieve.evidence.collect.status import all_spools, describe
from pensieve.evidence.format.log import open_checkpoint
from pensieve.evidence.format.records import parse_record
from pensieve.evidence.verify.examiner import Examiner
from pensieve.evidence.verify.trust import Trust
from pensieve.evidence.witnesses import Witnesses

from evidence_support import COLLECTOR, READER
from spool_support import TOKEN, Notes, Store, carry, every_byte, note
from support import write


class Killed(BaseException):
    pass


class Way(Routes):
    """Leads to the test's sink. `before` and `after` may break a submission on either side."""

    def __init__(self, spool, sink):
        super().__init__(spool)
        self.sink, self.caller, self.sent = sink, COLLECTOR, []
        self.before = self.after = lambda: None

    def close(self):
        super().close()
        self._open.clear()

    def primary(self, profile):
        return self

    def identity(self):
        return self.caller.identity

    def submit(self, identity, submissions):
        self.before()
        self.sent.append([each.record for each in submissions])
        receipt = self.sink.submit(self.caller, submissions)
        self.after()
        return receipt

    def fail(self):
        raise UnreachableError("The sink does not answer.")


@pytest.fixture
def spool(tmp_path):
    return Spool(DataFolder(tmp_path / "data"))


@pytest.fixture
def way(spool, folder_sink):
    return Way(spool, folder_sink)


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "sink/evidence/store")


def use_profile(spool, text):
    write(Path(spool.data.path), {"evidence/capture.toml": text})


def examined(way, run="r"):
    """The attempts, once the verifier has found nothing in them tampered with."""
    examiner = Examiner(way.sink.source(READER), Trust(()))
    found = examiner.run(run)
    assert not [each for each in found.problems if each.breaks == "intact"], found.problems
    return found.attempts


def causes(store):
    return [each.body["cause"] for each in store.records() if each.kind == "capture-failure"]


def test_events_become_a_chain_and_leave_the_spool(spool, way, store):
    note(spool, "start", f"call export GH={TOKEN}", payload=f"delivered {TOKEN}".encode())
    assert TOKEN.encode() not in every_byte(spool.data.path)
    note(spool, "commit one", "call ls", "commit two", "end")
    carry(spool, way)

    (attempt,) = examined(way)
    assert (attempt.status, attempt.gaps, len(attempt.commits)) == ("sealed", (), 2)
    start, call, first, _, second, _ = store.records()
    assert (call.redactions, store.payload(call)) == (("token",), b"delivered [REDACTED:token]")
    assert (first.body["first"], second.body["first"]) == (0, 3)
    assert start.policy_digest == spool.profile().digest
    assert b"delivered" not in every_byte(spool.data.path)
    about = way.sink.about()
    (witness,) = Witnesses(spool.data).of(about.sink)
    assert open_checkpoint(witness.sealed)[1].size == about.size


@pytest.mark.slow
def test_parallel_writers_lose_nothing_and_each_keeps_its_order(spool, way, store):
    note(spool, "start")
    with ThreadPoolExecutor(4) as pool:
        writing = [
            pool.submit(note, Spool(spool.data), *(f"call {name} {n:02}" for n in range(15)))
            for name in "abcd"
        ]
        carry(spool, way)
    assert all(each.result() for each in writing)
    note(spool, "end")
    carry(spool, way)
    commands = [each.body["command"] for each in store.records() if each.kind == "tool-call"]
    assert len(commands) == 60
    assert sorted(commands, key=lambda text: text[0]) == sorted(commands)
    assert len(way.sent) < 30


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_a_courier_killed_anywhere_never_signs_a_place_twice(spool, way, store, seed, monkeypatch):
    chance, odds = random.Random(seed), [0.12]

    def maybe_die():
        if chance.random() < odds[0]:
            raise Killed

    def mortal(method):
        return lambda *arguments: (maybe_die(), method(*arguments))[1]

    for owner, name in ((Outbox, "save_attempt"), (Outbox, "add_draft"), (Projecting, "_delete")):
        monkeypatch.setattr(owner, name, mortal(getattr(owner, name)))
    way.before = way.after = maybe_die
    steps = ["start", "call 1", "misshapen", "call 2", "commit a", "call 3", "call 4", "end"]
    for step in steps:
        for run in "ab":
            note(spool, step, run=run)
        with suppress(Killed):
            carry(spool, way)
    odds[0] = 0
    carry(spool, way)

    places = {}
    for content in (each for batch in way.sent for each in batch):
        record = parse_record(content)
        assert places.setdefault((record.run, record.attempt, record.sequence), content) == content
    for run in "ab":
        (attempt,) = examined(way, run)
        calls = [each.body["command"] for each in store.records(run) if each.kind == "tool-call"]
        assert (calls, attempt.status) == (list("1234"), "failed-evidence")


def test_an_outage_is_reported_once_and_loses_nothing(spool, way, store):
    note(spool, "start", "call before")
    carry(spool, way)
    way.before = way.fail
    for step in ("call private-matter", "end"):
        note(spool, step)
        assert isinstance(carry(spool, way), UnreachableError)
    emergency = Store(Path(spool.data.path, "evidence/emergency"))
    (told,) = emergency.records()
    assert (told.run, told.body["cause"], told.body["gap"]) == ("r", "primary:unreachable", None)
    assert told.signer == store.records()[0].signer
    assert told.identity != COLLECTOR.identity
    assert b"private-matter" not in every_byte(emergency.folder)
    status = describe(spool)
    assert (status["records"], status["primary_error"]) == (2, "The sink does not answer.")

    way.before = lambda: None
    assert carry(spool, way) is None
    assert [(each.status, each.records) for each in examined(way)] == [("sealed", 4)]
    assert (describe(spool)["records"], describe(spool)["primary_error"]) == (0, None)


def test_a_refused_record_is_a_declared_hole_and_blocks_nothing(spool, way, store):
    note(spool, "start", "commit a", "misshapen", "call ls", "commit b", "end")
    carry(spool, way)
    _, first, _, hole, second, end = store.records()
    assert (hole.body["sequence"], hole.body["cause"]) == (2, "refused:invalid_record")
    statuses = [each.body["status"] for each in (first, second, end)]
    assert statuses == ["sealed", "failed-evidence", "failed-evidence"]
    assert examined(way)[0].status == "failed-evidence"


@pytest.mark.slow
def test_an_attempt_waits_whole_for_its_own_identity_while_others_go_on(spool, way):
    note(spool, "start")
    carry(spool, way)
    way.caller = COLLECTOR._replace(identity="agent:other")
    note(spool, "call ls", "end")
    note(spool, "start", "end", run="other")
    carry(spool, way)
    assert examined(way, "other")[0].status == "sealed"
    (waiting,) = describe(spool)["waiting"]
    assert (waiting["run"], waiting["records"], waiting["emergency_told"]) == ("r", 2, True)
    way.caller = COLLECTOR
    carry(spool, way)
    assert [(each.status, each.records) for each in examined(way)] == [("sealed", 3)]


@pytest.mark.slow
def test_only_what_the_sink_refuses_can_be_discarded(spool, way):
    note(spool, "start", "end")
    carry(spool, way)
    way.caller = COLLECTOR._replace(identity="agent:other")
    note(spool, "start", "call ls")
    with Courier(spool, way, lambda _: Notes()) as courier:
        assert courier.discard("r") == 0
        courier.work()
        tries = len(way.sent)
        note(spool, "start", "end", run="other")
        courier.work(retries=False)
        assert len(way.sent) == tries + 2
        assert "another identity" in describe(spool)["waiting"][0]["refusal"]
        assert courier.discard("r") == 1
    assert (describe(spool)["records"], describe(spool)["open"]) == (0, [])


def test_a_retry_is_the_next_attempt_even_from_an_empty_spool(spool, way):
    note(spool, "start", "call first", "start", "end")
    carry(spool, way)
    shutil.rmtree(spool.data.path)
    note(spool, "start", "end")
    carry(spool, way)
    outcomes = [(each.attempt, each.outcome) for each in examined(way)]
    assert outcomes == [(1, "abandoned"), (2, "done"), (3, "done")]


def test_an_attempt_whose_process_died_is_closed_with_a_gap(spool, way, store):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        note(spool, "start", "call ls", owner=(owner := owner_of(process.pid)))
        carry(spool, way)
        assert describe(spool)["open"] == ["r"]
    carry(spool, way)
    (attempt,) = examined(way)
    assert (attempt.status, attempt.outcome) == ("failed-evidence", "abandoned")
    assert store.kinds()[2:] == ["commit-evidence", "capture-failure", "session"]
    assert has_died(owner)
    assert not has_died(f"{process.pid} 1 another-container")


def test_a_torn_write_holds_back_only_its_own_run_and_becomes_a_gap(spool, way, store):
    note(spool, "start")
    torn = spool.inbox.reserve("r", "tool-call")
    Path(torn.path).write_bytes(b'{"collector": "no')
    note(spool, "end")
    note(spool, "start", "end", run="other")
    carry(spool, way)
    assert (store.kinds("r"), len(store.kinds("other"))) == (["session"], 2)
    os.utime(torn.path, (0, 0))
    carry(spool, way)
    assert (causes(store), examined(way)[0].status) == (["torn-write"], "failed-evidence")


def test_an_unreadable_event_and_a_broken_projection_are_gaps(spool, way, store):
    note(spool, "start", "call cut", payload=b"0123456789")
    cut = spool.inbox.slots()[-1].path
    os.truncate(cut, os.path.getsize(cut) - 1)
    note(spool, "crash", "call after", "end")
    carry(spool, way)
    assert store.kinds()[1:] == ["capture-failure", "capture-failure", "tool-call", "session"]
    assert "the projection broke" in store.records()[-1].body["gaps"][1]["reason"]


@pytest.mark.slow
def test_past_its_limit_the_spool_declares_what_it_drops(spool, way, store):
    use_profile(spool, "spool.megabytes = 1")
    way.before = way.fail
    note(spool, "start")
    kept = [note(spool, "call big", payload=bytes(300_000)) for _ in range(4)]
    carry(spool, way)
    kept += [note(spool, "call big", payload=bytes(300_000)), note(spool, "end")]
    assert kept == [True, True, True, False, False, True]
    way.before = lambda: None
    carry(spool, way)
    assert (causes(store), examined(way)[0].status) == (["spool-full"], "failed-evidence")
    assert note(spool, "start", "call big", payload=bytes(300_000))


def test_prohibited_material_reaches_no_disk(spool, way, store):
    use_profile(spool, "prohibited.patterns.restricted = 'RESTRICTE[D]'")
    note(spool, "start")
    assert not note(spool, "call cat plans", payload=b"RESTRICTED: the merger")
    assert b"merger" not in every_byte(spool.data.path)
    note(spool, "end")
    carry(spool, way)
    assert causes(store) == ["prohibited"]


@pytest.mark.parametrize(
    ("required", "status"), [("tool-call", "sealed"), ("model-exchange", "failed-evidence")]
)
def test_a_required_class_is_a_gap_if_the_collector_cannot_see_it(
    spool, way, store, required, status
):
    use_profile(spool, f"required = ['{required}']")
    note(spool, "start", "commit a", "end")
    carry(spool, way)
    assert [each.body["status"] for each in store.records()[1:]] == [status, status]
    assert examined(way)[0].status == status


def test_what_a_broken_profile_cost_is_declared_once_it_is_mended(spool, way, store):
    note(spool, "start")
    use_profile(spool, "required = 7")
    with pytest.raises(SettingsError):
        note(spool, "call ls")
    assert "`required` must be" in describe(spool)["profile_error"]
    use_profile(spool, "")
    note(spool, "end")
    carry(spool, way)
    assert causes(store) == ["not-captured"]


def test_a_token_goes_only_to_the_sink_that_it_was_given_for(spool):
    carry(Spool(spool.data, sink="https://old.test"))
    environ = {"PENSIEVE_EVIDENCE_URL": "https://new.test", "PENSIEVE_EVIDENCE_TOKEN": "t"}
    found = all_spools(Spool.find(spool.data, environ=environ))
    tokens = {each.named_sink: each.environ.get("PENSIEVE_EVIDENCE_TOKEN") for each in found}
    assert tokens == {"https://new.test": "t", "https://old.test": None}


def test_no_flag_leads_evidence_out_of_its_region(spool):
    use_profile(spool, "privacy.regions = ['eu']\nprimary.region = 'eu'\nemergency.region = 'eu'")
    elsewhere = Spool(spool.data, sink="https://elsewhere.test")
    assert "goes only to its sink" in describe(elsewhere)["profile_error"]


@pytest.mark.slow
def test_a_follower_backs_off_and_leaves_when_it_is_idle(spool, way):
    now, tries = [0.0], []
    way.before = lambda: (tries.append(now[0]), now[0] < 20 and way.fail())
    note(spool, "start", "end")
    with Courier(spool, way, lambda _: Notes()) as courier:
        follower = Follower(courier, clock=lambda: now[0])
        follower.tick()
        while not follower.is_idle:
            now[0] += 1
            follower.tick()
    assert (tries, now[0]) == ([0, 2, 4, 8, 16, 32, 32], 32)
    assert examined(way)[0].status == "sealed"


def test_a_writer_imports_nothing_heavy(spool):
    use_profile(spool, "redact.id = 'ID-[0-9]+'")
    script = (
        "import sys; from pensieve.core.paths import DataFolder\n"
        "from pensieve.evidence.collect.spool import Spool\n"
        "assert Spool(DataFolder(sys.argv[1])).append('c', 'r', 'log', {'text': sys.argv[2]})\n"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script, spool.data.path, TOKEN])
    heavy = "cryptography msgspec pydantic http httpx2 socket sqlite3 sqlalchemy dataclasses psutil"
    assert not set(heavy.split()) & set(loaded.decode().split())
