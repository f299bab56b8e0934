"""The code for macOS and Windows, on Linux, with their documented behaviour played by fakes."""

import errno
import os
import runpy
import stat
import struct
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import psutil
import pytest
import yaml

from pensieve.agents.registry import AGENTS
from pensieve.core import lock, paths, programs
from pensieve.core.lossless import as_bytes, as_text
from pensieve.core.quoting import split_words

from actionlint import lint
from support import ROOT, write

fcntl = pytest.importorskip("fcntl")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the fakes are made of Linux")


@pytest.fixture
def on(monkeypatch):
    def pretend(module, platform):
        monkeypatch.setattr(module, "sys", SimpleNamespace(platform=platform))

    return pretend


def locking(descriptor, mode, length):
    """As `msvcrt`'s: from the file's position, never shared, and held by the open file."""
    order = struct.pack("hhqqi4x", mode, os.SEEK_CUR, 0, length, 0)
    try:
        fcntl.fcntl(descriptor, fcntl.F_OFD_SETLK, order)
    except BlockingIOError:
        raise PermissionError from None


def test_on_windows_two_who_ask_about_a_lock_do_not_see_each_other(tmp_path):
    msvcrt = SimpleNamespace(locking=locking, LK_NBLCK=fcntl.F_WRLCK, LK_UNLCK=fcntl.F_UNLCK)
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "msvcrt", msvcrt)
        patch.setattr(sys, "platform", "win32")
        kind = runpy.run_path(lock.__file__)["Lock"]
    asker, other, owner = (kind(str(tmp_path / "lock")) for _ in range(3))
    with ThreadPoolExecutor(1) as elsewhere:
        assert asker.acquire(shared=True)
        assert not elsewhere.submit(other.is_held).result()
        assert not owner.acquire()
        asker.release()
        assert owner.acquire()
        assert elsewhere.submit(other.is_held).result()
        owner.release()
        assert not other.is_held()


@pytest.mark.parametrize(("platform", "content"), [("win32", "new"), ("linux", "old")])
def test_on_windows_a_file_is_replaced_once_its_reader_has_gone(
    tmp_path, monkeypatch, on, platform, content
):
    refusals, replace = [PermissionError] * 3, os.replace

    def in_use(*names):
        if refusals:
            raise refusals.pop()
        replace(*names)

    write(tmp_path, {"file": "old", "draft": "new"})
    on(paths, platform)
    monkeypatch.setattr(os, "replace", in_use)
    try:
        paths.replace_file(tmp_path / "draft", tmp_path / "file")
    except PermissionError:
        assert platform == "linux"
    assert (tmp_path / "file").read_text() == content


@pytest.mark.parametrize(("is_local", "calls"), [(True, ["full"]), (False, ["full", "plain"])])
def test_on_macos_the_drive_is_told_to_flush(monkeypatch, on, is_local, calls):
    made = []

    def control(descriptor, order):
        made.append(order)
        if not is_local:
            raise OSError(errno.ENOTSUP, "")

    on(paths, "darwin")
    monkeypatch.setitem(sys.modules, "fcntl", SimpleNamespace(fcntl=control, F_FULLFSYNC="full"))
    monkeypatch.setattr(os, "fsync", lambda _: made.append("plain"))
    paths.sync_descriptor(9)
    assert made == calls


def test_on_windows_no_program_is_taken_from_the_current_folder(tmp_path, monkeypatch, on):
    write(tmp_path, dict.fromkeys(["repo/git.exe", "repo/gh.exe", "bin/git.exe", "bin/gh.cmd"], ""))
    on(programs, "win32")
    monkeypatch.chdir(tmp_path / "repo")
    monkeypatch.setenv("PATH", os.pathsep.join(["", ".", str(tmp_path / "bin")]))
    assert programs.startable(["git", "log"]) == [str(tmp_path / "bin/git.exe"), "log"]
    assert programs.startable(["gh"]) == [str(tmp_path / "bin/gh.cmd")]
    with pytest.raises(FileNotFoundError):
        programs.run(["gh"], {}, 1)


@pytest.mark.parametrize(
    ("platform", "line", "words"),
    [
        (
            "win32",
            r'"C:\Program Files\e.exe" -w D:\a#',
            [r"C:\Program Files\e.exe", "-w", r"D:\a#"],
        ),
        ("win32", r"'C:\a b' \\host\share", [r"C:\a b", r"\\host\share"]),
        ("linux", r"my\ editor 'a b' #1", ["my editor", "a b", "#1"]),
    ],
)
def test_a_command_is_split_into_words(platform, line, words):
    assert split_words(line, platform) == words


def test_on_windows_a_junction_is_a_link_and_a_write_is_a_change(on):
    folder = SimpleNamespace(st_mode=stat.S_IFDIR, st_ctime_ns=1, st_mtime_ns=2)
    # A folder that OneDrive keeps has a tag too.
    tags = {0xA0000003: True, 0x9000001A: False, 0: False}
    assert {
        t: paths.is_link(SimpleNamespace(**vars(folder), st_reparse_tag=t)) for t in tags
    } == tags
    assert paths.changed_ns(folder) == 1
    on(paths, "win32")
    assert paths.changed_ns(folder) == 2


def test_on_windows_sessions_are_in_the_users_profile(on):
    on(sys.modules["pensieve.agents.registry"], "win32")
    environ = {"HOME": "/share", "USERPROFILE": "/profile"}
    assert AGENTS["claude-code"].session_folders(environ) == ["/profile/.claude/projects"]


def test_any_bytes_come_back_from_text():
    raw = bytes(range(256)) + "é".encode() + b"\xed\xb3\xa9"
    assert as_bytes(as_text(raw)) == raw


@pytest.mark.slow
def test_a_daemon_raises_the_limit_of_open_files_that_macos_gives_it(cli):
    cli.prefix = ["sh", "-c", 'ulimit -S -n 256 && exec "$@"', "sh"]
    daemon = psutil.Process(cli.json("status")["pid"])
    assert daemon.rlimit(psutil.RLIMIT_NOFILE)[0] == 1024


def test_the_workflow_covers_each_system_and_both_ends_of_python():
    file = ROOT / ".github/workflows/tests.yml"
    matrix = yaml.safe_load(file.read_text())["jobs"]["tests"]["strategy"]["matrix"]
    assert [each.partition("-")[0] for each in matrix["system"]] == ["ubuntu", "macos", "windows"]
    oldest, newest = matrix["python"]
    assert f'requires-python = ">={oldest}"' in (ROOT / "pyproject.toml").read_text()
    assert f"version={newest}\n" in (ROOT / "scripts/newest_python.sh").read_text()
    assert lint("actionlint", file) == (0, "")
    assert lint("shellcheck", ROOT / "scripts/newest_python.sh") == (0, "")
