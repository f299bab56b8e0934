"""`pensieve service`, against fakes that run what was recorded."""

import json
import os
import plistlib
import socket
import subprocess
import sys
import threading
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

from service_fakes import AWKWARD, FakeRegistry, files_in, on_linux, python_in, script
from support import eventually, is_alive, need, write

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it would use the real registry")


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
