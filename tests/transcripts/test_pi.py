"""Pi, beyond the recorded scenario: older versions, the tree, scripts and extensions."""

import json

import pytest

from pensieve.sources.transcripts import events as ev
from pensieve.sources.transcripts.offline import read_home
from pensieve.sources.transcripts.record import Tokens

from rig import extras, programs, sandbox
from support import need, write

FOLDER = ".pi/agent/sessions/--shop--"
USAGE = {"input": 10, "output": 5, "cacheRead": 2, "cacheWrite": 1}
START = 1_800_000_000_000


def header(session="one", second=0, **more):
    return {
        "type": "session",
        "id": session,
        "timestamp": START + second * 1000,
        "cwd": "/shop",
    } | more


def entry(role, second=1, **fields):
    message = {"role": role, "timestamp": START + second * 1000} | fields
    return {"type": "message", "timestamp": "2027-06-01T00:00:00Z", "message": message}


def user(text, second=1):
    return entry("user", second, content=[{"type": "text", "text": text}])


def reply(text, second=1):
    return entry("assistant", second, content=[{"type": "text", "text": text}], usage=USAGE)


def asking(name, arguments, **more):
    block = {"type": "toolCall", "id": "c", "name": name, "arguments": arguments}
    return entry("assistant", content=[block], **more)


def used(name, arguments, text="", **more):
    content = [{"type": "text", "text": text}]
    result = entry("toolResult", toolCallId="c", toolName=name, content=content, **more)
    return [asking(name, arguments), result]


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def read(home, *records):
    (session,) = read_home(write(home, {f"{FOLDER}/t_one.jsonl": lines(header(), *records)}))
    assert not session.head.malformed
    return session


def of_kind(session, kind):
    return [event for _, event in session.events if isinstance(event, kind)]


def test_only_what_was_typed_is_a_prompt(home):
    session = read(
        home,
        entry("system", content="Be good"),
        user('<file name="/shop/a">\nsecret\n</file>\n<file name="/b.png"></file>\nExplain'),
        user('<skill name="notes" location="/s">\nsecret\n</skill>\n\nfor v2'),
        entry("user", content="As a string"),
        entry("hookMessage", content="secret"),
        {"type": "custom_message", "content": "secret"},
        entry("bashExecution", command="ls", output="a", exitCode=0),
    )
    facts = session.facts
    assert facts.prompts == ["Explain", "As a string"]
    assert (facts.slash_commands, facts.user_shell_commands) == (["/skill:notes for v2"], ["ls"])
    assert "secret" not in repr(session.events)
    assert not session.head.unknown


CHANGE = {"oldText": "x", "newText": "y"}


@pytest.mark.parametrize(
    "change", [CHANGE, {"edits": [CHANGE]}, {"edits": CHANGE}, {"edits": json.dumps([CHANGE])}]
)
def test_every_form_of_edit_that_pi_accepts(home, change):
    session = read(home, user("Go"), *used("edit", {"path": "@a.py"} | change))
    edits = [(edit.path, edit.old, edit.new) for edit in of_kind(session, ev.Edit)]
    assert edits == [("/shop/a.py", "x", "y")]


def test_a_path_may_start_at_home(home):
    session = read(home, user("Go"), *used("write", {"path": "~/notes.md", "content": "N"}))
    assert session.facts.files_edited == [f"{home}/notes.md"]


@pytest.mark.parametrize(
    ("text", "is_error", "exits", "rejected"),
    [
        ("Command exited with code 9", False, [0], []),
        ("no\n\nCommand exited with code 3", True, [3], []),
        ("so far\n\nCommand timed out after 5 seconds", True, [None], []),
        ("Blocked by user", True, [], ["make"]),
        ("Validation failed for tool", True, [], []),
    ],
)
def test_how_a_command_ended(home, text, is_error, exits, rejected):
    facts = read(home, user("Go"), *used("bash", {"command": "make"}, text, isError=is_error)).facts
    assert ([run.exit for run in facts.runs], facts.rejected_commands) == (exits, rejected)


