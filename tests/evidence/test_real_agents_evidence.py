"""The real Claude Code, Codex and Pi, from their first prompt to the gates."""

import json
import os

import pytest

import minio_server
from agent_support import Stored, bodies, gaps, sealed
from rig import programs, sandbox
from rig.proving import NAMES, SECRET, TESTS, prove
from support import need

pytestmark = pytest.mark.slow


def _records(objects, run):
    found = (json.loads(text) for key, text in objects.items() if key.startswith("records/"))
    return [
        Stored(
            each["kind"], each["body"], objects.get((each["payload"] or {}).get("locator")), each
        )
        for each in sorted(found, key=lambda each: (each["attempt"], each["sequence"]))
        if each["run"] == run
    ]


def _check_run(name, records):
    starts = [each for each in bodies(records, "session") if each["phase"] == "start"]
    # To anybody but root, the sandbox shows /usr as a stranger's.
    scope = "managed" if name != "pi" else "user" if os.geteuid() else "launcher"
    assert {(each["version"], each["install_scope"], each["managed_only"]) for each in starts} == {
        (programs.CLIENTS[name].version, scope, None if name == "pi" else True)
    }
    assert len(starts) == (3 if name == "claude-code" else 2)
    assert starts[1]["session"] in starts[1]["arguments"]
    assert gaps(records) == []

    calls = bodies(records, "tool-call")
    assert [each["succeeded"] for each in calls if each["command"] == TESTS] == [False, True]
    edits = {(*each["paths"], bool(each["succeeded"])) for each in calls if each["paths"]}
    assert {(f"{name}.md", True), (f"test_{name.replace('-', '_')}.py", False)} <= edits
    patches = [each for each in records if each.kind == "patch"]
    assert [(bool(each.body["commit"]), "+left over" in each.payload) for each in patches] == [
        *((True, False), (False, True), (True, True))
    ]
    whole = [each for each in records if each.body.get("of") == "session"]
    assert f"Add a test for {name}." in whole[-1].payload
    exchanges = [json.loads(each.payload) for each in records if each.kind == "model-exchange"]
    if name == "pi":
        assert [(each["status"], each["response"]["role"]) for each in exchanges] == [
            (200, "assistant")
        ] * 10
    else:
        assert [each["command"] for each in calls if each["subagent"]] == ["echo [REDACTED:token]"]


def test_their_commits_verify_and_pass_the_gates_and_an_uncovered_one_fails(tmp_path):
    for program in ("unshare", *map(str, map(programs.program, NAMES))):
        need(program)
    minio_server.program("minio")
    seen = sandbox.call(prove, tmp_path, seconds=900)

    runs = {name: _records(seen["objects"], run) for name, run in seen["runs"].items()}
    for name, records in runs.items():
        _check_run(name, records)
        verdict = seen["verified"][name]
        assert (verdict["intact"], verdict["conforming"], verdict["status"]) == (True, True, 0)
    assert [sha for records in runs.values() for sha in sealed(records)] == seen["commits"]
    assert SECRET not in str(seen["objects"])

    covered, uncovered = seen["covered"], seen["uncovered"]
    assert {name: gate["status"] for name, gate in covered["gates"].items()} == dict.fromkeys(
        ("pull", "landing", "release", "deploy"), 0
    )
    assert covered["gates"]["landing"]["commits"][0]["sources"] == seen["commits"]
    assert covered["receipt"].count("after the last edit") == len(NAMES)
    for name, gate in uncovered["gates"].items():
        named = uncovered["sha" if name == "pull" else "squash"]
        assert (name, gate["status"], gate["uncovered"]) == (name, 1, [named])
    assert uncovered["sha"][:12] in json.dumps(uncovered["gates"]["landing"]["commits"])
