"""The example workflows and hook, run against a real server on MinIO and a fake GitHub issuer."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from pensieve.evidence.ports import Role
from pensieve.evidence.remote.finding import Place
from pensieve.evidence.remote.sink import RemoteSink

from actionlint import lint
from evidence_support import COLLECTOR, REPOSITORY, locked_bucket
from fake_issuer import GITHUB, running_issuer
from forge_support import LINES, Shop
from support import COMMAND, ROOT, git, write
from team_server import TeamServer

slow = pytest.mark.slow
EXAMPLES = ROOT / "examples/evidence"
WORKFLOWS = {
    file.stem.removeprefix("evidence-"): yaml.safe_load(file.read_text())
    for file in sorted(EXAMPLES.glob("workflows/*.yml"))
}


def job_of(name):
    [job] = WORKFLOWS[name]["jobs"].values()
    return job


def test_the_workflows_pass_actionlint():
    files = [*EXAMPLES.glob("workflows/*.yml"), *EXAMPLES.glob("collect/workflow.yml")]
    assert (len(WORKFLOWS), lint("actionlint", *files)) == (5, (0, ""))
    assert lint("shellcheck", EXAMPLES / "pre-receive") == (0, "")


def test_the_workflows_run_nothing_of_anyone_elses():
    steps = [step for name in WORKFLOWS for step in job_of(name)["steps"]]
    assert [each for each in steps if "uses" in each or "${{" in each["run"]] == []
    assert len({json.dumps(job_of(name)["steps"][0]) for name in WORKFLOWS}) == 1
    # YAML 1.1 reads the key `on` as true.
    assert {*WORKFLOWS["pull-request"][True]} == {"pull_request_target", "merge_group"}


def test_the_ruleset_requires_the_workflows_check():
    rules = json.loads((EXAMPLES / "rulesets/branches.json").read_text())["rules"]
    checks = next(each for each in rules if each["type"] == "required_status_checks")
    [check] = checks["parameters"]["required_status_checks"]
    assert (check["context"], "if" in job_of("pull-request")) == (
        job_of("pull-request")["name"],
        False,
    )


class Hub:
    """An organization: its sink, its variables, and a runner that has no `Install` step."""

    def __init__(self, folder, server, issuer):
        self.folder, self.server, self.issuer, self._jobs = folder, server, issuer, 0
        self.origin = folder / "hub/acme/shop"
        admin = server.cli
        self.key = admin.json("evidence", "keys")["keys"][-1]
        self.key = self.key if isinstance(self.key, str) else self.key["key"]
        trust = ["evidence", "trust", "add", "--provider=github", f"--issuer={issuer.url}"]
        trust += [f"--repository={REPOSITORY}"]
        admin.json(
            *trust, "read", "--identity=ci:gate", "--role=reader", "--claim=repository=acme/shop"
        )
        writers = [
            f"--claim=workflow_ref={self._ref(n)}" for n in ("landing", "reconcile", "release")
        ]
        admin.json(*trust, "record", "--identity=ci:forge", "--role=forge", *writers)
        enrolled = admin.json("evidence", "enrol", "create", COLLECTOR.identity)["credential"]
        self.remote = RemoteSink(Place(server.url, enrolled), Role.COLLECTOR)

    def submit(self, _, submissions):
        return self.remote.submit(submissions)

    def run(self, name, **context):
        """Returns the last step's result, and the job's summary."""
        self._jobs += 1
        temp = write(self.folder / f"job-{self._jobs}", {"summary": "", "output": ""})
        # No step can reach the real GitHub.
        write(
            temp, {".gitconfig": f'[url "{self.folder}/hub/"]\ninsteadOf = https://github.com/\n'}
        )
        write(temp, {"bin/gh": '#!/bin/sh\nprintf "%s\\n" "$@"\n'}).joinpath("bin/gh").chmod(0o755)
        self.issuer.job = GITHUB | {"repository": "acme/shop", "workflow_ref": self._ref(name)}
        context = {key.replace("__", "."): value for key, value in context.items()} | {
            "vars.PENSIEVE_EVIDENCE_URL": self.server.url,
            "vars.PENSIEVE_EVIDENCE_KEY": self.key,
            "vars.PENSIEVE_EVIDENCE_FLOOR": (EXAMPLES / "floor.toml").read_text(),
            "github.token": "unused",
            "github.repository": "acme/shop",
            "runner.temp": str(temp),
        }
        environment = self.issuer.job_environment() | {
            "PATH": os.pathsep.join([f"{temp}/bin", str(Path(COMMAND).parent), os.environ["PATH"]]),
            "GIT_ALLOW_PROTOCOL": "file",
            **dict.fromkeys(("HOME", "RUNNER_TEMP"), str(temp)),
            "GITHUB_SERVER_URL": "https://github.com",
            "GITHUB_REPOSITORY": "acme/shop",
            "GITHUB_REF": "refs/heads/main",
            "GITHUB_ACTOR": "merger",
            "GITHUB_STEP_SUMMARY": str(temp / "summary"),
            "GITHUB_OUTPUT": str(temp / "output"),
        }
        for step in job_of(name)["steps"][1:]:
            given = WORKFLOWS[name]["env"] | job_of(name).get("env", {}) | step.get("env", {})
            done = run_step(
                step,
                evaluated(step.get("working-directory", str(temp)), context),
                environment | {key: evaluated(value, context) for key, value in given.items()},
            )
            if done.returncode:
                break
            for key, value in re.findall(r"(\w+)=(.*)", (temp / "output").read_text()):
                context[f"steps.{step.get('id')}.outputs.{key}"] = value
        return done, (temp / "summary").read_text()

    @staticmethod
    def _ref(name):
        return f"acme/shop/.github/workflows/evidence-{name}.yml@refs/heads/main"


def passed(job):
    done, _ = job
    assert done.returncode == 0, done.stdout
    return done.stdout


def run_step(step, folder, environment):
    command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.run(command, cwd=folder, env=environment, text=True, **pipes)


def evaluated(text, context):
    """As much of GitHub's expressions as the examples use."""

    def term(source):
        if call := re.fullmatch(r"format\('(.*)', (.*)\)", source):
            return call[1].format(term(call[2]))
        return context.get(source, "")

    def first(match):
        return next(filter(None, map(term, match[1].split(" || "))), "")

    return re.sub(r"\$\{\{ (.*?) \}\}", first, text)


