"""`verify`, `evidence export`, `evidence audit` and the last two gates, as people run them."""

import base64
import json
import re
import subprocess
import sys
from hashlib import sha256

import pytest

from pensieve.core.errors import InvalidRequestError
from pensieve.evidence.format import bodies
from pensieve.evidence.format.records import Kind
from pensieve.evidence.verify.subjects import Subject, subject_of

from evidence_support import Script, running_sink
from support import ROOT, Cli, git, make_repo
from team_server import TeamServer


def answer(cli, *arguments, **options):
    done = cli.run(*arguments, "--json", **options)
    said = json.loads(done.stdout)
    assert done.returncode == (not said["passed"]), done.stderr
    return said


def codes(said):
    return [each["code"] for each in said["problems"]]


@pytest.mark.parametrize(
    ("text", "subject"),
    [
        ("run/a/b c", Subject("run", "a/b c")),
        ("commit/origin/main~2", Subject("commit", "origin/main~2")),
        ("range/v1..v2", Subject("range", "v2", "v1")),
        ("range/..", Subject("range", "HEAD")),
        ("release/shop/v1", Subject("release", "shop/v1")),
        *(
            (bad, None)
            for bad in ("run/", "run/a\x1b", "run/\udc80", "range/a", "range/a...b", "a")
        ),
    ],
)
def test_subjects(text, subject):
    if subject:
        assert subject_of(text) == subject
    else:
        with pytest.raises(InvalidRequestError):
            subject_of(text)


@pytest.mark.slow
def test_with_no_configuration_a_wrapped_run_is_intact_until_it_is_touched(cli):
    assert codes(said := answer(cli, "verify", "run/demo")) == ["unknown-run", "no-log"]
    assert str(cli.data / "evidence/store") in said["problems"][1]["message"]
    cli.run("wrap", "--run", "demo", "--", sys.executable, "-c", "print('what', 'it', 'said')")
    said = answer(cli, "verify", "run/demo")
    assert (said["intact"], said["conforming"], codes(said)) == (True, False, ["folder-store"])
    assert answer(cli, "evidence", "audit")["intact"]
    files = [each for each in (cli.data / "evidence/store").rglob("*") if each.is_file()]
    [payload] = [each for each in files if each.read_bytes() == b"what it said\n"]
    payload.write_bytes(b"what it hid\n")
    said = answer(cli, "verify", "run/demo")
    assert (said["intact"], codes(said)[0]) == (False, "changed-payload")
    assert not cli.processes(), "no daemon was started"


@pytest.mark.slow
def test_an_emergency_sink_is_intact_and_its_notices_never_pass(cli):
    with running_sink(cli.data / "other", secret=None) as sink:
        notice = bodies.CaptureFailure(cause="primary:unreachable", gap=None)
        Script("demo", attempt=2).add(Kind.CAPTURE_FAILURE, notice).send(sink)
    store = "--store", cli.data / "other/evidence/store"
    said = answer(cli, "verify", "run/demo", *store)
    assert (said["intact"], said["complete"]) == (True, False)
    assert codes(said) == ["folder-store", "emergency-notice"]
    said = answer(cli, "evidence", "audit", *store)
    assert said["intact"]
    assert any(each.startswith("Emergency notices") for each in said["notes"])


@pytest.mark.slow
def test_stored_text_cannot_drive_the_terminal(cli):
    evil = "\x1b[2J\x9b2J\nPassed (intact, conforming)\r\u202e##[error]"
    with running_sink(cli.data) as sink:
        gap = bodies.Gap(missing="image", reason=evil)
        Script().start(required=("image",), version=evil).end((gap,), evil).send(sink)
    text, as_json = (cli.run("verify", "run/run-1", *flag).stdout for flag in ([], ["--json"]))
    assert not re.search("[\x1b\x9b\r\u202e]|##\\[|^Passed", text + as_json, re.MULTILINE)
    assert "expected but absent: image" in text
    assert json.loads(as_json)["attempts"][0]["version"] == evil


