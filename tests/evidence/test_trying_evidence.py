"""`pensieve evidence demo` and the compose file's commands, on a real MinIO."""

import json
import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
import yaml

from databases import free_port
from minio_server import program
from support import ROOT, Cli, eventually, is_alive, write
from team_server import TeamServer


@pytest.fixture
def user(home, tmp_path):
    """Someone whose own settings name a sink and a bucket's server, where nothing listens."""
    command, nowhere = Cli(home), f"http://127.0.0.1:{free_port()}"
    (temporary := tmp_path / "temporary").mkdir()
    command.environment |= {"TMPDIR": str(temporary), "AWS_ENDPOINT_URL": nowhere}
    command.environment |= {"PENSIEVE_EVIDENCE_URL": nowhere, "PENSIEVE_HOME": str(command.data)}
    yield command
    assert not list(home.iterdir())
    assert eventually(lambda: not list(temporary.iterdir()))


@pytest.mark.slow
def test_the_run_verifies_from_outside_and_ctrl_c_leaves_nothing(user, tmp_path):
    user.environment["PATH"] += os.pathsep + str(Path(program("minio")).parent)
    with (log := tmp_path / "log").open("w") as errors:
        process = user.start("evidence", "demo", "--json", stderr=errors, start_new_session=True)
    with process:
        try:
            line = process.stdout.readline()
            assert line, log.read_text()
            ready, family = json.loads(line), psutil.Process(process.pid).children(recursive=True)
            assert "minio" in [each.name() for each in family]
            auditor = Cli(write(tmp_path / "auditor", {"notes": ""}))
            auditor.environment["PENSIEVE_EVIDENCE_TOKEN"] = ready["token"]
            verdict = auditor.json(*shlex.split(ready["verify"])[1:])
            assert (verdict["intact"], verdict["conforming"]) == (True, True)
            shown = auditor.run("evidence", "show", ready["run"], "--sink", ready["url"])
            assert ready["commit"][:7] in shown.stdout
            refused = auditor.run("evidence", "enrol", "create", "me", "--sink", ready["url"])
            assert refused.returncode == 1
        finally:
            os.killpg(process.pid, signal.SIGINT)
    assert process.returncode == 0, log.read_text()
    assert eventually(lambda: not any(map(is_alive, family)))


@pytest.mark.slow
def test_a_minio_that_fails_is_quoted(user, tmp_path):
    write(tmp_path, {"bin/minio": "#!/bin/sh\necho 'The disk is full' >&2\nexit 3\n"})
    (tmp_path / "bin/minio").chmod(0o755)
    user.environment["PATH"] = f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}"
    done = user.run("evidence", "demo", "--once")
    assert done.returncode == 1
    assert "MinIO failed, with status 3.\nThe disk is full" in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "advice"),
    [((), "minio-server"), (("--sink", "http://127.0.0.1:1"), "an admin's token")],
)
def test_what_is_missing_is_named(user, arguments, advice):
    user.environment["PATH"] = ""
    done = user.run("evidence", "demo", *arguments)
    assert (done.returncode, done.stdout) == (1, "")
    assert advice in done.stderr


@pytest.mark.slow
def test_the_commands_of_the_compose_file_work_together(minio, user, tmp_path):
    """Without Docker, so only the addresses, the credentials and the token's path are replaced."""
    services = yaml.safe_load((ROOT / "compose.evidence.yaml").read_text())["services"]
    bucket, sink, run = (services[name] for name in ("bucket", "sink", "run"))
    root, keys = services["minio"]["environment"], sink["environment"]
    assert root["MINIO_ROOT_USER"] == keys["AWS_ACCESS_KEY_ID"]
    assert root["MINIO_ROOT_PASSWORD"] == keys["AWS_SECRET_ACCESS_KEY"]
    assert run["command"][-1] == keys["PENSIEVE_SERVE_URL"]
    assert all(
        each.startswith("127.0.0.1:") for s in services.values() for each in s.get("ports", ())
    )

    variables = bucket["environment"] | minio.environment | {"HOME": str(tmp_path)}
    for _ in ("up", "and up again"):
        subprocess.run([sys.executable, *bucket["command"][1:]], env=variables, check=True)
    with TeamServer(tmp_path / "sink", "", *sink["command"][2:], **minio.environment) as server:
        del user.environment["PENSIEVE_EVIDENCE_URL"]
        [(name, path)] = run["environment"].items()
        user.environment[name] = path.replace("/sink", str(server.data))
        done = user.run(*run["command"][1:-1], server.url)
        assert done.returncode == 0, done.stderr
        assert f"{server.url}/join?tab=evidence#" in done.stdout
        assert server.token not in done.stdout + done.stderr
        landings = server.http.get("/api/v1/evidence/records?kind=landing").json()["items"]
    assert [each["attribution"] for each in landings[0]["record"]["body"]["commits"]] == ["run"]
