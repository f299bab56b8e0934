"""The daemon as a process."""

import contextlib
import json
import os
import select
import shutil
import signal
import socket
import stat
import subprocess
import sys

import psutil
import pytest

import pensieve
from pensieve.core.lock import Lock

from support import eventually, is_alive, make_repo, write


def many_files(folder, count):
    body = "".join(f"def helper_{n}(value):\n    return value * {n}\n\n" for n in range(130))
    return write(
        folder, {f"d{n // 100}/f{n}.py": f"token{n} = 'shared'\n{body}" for n in range(count)}
    )


def inotify_watches(pid):
    """Return how many each of a process's watchers has."""
    counts = []
    for name in os.listdir(folder := f"/proc/{pid}/fdinfo"):
        with contextlib.suppress(FileNotFoundError), open(f"{folder}/{name}") as file:
            counts.append(file.read().count("inotify wd:"))
    return list(filter(None, counts))


def test_it_starts_on_demand_in_a_private_folder_and_stops_whole(cli, home):
    assert cli.json("stop") == {"stopped": False}
    cli.json("search", "x", many_files(home / "f", 300))
    status = cli.json("status")
    assert status["busy"] is False
    assert stat.S_IMODE(cli.data.stat().st_mode) == 0o700
    assert stat.S_IMODE((cli.data / "token").stat().st_mode) == 0o600
    assert eventually(lambda: [each.pid for each in cli.processes()] == [status["pid"]])
    cli.json("search", "x", many_files(home / "g", 300))
    assert cli.json("stop") == {"stopped": True}
    assert cli.processes() == []


@pytest.mark.slow
def test_a_port_held_by_something_else_is_explained_and_gets_no_token(cli):
    status = cli.json("status")
    os.kill(status["pid"], signal.SIGKILL)
    eventually(lambda: not Lock(str(cli.data / "daemon.lock")).is_held())
    with socket.create_server(("127.0.0.1", status["port"])) as stranger:
        done = cli.run("status", "--port", status["port"])
        assert (done.returncode, done.stdout) == (1, "")
        assert f"Port {status['port']} is in use" in done.stderr
        assert "is in use" in cli.run("doctor", "--port", status["port"]).stdout
        assert select.select([stranger], [], [], 0)[0] == []


def test_a_daemon_of_another_version_is_replaced(cli):
    first = cli.json("status")["pid"]
    card = json.loads((cli.data / "daemon.json").read_bytes())
    write(cli.data, {"daemon.json": json.dumps(card | {"version": "0.0.1"})})
    second = cli.json("status")["pid"]
    assert [process.pid for process in cli.processes()] == [second] != [first]


@pytest.mark.slow
def test_a_deleted_token_is_replaced(cli):
    cli.json("status")
    old = (cli.data / "token").read_text()
    (cli.data / "token").unlink()
    cli.json("status")
    assert (cli.data / "token").read_text() not in ("", old)


@pytest.mark.slow
def test_it_exits_when_its_data_folder_is_deleted(cli):
    cli.json("status")
    shutil.rmtree(cli.data)
    eventually(lambda: not cli.processes())
    assert not cli.data.exists()


@pytest.mark.slow
def test_in_the_foreground_with_repos_for_this_run(cli, home):
    repo = make_repo(home / "r", {"a.py": "word"})
    daemon = cli.start("--no-open", "--repos", repo)
    assert b"is running at" in daemon.stderr.readline()
    assert len(cli.json("search", "word")["hits"]) == 1
    assert f"pid {daemon.pid}" in cli.run().stderr
    daemon.send_signal(signal.SIGINT)
    assert daemon.wait(30) == 0
    assert cli.json("search", "word")["hits"] == []
    assert len(cli.json("search", "word", "--repos", repo)["hits"]) == 1


