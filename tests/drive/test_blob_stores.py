"""What `blobs.store.Store` promises, of a folder and of a real MinIO."""

import os
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from pensieve.blobs.opening import open_store
from pensieve.core.errors import InvalidRequestError, NotFoundError, UnreachableError

from databases import free_port

PART = random.Random(1).randbytes(5 * 1024 * 1024)


@pytest.fixture
def store(place):
    return open_store(place.address)


def whole(store, key, *limits):
    return b"".join(store.read(key, *limits))


@pytest.mark.parametrize("content", [b"", b"\0\r\n\xff", PART], ids=["empty", "short", "long"])
def test_what_is_put_is_read_by_another_process_too(place, store, content):
    store.put("a/b/c", content)
    assert whole(open_store(place.address), "a/b/c") == content


def test_a_range_is_read_in_bounded_chunks(store):
    store.put("key", PART)
    assert whole(store, "key", 3, 9) == PART[3:9]
    assert whole(store, "key", 0, 1) == PART[:1]
    assert whole(store, "key", len(PART) - 5) == PART[-5:]
    assert max(map(len, store.read("key"))) <= 1024 * 1024


def test_deleting_leaves_nothing_and_may_be_repeated(place, store):
    store.put("key", b"x")
    for _ in range(2):
        store.delete(["key", "never"])
    with pytest.raises(NotFoundError):
        whole(store, "key")
    assert place.contents() == []


def test_parts_come_in_any_order_and_are_seen_only_when_finished(place, store):
    upload = store.begin("big/key")
    store.put_part(upload, 10, [b"stale"])
    store.put_part(upload, 10, [b"the ", b"end"])
    store.put_part(upload, 2, [PART])
    assert store.parts(upload) == {2: len(PART), 10: 7}
    with pytest.raises(NotFoundError):
        whole(store, "big/key")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(store.finish, [upload] * 4))
    store.finish(upload)
    assert whole(store, "big/key") == PART + b"the end"
    assert len(place.contents()) == 1


@pytest.mark.parametrize("content", [b"", b"first"])
def test_a_finished_blob_takes_no_more_parts(store, content):
    upload = store.begin("key")
    store.put_part(upload, 1, [content])
    store.finish(upload)
    with pytest.raises(NotFoundError):
        store.put_part(upload, 1, [b"second"])
    with pytest.raises(NotFoundError):
        store.parts(upload)
    store.abandon(upload)
    assert whole(store, "key") == content


def test_a_part_that_was_on_its_way_cannot_change_a_finished_blob(place, store):
    upload = store.begin("key")
    store.put_part(upload, 1, [b"first"])

    def late():
        yield b"sec"
        store.finish(upload)
        yield b"ond"

    with pytest.raises(NotFoundError):
        store.put_part(upload, 1, late())
    assert whole(store, "key") == b"first"
    assert len(place.contents()) == 1


def test_a_part_that_is_cut_off_changes_nothing(place, store):
    def cut_off():
        yield b"half"
        raise InvalidRequestError("cut off")

    upload = store.begin("key")
    with pytest.raises(InvalidRequestError):
        store.put_part(upload, 1, cut_off())
    assert store.parts(upload) == {}
    store.put_part(upload, 1, [b"whole"])
    for _ in range(2):
        store.abandon(upload)
    with pytest.raises(NotFoundError):
        store.finish(upload)
    assert place.contents() == []


def test_the_check_fails_once_the_store_has_gone(place, store):
    store.check()
    if place.minio:
        place.minio.client.delete_bucket(Bucket=place.bucket)
    else:
        place.folder.rename(place.folder.with_name("elsewhere"))
    with pytest.raises(UnreachableError):
        store.check()


@pytest.mark.slow
@pytest.mark.parametrize("wrong", ["AWS_SECRET_ACCESS_KEY", "AWS_ENDPOINT_URL"])
def test_a_bucket_that_cannot_be_used_is_named_and_its_secret_is_not(minio, monkeypatch, wrong):
    closed = f"http://127.0.0.1:{free_port()}"
    for name, value in (minio.environment | {wrong: closed, "AWS_MAX_ATTEMPTS": "1"}).items():
        monkeypatch.setenv(name, value)
    bucket = minio.new_bucket()
    with pytest.raises(UnreachableError, match=bucket) as failure:
        open_store(f"s3://{bucket}").put("key", b"x")
    assert os.environ["AWS_SECRET_ACCESS_KEY"] not in str(failure.value)


@pytest.mark.parametrize("address", ["gs://bucket", "s3://", "s3://key:secret@bucket"])
def test_another_address_is_refused(address):
    with pytest.raises(InvalidRequestError, match="s3://BUCKET"):
        open_store(address)


def test_a_folder_syncs_the_bytes_and_then_the_name(tmp_path, monkeypatch):
    store, synced = open_store(str(tmp_path)), []
    target = tmp_path / "new/key"
    monkeypatch.setattr(
        os, "fsync", lambda fd: synced.append((os.fstat(fd).st_ino, target.exists()))
    )
    store.put("new/key", b"x")
    inodes = [each.stat().st_ino for each in (tmp_path, target, target.parent)]
    assert synced == list(zip(inodes, [False, False, True], strict=True))


def test_a_draft_that_a_kill_left_behind_goes_a_day_later(tmp_path):
    open_store(str(tmp_path))
    for name in ("old", "recent"):
        (tmp_path / ".drafts" / name).touch()
    os.utime(tmp_path / ".drafts/old", (0, 0))
    open_store(str(tmp_path))
    assert os.listdir(tmp_path / ".drafts") == ["recent"]
