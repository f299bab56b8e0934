"""`pensieve service`, against fakes that run what was recorded, and against a private systemd."""

import json
import os
import plistlib
import shlex
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from pensieve.app.service import failures, supervisor
from pensieve.app.service.control import Service
from pensieve.app.service.definition import MOST_STARTS, Definition, define, name_for
from pensieve.app.service.launchd import Launchd
from pensieve.app.service.manager import ServiceError
from pensieve.app.service.systemd import Systemd, unit_text
from pensieve.app.service.windows import APPROVED_KEY, RUN_KEY, RunKey
from pensieve.client import launcher
from pensieve.core.errors import InvalidRequestError
from pensieve.core.paths import DataFolder

from support import eventually, is_alive, make_repo, need, write

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it would use the real registry")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it needs systemd")

PYTHON = sys.executable
AWKWARD = """a b%h$HOME${X}$$'"\\n&<>;=é中"""

FAKE = r'''
"""systemctl and launchctl, as far as Pensieve uses them. It supervises nothing."""
import os, plistlib, re, shlex, subprocess, sys
from pathlib import Path

state = Path(__file__).parent
verb, *words = [word for word in sys.argv[1:] if word != "--user"]
units = Path.home() / ".config/systemd/user"
name = os.path.basename(words[-1]).removesuffix(".plist") if words else ""
link, loaded, off = units / "default.target.wants" / name, state / f"{name}.job", state / "off"


def start(command, environment):
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    subprocess.Popen(command, env=environment, cwd="/", start_new_session=True, **quiet)


def values(key):
    lines = re.findall(rf"^{key}=(.*)", (units / name).read_text("utf-8"), re.M)
    return [word.replace("%%", "%") for line in lines for word in shlex.split(line)]


if (state / "absent").exists() or (state / f"refuses-{verb}").exists():
    sys.exit(f"Failed to {verb}.")
match Path(__file__).name, verb:
    case "systemctl", "enable":
        link.parent.mkdir(exist_ok=True)
        link.is_symlink() or link.symlink_to(words[0])
    case "systemctl", "disable":
        link.unlink(missing_ok=True)
    case "systemctl", "is-enabled":
        print("enabled" if link.exists() else "disabled")
        sys.exit(not link.exists())
    case "systemctl", "restart":
        command = [word.replace("$$", "$") for word in values("ExecStart")]
        start(command, dict(each.split("=", 1) for each in values("Environment")))
    case "systemctl", "show-environment" | "reset-failed" | "stop" | "daemon-reload":
        pass
    case "launchctl", "print":
        sys.exit(113 if words[0].count("/") == 2 and not loaded.exists() else 0)
    case "launchctl", "print-disabled":
        print('\t"local.pensieve" => ' + ("disabled" if off.exists() else "enabled"))
    case "launchctl", "enable" | "disable":
        off.touch() if verb == "disable" else off.unlink()
    case "launchctl", "bootstrap":
        if loaded.exists() or off.exists():
            sys.exit("Bootstrap failed: 5: Input/output error")
        loaded.touch()
        job = plistlib.loads(Path(words[1]).read_bytes())
        start(job["ProgramArguments"], job["EnvironmentVariables"])
    case "launchctl", "bootout":
        loaded.unlink() if loaded.exists() else sys.exit(3)
    case "launchctl", "kickstart":
        sys.exit(not loaded.exists())
    case _:
        sys.exit(f"Unknown command {verb}.")
'''


class FakeRegistry(dict):
    def get(self, key, name):
        return super().get((key, name))

    def set(self, key, name, text):
        self[key, name] = text

    def delete(self, key, name):
        self.pop((key, name), None)


def script(path, text):
    write(path.parent, {path.name: text})
    path.chmod(0o755)
    return path


def python_in(folder):
    """This interpreter and its packages, at another path."""
    for name in ("python", "pythonw.exe"):
        script(folder / name, f'#!/bin/sh\nexec {shlex.quote(PYTHON)} "$@"\n')
    return str(folder / "python")


def files_in(home):
    found = (path for path in home.rglob("*") if path.is_symlink() or path.is_file())
    return [path for path in found if ".pensieve" not in path.parts]


