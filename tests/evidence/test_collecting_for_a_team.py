"""Collectors against a real `pensieve serve` on a real MinIO."""

import json
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from pensieve.evidence.format.canonical import digest_of
from pensieve.evidence.format.records import parse_record
from pensieve.evidence.format.statements import open_statement

from evidence_support import locked_bucket
from fake_issuer import KUBERNETES, running_issuer
from spool_support import TOKEN, Store, every_byte
from support import COMMAND, ROOT, Cli, eventually, need, write
from team_server import TeamServer

pytestmark = pytest.mark.slow
EXAMPLES = ROOT / "examples/evidence/collect"


class Team(TeamServer):
    def __init__(self, home, minio, bucket):
        super().__init__(home, "", "--evidence-store", bucket, **minio.environment)
        self._s3, self._bucket = minio.client, bucket.split("/")[2]

    def objects(self, folder=""):
        listed = self._s3.list_objects_v2(Bucket=self._bucket, Prefix=f"evidence/{folder}")
        keys = [each["Key"] for each in listed.get("Contents", [])]
        return [self._s3.get_object(Bucket=self._bucket, Key=key)["Body"].read() for key in keys]

    def logged(self, run):
        """A run's records, in the order of the log."""
        lines = (line for block in self.objects("log/") for line in block.splitlines()[1:])
        digests = [open_statement(line)[1].record.digest for line in lines]
        records = {digest_of(each): parse_record(each) for each in self.objects("records/")}
        return [records[each] for each in digests if records[each].run == run]

    def verdict(self, run):
        key = self.cli.json("evidence", "keys")["keys"][-1]["key"]
        reader = Cli(self.cli.home)
        reader.environment["PENSIEVE_EVIDENCE_TOKEN"] = self.token
        asked = ("--sink", self.url, "--key", key, "--json")
        return json.loads(reader.run("verify", f"run/{run}", *asked).stdout)

    def trust(self, name, issuer, *claims):
        asked = ["--provider", name, "--issuer", issuer.url, "--identity", f"ci:{name}"]
        self.cli.json("evidence", "trust", "add", name, *asked, "--role", "collector", *claims)


@pytest.fixture(scope="module")
def team(minio, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        bucket = locked_bucket(minio, patch)
    with Team(tmp_path_factory.mktemp("team"), minio, bucket) as server:
        yield server


@pytest.fixture(scope="module")
def issuer():
    with running_issuer() as running:
        yield running


def test_with_the_sink_killed_mid_run_nothing_is_lost_and_all_drains_in_order(team, cli, home):
    credential = team.cli.json("evidence", "enrol", "create", "agent:builder")["credential"]
    cli.environment |= {"PENSIEVE_EVIDENCE_URL": team.url, "PENSIEVE_EVIDENCE_TOKEN": credential}
    write(home, {"before.txt": f"before {TOKEN}", "during.txt": f"during {TOKEN}"})
    write(cli.data, {"evidence/capture.toml": "spool.megabytes = 1"})
    attach = f"{COMMAND} evidence attach --kind log"
    script = f"{attach} before.txt; env; read killed; {attach} during.txt; cat during.txt; exit 4"
    process = cli.start("wrap", "--run", "outage", "--", "sh", "-c", script)
    eventually(lambda: len(team.logged("outage")) == 2)
    acknowledged = team.logged("outage")
    team.kill()

    _, errors = process.communicate(b"\n")
    assert (process.returncode, b"waits in the spool" in errors) == (4, True)
    flood = cli.run("wrap", "--strict", "--run", "flood", "--", "seq", "400000")
    assert (flood.returncode, flood.stdout.endswith("\n400000\n")) == (125, True)
    assert cli.run("evidence", "push").returncode == 1
    told = Store(cli.data / "evidence/emergency").records()
    assert [(each.run, each.kind) for each in told] == [
        ("flood", "capture-failure"),
        ("outage", "capture-failure"),
    ]
    cli.run("stop")
    spooled = every_byte(cli.data)
    assert b"during [REDACTED:token]" in spooled

    team.start()
    (spool,) = cli.json("evidence", "push")["spools"]
    assert (spool["records"], spool["events"]) == (0, 0)
    logged = team.logged("outage")
    assert logged[:2] == acknowledged
    assert [each.sequence for each in logged] == list(range(len(logged)))
    assert [each.body.get("name") for each in logged[1:3]] == ["before.txt", "during.txt"]
    assert team.verdict("outage")["passed"]
    flooded = team.verdict("flood")
    assert (flooded["intact"], flooded["passed"]) == (True, False)
    assert "The spool was full." in [each["reason"] for each in flooded["attempts"][0]["gaps"]]

    everything = b"".join([spooled, every_byte(cli.data), every_byte(team.data), *team.objects()])
    assert TOKEN.encode() not in everything
    assert credential.encode() not in everything


def test_a_second_server_is_told_when_the_primary_does_not_answer(team, cli, home):
    credential = team.cli.json("evidence", "enrol", "create", "agent:alarm")["credential"]
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        profile = f"primary.url = 'http://127.0.0.1:{silent.getsockname()[1]}'\n"
        profile += f"emergency = {{url = '{team.url}', token_file = 'alarm.token'}}"
        write(cli.data, {"evidence/capture.toml": profile, "evidence/alarm.token": credential})
        cli.environment["PENSIEVE_EVIDENCE_TOKEN"] = "for the primary"
        done = cli.run("wrap", "--run", "alarm", "--", "echo", "private")
    assert (done.returncode, done.stdout) == (0, "private\n")
    (told,) = team.logged("alarm")
    assert (told.identity, told.body["cause"], told.payload) == (
        "agent:alarm",
        "primary:unreachable",
        None,
    )


def test_the_ci_step_records_as_the_job(team, issuer, cli, home):
    need("bash")
    team.trust(
        "github", issuer, "--claim", "repository=Acme/shop", "--repository", "github.com/acme/shop"
    )
    step = yaml.safe_load((EXAMPLES / "action.yml").read_text())["runs"]["steps"][-1]
    assert "${{" not in step["run"]
    (home / "pensieve").mkdir()
    (home / "pensieve/venv").symlink_to(Path(sys.executable).parent.parent)
    job = {"RUNNER_TEMP": str(home), "GITHUB_OUTPUT": str(home / "output"), "CI": "true"}
    job |= {"GITHUB_REPOSITORY": "Acme/shop", "GITHUB_RUN_ID": "9001", "GITHUB_RUN_ATTEMPT": "1"}
    job |= {"GITHUB_JOB": "build", "GITHUB_ACTION": "step"} | issuer.job_environment()
    inputs = dict.fromkeys(step["env"], "") | {"WRAP_SINK": team.url, "WRAP_STRICT": "true"}
    inputs["WRAP_COMMAND"] = (
        "echo '{}' | tee sbom.json\npensieve evidence attach sbom.json --kind sbom"
    )
    environment = cli.environment | job | inputs
    done = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", step["run"]],
        env=environment,
        cwd=home,
        capture_output=True,
    )
    cli.run("stop", "--data", home / "pensieve/data")
    assert (done.returncode, done.stdout) == (0, b"{}\n"), done.stderr
    found = team.verdict((home / "output").read_text().strip().removeprefix("run="))
    (attempt,) = found["attempts"]
    assert (found["passed"], attempt["kinds"]["sbom"]) == (True, "present")
    assert (attempt["identity"][:10], attempt["environment"]["kind"]) == ("ci:github#", "ci")


