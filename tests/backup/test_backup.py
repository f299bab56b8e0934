"""Saving and restoring, with writers at work and with files that are not what they should be."""

import errno
import io
import json
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count
from pathlib import Path

import psutil
import pytest
import zstandard
from keepsakes import REVISIONS, answers, fill, thaw

from pensieve.app.backup import archive, saving
from pensieve.app.backup.contents import Places, own_files
from pensieve.app.backup.restoring import restore
from pensieve.app.backup.saving import back_up
from pensieve.app.commons import Commons, Hosting
from pensieve.core.access import OWNER
from pensieve.core.database import engine_for, open_database, upgrade, writing
from pensieve.core.errors import PensieveError
from pensieve.core.lock import Lock
from pensieve.core.paths import DataFolder
from pensieve.core.settings_file import SettingsFile
from pensieve.evidence.collect.spool import Spool
from pensieve.workspace.services import Call

from chat import Chat
from evidence_support import scripted_run
from support import App, eventually, write


def quiet(*_):
    pass


class Site:
    def __init__(self, folder):
        (data := DataFolder(folder)).create()
        self.folder, self.places, self.database = folder, Places(data), open_database(data.database)
        self.commons = Commons(data, self.database, SettingsFile(data.settings), Hosting())

    def files(self, method, **params):
        return self.commons.broker.invoke("files", method, params, Call(OWNER, ""))

    def contents(self):
        paths = [each["path"] for each in self.files("list", limit=1000)["entries"]]
        return {path: self.files("read", path=path)["content"] for path in paths}

    def close(self):
        self.commons.close()
        self.database.dispose()


@pytest.fixture
def site(tmp_path):
    with closing(Site(tmp_path / "data")) as made:
        made.files("write", path="a.txt", content="one")
        yield made


@pytest.fixture
def saved(site, tmp_path):
    return back_up(site.places, str(tmp_path / "saved"), quiet).file


@pytest.fixture
def new(tmp_path):
    return Places(DataFolder(tmp_path / "new"))


def tree(folder):
    files = (each for each in Path(folder).rglob("*") if each.is_file() and each.suffix != ".lock")
    return {each.relative_to(folder).as_posix(): each.read_bytes() for each in files}


def forged(file, *members):
    with open(file, "wb") as stream:
        writer = archive.Writer(stream, "2026-01-01T00:00:00Z", archive.REVISION)
        for name in members:
            writer.add_bytes(name, b"x")
        writer.finish()
    return str(file)


@pytest.mark.slow
def test_a_running_daemon_is_saved_and_comes_back_in_its_own_place(cli):
    token = fill(cli)
    before = answers(cli, token)
    saved = cli.json("backup", "~")
    assert (saved["damaged"], saved["left_out"]) == ([], [])
    cli.client().write_page("Later", "Not in the backup.", "First")
    assert "pensieve stop" in cli.run("restore", saved["file"], "--replace").stderr
    cli.run("stop")
    assert "--replace" in cli.run("restore", saved["file"]).stderr
    aside = cli.json("restore", saved["file"], "--replace")["moved_aside"]
    assert answers(cli, token) == before
    assert b"Not in the backup." in Path(aside, "pensieve.db").read_bytes()


@pytest.mark.parametrize("copy", [shutil.copy2, shutil.copy, None])
def test_in_another_home_a_session_is_there_once(threads, home, tmp_path, monkeypatch, copy):
    Chat(home).turn("kumquat").save()
    assert len(threads.sessions()) == 1
    file = back_up(Places(DataFolder(threads.data)), str(tmp_path), quiet).file
    restore(Places(DataFolder(data := tmp_path / "other/.pensieve")), file, quiet)
    if copy:
        shutil.copytree(home / ".claude", data.parent / ".claude", copy_function=copy)
    shutil.rmtree(home / ".claude")
    monkeypatch.setenv("HOME", str(data.parent))
    with closing(App(data)) as moved:
        (session,) = moved.sessions()
        assert (session.archived, len(moved.search("kumquat").hits)) == (not copy, 1)


