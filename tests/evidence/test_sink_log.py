"""The log through kills, replicas, lost databases, new keys and meddling."""

import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from itertools import count

import pytest
from sqlalchemy import text

from pensieve.blobs.locked.opening import open_locked_store
from pensieve.core.database import open_database
from pensieve.core.errors import InvalidRequestError, SettingsError, UnreachableError
from pensieve.evidence.format import merkle
from pensieve.evidence.format.keys import Signer
from pensieve.evidence.format.log import (
    Block,
    Checkpoint,
    block_key,
    open_checkpoint,
    parse_block,
    seal_checkpoint,
)
from pensieve.evidence.format.records import Kind, record_key
from pensieve.evidence.format.statements import open_statement
from pensieve.evidence.ports import Accepted
from pensieve.evidence.sink import follower
from pensieve.evidence.sink.keyring import Keyring
from pensieve.evidence.sink.listings import Filter
from pensieve.evidence.sink.sink import Sink
from pensieve.evidence.sink.tip import DamagedLogError
from pensieve.evidence.sink.turns import Rounds

from evidence_support import COLLECTOR, READER, Script, perform, running_sink, scripted_run
from support import eventually

LATER = datetime.now(UTC) + timedelta(days=1)
SEED, NEWER_SEED = "s" * 32, "n" * 32


class Watched:
    """A store that calls `before(name, key)` and `after(name, key)` around each call."""

    def __init__(self, place):
        self.store = open_locked_store(place)
        self.is_locking = self.store.is_locking
        self.before = self.after = lambda name, key: None

    def __getattr__(self, name):
        def watched(*arguments, **options):
            self.before(name, (*arguments, "")[0])
            result = getattr(self.store, name)(*arguments, **options)
            self.after(name, (*arguments, "")[0])
            return result

        return watched


def watched_sink(place, database):
    store = Watched(place)
    return store, closing(Sink(store, database, Keyring(None, SEED)))


def logged(place):
    """The digest of each record in the store's log, which must be one sound tree."""
    store, frontier, digests = open_locked_store(place), merkle.Frontier(), []
    for version in store.versions("log/"):
        assert version.key == block_key(frontier.size)
        checkpoint, statements = parse_block(store.get(version.key, version.id).content)
        for statement in statements:
            frontier.append(statement)
            digests.append(open_statement(statement)[1].record.digest)
        assert open_checkpoint(checkpoint)[1].root == frontier.root().hex()
    return digests


def test_a_failure_after_any_call_loses_and_doubles_nothing(tmp_path, place):
    with ExitStack() as stack:
        database = open_database(str(tmp_path / "index.db"))
        stack.callback(database.dispose)
        store, opening = watched_sink(place, database)
        sink, sent = stack.enter_context(opening), []
        size = sink.about().size
        for last in count():
            calls, script = count(), Script(f"run-{last}").command("ls", b"%d" % last)
            sent += [each.digest for each in script.submissions]

            def fail(name, key, calls=calls, last=last):
                if next(calls) >= last:
                    raise UnreachableError("Killed.")

            store.after = fail
            try:
                script.send(sink)
                break
            except UnreachableError:
                with closing(Sink(store.store, database, Keyring(None, SEED))) as restarted:
                    script.send(restarted)
    assert last >= 6
    assert logged(place)[size:] == sent
    keys = [each.key for each in store.store.versions("")]
    assert len(keys) == len(set(keys))


@pytest.mark.parametrize("is_shared", [pytest.param(True, marks=pytest.mark.slow), False])
def test_replicas_agree_on_one_log(request, tmp_path, place, is_shared):
    """They share a PostgreSQL, or else nothing but the store."""
    scripts = [scripted_run(f"run-{number}") for number in range(3)]
    rivals = [Script("contested").command("ls", b"%d" % n).submissions[0] for n in range(3)]
    with ExitStack() as stack:
        databases = [None] * 3
        if is_shared:
            url = stack.enter_context(request.getfixturevalue("postgres").database())
            databases = [open_database(url) for _ in range(3)]
            for each in databases:
                stack.callback(each.dispose)
        replicas = [
            stack.enter_context(running_sink(tmp_path / str(number), place, each))
            for number, each in enumerate(databases)
        ]

        def send(number):
            batches = [[rivals[number]], *(each.submissions for each in scripts)]
            return [replicas[number].submit(COLLECTOR, each).outcomes for each in batches]

        with ThreadPoolExecutor(3) as pool:
            answers = list(pool.map(send, range(3)))
        assert answers[0][1:] == answers[1][1:] == answers[2][1:]
        assert sum(isinstance(each[0][0], Accepted) for each in answers) == 1
        Script("last").start().send(replicas[0])
        assert replicas[1].catalog(READER).run("last")
        assert replicas[2].about() == replicas[0].about()
        assert len(set(logged(place))) == len(logged(place)) == 17 + replicas[0].conforming
    if is_shared:
        assert len(list(open_locked_store(place).versions("records/"))) == len(logged(place))