def test_the_sidecar_delivers_for_a_container_that_has_no_token(team, issuer, tmp_path):
    """Each container is a process, and each of its volumes a folder."""
    *_, config, job = yaml.safe_load_all((EXAMPLES / "kubernetes.yaml").read_text())
    pod = job["spec"]["template"]["spec"]
    (sidecar,), (agent,) = pod["initContainers"], pod["containers"]
    assert (pod["automountServiceAccountToken"], pod["shareProcessNamespace"]) == (False, False)
    assert {each["name"] for each in agent["volumeMounts"]} == {"shared", "profile", "workspace"}

    def placed(container, text):
        for mount in container["volumeMounts"]:
            if text.startswith(mount["mountPath"]):
                return text.replace(mount["mountPath"], str(tmp_path / mount["name"]), 1)
        return text

    def inside(container):
        (home := tmp_path / f"home-{container['name']}").mkdir()
        cli = Cli(home)
        given = (each for each in container["env"] if "value" in each)
        cli.environment |= {each["name"]: placed(container, each["value"]) for each in given}
        cli.environment["KUBERNETES_SERVICE_HOST"] = "127.0.0.1"
        return cli

    profile = config["data"]["capture.toml"].partition("[emergency]")[0]
    profile = profile.replace("/var/run/secrets/pensieve", str(tmp_path / "tokens"))
    files = {"profile/capture.toml": profile.replace("https://pensieve.example.com", team.url)}
    write(tmp_path, files | {"tokens/primary": issuer.token(KUBERNETES, team.url)})
    team.trust("kubernetes", issuer, "--claim", f"sub={KUBERNETES['sub']}")

    carrying = inside(sidecar).start(*(placed(sidecar, each) for each in sidecar["command"][1:]))
    try:
        probed = placed(sidecar, sidecar["startupProbe"]["exec"]["command"][-1])
        eventually(Path(probed).is_dir)
        cli = inside(agent)
        assert cli.run("wrap", "--run", "pod", "--", "echo", "done").stdout == "done\n"
        evicted = cli.start("wrap", "--run", "evicted", "--", "sh", "-c", "echo ready; cat")
        evicted.stdout.readline()
        evicted.kill()
        evicted.communicate()
    finally:
        carrying.terminate()
        _, errors = carrying.communicate()
    assert carrying.returncode == 0, errors
    shared = {each.name for each in (tmp_path / "shared").rglob("*") if each.is_file()}
    assert shared == {"tally", "tally.lock"}
    found = team.verdict("pod")
    assert (found["passed"], found["attempts"][0]["environment"]["kind"]) == (True, "cluster")
    assert team.logged("evicted")[-1].body["outcome"] == "abandoned"
