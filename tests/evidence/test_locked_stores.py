"""What `blobs.locked.store.LockedStore` promises, of a folder and of a real MinIO."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from pensieve.blobs.locked.opening import open_locked_store
from pensieve.blobs.locked.store import Lock
from pensieve.core.errors import InvalidRequestError, SettingsError, UnreachableError

from databases import free_port
from support import eventually

LATER = datetime.now(UTC).replace(microsecond=1) + timedelta(days=1)


@pytest.fixture
def store(place):
    return open_locked_store(place)


def delete_plainly(minio, bucket, key):
    minio.client.delete_object(Bucket=bucket.split("/")[2], Key=f"evidence/{key}")


@pytest.mark.parametrize("content", [b"", b"\0\r\n\xff"])
def test_what_is_put_is_read_by_its_version(place, store, content):
    store.check()
    assert not store.is_used("a/b")
    version = store.put("a/b", content, LATER)
    found = open_locked_store(place).get("a/b", version)
    assert (found.content, found.lock) == (content, store.head("a/b", version))
    assert store.get("a/b", version, 2).content == content[:2]
    assert store.is_used("a/b")
    assert store.get("a/c", version) is store.head("a/c", version) is None


def test_one_of_several_racers_takes_a_key(store):
    with ThreadPoolExecutor(8) as pool:
        versions = list(pool.map(lambda n: store.put("key", b"%d" % n, LATER), range(8)))
    [(winner, version)] = [each for each in enumerate(versions) if each[1]]
    assert store.get("key", version).content == b"%d" % winner
    assert store.get("key", store.put("key", b"again", LATER, again=True)).content == b"again"


def test_versions_come_in_the_order_of_their_keys(store):
    keys = ["log/0/1", "log/0/2", "log/1/10", "log/1/11", "logs/0"]
    for key in reversed(keys):
        store.put(key, b"x", LATER)

    def listed(*arguments):
        return [each.key for each in store.versions(*arguments)]

    assert listed("log/") == keys[:4]
    assert listed("log/", "log/0/1") == keys[1:4]
    assert listed("log/", "log/0/2") == listed("log/1/1") == keys[2:4]
    assert listed("log/", "log/1/11") == listed("nothing/") == []


def test_an_expired_version_can_be_disposed_of_unless_it_is_held(store):
    until = datetime.now(UTC) + timedelta(seconds=1)
    version = store.put("key", b"x", until)
    store.hold("key", version, on=True)
    if deadline := store.head("key", version).until:
        eventually(lambda: datetime.now(UTC) > deadline)
        with pytest.raises(UnreachableError):
            store.dispose("key", version)
    store.hold("key", version, on=False)
    for _ in range(2):
        store.dispose("key", version)
    assert (store.get("key", version), list(store.versions("key"))) == (None, [])


def test_a_folder_claims_no_lock_and_reads_nothing_outside_itself(tmp_path):
    store = open_locked_store(str(tmp_path / "store"))
    assert (list(store.versions("log/")), list(tmp_path.iterdir())) == ([], [])
    version = store.put("log/1", b"x", LATER)
    (tmp_path / "store/log/.DS_Store").touch()
    assert [each.key for each in store.versions("log/")] == ["log/1"]
    assert (store.is_locking, store.head("log/1", version)) == (False, Lock(None, False))
    with pytest.raises(InvalidRequestError):
        store.get("../secret", version)


@pytest.mark.slow
def test_a_deadline_is_rounded_up_and_only_grows(bucket):
    store = open_locked_store(bucket)
    version = store.put("key", b"x", LATER)
    assert store.head("key", version).until == LATER.replace(microsecond=0) + timedelta(seconds=1)
    for days in 5, 2:
        store.extend("key", version, LATER + timedelta(days=days))
    assert (store.head("key", version).until - LATER).days == 5
    with pytest.raises(UnreachableError):
        store.dispose("key", version)


@pytest.mark.slow
def test_a_marker_frees_a_key_and_hides_nothing_from_us(minio, bucket):
    store = open_locked_store(bucket)
    first = store.put("key", b"first", LATER)
    delete_plainly(minio, bucket, "key")
    assert store.is_used("key")
    assert store.get("key", first).content == b"first"
    second = store.put("key", b"second", LATER)
    listed = list(store.versions("key"))
    assert [each.is_marker for each in listed] == [False, True, False]
    assert [each.id for each in listed[::2]] == [first, second]


@pytest.mark.slow
def test_a_lock_that_an_administrator_can_lift_is_none(minio, bucket):
    version = minio.client.put_object(
        Bucket=bucket.split("/")[2],
        Key="evidence/key",
        ObjectLockMode="GOVERNANCE",
        ObjectLockRetainUntilDate=LATER,
    )["VersionId"]
    assert open_locked_store(bucket).head("key", version).until is None


@pytest.mark.slow
def test_a_version_that_was_never_given_is_absent(bucket):
    store = open_locked_store(bucket)
    store.put("key", b"x", LATER)
    assert store.get("key", "8a3c1c5e-0000-4000-8000-000000000000") is None


@pytest.mark.slow
def test_a_bucket_without_object_lock_is_refused(minio, bucket):
    for name in minio.new_bucket(), "no-such-bucket":
        with pytest.raises(SettingsError, match=f"no bucket {name} with Object Lock"):
            open_locked_store(f"s3://{name}").check()


@pytest.mark.slow
def test_an_outage_is_never_an_empty_answer(bucket, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    store = open_locked_store(bucket)
    for call in (
        store.check,
        lambda: store.put("key", b"x", LATER),
        lambda: store.is_used("key"),
        lambda: store.head("key", "1"),
        lambda: store.get("key", "1"),
        lambda: list(store.versions("")),
    ):
        with pytest.raises(UnreachableError):
            call()


@pytest.mark.slow
def test_a_refused_put_does_not_fail_the_next_call(bucket, monkeypatch):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    store = open_locked_store(bucket)
    first = store.put("key", b"x" * 300, LATER)

    def put_again(_):
        return store.put("key", b"x" * 300, LATER), store.head("key", first) is not None

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(put_again, range(200))) == {(None, True)}