def test_what_is_derived_stays_out_and_what_is_unknown_goes_in(site, tmp_path, new):
    kept = ["connections/.oauth/a.json", "evidence/authority.key", "people/1.png", "future/é\udcff"]
    dropped = ["index/a", "models/a", "connections/jira/a.md", "pensieve.log.1", "daemon.json"]
    write(site.folder, dict.fromkeys(kept + dropped, "x"))
    write(tmp_path, {"dotfiles/settings.json": "{}"})
    (site.folder / "settings.json").symlink_to(tmp_path / "dotfiles/settings.json")
    (site.folder / "future/loop").symlink_to(site.folder)
    os.mkfifo(site.folder / "pipe")
    restore(new, back_up(site.places, str(tmp_path), quiet).file, quiet)
    found = {name for name in tree(new.data.path) if not name.startswith("store/")}
    assert found == {*kept, "settings.json", "pensieve.db"}
    assert [e for e in Path(new.data.path).rglob("*") if e.stat().st_mode & 0o077] == []


@pytest.mark.slow
def test_each_backup_among_writers_is_whole_and_has_all_that_came_before(site, tmp_path, cli):
    done, written, runs = threading.Event(), [], []

    def write_files():
        for number in count():
            site.files("write", path=f"{number}.txt", content=str(number))
            written.append(number)
            site.files("write", path="churn", content=str(number))
            site.commons.drive.delete("churn", OWNER)
            if done.wait(0.02):
                return

    def write_evidence():
        while not done.is_set():
            scripted_run(run := f"run-{len(runs)}").send(site.commons.evidence.sink())
            runs.append(run)
            done.wait(0.02)

    backups = []
    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(write_files), pool.submit(write_evidence)]
        try:
            while len(backups) < 4 and not any(each.done() for each in writers):
                if not done.wait(0.05) and runs and written:
                    before = list(written), runs[-1]
                    backups.append(
                        (*before, back_up(site.places, str(tmp_path / f"{len(backups)}"), quiet))
                    )
        finally:
            done.set()
    assert [each.result() for each in writers] == [None, None]
    for numbers, run, backup in backups:
        assert backup.damaged == []
        restore(Places(DataFolder(folder := Path(f"{backup.file}.data"))), backup.file, quiet)
        with closing(Site(folder)) as back:
            assert back.contents().items() >= {(f"{n}.txt", str(n)) for n in numbers}
            scripted_run("later").send(back.commons.evidence.sink())
        for words in (("evidence", "audit"), ("verify", f"run/{run}")):
            assert json.loads(cli.run(*words, "--data", folder, "--json").stdout)["intact"]


def test_a_file_that_is_deleted_meanwhile_is_left_out_whole(site, tmp_path, new, monkeypatch):
    site.files("write", path="b.txt", content="two")
    snapshot, delete = saving.snapshot, site.commons.drive.delete
    monkeypatch.setattr(
        saving, "snapshot", lambda *given: (snapshot(*given), delete("a.txt", OWNER))[0]
    )
    backup = back_up(site.places, str(tmp_path), quiet)
    restore(new, backup.file, quiet)
    with closing(Site(Path(new.data.path))) as back:
        assert (backup.damaged, back.contents()) == ([], {"b.txt": "two"})


@pytest.mark.parametrize("harm", [None, "two", "", "on", "one more"])
def test_a_blob_that_is_lost_or_changed_is_named_and_the_rest_is_saved(site, tmp_path, new, harm):
    blob = next(site.folder.glob("store/files/*/*"))
    blob.unlink() if harm is None else blob.write_text(harm)
    backup = back_up(site.places, str(tmp_path), quiet)
    assert backup.damaged == restore(new, backup.file, quiet).damaged == ["a.txt, version 1"]


def test_a_forgotten_store_fails_both_commands(site, cli):
    (site.folder / "store").rename(cli.home / "files")
    for words in (("backup", "saved", "--data", site.folder), ("restore", "saved")):
        done = cli.run(*words)
        assert (done.returncode, "a.txt, version 1" in done.stderr) == (1, True)


