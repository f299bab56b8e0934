"""What the hook and its projection record of a session, besides commits."""

import json
import os
import random
import subprocess
import sys

import pytest

from pensieve.evidence.harness import hook, projection
from pensieve.evidence.harness.reach import reach_of

from agent_support import Agent, bodies, gaps, stored_in
from support import COMMAND, make_repo, write

slow = pytest.mark.slow
SECRET = "ghp_" + "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8cF0hJ2kL4"
PATCH = "*** Begin Patch\n*** Update File: a.py\n*** Move to: b.py\n@@\n-1\n+2\n*** End Patch\n"


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return tmp_path_factory.mktemp("data")


@pytest.fixture
def agent(data, tmp_path, monkeypatch):
    (folder := tmp_path.resolve() / "work").mkdir()
    return Agent(data, folder, monkeypatch)


def _calls(records, *keys):
    return [tuple(each[key] for key in keys) for each in bodies(records, "tool-call")]


def test_calls_that_succeed_fail_are_refused_or_never_end(agent):
    make_repo(agent.cwd, {"a.py": ""})
    agent.start().event("UserPromptSubmit", prompt=f"Use {SECRET} \ud83e")
    edit = agent.begin("Edit", file_path=str(agent.cwd / "a.py"), new_string="x")
    agent.event("PermissionRequest", tool_name="Edit", tool_input=edit["tool_input"])
    agent.event("PostToolUse", **edit, tool_response={})
    failing = agent.begin("Bash", command=f"GH_TOKEN={SECRET} pytest")
    agent.event("PostToolUseFailure", **failing, error="Exit code 3\nno")
    agent.event("PostToolUse", **failing, tool_response="Error: Exit code 3\nno")
    refused = agent.begin("Bash", command="rm -rf build")
    agent.event("PermissionRequest", tool_name="Bash", tool_input=refused["tool_input"])
    agent.event("PostToolBatch", tool_calls=[failing, refused | {"tool_response": "Denied"}])
    agent.begin("Bash", command="make")
    child = {"tool_name": "Read", "tool_input": {}, "tool_use_id": "k", "agent_id": "a1"}
    agent.event("PreToolUse", **child).event("Stop", last_assistant_message="Done.")
    agent.event("PostToolUse", **child, tool_response={})
    agent.event("SubagentStop", agent_id="a1", agent_transcript_path=str(agent.transcript))
    records = agent.end().records()

    assert _calls(records, "action", "paths", "succeeded", "exit_status", "finished") == [
        ("edit", ["a.py"], True, None, True),
        ("command", [], False, 3, True),
        ("command", [], False, None, True),
        ("command", [], None, None, False),
        ("other", [], True, None, True),
    ]
    assert _calls(records, "subagent")[-1] == ("a1",)
    assert [each["decision"] for each in bodies(records, "approval")] == ["allowed", "refused"]
    assert [(each["of"], each["subagent"]) for each in bodies(records, "transcript")] == [
        *(("prompt", None), ("reply", None), ("session", "a1"), ("session", None))
    ]
    assert sum(bool(each.record["redactions"]) for each in records) == 2
    assert (gaps(records), records[-1].body["status"]) == ([], "sealed")
    kept = [each for each in agent.data.rglob("*") if each.is_file()]
    assert not any(SECRET.encode() in each.read_bytes() for each in kept)


def test_codex_gives_the_same_shapes(agent):
    agent.name = "codex"
    agent.start().begin("apply_patch", command=PATCH)
    for command, status in (("pytest", 1), ("pytest -x", 0), ("make", None)):
        call = agent.begin("Bash", command=command)
        item = {"id": call["tool_use_id"], "exit_code": status}
        with agent.transcript.open("a") as file:
            print(json.dumps({"payload": {"item": item}}, separators=(",", ":")), file=file)
        agent.event("PostToolUse", **call, tool_response="Exit code: 0")
    call = agent.begin("Bash", command=f"cd src && apply_patch <<'E'\n{PATCH}E")
    agent.event("PostToolUse", **call, tool_response="")
    here = str(agent.cwd)
    assert _calls(agent.end().records(), "action", "paths", "succeeded", "finished") == [
        ("edit", [f"{here}/a.py", f"{here}/b.py"], None, False),
        ("command", [], False, True),
        ("command", [], True, True),
        ("command", [], None, True),
        ("edit", [f"{here}/src/a.py", f"{here}/src/b.py"], None, True),
    ]


def test_a_resume_is_a_new_attempt_and_a_compaction_is_not(agent, monkeypatch):
    monkeypatch.setattr(projection, "_PIECE_BYTES", 5)
    agent.start().start("compact").end()
    first = agent.transcript.read_bytes()
    agent.transcript.write_bytes(first + b'{"type":"later"}\n')
    agent.start("resume").begin("Bash", command="make")
    records = agent.start("resume").end().end().records()
    ends = [each for each in records if each.body.get("phase") == "end"]
    assert [(each.record["attempt"], each.body["status"]) for each in ends] == [
        *((1, "sealed"), (2, "failed-evidence"), (3, "sealed"))
    ]
    pieces = [each for each in records if each.kind == "transcript"]
    assert [each.payload for each in pieces if each.record["attempt"] == 1] == [first]
    assert b"".join(each.payload for each in pieces[-2:]) == agent.transcript.read_bytes()
    assert _calls(records, "finished") == [(False,)]