def test_those_who_wait_share_the_next_round_and_its_failure():
    done, go = [], threading.Event()

    def do(items):
        done.append(sorted(items))
        go.wait()
        if len(done) > 2:
            raise UnreachableError("Down.")
        return [-each for each in items]

    rounds = Rounds(do)
    with ThreadPoolExecutor(3) as pool:
        first = pool.submit(rounds.join, [1])
        eventually(lambda: done)
        others = [pool.submit(rounds.join, each) for each in ([2, 3], [4])]
        eventually(lambda: len(rounds._waiting) == 2)
        go.set()
    assert [each.result() for each in (first, *others)] == [[-1], [-2, -3], [-4]]
    assert done == [[1], [2, 3, 4]]
    with pytest.raises(UnreachableError):
        rounds.join([5])


def test_entries_come_in_pages_and_old_checkpoints_stay_consistent(folder_sink):
    script, source = Script(), folder_sink.source(READER)
    _, old = open_checkpoint(script.start().edit("a").edit("b").send(folder_sink).checkpoint)
    for _ in range(200):
        script.add(Kind.LOG, {})
    _, new = open_checkpoint(script.send(folder_sink).checkpoint)
    pages = [source.entries(["run:run-1", "\0"], new.size, start) for start in (0, 200, 2**70)]
    assert [[each.position for each in page] for page in pages] == [
        list(range(200)),
        [200, 201, 202],
        [],
    ]
    proof, roots = source.consistency(3, 203), [bytes.fromhex(e.root) for e in (old, new)]
    assert merkle.is_consistent(3, roots[0], 203, roots[1], proof)
    for sizes in (0, 3), (4, 3), (3, 204):
        with pytest.raises(InvalidRequestError):
            source.consistency(*sizes)


def test_losing_the_database_loses_nothing(tmp_path, place):
    with running_sink(tmp_path / "first", place) as sink:
        receipt = (script := scripted_run()).send(sink)
        if sink.conforming:
            perform(sink, "rotate")
        before = sink.about(), sink.catalog(READER).runs(Filter(kind=None))
    with running_sink(tmp_path / "second", place) as sink:
        assert (sink.about(), sink.catalog(READER).runs(Filter(kind=None))) == before
        assert sink.submit(COLLECTOR, script.submissions).outcomes == receipt.outcomes
        envelope, _ = open_checkpoint(scripted_run("next").send(sink).checkpoint)
        assert not sink.conforming or envelope.is_signed_by(before[0].keys[-1])


def test_a_rebuild_shows_progress_and_goes_on_after_a_kill(indexed_sink, tmp_path, monkeypatch):
    def kill(size):
        raise KeyboardInterrupt

    monkeypatch.setattr(follower, "_BLOCKS_AT_ONCE", 2)
    sink = indexed_sink
    scripts = [Script(f"run-{number}").start() for number in range(5)]
    for script in scripts:
        script.send(sink)
    (tmp_path / "sink/evidence/store" / record_key(scripts[3].submissions[0].digest)).unlink()
    with pytest.raises(KeyboardInterrupt):
        sink.rebuild(kill)
    heard = []
    assert (sink.rebuild(heard.append), heard) == ((5, 1), [4, 5])
    assert (sink.rebuild(heard.append), heard[2:]) == ((5, 1), [2, 4, 5])


@pytest.mark.slow
def test_rotation_leaves_a_leaked_secret_behind(tmp_path, bucket):
    with running_sink(tmp_path / "sink", bucket) as sink:
        [first] = Script("first").start().send(sink).outcomes
    with running_sink(tmp_path / "sink", bucket, seeds=SEED) as sink:
        perform(sink, "rotate")
    with running_sink(tmp_path / "sink", bucket, seeds=f"{NEWER_SEED}, {SEED}") as sink:
        perform(sink, "rotate")
    with running_sink(tmp_path / "new", bucket, secret="x" * 32, seeds=NEWER_SEED) as sink:
        [last] = Script("last").start().send(sink).outcomes
        keys = sink.about().keys
    assert len(set(keys)) == 3
    assert open_statement(first.statement)[0].is_signed_by(keys[0])
    assert open_statement(last.statement)[0].is_signed_by(keys[2])
    with running_sink(tmp_path / "thief", bucket, seeds=SEED) as sink:
        for call in sink.check, lambda: Script("forged").start().send(sink):
            with pytest.raises(SettingsError, match="PENSIEVE_EVIDENCE_SEED"):
                call()


