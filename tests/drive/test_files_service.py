"""Files, on each database and each store."""

import random
import time
from base64 import b64decode, b64encode
from concurrent.futures import ThreadPoolExecutor

import pytest

from pensieve.core.access import OWNER, Principal, Right
from pensieve.core.changes import changed_since
from pensieve.core.errors import (
    ConflictError,
    ForbiddenError,
    InvalidRequestError,
    MissingScopeError,
    NotFoundError,
    TooLargeError,
    UnreachableError,
)
from pensieve.workspace.drive.records import INLINE_BYTES
from pensieve.workspace.drive.service import files_service
from pensieve.workspace.drive.uploads import PART_BYTES
from pensieve.workspace.services import Call

from drive_support import checksum

AGENT = Principal("t1", "scout", frozenset({Right.FILES}), agent="a1")


@pytest.fixture
def files(commons):
    service = files_service(commons.drive)

    def call(method, by=AGENT, **params):
        return service.invoke(method, params, Call(by, "http://server"))

    return call


def binary(path, content):
    return {"path": path, "content": b64encode(content).decode(), "encoding": "base64"}


def paths(listing):
    return [each["path"] for each in listing["entries"]]


def test_versions_are_kept_and_a_file_may_share_a_folders_name(files):
    first = files("write", path="notes.txt", content="# Größe\n…")
    files("write", path="/notes.txt//child.md", content="child")
    second = files("write", path="./notes.txt", content="")
    assert first["checksum"] == checksum("# Größe\n…".encode())
    assert (first["version"], second["version"], first["updatedBy"]) == (1, 2, "scout")
    assert files("stat", path="notes.txt") == second
    assert files("read", path="notes.txt", versionId=first["versionId"])["content"] == "# Größe\n…"
    assert files("listVersions", path="notes.txt")["versions"] == [second, first]
    assert files("listVersions", path="notes.txt", before=2)["versions"] == [first]
    assert files("list") == {"entries": [second], "folders": ["notes.txt/"], "nextCursor": None}
    assert paths(files("list", path="notes.txt")) == ["notes.txt/child.md"]
    with pytest.raises(NotFoundError):
        files("read", path="notes.txt/child.md", versionId=first["versionId"])
    with pytest.raises(NotFoundError):
        files("stat", path="Notes.txt")


def test_text_reads_back_as_utf8_and_the_rest_as_base64_with_no_byte_changed(files):
    samples = {
        "a.md": (b"\xef\xbb\xbfone\r\ntwo", "utf8", "text/markdown"),
        "a.ts": (b"export {}", "utf8", "text/plain"),
        "a.json": (b"{}", "utf8", "application/json"),
        "a.svg": (b"<svg/>", "utf8", "image/svg+xml"),
        "A.CSV": (b"a,b", "utf8", "text/csv"),
        "Makefile": (b"all:", "utf8", "text/plain"),
        "a.ipynb": (b"{}", "utf8", "text/plain"),
        "a.unheard": (b"words", "utf8", "text/plain"),
        "nul.txt": (b"a\0b", "utf8", "text/plain"),
        "latin.csv": ("é".encode("latin-1"), "base64", "text/csv"),
        "wide.txt": ("é".encode("utf-16"), "base64", "text/plain"),
        "a.bin": (b"abc", "base64", "application/octet-stream"),
        "a.pdf": (b"%PDF-1.4", "base64", "application/pdf"),
        "blob": (b"\0\1\2", "base64", "application/octet-stream"),
    }
    files("writeMany", files=[binary(path, each[0]) for path, each in samples.items()])
    for read in files("readMany", files=[{"path": path} for path in samples])["files"]:
        content = read["content"].encode()
        content = b64decode(content) if read["encoding"] == "base64" else content
        assert (content, read["encoding"], read["contentType"]) == samples[read["path"]]
    with pytest.raises(InvalidRequestError, match="not UTF-8"):
        files("read", path="latin.csv", encoding="utf8")


def test_bad_input_is_refused_and_stores_nothing(files, place):
    good = {"path": "good", "content": "x"}
    unfit = ["", "/", "a/", "../a", "a/../b", "a\\b", "a\0", "a\nb", "\ud800", "é" * 513]
    for bad in (
        *(good | {"path": path} for path in unfit),
        {"path": "b", "content": "\ud800"},
        {"path": "b", "content": "*", "encoding": "base64"},
        {"path": "b", "content": "x", "checksum": "0" * 32},
        {"path": "b", "content": "x", "contentType": "text/plain\r\nX: y"},
        {"path": "b", "content": "x", "contentType": "text/plain\n"},
        good | {"path": "/good"},
    ):
        with pytest.raises(InvalidRequestError):
            files("writeMany", files=[good, bad])
    for cursor in ("elsewhere/a", "a/\0"):
        with pytest.raises(InvalidRequestError):
            files("list", path="a", cursor=cursor)
    with pytest.raises(MissingScopeError):
        files("list", by=Principal("t2", "other", frozenset({Right.TABLES})))
    assert (paths(files("list")), place.contents()) == ([], [])