@pytest.fixture(scope="module")
def hub(tmp_path_factory, minio):
    folder = tmp_path_factory.mktemp("hub")
    with pytest.MonkeyPatch.context() as patch:
        store = ["--evidence-store", locked_bucket(minio, patch)]
    server = TeamServer(folder / "server", "", *store, **minio.environment)
    with server, running_issuer() as issuer:
        made = Hub(folder, server, issuer)
        with made.remote:
            yield made


@slow
def test_from_a_pull_request_to_a_deployment(hub, tmp_path):
    shop = Shop(tmp_path / "shop", hub)
    git(tmp_path, "init", "-q", "--bare", "-b", "main", hub.origin)

    def push(*refs):
        shop.git("push", "-q", "--force", hub.origin, *refs)

    def pull_request():
        push("topic:refs/pull/7/head")
        event = {"github__event__pull_request__head__sha": shop.head("topic")}
        return hub.run("pull-request", github__base_ref="main", github__head_ref="-$(x)", **event)

    def land(before):
        push("main")
        return hub.run(
            "landing", github__event__before=before, github__event__after=shop.head("main")
        )[0]

    shop.branch(), shop.agent({"cart.py": f"first\n{LINES}"}), shop.agent()
    shop.on_main(), (moved := shop.agent({"cart.py": f"{LINES}last\n"}))
    assert (done := land(shop.epoch)).returncode == 0, done.stdout

    shop.git("checkout", "-q", "topic")
    bare = shop.commit(message="::stop-commands::x ##[error]<b>100%")
    done, summary = pull_request()
    assert (done.returncode, f"FAIL {bare[:12]}" in done.stdout) == (1, True), done.stdout
    assert re.findall(r"^\s*::.{35}|##\[", done.stdout, re.MULTILINE) == [
        f"::error title=Evidence::{bare[:12]} "
    ]
    assert "1 of 3 commits not covered" in summary
    shop.git("reset", "-q", "--hard", "HEAD~")
    done, summary = pull_request()
    assert (done.returncode, summary.count("Tests ran after the last edit: `pytest`")) == (0, 2)

    squash = shop.squash(message="Add the feature (#7)")
    push("main:refs/heads/gh-readonly-queue/main/pr-7")
    group = {
        "github__event__merge_group__head_sha": squash,
        "github__event__merge_group__base_sha": moved,
    }
    assert hub.run("pull-request", **group)[0].returncode == 0
    assert "forge-generated, squashed-from 2 commits" in (done := land(moved)).stdout
    assert done.returncode == 0

    shop.git("tag", "v1"), push("v1", ":refs/pull/7/head", ":gh-readonly-queue/main/pr-7")
    said = passed(hub.run("release", inputs__tag="v1"))
    [bundle] = re.findall(r"^--notes=Evidence bundle (sha256:\w{64})$", said, re.MULTILINE)
    assert Path(said.split("\n")[-2]).stat().st_size
    passed(hub.run("deploy", inputs__tag="v1", inputs__bundle=bundle))
    passed(hub.run("reconcile"))

    push(f"{moved}:main")
    done, _ = hub.run("reconcile")
    assert done.returncode == 1
    assert (
        f"(rewritten-branch): refs/heads/main was rewritten: it was at {squash[:12]}" in done.stdout
    )