def test_a_folder_that_tar_unpacked_can_be_saved_again(tmp_path, new):
    thaw(REVISIONS[-1], folder := tmp_path / "thawed")
    restore(new, back_up(Places(DataFolder(folder)), f"{tmp_path}/made/", quiet).file, quiet)
    assert tree(new.data.path)["token"] == tree(folder)["token"]


def test_a_store_inside_the_new_folder_is_refused(saved, new):
    with pytest.raises(PensieveError, match="outside the data folder"):
        restore(new._replace(store=f"{new.data.path}/files"), saved, quiet)


def test_on_a_mount_point_the_old_data_stays_on_its_disk(saved, new, monkeypatch):
    write(folder := Path(new.data.path), {"a": "old"})
    rename = os.rename

    def within_the_folder(source, target):
        if not Path(target).is_relative_to(folder):
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        rename(source, target)

    monkeypatch.setattr(os, "rename", within_the_folder)
    aside = Path(restore(new, saved, quiet, replace=True).moved_aside)
    assert (aside.parent, tree(aside)) == (folder, {"a": b"old"})
    assert [name for name in own_files(new.data) if "before" in name] == []


def test_it_says_what_needs_a_backup_of_its_own(site, tmp_path):
    site.commons.vault.check()
    scripted_run().send(site.commons.evidence.sink())
    (site.folder / "secret.key").unlink()
    (site.folder / "evidence/store").rename(tmp_path / "elsewhere")
    Spool(site.places.data).append("wrap", "run-2", "log", {})
    key, store, spool = back_up(site.places, str(tmp_path), quiet).left_out
    assert ("PENSIEVE_SECRET_KEY" in key, "outside" in store, "(1)" in spool) == (True,) * 3


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("saved", "there already"),
        ("data/a", "outside"),
        ("no/a", "no folder"),
        ("no/a/", "no folder"),
    ],
)
def test_a_bad_target_is_refused(site, saved, tmp_path, target, message):
    before = sorted(tmp_path.iterdir()), Path(saved).read_bytes()
    with pytest.raises(PensieveError, match=message):
        back_up(site.places, f"{tmp_path}/{target}", quiet)
    assert (sorted(tmp_path.iterdir()), Path(saved).read_bytes()) == before


def test_what_a_killed_backup_left_is_cleared_and_a_running_one_is_not(site, tmp_path):
    write(folder := tmp_path / "backups", {".pensieve-backup/work/archive": "half"})
    (lock := Lock(str(folder / ".pensieve-backup/lock"))).acquire()
    with pytest.raises(PensieveError, match="Another backup"):
        back_up(site.places, str(folder), quiet)
    lock.release()
    file = back_up(site.places, str(folder), quiet).file
    assert list(folder.iterdir()) == [Path(file)]


def test_an_earlier_revision_is_saved_without_being_migrated(tmp_path, new):
    (data := DataFolder(tmp_path / "old")).create()
    with writing(engine := engine_for(data.database)) as connection:
        upgrade(connection, "0001")
        connection.exec_driver_sql("INSERT INTO source_choices VALUES ('/a', 'on', '2026-01-01')")
    engine.dispose()
    before = tree(data.path)
    restore(new, back_up(Places(data), str(tmp_path), quiet).file, quiet)
    assert tree(data.path) == before
    with closing(sqlite3.connect(new.data.database)) as connection:
        query = "SELECT path, version_num FROM source_choices, alembic_version"
        assert connection.execute(query).fetchall() == [("/a", "0001")]