def test_past_the_inline_cap_the_error_names_the_other_way(commons, files):
    assert files("write", path="most", content="x" * INLINE_BYTES)["size"] == INLINE_BYTES
    assert len(files("read", path="most")["content"]) == INLINE_BYTES
    with pytest.raises(TooLargeError, match="uploadUrl"):
        files("write", path="more", content="x" * (INLINE_BYTES + 1))
    version = files("uploadUrl", path="more")["versionId"]
    commons.drive.uploads.receive(version, 1, [b"x" * (INLINE_BYTES + 1)])
    files("commitUpload", versionId=version)
    with pytest.raises(TooLargeError, match="download"):
        files("read", path="more")


def test_pages_of_any_size_add_up_to_the_folder_in_byte_order(files):
    chance, names = random.Random(3), ["a", "A", "a b", "a.b", "a0", "a%", "_", "é", "\U0001f600"]
    every = {"/".join(chance.choices(names, k=chance.randint(1, 3))) for _ in range(90)}
    files("writeMany", files=[{"path": path, "content": ""} for path in every])
    for folder, limit, recursive in (
        (folder, limit, recursive)
        for folder in ("", "a/", "a%/", "none/")
        for limit in (1, 4, 1000)
        for recursive in (False, True)
    ):
        listed, cursor = [], ""
        while cursor is not None:
            page = files("list", path=folder, limit=limit, recursive=recursive, cursor=cursor)
            assert len(paths(page) + page["folders"]) <= limit
            listed += sorted(paths(page) + page["folders"])
            cursor = page["nextCursor"]
        inside = [path.removeprefix(folder) for path in every if path.startswith(folder)]
        shown = inside if recursive else {"".join(path.partition("/")[:2]) for path in inside}
        assert listed == sorted(folder + name for name in shown)


def test_a_repeated_batch_adds_no_versions_and_racing_ones_lose_none(files):
    def write(number):
        batch = [{"path": f"f{each}", "content": str(number)} for each in range(5)]
        return files("writeMany", files=random.Random(number).sample(batch, 5))

    assert write(99) == write(99)
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(write, range(6)))
    versions = files("listVersions", path="f3")["versions"]
    assert [each["version"] for each in versions] == [7, 6, 5, 4, 3, 2, 1]
    assert len({each["checksum"] for each in files("list")["entries"]}) == 1


def test_an_upload_is_seen_only_once_committed_and_then_never_changes(commons, files):
    old = files("write", path="a.txt", content="old")
    version = files("uploadUrl", path="a.txt")["versionId"]
    with pytest.raises(ConflictError, match="not all arrived"):
        files("commitUpload", versionId=version)
    commons.drive.uploads.receive(version, 1, [b"new"])
    assert files("listVersions", path="a.txt")["versions"] == [old]
    with pytest.raises(NotFoundError):
        files("read", path="a.txt", versionId=version)
    with pytest.raises(InvalidRequestError, match="upload is for a"):
        files("commitUpload", versionId=version, path="b.txt")
    with ThreadPoolExecutor(6) as pool:
        commits = list(pool.map(lambda _: files("commitUpload", versionId=version), range(6)))
    assert commits == [files("stat", path="a.txt")] * 6
    assert (commits[0]["version"], commits[0]["checksum"]) == (2, checksum(b"new"))
    with pytest.raises(ConflictError):
        commons.drive.uploads.receive(version, 1, [b"bad"])
    files("write", path="a.txt", content="newer")
    assert files("commitUpload", versionId=version, path="a.txt") == commits[0]
    assert files("read", path="a.txt")["content"] == "newer"
    assert files("read", path="a.txt", versionId=version)["content"] == "new"


def test_bytes_that_are_not_those_promised_are_never_published(commons, files, place):
    version = files("uploadUrl", path="a", size=3, checksum=checksum(b"one"))["versionId"]
    for content, error in ((b"four", TooLargeError), (b"on", InvalidRequestError)):
        with pytest.raises(error):
            commons.drive.uploads.receive(version, 1, [content])
    commons.drive.uploads.receive(version, 1, [b"two"])
    with pytest.raises(InvalidRequestError, match=checksum(b"two")):
        files("commitUpload", versionId=version)
    assert (paths(files("list")), place.contents()) == ([], [])


