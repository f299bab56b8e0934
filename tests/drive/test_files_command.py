"""`pensieve files`, against a real server, through proxies that fail."""

import json
import os
import random
import signal
import time

import pytest

from pensieve.workspace.drive.uploads import PART_BYTES

from databases import free_port
from drive_support import FolderPlace, Site, checksum, checksums, is_presigned, is_signed
from faulty_proxy import FAULTS
from support import eventually, write

pytestmark = pytest.mark.slow

BIG = random.Random(2).randbytes(3 * PART_BYTES + 1)


@pytest.fixture(scope="module")
def shared_site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site").resolve()
    with Site(folder, FolderPlace(folder / "store")) as site:
        yield site


@pytest.fixture
def site(shared_site):
    shared_site.server.http.delete("/api/v1/workspace/files", params={"path": "t/"})
    shared_site.decide(lambda _: None)
    shared_site.front.rewrite, shared_site.front.retry_after = None, "1"
    shared_site.forget()
    return shared_site


def store(site, files):
    site.call("writeMany", files=[{"path": p, "content": text} for p, text in files.items()])


def remote(site):
    return [each["path"] for each in site.call("list", path="t", recursive=True)["entries"]]


def failed(result):
    return sorted(each["path"] for each in result["failed"])


def test_a_tree_goes_up_and_down_through_every_fault_and_a_second_run_moves_nothing(
    tmp_path, place
):
    chance = random.Random(5)
    files = {f"d{n % 7}/é {n}.bin": chance.randbytes(chance.randrange(9000)) for n in range(450)}
    source = write(tmp_path / "source", files | {"big": BIG, "medium": BIG[:700_000], "empty": ""})
    with Site(tmp_path, place) as site:
        for verb, ends in (("upload", (source, "t/")), ("download", ("t/", tmp_path / "back"))):
            faults = iter([each for fault in FAULTS * 2 for each in (fault, None)])
            site.decide(lambda _, faults=faults: next(faults, None))
            site.forget()
            first = site.files(verb, *ends)
            assert (first["status"], len(first["files"])) == (0, 453)
            assert all(map(site.count, FAULTS))
            site.forget()
            second = site.files(verb, *ends)
            assert (second["files"], second["unchanged"]) == ([], 453)
            assert len(site.front.requests) == 1
        assert checksums(tmp_path / "back") == checksums(source)
        assert {e["version"] for e in site.call("list", recursive=True)["entries"]} == {1}
        assert len(place.contents()) == 453


@pytest.mark.parametrize("place", [pytest.param("s3")], indirect=True)
def test_a_store_that_only_the_server_can_reach_is_reached_through_it(tmp_path, place):
    source = write(tmp_path / "source", {"big": BIG[:2_000_000]})
    with Site(tmp_path, place) as site:
        site.front.rewrite = lambda _, body: body.replace(site.back.url.encode(), closed_url())
        assert site.files("upload", source, "t")["status"] == 0
        assert site.files("download", "t", tmp_path / "back")["status"] == 0
        assert not any(map(is_presigned, site.back.requests))
    assert checksums(tmp_path / "back") == checksums(source)


def closed_url():
    return f"http://127.0.0.1:{free_port()}".encode()


def test_paths_are_read_as_a_file_or_a_folder(site, tmp_path):
    write(tmp_path, {"notes.txt": "file", "child.md": "child"})
    for source, destination in (
        ("child.md", "t/notes.txt/"),
        ("notes.txt", "t/notes.txt"),
        ("notes.txt", "/t/other/renamed.txt"),
    ):
        assert site.files("upload", tmp_path / source, destination)["status"] == 0
    assert remote(site) == ["t/notes.txt", "t/notes.txt/child.md", "t/other/renamed.txt"]
    out = write(tmp_path / "out", {"extra": "kept"})
    for source, destination in (
        ("t/notes.txt", out / "as/file"),
        ("t/notes.txt", out),
        ("t/notes.txt", f"{out}/new/"),
        ("t/notes.txt/", out / "folder"),
        ("t/other", out / "bare"),
    ):
        assert site.files("download", source, destination)["status"] == 0
    assert checksums(out) == {
        "extra": checksum(b"kept"),
        "folder/child.md": checksum(b"child"),
        **dict.fromkeys(
            ("as/file", "notes.txt", "new/notes.txt", "bare/renamed.txt"), checksum(b"file")
        ),
    }
    for arguments, words in (
        (("download", "t/none", out), "no file or folder t/none"),
        (("download", "t/", out / "extra"), "is a file"),
        (("upload", tmp_path / "none", "t"), "no file or folder"),
        (("upload", out, "../t"), "`..`"),
        (("upload", out, "t", "--concurrency", "0"), "from 1 to 64"),
    ):
        done = site.cli.run("files", *arguments)
        assert (done.returncode, words in done.stderr) == (1, True), done.stderr


