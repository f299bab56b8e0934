"""The real command, with no configuration."""

import json
import os
import random
import select
import shlex
import signal
import subprocess
import sys
import termios
from fcntl import ioctl

import psutil
import pytest

from spool_support import TOKEN, Store, every_byte
from support import COMMAND, commit, eventually, git, make_repo, need

slow = pytest.mark.slow


@pytest.fixture
def cli(shared_cli):
    return shared_cli


@pytest.fixture
def store(cli):
    return Store(cli.data / "evidence/store")


@pytest.fixture
def run(request):
    return request.node.name


def python(script):
    return ["--", sys.executable, "-S", "-c", script]


def verdict(cli, run):
    return json.loads(cli.run("verify", f"run/{run}", "--json").stdout)


def test_bytes_go_through_untouched_and_are_stored_before_it_exits(cli, store, run):
    noise = random.Random(1).randbytes(300_000)
    process = cli.start("wrap", "--run", run, "--", "sh", "-c", "cat; echo warning >&2; exit 3")
    assert (*process.communicate(noise), process.returncode) == (noise, b"warning\n", 3)
    assert store.kinds(run) == ["session", "log", "log", "tool-call", "session"]
    assert (store.output(run), store.output(run, "stderr")) == (noise, b"warning\n")
    *_, call, end = store.records(run)
    assert json.loads(store.payload(call))["exit_code"] == 3
    assert (end.body["status"], end.body["outcome"]) == ("sealed", "exit 3")
    found = verdict(cli, run)
    assert (found["intact"], found["conforming"]) == (True, False)
    assert not (cli.data / "daemon.json").exists()


@slow
def test_output_is_not_delayed_and_a_secret_split_across_reads_is_masked(cli, store, run):
    cli.environment["DEPLOY_PASSWORD"] = "correct horse battery"
    script = f'printf "key {TOKEN[:12]}"; read go; echo {TOKEN[12:]} "$DEPLOY_PASSWORD"'
    (cli.home / "print.sh").write_text(script)
    process = cli.start("wrap", "--run", run, "--", "sh", "print.sh", "--password", "Tr0ub4dor&3")
    assert process.stdout.read(16) == f"key {TOKEN[:12]}".encode()
    assert process.communicate(b"\n")[0] == f"{TOKEN[12:]} correct horse battery\n".encode()
    assert store.output(run) == b"key [REDACTED:token] [REDACTED:environment]\n"
    start, log, call, _ = store.records(run)
    assert [each.redactions for each in (start, log, call)] == [
        ("password",),
        ("environment", "token"),
        ("password",),
    ]
    for planted in (TOKEN[:12], TOKEN[12:], "Tr0ub4dor", "correct horse"):
        assert planted.encode() not in every_byte(cli.data)


@slow
def test_huge_output_is_stored_in_parts(cli, store, run):
    script = "import sys\nfor n in range(400_000): sys.stdout.write(f'{n:049}\\n')"
    process = cli.start("wrap", "--run", run, *python(script))
    output, _ = process.communicate()
    assert (len(output), store.output(run) == output) == (20_000_000, True)
    assert [each.body["part"] for each in store.records(run) if each.kind == "log"] == [0, 1, 2]


@slow
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_reaches_the_command_and_its_death_is_passed_on(cli, store, run, number):
    process = cli.start("wrap", "--run", run, "--", "sh", "-c", "echo ready; exec cat")
    process.stdout.readline()
    process.send_signal(number)
    assert process.wait() == -number
    assert store.records(run)[-1].body["outcome"] == number.name


@slow
def test_a_command_that_handles_a_signal_decides_the_status(cli, run):
    script = "trap 'echo cleaning; exit 7' TERM; echo ready; while :; do sleep 0.05; done"
    process = cli.start("wrap", "--run", run, "--", "sh", "-c", script)
    process.stdout.readline()
    process.terminate()
    assert (process.communicate()[0], process.returncode) == (b"cleaning\n", 7)