@slow
def test_the_hook_on_a_real_push(hub, tmp_path):
    shop, origin = (
        Shop(tmp_path / "shop", hub, 'protected = ["refs/tags/v*"]\n'),
        tmp_path / "o.git",
    )
    git(tmp_path, "clone", "-q", "--bare", "--no-local", shop.root, origin)
    shutil.copy(EXAMPLES / "pre-receive", origin / "hooks")

    def refusal(*refs):
        command = ["git", "push", origin, *refs]
        done = subprocess.run(command, cwd=shop.root, capture_output=True, text=True)
        return done.stderr if done.returncode else None

    shop.agent()
    assert "no pensieve.command" in refusal("main")
    enrolling = ("evidence", "enrol", "create", "ci:hook", "--role=reader")
    write(tmp_path, {"token": hub.server.cli.json(*enrolling)["credential"]})
    settings = {"command": COMMAND, "repository": REPOSITORY, "floor": EXAMPLES / "floor.toml"}
    settings |= {"sink": hub.server.url, "key": hub.key, "tokenFile": tmp_path / "token"}
    for name, value in settings.items():
        git(origin, "config", f"pensieve.{name}", value)

    # A ref that looks like a clone's copy of the default branch is not where the policy is read.
    shop.branch("lax"), shop.set_policy('exempt = [{name = "all", paths = ["**"]}]\n')
    assert refusal("lax:refs/remotes/origin/main") is None
    shop.on_main()
    bare = shop.commit()
    assert f"FAIL {bare[:12]}" in refusal("main")
    assert bare not in git(origin, "cat-file", "--batch-check", "--batch-all-objects")
    shop.git("reset", "-q", "--hard", "HEAD~")
    shop.branch(), shop.agent({"cart.py": f"one\n{LINES}"}), shop.agent()
    shop.on_main(), shop.agent({"cart.py": f"{LINES}two\n"}), shop.squash(), shop.git("tag", "v1")
    assert refusal("main", "topic", "v1") is None
    said = refusal("--force", "main~:main", ":v1")
    assert ("would rewrite it" in said, "refs/tags/v1 is protected" in said) == (True, True)

    write(tmp_path, {"token": "revoked"})
    shop.agent()
    assert (refusal("main") is None, refusal("main:wip") is None) == (False, True)


@pytest.mark.parametrize(
    ("changes", "word"),
    [({"COMMIT": "main"}, "full commit id"), ({"PENSIEVE_EVIDENCE_FLOOR": ""}, "FLOOR")],
)
def test_a_job_stops_without_a_pin_or_a_floor(tmp_path, changes, word):
    environment = dict.fromkeys(WORKFLOWS["landing"]["env"], "set") | {"COMMIT": "a" * 40}
    environment |= {"PATH": os.environ["PATH"], "RUNNER_TEMP": str(tmp_path), **changes}
    done = run_step(job_of("landing")["steps"][0], tmp_path, environment)
    assert (done.returncode != 0, word in done.stdout, os.listdir(tmp_path)) == (True, True, [])
