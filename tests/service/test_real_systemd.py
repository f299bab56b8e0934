"""`pensieve service` under a private, real systemd."""

import os
import shlex
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from service_fakes import AWKWARD, PYTHON, files_in, on_linux, script
from support import eventually, is_alive, make_repo, need, write

LOOPBACK_UP = """
import fcntl, socket, struct
SIOCSIFFLAGS, IFF_UP = 0x8914, 1
fcntl.ioctl(socket.socket(), SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
"""
BOOT = f"""
mount -t cgroup2 none /sys/fs/cgroup && mount -t tmpfs none /run && mkdir -p /run/systemd/system &&
{shlex.join([PYTHON, "-c", LOOPBACK_UP])} && exec /usr/lib/systemd/systemd --user
"""


class PrivateSystemd:
    """A real `systemd --user` with its own namespaces, cgroup and units. `cli` runs inside."""

    def __init__(self, cli, folder, cgroup):
        self._cli, self._cgroup = cli, cgroup
        targets = dict.fromkeys(("default.target", "basic.target"), "[Unit]\n")
        units = write(folder / "units", targets)
        (folder / "run").mkdir(mode=0o700)
        cli.environment["XDG_RUNTIME_DIR"] = str(folder / "run")
        cli.environment["PATH"] = os.environ["PATH"].partition(os.pathsep)[2]
        self._environment = cli.environment | {
            "SYSTEMD_UNIT_PATH": f"{cli.home}/.config/systemd/user:{units}",
            "SYSTEMD_GENERATOR_PATH": str(folder / "none"),
            "SYSTEMD_ENVIRONMENT_GENERATOR_PATH": str(folder / "none"),
        }

    def log_in(self):
        enter = f'echo $$ > {shlex.quote(str(self._cgroup))}/cgroup.procs && exec "$@"'
        command = ["sh", "-c", enter, "sh", "unshare", "-rmnC", "sh", "-c", BOOT]
        self._process = subprocess.Popen(command, env=self._environment)
        socket_file = Path(self._environment["XDG_RUNTIME_DIR"], "systemd/private")
        eventually(lambda: socket_file.exists() or self._process.poll() is not None)
        if self._process.poll() is not None:
            pytest.skip("systemd cannot run in namespaces here")
        target = f"--target={self._process.pid}"
        self._cli.prefix = ["nsenter", target, "-U", "-m", "-n", "--preserve-credentials"]
        eventually(lambda: self.ctl("is-active", "default.target") == "active")

    def log_out(self):
        self._cli.prefix = []
        self._process.kill()
        self._process.wait()
        while pids := [
            pid for file in self._cgroup.rglob("cgroup.procs") for pid in file.read_text().split()
        ]:
            for pid in pids:
                with suppress(psutil.NoSuchProcess):
                    psutil.Process(int(pid)).kill()
        Path(self._environment["XDG_RUNTIME_DIR"], "systemd/private").unlink(missing_ok=True)

    def ctl(self, *words):
        command = [*self._cli.prefix, "systemctl", "--user", *words]
        done = subprocess.run(command, env=self._cli.environment, capture_output=True, text=True)
        return done.stdout.strip()

    def show(self, unit, name):
        return self.ctl("show", "--value", f"--property={name}", unit)


@pytest.fixture
def real(cli, tmp_path_factory):
    for program in ("/usr/lib/systemd/systemd", "unshare", "nsenter"):
        need(program)
    mounts = [each.mountpoint for each in psutil.disk_partitions(True) if each.fstype == "cgroup2"]
    ours = Path("/proc/self/cgroup").read_text().rpartition("0::/")[2].strip()
    try:
        (cgroup := Path(mounts[0], ours, f"pensieve-test-{os.getpid()}")).mkdir()
    except (IndexError, OSError):
        pytest.skip("this user cannot make a cgroup")
    manager = PrivateSystemd(cli, tmp_path_factory.mktemp("systemd"), cgroup)
    try:
        manager.log_in()
        yield manager
    finally:
        manager.log_out()
        for folder, _, _ in os.walk(cgroup, topdown=False):
            os.rmdir(folder)


@on_linux
@pytest.mark.slow
def test_a_real_systemd_restarts_after_a_crash_and_at_login_only(real, cli):
    data = cli.home / ".pensieve" / AWKWARD
    cli.environment |= {"PENSIEVE_HOME": str(data), "CODEX_HOME": f"/{AWKWARD}", "GH_TOKEN": "x"}
    earlier = cli.json("status")["pid"]
    now = cli.json("service", "install")
    unit, daemon = now["name"], psutil.Process(now["pid"])
    assert int(real.show(unit, "MainPID")) == daemon.pid != earlier
    assert daemon.cmdline()[-2:] == [str(data), "0"]
    assert daemon.environ()["CODEX_HOME"] == f"/{AWKWARD}"
    assert "GH_TOKEN" not in daemon.environ()
    assert not cli.json("service", "install")["changed"]

    daemon.kill()
    eventually(lambda: not is_alive(daemon) and cli.json("service", "status")["managed"])
    assert real.show(unit, "NRestarts") == "1"

    cli.run("stop")
    eventually(lambda: real.show(unit, "SubState") == "dead")
    outside = cli.json("status")["pid"]
    real.ctl("start", unit)
    eventually(lambda: real.show(unit, "SubState") == "dead")
    assert (real.show(unit, "NRestarts"), cli.json("status")["pid"]) == ("0", outside)
    cli.run("stop")

    real.log_out()
    real.log_in()
    eventually(lambda: cli.json("service", "status")["managed"])

    assert cli.json("service", "remove") == {"removed": True}
    assert (real.show(unit, "LoadState"), files_in(cli.home)) == ("not-found", [])
    assert not cli.json("service", "status")["running"]


@on_linux
@pytest.mark.slow
def test_under_a_real_systemd_an_editor_finds_the_screen_and_stays(real, cli, tmp_path):
    said = tmp_path / "editor"
    script(tmp_path / "bin/zed", f'#!/bin/sh\necho "$$ $DISPLAY" >> {said}\nexec sleep 300\n')
    said.touch()
    cli.environment["PATH"] += f":{tmp_path}/bin"
    # The manager does not share this.
    cli.environment["XDG_CONFIG_HOME"] = str(cli.home / "elsewhere")
    repo = make_repo(cli.home / "repo", {"a.py": "def needle(): ...\n"})
    assert cli.json("service", "install")["enabled"]
    cli.json("settings", "set", "editor", "zed")
    hit = cli.json("search", "needle", repo)["hits"][0]["id"]
    real.ctl("set-environment", "DISPLAY=:77")
    code = f"import pensieve; pensieve.Client().open({hit!r})"

    def opens_on_the_screen():
        subprocess.run([*cli.prefix, sys.executable, "-c", code], env=cli.environment, check=True)
        return ":77" in said.read_text()

    eventually(opens_on_the_screen, 90)
    editor = psutil.Process(int(said.read_text().split()[0]))
    real.ctl("restart", "pensieve.service")
    eventually(lambda: cli.json("service", "status")["managed"])
    assert cli.json("service", "remove") == {"removed": True}
    assert is_alive(editor)
    assert [path for path in files_in(cli.home) if repo not in path.parents] == []