@slow
def test_two_streams_that_lead_to_one_place_keep_their_order(cli, store, run):
    script = "for n in 1 2 3 4 5 6; do echo out $n; echo err $n >&2; done"
    process = cli.start("wrap", "--run", run, "--", "sh", "-c", script, stderr=subprocess.STDOUT)
    expected = b"".join(b"out %d\nerr %d\n" % (n, n) for n in range(1, 7))
    assert process.communicate()[0] == store.output(run, "output") == expected


@slow
def test_a_reader_that_leaves_ends_the_command_as_it_would(cli, store, run):
    process = cli.start("wrap", "--run", run, "--", "yes")
    process.stdout.read(2)
    process.stdout.close()
    assert process.wait() == -signal.SIGPIPE
    assert store.records(run)[-1].body["status"] == "sealed"


@slow
def test_a_reader_that_is_stuck_does_not_keep_a_signal_from_ending_it(cli, run):
    process = cli.start("wrap", "--run", run, "--", "yes")
    process.stdout.read(2)
    process.terminate()
    assert process.wait() == -signal.SIGTERM


@slow
def test_what_is_left_running_is_not_waited_for_and_can_still_print(cli, store, run):
    script = "exec 3<&0; (read go <&3; echo late) & echo early"
    process = cli.start("wrap", "--run", run, "--", "sh", "-c", script)
    assert process.wait() == 0
    assert process.communicate(b"\n")[0] == b"early\nlate\n"
    assert store.output(run) == b"early\n"
    assert json.loads(store.payload(store.records(run)[-2]))["output_left_open"]


@slow
def test_a_missing_program_is_recorded_and_a_retry_is_the_next_attempt(cli, store, run):
    missing = cli.run("wrap", "--run", run, "--", "no-such-program")
    assert (missing.returncode, missing.stdout) == (127, "")
    assert "no-such-program: No such file" in missing.stderr
    assert cli.run("wrap", "--run", run, "echo", "--run", "--", "-h").stdout == "--run -- -h\n"
    ends = [each for each in store.records(run) if each.body.get("phase") == "end"]
    assert [(each.attempt, each.body["outcome"]) for each in ends] == [
        (1, "exit 127"),
        (2, "exit 0"),
    ]


@slow
def test_many_at_once_in_a_new_data_folder_each_get_an_attempt(cli, tmp_path):
    asked = ("wrap", "--data", tmp_path, "--strict", "--run", "r", "--", "echo")
    started = [cli.start(*asked, number) for number in range(4)]
    assert [(each.communicate()[1], each.returncode) for each in started] == [(b"", 0)] * 4
    cli.run("stop", "--data", tmp_path)
    store = Store(tmp_path / "evidence/store")
    logs = {each.attempt: store.payload(each) for each in store.records() if each.kind == "log"}
    assert (sorted(logs), sorted(logs.values())) == ([1, 2, 3, 4], [b"%d\n" % n for n in range(4)])


@slow
def test_a_killed_wrap_keeps_its_output_and_is_closed_with_a_gap(cli, store, run):
    process = cli.start("wrap", "--run", run, "--", "sh", "-c", "echo last-words-$((6*7)); cat")
    eventually(lambda: b"last-words-42" in every_byte(cli.data / "evidence/spool/outbox"))
    process.kill()
    process.communicate()
    eventually(lambda: store.kinds(run) == ["session", "log", "capture-failure", "session"])
    assert store.output(run) == b"last-words-42\n"
    (attempt,) = verdict(cli, run)["attempts"]
    assert (attempt["status"], attempt["outcome"]) == ("failed-evidence", "abandoned")
    cli.run("stop")
    assert not cli.processes()