@slow
def test_a_session_that_never_ends_keeps_what_it_had(agent):
    make_repo(agent.cwd, {"a.py": "1\n"})
    agent.start().begin("Bash", command="make")
    write(agent.cwd, {"a.py": "2\n"})
    records = agent.records(is_last=True)
    assert [each.kind for each in records[1:-2]] == [
        *("tool-call", "patch", "transcript", "commit-evidence")
    ]
    assert records[2].body["late"]
    assert (records[-1].body["outcome"], gaps(records)) == ("abandoned", ["session"])
    assert not list(agent.data.glob("evidence/notes/*/call-*"))


def test_a_session_that_was_joined_halfway_or_lost_its_transcript_says_so(agent):
    agent.event("UserPromptSubmit", prompt="Go on.").end()
    agent.transcript.unlink()
    assert gaps(agent.records()) == ["session", "transcript"]


def test_what_a_harness_cannot_give_is_a_gap_when_it_is_required(agent):
    profile = write(agent.cwd, {"p.toml": 'required = ["model-exchange", "approval"]'}) / "p.toml"
    agent.options = {"--profile": str(profile)}
    end = agent.start().end().records()[-1].body
    assert end["status"] == "failed-evidence"
    assert [each["missing"] for each in end["gaps"]] == ["model-exchange"]


def test_a_failure_in_the_hook_is_a_gap(agent, monkeypatch):
    agent.start()
    head = (
        f'{{"session_id": "{agent.session}", "hook_event_name": "UserPromptSubmit", "prompt": "cu'
    )
    agent.send(head.encode())
    monkeypatch.setattr(hook, "mark", lambda *_: 1 / 0)
    agent.begin("Bash", command="git commit")
    records = agent.end().records()
    assert (gaps(records), records[-1].body["status"]) == (
        ["transcript", "tool-call"],
        "failed-evidence",
    )


@slow
def test_the_command_is_silent_whatever_it_is_given(cli):
    def send(content, *words):
        done = subprocess.run(
            [COMMAND, "evidence", "hook", *(words or ("--agent", "claude-code"))],
            input=content if isinstance(content, bytes) else json.dumps(content).encode(),
            env=cli.environment,
            capture_output=True,
        )
        assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")

    given = {"session_id": "s", "cwd": str(cli.home)}
    output = "a line of a long log\n" * 1_000_000
    send(given | {"hook_event_name": "SessionStart"}, "--agent=claude-code", "--scope=managed")
    send(given | {"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_response": output})
    send(given | {"hook_event_name": "SomethingNew"})
    send(given | {"hook_event_name": "SessionEnd"})
    send(b"\xff[" * 1000)
    send(b"", "--agent", "nobody", "--what")
    send(given | {"hook_event_name": "SessionStart"}, "--agent=claude-code", "--data=/dev/null/x")
    cli.json("evidence", "push")

    start, *_ = records = stored_in(cli.data, "claude-code-s")
    assert (start.body["install_scope"], start.body["arguments"]) == ("session", None)
    whole = b"".join(each.payload for each in records if each.kind == "tool-call")
    assert json.loads(whole)["output"] == output
    assert json.loads(cli.run("verify", "run/claude-code-s", "--json").stdout)["intact"]
    stored = (json.loads(each.read_bytes()) for each in cli.data.glob("evidence/store/records/*/*"))
    assert any(each["body"].get("outcome") == "unread" for each in stored)


def test_the_hook_imports_nothing_heavy():
    heavy = {"argparse", "dataclasses", "msgspec", "pathlib", "psutil", "subprocess", "sqlite3"}
    code = (
        "import sys; before = {*sys.modules}; import pensieve.cli.main; "
        "from pensieve.evidence.harness import hook, reach; print(*{*sys.modules} - before)"
    )
    assert not heavy & {*subprocess.check_output([sys.executable, "-c", code], text=True).split()}


@pytest.mark.parametrize(
    ("command", "folders", "is_idle"),
    [
        ("git status && git log | head; npm test", [], True),
        ("make release", [], False),
        ("echo $(git commit -m x)", [], False),
        ("cd a && git -C b -c x=y commit", ["/w/a", "/w/a/b", "/w/b"], False),
        ('X=/tmp/x; cd "$X/y"; sudo git -C ${OUT} add .', ["/tmp/x/y", "/out"], True),
        ("cat <<'E' > f\ncd /etc\nE\n", [], False),
    ],
)
def test_where_a_command_reaches(command, folders, is_idle):
    reach = reach_of(command, "/w", {"OUT": "/out"})
    assert (reach.folders, reach.is_idle) == (["/w", *folders], is_idle)


def test_any_command_can_be_read():
    chance = random.Random(1)
    words = "git -C cd ' \" $( ) ; && \n \0 cherry-pick merge --squash $A A=$A$A ~x .. <<E E".split(
        " "
    )
    for _ in range(1500):
        reach = reach_of(" ".join(chance.choices(words, k=chance.randrange(12))), "/w", {})
        assert all(os.path.isabs(each) and "\0" not in each for each in reach.folders)
