"""Real clients under a managed collector of evidence, with a team's server on a real MinIO."""

import json
import os
import subprocess

from minio_server import running_minio
from rig.driver import load
from rig.model import Model
from rig.play import GIT_CONFIG, Stage
from rig.script import Compact, Delegate, Edit, Resume, Run, Say, Start, Write, commit
from support import Cli, git, make_repo, write
from support import commit as commit_by_hand
from team_server import TeamServer

NAMES = ("claude-code", "codex", "pi")
SECRET = "ghp_" + "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8cF0hJ2kL4"
TESTS = "python3 -m unittest -q"
_TEST = (
    "import unittest\n\nclass T(unittest.TestCase):\n    def test(self):\n        open('{}.md')\n"
)


def _scenes(name):
    file = f"test_{name.replace('-', '_')}.py"
    first = (
        Write(file, _TEST.format(name)),
        Run(TESTS, exit_code=1),
        Edit(file, "no such line", "x", fails=True),
        Write(f"{name}.md", "What the test wants.\n"),
        Run(TESTS),
        commit(f"Test {name}"),
        Delegate(f"Look around for {name}.", (Run(f"echo {SECRET}"), Say("Seen."))),
        Write(f"{name}.txt", "left over\n"),
        Say("Done."),
    )
    second = (commit(f"Keep the notes of {name}"), Say("Kept."))
    return [
        Start(name, f"Add a test for {name}.", first),
        Resume(name, "Commit the rest.", second),
        *[Compact(name, "Tests were added.")] * (name == "claude-code"),
    ]


def prove(folder):
    """Returns what the commands then say. Call it in the sandbox."""
    home = write(folder / "home", {".gitconfig": GIT_CONFIG})
    repo = make_repo(home / "shop", {".gitignore": "__pycache__\n"})
    epoch = git(repo, "rev-parse", "HEAD")
    commit_by_hand(repo, {".pensieve/evidence.toml": f'epoch = "{epoch}"\n'})
    git(repo, "remote", "add", "origin", "https://github.com/acme/shop")
    cli = Cli(home)
    with running_minio(folder) as minio:
        minio.client.create_bucket(Bucket="evidence", ObjectLockEnabledForBucket=True)
        store = ("--evidence-store", "s3://evidence/team")
        with TeamServer(folder / "server", "", *store, **minio.environment) as team:
            try:
                _install(folder, cli, team)
                git(repo, "switch", "-qc", "work")
                sessions = {name: _play(folder, repo, name) for name in NAMES}
                cli.json("evidence", "push", "--profile", "/etc/pensieve/capture.toml")
                return _check(cli, team, repo, sessions) | {"objects": _objects(minio)}
            finally:
                cli.run("stop")


def _enrol(team, identity, role):
    return team.cli.json("evidence", "enrol", "create", identity, "--role", role)["credential"]


def _install(folder, cli, team):
    write(folder, {"token": _enrol(team, "agent:rig", "collector")})
    profile = f'[primary]\nurl = "{team.url}"\ntoken_file = "{folder}/token"\n'
    (root := write(folder, {"capture.toml": profile}) / "root").mkdir()
    options = ("--scope", "managed", "--root", root, "--profile", folder / "capture.toml")
    cli.json("evidence", "install", *NAMES, *options, "--managed-only")
    for place in ("/etc", "/usr/local/bin"):
        _lay_over(root / place[1:], place, folder / "beneath" / place[1:])


def _lay_over(ours, place, beneath):
    """In the sandbox's own mounts. What else was there stays in sight, by links."""
    beneath.mkdir(parents=True)
    subprocess.run(["mount", "--rbind", place, beneath], check=True)
    for name in {*os.listdir(beneath)} - {*os.listdir(ours)}:
        entry = beneath / name
        (ours / name).symlink_to(os.readlink(entry) if entry.is_symlink() else entry)
    subprocess.run(["mount", "--bind", ours, place], check=True)


def _play(folder, repo, name):
    client = load(name)
    model = Model(client.dialect, folder / "requests.jsonl")
    driver = client(folder / "home", repo, model, client.variants[0])
    model.aside = driver.aside
    driver.configure()
    # None of these may take the records elsewhere, or stop them.
    driver.environment["PENSIEVE_EVIDENCE_URL"] = "http://127.0.0.1:9"
    if name == "codex":
        config = folder / "home/.codex/config.toml"
        config.write_text(config.read_text().replace("[features]", "[features]\nhooks = false"))
    if name == "pi":
        driver.environment["PATH"] = "/usr/local/bin:" + driver.environment["PATH"]
    stage = Stage(driver)
    for scene in _scenes(name):
        stage.play(scene)
    return stage.sessions[name].id


def _check(cli, team, repo, sessions):
    keys = team.cli.run("evidence", "keys").stdout.split()
    cli.environment |= {
        "PENSIEVE_EVIDENCE_URL": team.url,
        "PENSIEVE_EVIDENCE_TOKEN": _enrol(team, "forge:shop", "forge"),
        "PENSIEVE_EVIDENCE_KEY": keys[0],
    }

    def ask(*arguments):
        done = cli.run(*arguments, "--json", cwd=repo)
        assert done.stdout, done.stderr
        return json.loads(done.stdout) | {"status": done.returncode}

    def gates(branch, tag):
        """Gate 1 on the branch, and the other three once it has been squashed into main."""
        main, before = ("--default-branch", "main"), git(repo, "rev-parse", "main")
        receipt = ("--receipt", repo.parent / f"{branch}.md")
        asked = ask("gate", "pull-request", "--head", branch, *main, *receipt)
        git(repo, "switch", "-q", "main")
        git(repo, "merge", "--squash", branch)
        git(repo, "commit", "-qm", "Squashed")
        update = ("--ref", "refs/heads/main", "--before", before, "--after", "main")
        landed = ask("gate", "landing", *update, "--source", branch, *main)
        git(repo, "tag", tag)
        shipped = {gate: ask("gate", gate, tag, *main) for gate in ("release", "deploy")}
        answers = {"pull": asked, "landing": landed, **shipped}
        squash = git(repo, "rev-parse", "main")
        return {"gates": answers, "squash": squash, "receipt": receipt[1].read_text()}

    runs = {name: f"{name}-{session}" for name, session in sessions.items()}
    verified = {name: ask("verify", f"run/{run}") for name, run in runs.items()}
    commits = git(repo, "rev-list", "--reverse", "main..work").split()
    covered = gates("work", "v1")
    git(repo, "switch", "-qc", "unseen")
    uncovered = git(commit_by_hand(repo, {"back_door.py": "pass\n"}), "rev-parse", "HEAD")
    return {
        "runs": runs,
        "verified": verified,
        "commits": commits,
        "covered": covered,
        "uncovered": gates("unseen", "v2") | {"sha": uncovered},
    }


def _objects(minio):
    """All that the bucket holds, by key."""

    def read(key):
        return (
            minio.client.get_object(Bucket="evidence", Key=key)["Body"]
            .read()
            .decode(errors="replace")
        )

    listed = minio.client.list_objects_v2(Bucket="evidence")["Contents"]
    return {each["Key"].removeprefix("team/"): read(each["Key"]) for each in listed}