def test_a_damaged_file_restores_the_same_bytes_or_nothing(saved, tmp_path, new):
    restore(new, saved, quiet)
    whole, before, chance = Path(saved).read_bytes(), tree(new.data.path), random.Random(1)
    inner = zstandard.ZstdDecompressor().stream_reader(io.BytesIO(whole)).read()

    def flipped(content, within):
        (changed := bytearray(content))[chance.randrange(within)] ^= 1 << chance.randrange(8)
        return bytes(changed)

    cases = [b"", b"PK\3\4", zstandard.compress(b"hello")]
    for _ in range(25):
        cases += [whole[: chance.randrange(len(whole))], flipped(whole, len(whole))]
        cases += [zstandard.compress(flipped(inner, 4000))]
    refused = 0
    for content in cases:
        (tmp_path / "bad").write_bytes(content)
        try:
            restore(new, str(tmp_path / "bad"), quiet, replace=True)
        except PensieveError:
            refused += 1
        assert tree(new.data.path) == before
    assert refused > 50


@pytest.mark.parametrize("name", ["../out", "/out", "a/../../out", "daemon.lock", "models/a"])
def test_a_name_that_leads_elsewhere_is_refused(tmp_path, new, name):
    with pytest.raises(PensieveError, match="damaged"):
        restore(new, forged(tmp_path / "bad", "token", name), quiet)
    assert list(tree(tmp_path)) == ["bad"]


@pytest.mark.parametrize(("name", "value"), [("FORMAT", 2), ("REVISION", "9999")])
def test_a_newer_backup_is_refused(tmp_path, new, monkeypatch, name, value):
    with monkeypatch.context() as patch:
        patch.setattr(archive, name, value)
        file = forged(tmp_path / "newer", "token")
    with pytest.raises(PensieveError, match="newer Pensieve"):
        restore(new, file, quiet)
    assert not os.path.exists(new.data.path)


@pytest.mark.parametrize("moves", range(1, 6))
def test_a_restore_that_is_cut_off_goes_on_and_keeps_the_old_data_together(
    saved, new, monkeypatch, moves
):
    write(folder := Path(new.data.path), {"a": "old", "store/b": "older", "models/c": "large"})
    rename, done = os.rename, count(1)

    def for_a_while(*given):
        rename(*given)
        if next(done) == moves:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(os, "rename", for_a_while)
        with pytest.raises(KeyboardInterrupt):
            restore(new, saved, quiet, replace=True)
    old = tree(restore(new, saved, quiet, replace=True).moved_aside)
    assert {n: c for n, c in old.items() if "unfinished" not in n} == {
        "a": b"old",
        "store/b": b"older",
    }
    assert (folder / "models/c").exists()
    with closing(Site(folder)) as back:
        assert back.contents() == {"a.txt": "one"}


def test_no_daemon_starts_on_half_a_restore(saved, cli):
    write(cli.data, {"restoring": "{}", "token": "half"})
    assert "did not finish" in cli.run("status").stderr
    cli.json("restore", saved)
    assert cli.json("status")["pid"]


def is_waiting(process):
    return process.cpu_percent(interval=0.3) == 0 and process.status() == psutil.STATUS_SLEEPING


@pytest.mark.slow
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGINT"])
def test_a_backup_that_is_asked_to_end_leaves_nothing(site, cli, tmp_path, name):
    # The backup waits at this file's bytes, which nobody writes.
    (blob,) = filter(Path.is_file, Path(site.places.data.store).rglob("*"))
    blob.unlink()
    os.mkfifo(blob)
    (folder := tmp_path / "backups").mkdir()
    backup = cli.start("--data", site.folder, "backup", folder)
    eventually(lambda: list(folder.glob(".pensieve-backup/work/archive")), 120)
    eventually(lambda: is_waiting(psutil.Process(backup.pid)), 120)
    backup.send_signal(number := getattr(signal, name))
    assert (backup.communicate(timeout=60)[1], backup.returncode) == (b"", 128 + number)
    assert list(folder.iterdir()) == []


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGINT"])
def test_a_signal_that_comes_during_a_finalizer_still_ends_the_command(name):
    script = f"""
import signal, time
from pensieve.cli.endings import unwind_on_ending
class Doomed:
    def __del__(self):
        signal.raise_signal(signal.{name})
unwind_on_ending()
try:
    Doomed()
    time.sleep(60)
except KeyboardInterrupt:
    exit(130)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True)
    assert (done.stderr, done.returncode) == (b"", 128 + getattr(signal, name))