def test_only_content_decides_and_a_dry_run_moves_nothing(site, tmp_path):
    source = write(tmp_path / "source", {"same": "one", "edited": "one"})
    site.files("upload", source, "t")
    before = (source / "edited").stat()
    write(source, {"same": "one", "edited": "two", "new": "x"})
    os.utime(source / "edited", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert site.cli.run("files", "upload", source, "t", "--dry-run").stdout.splitlines() == [
        f"upload {source}/edited -> t/edited (3 bytes)",
        f"upload {source}/new -> t/new (1 bytes)",
        "Would upload 2 files (4 bytes), 1 unchanged.",
    ]
    assert len(site.files("download", "t", tmp_path / "none", "--dry-run")["files"]) == 2
    assert (remote(site), (tmp_path / "none").exists()) == (["t/edited", "t/same"], False)
    (source / "edited").chmod(0o700)
    done = site.cli.run("files", "download", "t", source)
    assert done.stdout == "Downloaded 1 file (3 bytes), 1 unchanged.\n"
    assert (source / "edited").read_text() == "one"
    assert (source / "edited").stat().st_mode & 0o777 == 0o700


def test_an_upload_leaves_out_tokens_and_links_and_reports_bad_names(site, tmp_path):
    source = write(tmp_path / "source", {"a": "a", "back\\slash": "", ".pensieve/config.json": "t"})
    write(tmp_path, {"outside": "private"})
    (source / os.fsdecode(b"latin-\xe9")).touch()
    os.mkfifo(source / "pipe")
    links = {"in": "a", "out": "../outside", "loop": ".", "token": ".pensieve/config.json"}
    for name, target in (links | {"dangling": "none", "self": "self"}).items():
        (source / name).symlink_to(target)
    result = site.files("upload", source, "t")
    assert (result["status"], len(result["failed"]), remote(site)) == (1, 2, ["t/a", "t/in"])
    skipped = {os.path.basename(each["path"]) for each in result["skipped"]}
    assert skipped == {".pensieve", "pipe", "out", "loop", "token", "dangling", "self"}


def test_a_file_that_keeps_failing_is_reported_and_the_rest_arrive(site, tmp_path):
    source = write(tmp_path / "source", {"a": "a", "cursed": "b", "z": "z"})
    site.decide(lambda request: "500" if b"cursed" in request.body else None)
    done = site.cli.run("files", "upload", source, "t")
    assert (done.returncode, done.stdout) == (1, "Uploaded 2 files (2 bytes), 1 failed.\n")
    assert f"Failed: {source}/cursed: " in done.stderr
    assert remote(site) == ["t/a", "t/z"]


def test_retry_after_is_waited_for(site, tmp_path):
    times, site.front.retry_after = [], "2"
    site.decide(lambda _: times.append(time.monotonic()) or ("429" if len(times) == 1 else None))
    assert site.files("upload", write(tmp_path / "source", {"a": "a"}), "t")["retries"] == 1
    assert times[1] - times[0] >= 2


def test_a_dropped_connection_costs_no_more_than_what_was_on_its_way(site, tmp_path):
    source = write(tmp_path / "source", {"big": BIG})
    for verb, ends, fault, counter in (
        ("upload", (source, "t"), "cut request", "bytes up"),
        ("download", ("t", tmp_path / "back"), "cut answer", "bytes down"),
    ):
        faults = iter([fault])
        site.decide(lambda each, faults=faults: next(faults, None) if is_signed(each) else None)
        site.forget()
        assert site.files(verb, *ends)["retries"] == 1
        assert site.count(counter) < len(BIG) + PART_BYTES * 0.6
    assert checksums(tmp_path / "back") == checksums(source)


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_transfer_shows_nothing_and_the_next_run_takes_it_up(site, tmp_path, ending):
    source, back = write(tmp_path / "source", {"big": BIG}), tmp_path / "back"

    def killed(verb, ends, method, before):
        faults = iter(before)
        site.forget()
        site.decide(lambda each: next(faults, "500") if is_signed(each) else None)
        with site.cli.start("files", verb, *ends, "--concurrency", "1") as process:
            eventually(lambda: len(site.signed_requests(method)) > len(before))
            process.send_signal(ending)
        site.decide(lambda _: None)
        site.forget()

    killed("upload", (source, "t"), "PUT", [None, None])
    assert remote(site) == []
    site.files("upload", source, "t")
    assert len(site.signed_requests("PUT")) == 2
    killed("download", ("t", back), "GET", ["cut answer"])
    assert not (back / "big").exists()
    site.files("download", "t", back)
    assert site.count("bytes down") < len(BIG) * 0.51
    assert checksums(back) == checksums(source)


def test_damaged_bytes_never_replace_a_file(site, tmp_path):
    site.files("upload", write(tmp_path / "source", {"big": BIG[:600_000], "small": "AAA"}), "t")
    back = write(tmp_path / "back", {"big": "old", "small": "old"})
    site.front.rewrite = lambda request, body: (
        body[::-1] if request.method == "GET" else body.replace(b"QUFB", b"QkJC")
    )
    assert failed(site.files("download", "t", back)) == ["t/big", "t/small"]
    assert checksums(back) == dict.fromkeys(("big", "small"), checksum(b"old"))


def test_a_file_that_changes_on_the_way_up_is_not_published(site, tmp_path):
    source = write(tmp_path / "source", {"big": BIG[:600_000]})

    def edit(request):
        if b"uploadParts" in request.body:
            (source / "big").write_bytes(BIG[1:600_001])

    site.decide(edit)
    assert "changed while" in site.files("upload", source, "t")["failed"][0]["reason"]
    assert remote(site) == []


def test_a_listing_cannot_write_outside_the_destination(site, tmp_path):
    store(site, {"t/good": "x", "t/link/a": "x", "t/final": "x", "t/.pensieve/config.json": "x"})
    outside, back = write(tmp_path / "outside", {"kept": "kept"}), tmp_path / "back"
    back.mkdir()
    (back / "link").symlink_to(outside)
    (back / "final").symlink_to(outside / "kept")
    lies = ["t/../outside/a", f"t/{outside}/a", f"{outside}/a", "t/..\\a", "t/", "u/a", "t/a\0"]

    def lie(request, body):
        answer = json.loads(body)
        if entries := answer.get("result", {}).get("entries"):
            entries += [entries[0] | {"path": path} for path in lies]
        return json.dumps(answer).encode()

    site.front.rewrite = lie
    result = site.files("download", "t/", back)
    assert failed(result) == sorted([*lies, "t/link/a", "t/final", "t/.pensieve/config.json"])
    assert checksums(outside) == {"kept": checksum(b"kept")}
    assert sorted(os.listdir(back)) == ["final", "good", "link"]


def test_a_revoked_token_stops_the_transfer_at_once(tmp_path):
    source = write(tmp_path / "source", {str(number): "x" for number in range(500)})
    with Site(tmp_path, FolderPlace(tmp_path / "store")) as site:

        def revoke(request):
            if b"writeMany" in request.body:
                site.server.cli.run("token", "revoke", "copier")

        site.decide(revoke)
        site.forget()
        result = site.files("upload", source, "t", "--concurrency", "1")
        assert (result["status"], len(site.front.requests)) == (1, 2)
        assert "pensieve connect" in result["stopped"]


def test_with_no_server_it_is_the_personal_daemons_and_its_text_is_searched(cli, home):
    write(home / "reports", {"august.md": "# August\nThe quokka budget doubled."})
    assert cli.json("files", "upload", "reports", "reports/")["bytes"] == 35
    hits = cli.json("search", "quokka budget", "--scope", "all")["hits"]
    assert [(hit["id"], hit["line"]) for hit in hits] == [("file:reports/august.md", 2)]