@pytest.mark.slow
def test_from_a_team_server_to_an_auditor_with_only_a_file(tmp_path, bucket, minio):
    def person(name, **variables):
        (tmp_path / name).mkdir()
        cli = Cli(tmp_path / name)
        cli.environment |= variables
        return cli

    def enrolled(name, role):
        made = team.cli.json("evidence", "enrol", "create", f"ci:{name}", "--role", role)
        return person(
            name, PENSIEVE_EVIDENCE_URL=team.url, PENSIEVE_EVIDENCE_TOKEN=made["credential"]
        )

    repo = make_repo(tmp_path / "shop", {"cart.py": "1\n"})
    git(repo, "remote", "add", "origin", "https://github.com/acme/shop.git")
    arguments = ("--evidence-store", bucket)
    with TeamServer(tmp_path / "team", "", *arguments, **minio.environment) as team:
        agent, gate = enrolled("agent", "collector"), enrolled("gate", "forge")
        agent.run("wrap", "--run", "demo", "--", sys.executable, "-c", "print(1)", cwd=repo)
        unpinned = answer(gate, "verify", "run/demo")
        assert (unpinned["intact"], codes(unpinned)) == (True, ["unknown-signer"])
        gate.environment["PENSIEVE_EVIDENCE_KEY"] = key = unpinned["signer"]
        kept, file, outputs = (tmp_path / name for name in ("kept", "evidence.jsonl", "outputs"))
        assert answer(gate, "verify", "run/demo", "--save-checkpoint", kept)["passed"]

        git(repo, "tag", "v1")
        head = git(repo, "rev-parse", "HEAD")
        assert answer(gate, "gate", "release", "v1", cwd=repo)["uncovered"] == [head]
        waiver = ("--repository", "github.com/acme/shop", "--reason", "The first commit")
        team.cli.json("evidence", "break-glass", head, *waiver, "--by", "on-call")
        gate.environment["GITHUB_OUTPUT"] = str(outputs)
        checked = ("--checkpoint", kept)
        released = answer(gate, "gate", "release", "v1", "--out", file, *checked, cwd=repo)
        assert (released["passed"], outputs.read_text()) == (True, f"bundle={released['bundle']}\n")
        assert answer(gate, "gate", "deploy", "v1", "--bundle", released["bundle"], cwd=repo)[
            "passed"
        ]

        assert "Name that with --store" in gate.run("evidence", "audit").stderr
        gate.environment |= minio.environment
        audited = answer(gate, "evidence", "audit", "--store", bucket, *checked)
        assert (audited["passed"], len(audited["notes"])) == (True, 1)
    reader = person("reader", **minio.environment)
    named = ("--repository", "github.com/acme/shop", "--store", bucket, "--key", key)
    assert answer(reader, "verify", "release/v1", *named)["passed"]
    assert reader.run("evidence", "export", "run/demo", "run.jsonl", *named).returncode == 0
    auditor = person("auditor")
    assert answer(auditor, "verify", file, "--key", key, *checked)["passed"]
    assert not auditor.data.exists()
    assert _by_the_manual(reader.home / "run.jsonl", key) == "4 records verified\n"


def _by_the_manual(file, key):
    """The manual's own verifier, which imports nothing of ours."""
    [script] = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/evidence-format.md").read_text(), re.S
    )
    assert "pensieve" not in re.findall(r"^(?:from|import) (\w+)", script, re.M)

    def run():
        return subprocess.run(
            [sys.executable, "-c", script, file, key], capture_output=True, text=True
        )

    honest, each = run(), [json.loads(line) for line in file.open()]
    each[-2]["content"] = base64.b64encode(sha256().digest()).decode()
    file.write_text("".join(json.dumps(line) + "\n" for line in each))
    assert run().returncode == 1
    return honest.stdout or honest.stderr