@slow
def test_each_commit_seals_a_segment_and_the_rest_is_a_last_one(cli, store, run, tmp_path):
    repo = make_repo(tmp_path / "shop", {"a.txt": "a\n"})
    git(repo, "remote", "add", "origin", "https://github.com/acme/shop.git")
    save = "git -c user.name=t -c user.email=t@example.invalid commit -qam"
    script = f"echo b > a.txt; {save} b; cat > a.txt; {save} c; echo unsaved > a.txt"
    cli.run("wrap", "--run", run, "--", "sh", "-c", script, cwd=repo, stdin=TOKEN)
    records = store.records(run)
    seals = [each.body["commit"] for each in records if each.kind == "commit-evidence"]
    made = git(repo, "rev-list", "--reverse", "-2", "HEAD").split()
    assert [each and each["sha"] for each in seals] == [*made, None]
    assert b"+unsaved" in store.payload(records[-3])
    assert {each.repository for each in records} == {"github.com/acme/shop"}
    assert TOKEN.encode() not in every_byte(cli.data)


@slow
def test_a_commit_that_is_not_its_own_is_not_claimed(cli, store, run, tmp_path):
    repo = make_repo(tmp_path / "shop", {"a.txt": "a\n"})
    reading = cli.start("wrap", "--run", run, "--", "sh", "-c", "echo ready; cat", cwd=repo)
    reading.stdout.readline()
    commit(repo, {"a.txt": "by a person\n"})
    reading.communicate()

    identity = ["-c", "user.name=t", "-c", "user.email=t@example.invalid"]
    inner = ["--run", f"{run}-inner", "--", "git", *identity, "commit", "--allow-empty", "-m", "b"]
    cli.run("wrap", "--run", run, "--", COMMAND, "wrap", *inner, cwd=repo)
    assert "commit-evidence" not in store.kinds(run)
    assert store.kinds(f"{run}-inner").count("commit-evidence") == 1


@slow
def test_a_file_joins_the_attempt_under_way_or_becomes_one(cli, store, run):
    (cli.home / "sbom.json").write_text('{"components": []}')
    (cli.home / "notes.txt").write_text(f"Approved. {TOKEN}", encoding="utf-16")
    (profile := cli.home / "sbom.toml").write_text("required = ['sbom']")
    wrap = ["wrap", "--strict", "--profile", profile, "--run"]
    attaching = [COMMAND, "evidence", "attach", "sbom.json", "--kind", "sbom"]
    assert cli.run(*wrap, run, "--", *attaching).returncode == 0
    assert cli.json("evidence", "attach", "notes.txt", "--kind", "approval", "--run", run)["stored"]
    sbom, approval = (each for each in store.records(run) if each.kind in ("sbom", "approval"))
    assert (sbom.attempt, sbom.payload.media_type) == (1, "application/json")
    assert store.payload(sbom) == b'{"components": []}'
    assert (approval.attempt, store.payload(approval)) == (2, b"Approved. [REDACTED:token]")

    lacking = cli.run(*wrap, f"{run}-2", "--", "true")
    assert (lacking.returncode, "gaps in sbom" in lacking.stderr) == (125, True)


@slow
@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_names_that_are_not_utf8(cli, store, run, tmp_path):
    odd = os.fsdecode(b"caf\xe9")
    (repo := make_repo(tmp_path / "repo", {"a": "a"}) / odd).mkdir()
    git(repo, "config", "user.name", "Test"), git(repo, "config", "user.email", "t@example.invalid")
    script = 'echo 1 > "$0"; git add .; git commit -qm "$0" 2>&-; echo 2 > "$0"; echo 3 > "$0.new"'
    done = cli.run("wrap", "--strict", "--run", run, "--", "sh", "-c", script, odd, cwd=repo)
    assert (done.returncode, done.stderr) == (0, "")
    [attempt] = verdict(cli, run)["attempts"]
    assert (attempt["status"], len(attempt["commits"])) == ("sealed", 1)
    assert cli.run("evidence", "attach", odd, "--kind=log", "--run", run, cwd=repo).returncode == 0


@slow
def test_with_its_own_streams_closed_it_still_records(cli, store, run):
    wrap = shlex.join([COMMAND, "wrap", "--run", run, "--", "echo", "said"])
    assert subprocess.run(f"{wrap} <&- >&- 2>&-", shell=True, env=cli.environment).returncode == 0
    assert store.output(run) == b"said\n"