@pytest.fixture(autouse=True)
def fakes(home, tmp_path, monkeypatch):
    """First on PATH for every test, so that none can reach the developer's own manager."""
    folder = tmp_path / "fakes"
    for name in ("systemctl", "launchctl"):
        script(folder / name, f"#!{sys.executable} -IS\n{FAKE}")
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    for name in ("DBUS_SESSION_BUS_ADDRESS", "INVOCATION_ID", "LOCALAPPDATA"):
        monkeypatch.delenv(name, raising=False)
    return folder


@pytest.fixture
def taken_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]


class System:
    """One system's adapter under the real `Service`."""

    def __init__(self, kind):
        self.kind, self.registry, self.folders = kind, FakeRegistry(), []

    def manager(self, data):
        if self.kind == "run-key":
            return RunKey(name_for(data), self.registry)
        return {"systemd": Systemd, "launchd": Launchd}[self.kind](name_for(data))

    def service(self, path=None):
        self.folders.append(data := DataFolder(path))
        return Service(data, self.manager(data), launcher.find, launcher.stop)

    def switch_off(self):
        if self.kind == "run-key":
            self.registry[APPROVED_KEY, "pensieve"] = b"\x03" + bytes(11)
        elif self.kind == "launchd":
            subprocess.run(["launchctl", "disable", "gui/0/local.pensieve"], check=True)
        else:
            subprocess.run(["systemctl", "--user", "disable", "pensieve.service"], check=True)


@pytest.fixture(params=["systemd", "launchd", "run-key"])
def system(request, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "executable", python_in(tmp_path / f"python {AWKWARD}"))
    made = System(request.param)
    yield made
    for data in made.folders:
        launcher.stop(data)


def test_only_named_variables_are_recorded(home, monkeypatch):
    monkeypatch.chdir(home)
    environ = dict.fromkeys(("GH_TOKEN", "ANTHROPIC_API_KEY", "HTTPS_PROXY", "TMUX"), "secret") | {
        "PATH": "/opt/bin::.:node_modules/.bin:/usr/bin:/opt/bin",
        "CLAUDE_CONFIG_DIR": "~/claude",
        "CODEX_HOME": "codex",
        "QWEN_HOME": "",
    }
    assert define("/python", DataFolder(), 1, environ).environment == {
        "PATH": "/opt/bin:/usr/bin",
        "CLAUDE_CONFIG_DIR": f"{home}/claude",
        "CODEX_HOME": f"{home}/codex",
    }


@pytest.mark.parametrize("name", ["a\nExecStartPre=/bin/true", "caf\udce9"], ids=["line", "bytes"])
def test_a_name_that_is_not_text_is_refused(name, home):
    with pytest.raises(InvalidRequestError, match="another name"):
        define("/python", DataFolder(home / name), 1, {})


def test_a_folder_has_one_name_however_it_is_reached(home):
    (home / "link").symlink_to(home / "one")
    names = [name_for(DataFolder(home / each)) for each in (".pensieve", "one", "link", "x/one")]
    assert names[0] == "pensieve"
    assert names[1] == names[2] != names[3]