def test_the_calls_of_a_response_that_broke_off_never_ran(home):
    aborted = asking("bash", {"command": "make"}, stopReason="aborted", errorMessage="Aborted")
    session = read(home, user("Go"), aborted)
    assert session.facts.commands == []
    assert [notice.text for notice in of_kind(session, ev.Notice)] == ["Aborted"]


def test_the_commits_of_a_script_count_once_each(home):
    calls = [
        {"id": name, "name": "bash", "status": "ok", "arguments": {"command": "git commit -am x"}}
        for name in ("c/1", "c/2")
    ]
    # Arguments that are too long are left out.
    calls.append({"id": "c/3", "name": "write", "status": "ok", "argumentsBytes": 9000})
    printed = "[main 1111111] x\n[main 2222222] x"
    facts = read(
        home, user("Go"), *used("codemode", {}, printed, nestedCalls={"calls": calls})
    ).facts
    assert [commit.sha for commit in facts.commits] == ["1111111", "2222222"]


@pytest.mark.parametrize("total", [{}, {"usage": USAGE}], ids=["in its messages", "also in sum"])
def test_a_subagents_work_and_tokens_count_once(home, total):
    inner = [user("Task"), *used("write", {"path": "b", "content": "B"}), reply("Written.")]
    details = {"results": [{"messages": [each["message"] for each in inner]}]}
    facts = read(home, user("Go"), *used("subagent", {}, details=details, **total)).facts
    assert (facts.prompts, facts.files_edited, facts.last_words) == (["Go"], ["/shop/b"], None)
    assert facts.tokens == Tokens(10, 5, 2, 1)


def test_a_branch_that_was_left_is_kept(home):
    session = read(
        home,
        user("First") | {"id": "a", "parentId": None},
        user("Wrong way") | {"id": "b", "parentId": "a"},
        {"type": "branch_summary", "id": "c", "parentId": "a", "summary": "Tried", "usage": USAGE},
        user("Right way") | {"id": "d", "parentId": "c"},
    )
    assert session.facts.prompts == ["First", "Wrong way", "Right way"]
    notices = [notice.text for notice in of_kind(session, ev.Notice)]
    assert notices == ["Went back to an earlier point of the session.", "Tried"]
    assert session.facts.tokens == Tokens(10, 5, 2, 1)


@pytest.mark.parametrize(("is_on_disk", "parent"), [(True, "one"), (False, "named")])
def test_a_version_1_fork_names_its_parent_by_file(home, is_on_disk, parent):
    copied = [user("Fix it"), reply("Fixed.")]
    forked = header("two", 5, branchedFrom=f"/elsewhere/{FOLDER}/t_named.jsonl")
    files = {"u_two.jsonl": lines(forked, *copied, user("Again", 6), reply("Done.", 6))}
    if is_on_disk:
        files["t_named.jsonl"] = lines(header(), *copied)
    write(home / FOLDER, files)
    fork = read_home(home)[-1]
    assert (fork.parent, fork.relation) == (parent, "fork")
    assert (fork.facts.inherited_prompts, fork.facts.prompts) == (["Fix it"], ["Again"])
    assert fork.facts.tokens == Tokens(10, 5, 2, 1)


def test_unknown_records_are_counted(home):
    session = read(home, {"type": "poem"}, entry("poet"), {"type": "label"})
    assert session.head.unknown == {"poem": 1, "message/poet": 1}


@pytest.mark.slow
def test_a_live_session_with_extensions(tmp_path):
    need("unshare")
    need(str(programs.program("pi")))
    sandbox.call(extras.pi_with_extensions, tmp_path)
    first, copy = read_home(tmp_path / "home")
    facts = first.facts
    assert (facts.prompts, facts.slash_commands) == (["Explain this"], ["/skill:notes for v2"])
    assert facts.files_edited == [f"{first.head.cwd}/a.txt", f"{first.head.cwd}/b.txt"]
    assert [run.exit for run in facts.runs] == [2, 0]
    assert [commit.subject for commit in facts.commits] == ["scripted"]
    assert (first.head.title, first.head.malformed, first.head.unknown) == ("cart work", 0, {})
    assert (copy.parent, copy.facts.user_shell_commands) == ("first", ["echo on the copy"])
    assert (copy.facts.prompts, copy.facts.tokens) == ([], Tokens())
