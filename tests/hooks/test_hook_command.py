"""`pensieve hook` lets the agent go on, whatever else happens."""

import json
import os
import signal
import socket
import subprocess
import sys

import pytest

from pensieve.app.doctor import check_installation
from pensieve.client import launcher
from pensieve.core import hook_misses
from pensieve.core.paths import DataFolder

from support import Cli, eventually, write
from workshop import Shop

PATIENT = {"PENSIEVE_HOOK_MS": "60000"}


@pytest.fixture
def down(home):
    """A data folder with no daemon."""
    command = Cli(home)
    command.environment |= PATIENT
    command.data.mkdir()
    return command


def misses(cli):
    return hook_misses.since(DataFolder(cli.data), 0)


def hook(cli, *arguments, stdin="{}", **options):
    done = cli.run(*arguments, stdin=stdin, **options)
    assert done.returncode == 0
    return done.stdout


@pytest.mark.parametrize(
    "arguments",
    [
        ["hook"],
        ["hook", "begin"],
        ["hook", "stop", "extra", "--agent"],
        ["--json", "--port", "x", "hook", "start", "--new-flag", "--data=/dev/null/x"],
    ],
)
def test_bad_arguments_end_with_0(down, arguments):
    assert hook(down, *arguments) == ""


def test_help_is_still_given(down):
    assert "--agent" in hook(down, "hook", "--help")


def test_before_setup_it_starts_nothing_and_makes_nothing(down):
    hook(down, "hook", "start")
    assert [each.name for each in down.data.iterdir()] == ["hook-misses.log"]
    hook(down, "hook", "start", "--data", down.home / "none")
    assert not (down.home / "none").exists()
    assert down.processes() == []


def test_the_token_does_not_go_to_whatever_took_a_dead_daemons_port(down):
    with socket.create_server(("127.0.0.1", 0)) as stranger:
        card = json.dumps({"pid": 1, "port": stranger.getsockname()[1]})
        write(down.data, {"daemon.json": card, "daemon.lock": "", "token": "t" * 64})
        hook(down, "hook", "prompt")
        stranger.setblocking(False)
        with pytest.raises(BlockingIOError):
            stranger.accept()
    assert misses(down) == ["down"]


def test_input_that_never_ends_is_given_up_on(down):
    down.environment["PENSIEVE_HOOK_MS"] = "nonsense"
    with down.start("hook", "stop") as process:
        assert process.wait(60) == 0


def test_a_huge_input_is_taken_whole_and_dropped(down):
    with down.start("hook", "edit") as process:
        process.stdin.write(b"x" * 20_000_000)
    assert (process.returncode, misses(down)) == (0, ["too_large"])


def test_misses_are_bounded_and_the_doctor_counts_them(down):
    data = DataFolder(down.data)
    write(down.data, {"hook-misses.log": b"1 late 'start'\n\xff\n9\n"})
    for _ in range(2):
        hook_misses.note(data, "down", "stop")
    (finding,) = (each for each in check_installation(data) if each.check == "hooks")
    assert finding.level == "warning"
    assert finding.detail.startswith("2 hook calls in the last day went unanswered")
    for _ in range(5000):
        hook_misses.note(data, "late", "prompt\n" * 50)
    assert sum(each.stat().st_size for each in down.data.iterdir()) < 70_000
    assert set(misses(down)) == {"late"}


def test_it_imports_almost_nothing(down):
    def imported(code):
        command = [sys.executable, "-X", "importtime", "-c", code, "hook", "prompt"]
        done = subprocess.run(command, env=down.environment, input=b"{}", capture_output=True)
        names = (line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines())
        return {name for name in names if not name.startswith("pensieve")}

    added = imported("from pensieve.cli.main import main; main()") - imported("pass")
    assert added <= {"_socket", "encodings.ascii", "fcntl", "io", "msvcrt"}
    assert misses(down) == ["down"]


@pytest.mark.slow
def test_with_a_daemon_that_is_down_then_up_then_frozen(home, cli):
    shop, data = Shop(home), DataFolder(home / "my data")
    session = shop.session("Add the café", branch="cart").write("cart.py").end()
    cli.environment |= PATIENT | {"PENSIEVE_HOME": data.path}
    cli.json("setup", "threads")
    cli.json("sync")
    cli.json("stop")
    elsewhere = Cli(home)
    elsewhere.data, elsewhere.environment = data.path, elsewhere.environment | PATIENT

    def start(*arguments, **options):
        return hook(elsewhere, "--data", data.path, "hook", "start", *arguments, **options)

    assert start() == ""
    daemon = eventually(lambda: launcher.find(data), 120)
    assert cli.json("sync")["pid"] == daemon.pid
    # A payload with no folder goes by the hook's own.
    context = json.loads(start(cwd=shop.root))["hookSpecificOutput"]["additionalContext"]
    assert session.id in context
    assert "> Add the café\n" in context
    assert start(stdin="not JSON") == start("--agent", "nobody") == ""

    # A parameter that the shortcut does not know sends a request on to the route.
    for body, status in (({"cwd": str(shop.root)}, 200), ({"cwd": "/"}, 204), ([], 400)):
        targets = ("/api/v1/hooks/start", "/api/v1/hooks/start?to=route")
        short, routed = (daemon.send("POST", each, json.dumps(body).encode()) for each in targets)
        assert (short[0], short) == (status, routed)

    elsewhere.environment["PENSIEVE_HOOK_MS"] = "2000"
    os.kill(daemon.pid, signal.SIGSTOP)
    try:
        assert start(cwd=shop.root) == ""
    finally:
        os.kill(daemon.pid, signal.SIGCONT)
    assert misses(elsewhere) == ["down", "refused", "refused", "late"]
    assert launcher.find(data).pid == daemon.pid
    assert "the daemon was too slow" in cli.run("doctor").stdout