@slow
def test_bad_input_is_refused_before_the_command_runs(cli):
    (profile := cli.home / "bad.toml").write_text("privacy.most_days = 1")
    for options, reason in (
        (["--run", "a\nb"], "printable"),
        (["--run", TOKEN], "looks like a secret"),
        (["--run", f"release-{'3f' * 20}"], "Pensieve's own"),
        (["--profile", profile], "most_days"),
        (["--sink", "https://me:hunter2@sink.test"], "a scheme and a host"),
    ):
        done = cli.run("wrap", *options, "--", "echo", "ran")
        assert (done.returncode, done.stdout, reason in done.stderr) == (1, "", True)
    assert b"hunter2" not in every_byte(cli.data)


class Shell:
    """An interactive bash on a terminal that the test types at."""

    def __init__(self, cli):
        self.keys, self.terminal = os.openpty()
        termios.tcsetwinsize(self.keys, (30, 100))
        self.unread = b""
        self.process = subprocess.Popen(
            ["bash", "--norc", "--noediting", "-i"],
            env=cli.environment | {"PS1": "ready> "},
            cwd=cli.home,
            start_new_session=True,
            preexec_fn=lambda: ioctl(0, termios.TIOCSCTTY, 0),
            **dict.fromkeys(("stdin", "stdout", "stderr"), self.terminal),
        )
        self.expect("ready> ")

    def type(self, text, expected):
        os.write(self.keys, text.encode())
        return self.expect(expected)

    def expect(self, text):
        while text.encode() not in self.unread:
            assert select.select([self.keys], [], [], 60)[0], self.unread
            self.unread += os.read(self.keys, 4096)
        before, _, self.unread = self.unread.partition(text.encode())
        return before

    def is_raw(self):
        return not termios.tcgetattr(self.terminal)[3] & termios.ICANON


@pytest.fixture
def shell(cli):
    need("bash")
    opened = Shell(cli)
    yield opened
    os.close(opened.keys)
    os.close(opened.terminal)
    opened.process.wait()


ON_A_TERMINAL = """
import os, signal, sys
def size(*_): os.write(1, b"size %dx%d.\\n" % tuple(os.get_terminal_size(1)))
signal.signal(signal.SIGWINCH, size)
signal.signal(signal.SIGINT, lambda *_: os.write(1, b"interrupted.\\n"))
print("terminals", *map(os.isatty, range(3)), flush=True)
size()
for line in sys.stdin: print("got", line.strip().upper(), flush=True)
sys.exit(5)
"""


@slow
@pytest.mark.parametrize("piping", ["", "< /dev/tty"], ids=["its own", "shared"])
def test_a_terminal_has_its_size_keys_and_job_control(cli, store, shell, run, piping):
    (cli.home / "interactive.py").write_text(ON_A_TERMINAL)
    line = shlex.join([COMMAND, "wrap", "--run", run, "--", sys.executable, "interactive.py"])
    shell.type(f"{line} {piping}\n", "terminals True True True\r\nsize 100x30.")
    shell.type("one\n", "got ONE\r\n")
    assert shell.is_raw() or piping
    termios.tcsetwinsize(shell.keys, (40, 120))
    shell.expect("size 120x40.")
    shell.type("\x03", "interrupted.")

    shell.type("\x1a", "Stopped")
    family = psutil.Process(shell.process.pid).children(recursive=True)
    (command,) = (each for each in family if each.cmdline()[1:] == ["interactive.py"])
    eventually(lambda: command.status() == psutil.STATUS_STOPPED)
    shell.type("bg; echo back-$((6*7))\n", "back-42")
    assert not shell.is_raw()
    shell.type("fg\n", "interactive.py")
    eventually(lambda: shell.is_raw() or piping)
    shell.type("two\n", "got TWO")

    shell.type("\x04", "ready> ")
    assert not shell.is_raw()
    shell.type("echo status-$?\n", "status-5")
    recorded = store.output(run, "terminal")
    assert (recorded.count(b"interrupted."), b"got TWO" in recorded) == (1, True)