@pytest.mark.slow
def test_from_install_to_remove(system, home, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", f"/codex {AWKWARD}")
    monkeypatch.setenv("GH_TOKEN", "not-for-the-disk")
    data = DataFolder(home / ".pensieve" / AWKWARD)
    service = system.service(data.path)
    earlier = psutil.Process(launcher.ensure(data, 0, [], replace_outdated=False).pid)
    assert (service.status().running, service.status().managed) == (True, False)

    assert service.install(0)
    now = service.status()
    assert (now.installed, now.enabled, now.running, now.managed) == (True,) * 4
    assert (now.python, now.problems) == (sys.executable, [])
    assert not is_alive(earlier)
    daemon = psutil.Process(now.pid)
    assert daemon.cmdline()[-2:] == [data.path, "0"]
    assert daemon.environ()["CODEX_HOME"] == f"/codex {AWKWARD}"
    assert b"not-for-the-disk" not in Path(now.file).read_bytes()

    assert not service.install()
    assert service.status() == now

    assert service.remove()
    assert not is_alive(daemon)
    assert (files_in(home), system.registry) == ([], {})
    assert os.path.exists(data.database)
    assert not service.remove()


@pytest.mark.slow
def test_two_data_folders_have_two_services(system, home):
    first, second = system.service(), system.service(home / "other")
    assert first.install(0)
    assert second.install(0)
    before = second.status()
    assert before.pid != first.status().pid
    assert first.remove()
    assert second.status() == before
    assert (before.enabled, before.managed) == (True, True)


def test_a_taken_port_leaves_nothing_installed(system, home, taken_port):
    with pytest.raises(ServiceError, match=f"not installed. Port {taken_port} is in use"):
        system.service().install(taken_port)
    assert (files_in(home), system.registry) == ([], {})


@pytest.mark.slow
def test_a_change_that_fails_brings_back_the_earlier_service(system, taken_port):
    service = system.service()
    service.install(0)
    with pytest.raises(ServiceError, match="keeps its earlier settings"):
        service.install(taken_port)
    assert service.status().managed
    assert system.manager(DataFolder()).recorded().port == 0


@pytest.mark.slow
def test_status_notices_what_install_then_repairs(system, tmp_path, monkeypatch):
    service, moved = system.service(), python_in(tmp_path / "moved")
    service.install(0)
    system.switch_off()
    assert not service.status().enabled
    assert service.install()
    assert service.status().enabled

    os.remove(sys.executable)
    assert f"{sys.executable}, is gone" in service.status().problems[0]
    monkeypatch.setattr(sys, "executable", moved)
    assert service.install()
    assert (service.status().python, service.status().problems) == (moved, [])

    file = Path(service.status().file)
    file.write_bytes(file.read_bytes()[:60])
    assert "damaged" in service.status().problems[0]
    assert service.remove()
    assert not file.exists()


@pytest.mark.slow
@pytest.mark.parametrize("system", ["systemd"], indirect=True)
def test_remove_needs_no_manager_and_spares_a_commands_daemon(system, home, fakes):
    service, data = system.service(), DataFolder()
    service.install(0)
    launcher.stop(data)
    other = launcher.ensure(data, 0, [], replace_outdated=False)
    (fakes / "absent").touch()
    assert service.status().enabled
    assert service.remove()
    assert (files_in(home), service.status().pid) == ([], other.pid)


@pytest.mark.parametrize(
    ("system", "verb"),
    [("systemd", "enable"), ("systemd", "restart"), ("launchd", "bootstrap")],
    indirect=["system"],
)
def test_a_refusal_leaves_nothing_installed(system, verb, home, fakes):
    (fakes / f"refuses-{verb}").touch()
    with pytest.raises(ServiceError, match=f"not installed.*Failed to {verb}"):
        system.service().install(0)
    assert files_in(home) == []


@pytest.mark.parametrize(
    ("system", "advice"), [("systemd", "wsl.conf"), ("launchd", "desktop")], indirect=["system"]
)
@pytest.mark.parametrize("has_program", [True, False])
def test_without_a_manager_nothing_is_written(system, advice, has_program, home, fakes):
    (fakes / "absent").touch()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(fakes if has_program else home))
        with pytest.raises(ServiceError, match=advice):
            system.service().install(0)
    assert list(home.iterdir()) == []


@pytest.mark.parametrize("system", ["systemd"], indirect=True)
def test_a_unit_of_the_users_own_is_left_alone(system, home):
    write(home, {".config/systemd/user/pensieve.service": "[Service]\n"})
    with pytest.raises(ServiceError, match="did not write"):
        system.service().install(0)
    assert not system.service().remove()
    assert [path.read_text() for path in files_in(home)] == ["[Service]\n"]