@pytest.mark.slow
def test_searches_answer_during_a_first_index_which_resumes_after_a_kill(cli, home):
    total, client = 16_000, pensieve.Client(cli.data)
    big, small = many_files(home / "big", total), write(home / "small", {"a.md": "quick"})
    pid = cli.json("status")["pid"]
    assert client.search("shared", big, wait=0)["indexing"]
    assert len(client.search("quick", small)["hits"]) == 1
    eventually(lambda: client.source(big)["source"]["files"], seconds=120)

    processes = [psutil.Process(pid), *psutil.Process(pid).children()]
    partial = client.search("shared", big, wait=0)
    os.kill(pid, signal.SIGKILL)
    assert partial["hits"]
    eventually(lambda: not any(map(is_alive, processes)))

    assert cli.json("repo", "status", big)["source"]["files"] > 0
    assert cli.json("repo", "index", big)["source"]["files"] == total
    assert client.overview(str(big))["files"] == total
    for number in range(0, total, 997):
        assert client.search(f"token{number}", big)["hits"][0]["title"].endswith(f"/f{number}.py")


@pytest.mark.skipif(sys.platform != "linux", reason="inotify is Linux's")
@pytest.mark.slow
def test_ignored_folders_take_no_watches(cli, home):
    ignored = {f"{top}/p{n}/a.js": "" for top in ("node_modules", "out") for n in range(200)}
    repo = write(make_repo(home / "r", {"src/a.py": "", ".gitignore": "out/"}), ignored)
    cli.json("repo", "index", repo)
    assert 2 <= sum(inotify_watches(cli.json("status")["pid"])) < 10


@pytest.mark.skipif(sys.platform != "linux", reason="inotify is Linux's")
@pytest.mark.slow
def test_watches_are_capped_for_all_sources_and_the_rest_is_polled_and_said_to_be(cli, home):
    folders = {f"d{number}/a.md": "apple" for number in range(8)}
    first, second = (write(home / name, folders) for name in ("first", "second"))
    cli.client().update_settings({"max_watches": 12})
    assert [cli.json("repo", "index", f)["source"]["watched"] for f in (first, second)] == [
        True,
        False,
    ]
    assert len(watches := inotify_watches(cli.json("status")["pid"])) == 1
    assert watches[0] <= 12
    assert "polled, not watched" in cli.run("status").stdout
    assert f"{second} is polled" in cli.run("doctor").stdout
    write(second, {f"d{number}/a.md": "banana" for number in range(8)})
    cli.json("sync")
    assert len(cli.json("search", "banana", second)["hits"]) == 8


def test_doctor_names_each_fault_with_a_remedy(cli, home):
    cli.json("repo", "index", folder := write(home / "f", {"a.md": "word"}))
    assert {finding["level"] for finding in cli.json("doctor")["findings"]} == {"ok"}
    shutil.rmtree(folder)
    cli.data.chmod(0o755)
    write(cli.data, {"settings.json": '{"sweep_root": [], "default_scope": "gone"}'})
    done = cli.run("doctor")
    assert done.returncode == 1
    for remedy in (
        "chmod 700",
        "Did you mean sweep_roots?",
        "unset default_scope",
        f"repo remove {folder}",
    ):
        assert remedy in done.stdout


def test_the_log_rotates(tmp_path):
    script = (
        "import logging, sys; from pensieve.core.logs import log_to; log_to(sys.argv[1])\n"
        "for _ in range(120): logging.getLogger('pensieve.x').info('x' * 100_000)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "log"], check=True)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["log", "log.1", "log.2", "log.3"]
    assert all(file.stat().st_size <= 2_000_000 for file in tmp_path.iterdir())


@pytest.mark.slow
def test_a_frozen_daemon_is_diagnosed_and_can_be_stopped(cli):
    os.kill(cli.json("status")["pid"], signal.SIGSTOP)
    assert "does not answer. Run `pensieve stop`" in cli.run("doctor").stdout
    cli.json("stop")
    assert cli.processes() == []


@pytest.mark.slow
def test_a_request_that_outlasts_a_stop_is_told_so_and_leaves_no_traceback(cli):
    port, token = cli.json("status")["port"], (cli.data / "token").read_text()
    head = f"POST /api/v1/feedback HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\nContent-Length: 99\r\n"
    head += f"Authorization: Bearer {token}\r\nExpect: 100-continue\r\n\r\n"
    with socket.create_connection(("127.0.0.1", port), timeout=120) as slow:
        slow.sendall(head.encode())
        assert b"100 Continue" in slow.recv(100)
        cli.json("stop")
        with slow.makefile("rb") as reply:
            assert b"was stopped before" in reply.read()
    assert "Traceback" not in (cli.data / "pensieve.log").read_text()