def test_a_short_seed_and_a_rotation_on_a_folder_are_refused(folder_sink):
    with pytest.raises(InvalidRequestError, match="32 characters"):
        Keyring(None, f"{SEED},short")
    with pytest.raises(InvalidRequestError, match="signs nothing"):
        perform(folder_sink, "rotate")


@pytest.mark.slow
def test_a_block_by_another_key_stops_the_sink_until_it_is_marked(locked_sink, minio, bucket):
    receipt, store = Script().start().send(locked_sink), open_locked_store(bucket)
    frontier, statement = merkle.Frontier(), receipt.outcomes[0].statement
    for each in [*locked_sink.source(READER).entries(["kind:key"], 1), *receipt.outcomes * 2]:
        frontier.append(each.statement)
    claim = Checkpoint(locked_sink.about().sink, 3, frontier.root().hex(), LATER)
    forged = Block(seal_checkpoint(claim, Signer(bytes(32))), [statement])
    store.put(block_key(2), forged.encode(), LATER)
    for call in locked_sink.about, locked_sink.rebuild:
        with pytest.raises(DamagedLogError, match="not signed by the sink's key"):
            call()
    minio.client.delete_object(Bucket=bucket.split("/")[2], Key=f"evidence/{block_key(2)}")
    assert Script("next").start().send(locked_sink).outcomes[0].position == 2
    assert locked_sink.rebuild() == (3, 0)


@pytest.mark.slow
def test_a_marker_over_a_block_does_not_fork_the_log(tmp_path, minio, bucket):
    store, opening = watched_sink(bucket, open_database(str(tmp_path / "index.db")))
    with opening as sink, running_sink(tmp_path / "other", bucket, seeds=SEED) as other:
        sink.about()

        def overtake(name, key):
            if (name, key) == ("put", block_key(1)):
                Script("quick").start().send(other)
                minio.client.delete_object(Bucket=bucket.split("/")[2], Key=f"evidence/{key}")

        store.before = overtake
        assert Script("slow").start().send(sink).outcomes[0].position == 2
        assert other.about() == sink.about()
        assert sink.rebuild() == (3, 0)


@pytest.fixture
def three_blocks(folder_sink, tmp_path):
    for number in range(3):
        Script(f"run-{number}").start().send(folder_sink)
    return [tmp_path / "sink/evidence/store" / block_key(number) for number in range(3)]


@pytest.mark.parametrize(
    ("meddle", "fault"),
    [
        (lambda blocks: blocks[1].unlink(), "before it is missing"),
        (lambda blocks: blocks[1].write_bytes(b"junk\n{"), "not a block"),
        (lambda blocks: shutil.copy(blocks[0], blocks[1]), "root is not"),
    ],
)
def test_a_broken_log_is_neither_indexed_nor_added_to(folder_sink, three_blocks, meddle, fault):
    meddle(three_blocks)
    for call in folder_sink.rebuild, lambda: Script("next").start().send(folder_sink):
        with pytest.raises(DamagedLogError, match=fault):
            call()


def test_a_cut_log_is_given_up_only_by_force(folder_sink, three_blocks):
    three_blocks[2].unlink()
    for call in folder_sink.check, folder_sink.rebuild, lambda: Script().start().send(folder_sink):
        with pytest.raises(DamagedLogError, match="rebuild --force"):
            call()
    assert folder_sink.rebuild(force=True) == (2, 0)


@pytest.mark.slow
def test_an_index_of_the_folder_does_not_pass_for_one_of_a_bucket(tmp_path, bucket):
    with running_sink(tmp_path) as sink:
        Script().start().send(sink)
    with running_sink(tmp_path, bucket) as sink:
        with pytest.raises(DamagedLogError, match="another store"):
            sink.about()
        assert sink.rebuild(force=True) == (0, 0)
        assert Script().start().send(sink).conforming


@pytest.mark.parametrize("damage", ["size = 7", "tip = x'00'"])
def test_a_damaged_index_says_how_to_mend_it(folder_sink, three_blocks, tmp_path, damage):
    with closing(sqlite3.connect(tmp_path / "sink/pensieve.db")) as connection, connection:
        connection.execute(f"UPDATE evidence_tip SET {damage}")
    with pytest.raises(DamagedLogError, match="rebuild --force"):
        folder_sink.check()
    assert folder_sink.rebuild(force=True) == (3, 0)


def test_the_sink_builds_on_no_tree_that_the_store_does_not_have(tmp_path, database):
    with running_sink(tmp_path / "sink", database=database) as sink:
        edge = merkle.leaf_hash(Script().start().send(sink).outcomes[0].statement)
        with database.begin() as connection:
            tip = connection.scalar(text("SELECT tip FROM evidence_tip")).replace(edge, bytes(32))
            connection.execute(text("UPDATE evidence_tip SET tip = :tip"), {"tip": tip})
        with pytest.raises(DamagedLogError):
            Script("next").start().send(sink)