@on_linux
def test_systemd_finds_no_fault_in_the_unit(tmp_path, home):
    need("systemd-analyze")
    environ = {"PATH": f"/{AWKWARD}", "CODEX_HOME": f"/{AWKWARD}"}
    definition = define(f"/{AWKWARD}/python", DataFolder(home / AWKWARD), 1, environ)
    manager = Systemd("pensieve")
    write(home, {manager.file: unit_text(definition)})
    (runtime := tmp_path / "run").mkdir()
    done = subprocess.run(
        ["systemd-analyze", "--user", "--man=no", "verify", manager.file],
        env={"HOME": str(home), "PATH": os.environ["PATH"], "XDG_RUNTIME_DIR": str(runtime)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "pensieve" not in done.stderr.replace(str(tmp_path), "")
    assert manager.recorded() == definition


def test_launchd_is_told_to_restart_only_after_a_failure(tmp_path):
    manager = Launchd("pensieve")
    manager.install(Definition(str(script(tmp_path / "python", "#!/bin/sh\n")), "/data", 1, {}))
    job = plistlib.loads(Path(manager.file).read_bytes())
    assert job["Label"] == Path(manager.file).stem
    assert job["KeepAlive"] == {"SuccessfulExit": False}
    assert job["RunAtLoad"] is job["AbandonProcessGroup"] is True


def test_the_run_key_holds_a_short_windowless_command(tmp_path):
    folder, registry = tmp_path / "my python", FakeRegistry()
    manager = RunKey("pensieve", registry)
    definition = Definition(str(folder / "python.exe"), "/%TEMP%" * 100, 1, {})
    with pytest.raises(ServiceError, match=r"pythonw\.exe"):
        manager.check(definition)
    script(folder / "pythonw.exe", "#!/bin/sh\n")
    manager.check(definition)
    manager.install(definition)
    command = f'"{folder}/pythonw.exe" -P -m pensieve.app.service.supervisor pensieve'
    assert registry == {(RUN_KEY, "pensieve"): command}
    with pytest.raises(ServiceError, match="shorter path"):
        manager.check(replace(definition, python=python_in(tmp_path / ("x" * 200))))


@pytest.mark.parametrize(
    ("ending", "starts"),
    [
        ("exit 0", 1),
        ('[ $(wc -l < "$TALLY") -eq 3 ]', 3),
        ("kill -9 $$", MOST_STARTS),
        ('rm "$DEFINITION"; exit 1', 1),
    ],
    ids=["stopped", "recovers", "keeps crashing", "removed"],
)
def test_the_supervisor_restarts_only_what_crashed(ending, starts, tmp_path):
    python = script(tmp_path / "python", f'#!/bin/sh\necho >> "$TALLY"\n{ending}\n')
    environment = {"TALLY": str(tmp_path / "tally"), "DEFINITION": supervisor.file_for("x")}
    supervisor.save("x", Definition(str(python), "/data", 1, environment))
    supervisor.supervise("x", pause=0)
    assert (tmp_path / "tally").read_text() == "\n" * starts


def run_as_service(data, port):
    return subprocess.Popen(define(sys.executable, data, port, os.environ).command, cwd="/")


def test_a_taken_port_asks_for_no_restart(taken_port):
    assert run_as_service(DataFolder(), taken_port).wait(60) == 0
    assert "is in use" in failures.last(DataFolder())


@pytest.mark.slow
def test_neither_a_second_daemon_nor_a_stop_asks_for_a_restart(cli):
    data = DataFolder()
    first = run_as_service(data, 0)
    threading.Thread(target=first.wait, daemon=True).start()
    eventually(lambda: launcher.find(data))
    assert run_as_service(data, 0).wait(60) == 0
    assert launcher.find(data).pid == first.pid
    assert cli.json("stop") == {"stopped": True}
    assert first.wait(60) == 0


def test_a_failure_to_start_asks_for_no_restart():
    os.makedirs(DataFolder().log)
    assert run_as_service(DataFolder(), 0).wait(60) == 0
    assert failures.last(DataFolder()).startswith("IsADirectoryError")


def test_the_commands_when_nothing_is_installed(cli, fakes):
    (fakes / "absent").touch()
    assert cli.json("service", "remove") == {"removed": False}
    now = cli.json("service", "status")
    assert (now["installed"], now["enabled"], now["running"]) == (False,) * 3
    done = cli.run("service", "install", "--json")
    assert (done.returncode, done.stdout) == (1, "")
    assert "nothing was installed" in done.stderr
    assert "repo index" in cli.run("service", "install", "--repos", ".").stderr
    assert list(cli.home.iterdir()) == []


@pytest.mark.slow
def test_the_commands(cli):
    assert "now starts when you log in" in cli.run("service", "install").stdout
    now = cli.json("service", "install")
    assert (now["changed"], now["pid"]) == (False, cli.json("status")["pid"])
    cli.run("stop")
    assert "Running    no" in cli.run("service", "status").stdout
    cli.run("status")
    assert "outside the service" in cli.run("service", "status").stdout
    assert cli.json("service", "remove") == {"removed": True}


def test_the_commands_import_nothing_heavy():
    code = "import sys, json, pensieve.cli.service; print(json.dumps(list(sys.modules)))"
    modules = set(json.loads(subprocess.check_output([sys.executable, "-c", code])))
    assert not modules & {"fastapi", "pydantic", "rich", "sqlalchemy", "tantivy"}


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