@pytest.mark.slow
def test_an_upload_in_parts_is_taken_up_where_it_stopped(commons, files, monkeypatch):
    content = b"x" * PART_BYTES + b"end"
    wanted = {"path": "big", "size": len(content), "checksum": checksum(content).upper()}
    version = files("uploadParts", **wanted)["versionId"]
    commons.drive.uploads.receive(version, 2, [b"end"])
    again = files("uploadParts", **wanted)
    assert again["versionId"] == version
    assert [(each["offset"], each["size"]) for each in again["parts"]] == [(0, PART_BYTES)]
    assert files("uploadParts", by=OWNER, **wanted)["versionId"] != version
    with pytest.raises(ConflictError, match="1 of 2"):
        files("commitUpload", versionId=version)
    commons.drive.uploads.receive(version, 1, [content[:PART_BYTES]])
    with monkeypatch.context() as patch:
        patch.setattr(commons.drive.catalog, "publish", fail)
        with pytest.raises(UnreachableError):
            files("commitUpload", versionId=version)
    assert files("uploadParts", **wanted)["parts"] == []
    assert files("commitUpload", versionId=version)["checksum"] == checksum(content)


def fail(*_):
    raise UnreachableError("It went away.")


def test_what_was_abandoned_or_interrupted_is_cleared(commons, files, place, monkeypatch):
    files("write", path="kept", content="x")
    kept, version = place.contents(), files("uploadUrl", path="abandoned")["versionId"]
    commons.drive.uploads.receive(version, 1, [b"bytes"])
    monkeypatch.setattr(commons.drive.catalog, "publish", fail)
    with pytest.raises(UnreachableError):
        files("write", path="interrupted", content="x")
    commons.drive.drafts.sweep()
    assert len(place.contents()) >= 3
    later = time.time() + 26 * 3600
    monkeypatch.setattr("pensieve.workspace.drive.drafts.time", Clock(later))
    with pytest.raises(NotFoundError, match="after a day"):
        files("commitUpload", versionId=version)
    commons.drive.drafts.sweep()
    assert place.contents() == kept


class Clock:
    def __init__(self, now):
        self.time = lambda: now


def test_only_a_person_deletes_and_then_every_version_is_erased(commons, files, place):
    for path in ("a", "a", "a/b", "a/c/d", "a0", "a b"):
        files("write", path=path, content="x")
    with pytest.raises(ForbiddenError):
        commons.drive.delete("a", AGENT)
    with pytest.raises(InvalidRequestError):
        commons.drive.delete("/", OWNER)
    assert (commons.drive.delete("a/", OWNER), commons.drive.delete("a", OWNER)) == (2, 1)
    assert (paths(files("list", recursive=True)), len(place.contents())) == (["a b", "a0"], 2)
    assert commons.drive.feed.load(["a", "a/b"]) == {}
    with pytest.raises(NotFoundError):
        commons.drive.delete("a", OWNER)
    assert files("write", path="a", content="y")["version"] == 1


def test_bytes_that_could_not_be_erased_at_once_are_erased_later(
    commons, files, place, monkeypatch
):
    files("write", path="a", content="x")
    with monkeypatch.context() as patch:
        patch.setattr(commons.store(), "delete", fail)
        assert commons.drive.delete("a", OWNER) == 1
    assert paths(files("list")) == []
    commons.drive.drafts.sweep()
    assert place.contents() == []


def test_the_feed_has_text_in_any_encoding_and_counts_what_it_leaves_out(commons, files):
    words = "Die Größe der Lieferung für München wurde geändert.\n"
    samples = {
        "clean.md": words.encode(),
        "windows.txt": words.replace("\n", "\r\n").encode("cp1252"),
        "wide.csv": words.encode("utf-16"),
        "photo.png": b"\x89PNG\0",
        "padded.txt": b"a fixed-width field, padded\0",
        "key": b"-----BEGIN OPENSSH PRIVATE KEY-----\nabc",
    }
    files("writeMany", files=[binary(*each) for each in samples.items()])
    version = files("uploadUrl", path="long.log")["versionId"]
    commons.drive.uploads.receive(version, 1, [b"line\n" * 1_000_000])
    files("commitUpload", versionId=version)
    with commons.database.connect() as connection:
        keys = [each.key for each in changed_since(connection, "files", 0, 100)]
    entries = commons.drive.feed.load(keys)
    assert {path: each.item.unread or each.text for path, each in entries.items()} == {
        **dict.fromkeys(("clean.md", "windows.txt", "wide.csv"), words),
        "photo.png": "not text",
        "padded.txt": "a fixed-width field, padded\0",
        "key": "a private key",
        "long.log": "over 4 MiB",
    }
    assert (entries["clean.md"].item.id, entries["clean.md"].item.kind) == ("file:clean.md", "doc")
    usage = commons.drive.usage(AGENT)
    assert usage.unsearched == {"not text": 1, "a private key": 1, "over 4 MiB": 1}
    assert (usage.files, usage.bytes) == (7, 5_000_000 + sum(map(len, samples.values())))
