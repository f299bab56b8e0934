"""What Codex's tool calls did, in each of the ways that its versions have recorded them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rollouts import (
    CWD,
    as_json,
    call,
    completed,
    event,
    events_of,
    framed,
    header,
    output,
    read,
    script_output,
    typed,
)

from pensieve.sources.transcripts.events import Edit, Result
from pensieve.sources.transcripts.formats.codex_scripts import tool_calls

PATCH = """\
*** Begin Patch
*** Add File: new.py
+x = 1
*** Update File: a.py
*** Move to: b.py
@@
 same
-old
+new
*** Delete File: gone.py
*** End Patch
"""
HEREDOC = f"apply_patch <<'EOF'\n{PATCH}EOF\n"
APPLIED = "Success. Updated the following files:\nA new.py\n"
COMMITTED = "[fix 60c7db1] Mend it\n"


@pytest.fixture
def working(home):
    return lambda *records: read(home, header(), *typed("Go"), *records)


def runs(session):
    return [(run.command, run.exit) for run in session.facts.runs]


def ended(call_id, command, code, **fields):
    line = ["/bin/zsh", "-lc", command]
    return completed("CommandExecution", id=call_id, command=line, exit_code=code, **fields)


@pytest.mark.parametrize(
    ("tool", "arguments", "result"),
    [
        ("shell", {"command": ["bash", "-lc", "make"]}, as_json("no", 2)),
        ("shell", {"command": ["pwsh.exe", "-NoProfile", "-Command", "make"]}, as_json("no", 2)),
        ("shell", {"command": ["make"]}, "failed in sandbox Seatbelt: exit code: 2, stdout: no"),
        ("shell_command", {"command": "make"}, "Exit code: 2\nWall time: 1 seconds\nOutput:\nno"),
        ("exec_command", {"cmd": "make"}, framed("Exit code: 0\n", "exited with code 2")),
    ],
)
def test_every_shell_tool_gives_the_command_and_its_status(working, tool, arguments, result):
    session = working(call(tool, arguments), output(result))
    assert runs(session) == [("make", 2)]
    assert events_of(session, Result)[0].outcome == "failed"


@pytest.mark.parametrize("order", [list, reversed])
def test_a_command_told_of_twice_counts_once(working, order):
    end = event("exec_command_end", call_id="c1", command=["make"], exit_code=0)
    session = working(call("exec_command", {"cmd": "make"}), *order([end, output(framed(""))]))
    assert runs(session) == [("make", 0)]


@pytest.mark.parametrize("is_reported", [False, True])
def test_a_slow_command_gets_its_status_and_commit_when_it_ends(working, is_reported):
    command = "git commit -am 'Mend it' && make"
    started = [call("exec_command", {"cmd": command})]
    started += [output(framed(COMMITTED, "running with session ID 7"))]
    assert runs(working(*started)) == [(command, None)]
    report = ended("c1", command, 4, process_id="7", aggregated_output=COMMITTED + "late")
    session = working(
        *started,
        call("write_stdin", {"session_id": 7}, "c2"),
        *[report] * is_reported,
        output(framed("late", "exited with code 4"), "c2"),
    )
    assert runs(session) == [(command, 4)]
    assert [commit.sha for commit in session.facts.commits] == ["60c7db1"]


@pytest.mark.parametrize(
    ("records", "rejected"),
    [
        ([output("exec command rejected by user")], ["rm x"]),
        ([ended("c1", "rm x", -1, status="declined"), output("Not now.")], ["rm x"]),
        ([output("exec_command failed: No such file or directory")], []),
    ],
)
def test_a_command_that_never_ran_is_not_listed(working, records, rejected):
    facts = working(call("exec_command", {"cmd": "rm x"}), *records).facts
    assert (facts.commands, facts.rejected_commands) == ([], rejected)


@pytest.mark.parametrize(
    ("arguments", "printed", "branch"),
    [
        ({"cmd": "git switch -c fix"}, "Switched to a new branch 'fix'\n", "fix"),
        ({"cmd": "git commit -am x", "workdir": CWD}, COMMITTED, "fix"),
        ({"cmd": "git commit -am x", "workdir": "/home/dev/other"}, COMMITTED, "main"),
        ({"cmd": "cd ../other && git commit -am x"}, COMMITTED, "main"),
        ({"cmd": "cat log"}, "Switched to branch 'fix'\n", "main"),
    ],
)
def test_the_branch_follows_git_in_the_sessions_own_folder(working, arguments, printed, branch):
    assert working(call("exec_command", arguments), output(framed(printed))).head.branch == branch


@pytest.mark.parametrize(
    ("tool", "arguments", "folder"),
    [
        ("apply_patch", PATCH, CWD),
        ("apply_patch", {"input": PATCH}, CWD),
        ("shell", {"command": ["apply_patch", PATCH], "workdir": "/srv"}, "/srv"),
        ("shell", {"command": ["bash", "-lc", HEREDOC]}, CWD),
        ("exec_command", {"cmd": f"cd src && {HEREDOC}"}, f"{CWD}/src"),
    ],
)
def test_a_patch_is_edits_however_it_is_sent(working, tool, arguments, folder):
    session = working(call(tool, arguments), output(as_json(APPLIED)))
    assert [(e.path, e.kind, e.old, e.new, e.moved_to) for e in events_of(session, Edit)] == [
        (f"{folder}/new.py", "write", "", "x = 1\n", ""),
        (f"{folder}/a.py", "patch", "old\n", "new\n", f"{folder}/b.py"),
        (f"{folder}/gone.py", "delete", "", "", ""),
    ]
    assert not session.facts.commands


def test_commands_after_a_patch_are_not_lost(working):
    session = working(
        call("exec_command", {"cmd": HEREDOC + "git commit -am x"}),
        output(framed(APPLIED + COMMITTED)),
    )
    assert (len(events_of(session, Edit)), len(session.facts.commits)) == (3, 1)


@pytest.mark.parametrize(
    "result", ["apply_patch verification failed: no", "patch rejected by user", as_json("no", 1)]
)
def test_a_patch_that_did_not_apply_edits_nothing(working, result):
    session = working(call("apply_patch", PATCH), output(result))
    assert not session.facts.files_edited
    assert events_of(session, Result)[0].outcome != "ok"


def test_codexs_report_of_a_patch_takes_the_place_of_the_patch(working):
    changes = {f"{CWD}/a.py": {"type": "update", "unified_diff": "@@ -1 +1 @@\n-old\n+new\n"}}
    report = event("patch_apply_end", call_id="c1", success=True, changes=changes)
    (edit,) = events_of(working(call("apply_patch", PATCH), report, output(APPLIED)), Edit)
    assert (edit.new, edit.diff) == ("new\n", "@@ -1 +1 @@\n-old\n+new\n")


@pytest.mark.parametrize(
    "records",
    [
        [call("tracker__get", {})],
        [call("mcp__tracker__get", {})],
        [call("get", {}, namespace="mcp__tracker__")],
        [
            call("exec", "await tools.mcp__tracker__get({})"),
            event(
                "mcp_tool_call_end",
                call_id="exec-1",
                invocation={"server": "tracker", "tool": "get"},
                result={"Err": "timed out"},
            ),
        ],
    ],
)
def test_mcp_calls_are_named_alike(working, records):
    assert working(*records).facts.mcp_calls == ["tracker/get"]


TWO_COMMANDS = """
text(await tools.exec_command({cmd: "make"}));
text(await tools.exec_command({cmd: "git commit -am x"}));
"""


@pytest.mark.parametrize(
    ("printed", "statuses"),
    [
        ([{"exit_code": 2, "output": ""}, {"exit_code": 0, "output": COMMITTED}], [2, 0]),
        (["built\n", COMMITTED], [None, None]),
    ],
)
def test_unreported_commands_are_read_from_the_script(working, printed, statuses):
    session = working(call("exec", TWO_COMMANDS), script_output(*printed))
    assert runs(session) == list(zip(["make", "git commit -am x"], statuses, strict=True))
    assert len(session.facts.commits) == 1


def test_reported_commands_are_not_read_from_the_script_too(working):
    session = working(call("exec", TWO_COMMANDS), ended("exec-1", "make", 2), script_output())
    assert runs(session) == [("make", 2)]


def test_a_script_counts_when_it_finishes_and_not_if_it_fails(working):
    source = "await tools.update_plan({plan: [{step: 'Test', status: 'pending'}]});" + TWO_COMMANDS
    started = [call("exec", source), output("Script running with cell ID 5\nOutput:\n")]
    started += [call("wait", {"cell_id": "5"}, "c2")]
    finished = working(*started, script_output(call_id="c2")).facts
    assert (finished.open_todos, len(finished.commands)) == (["Test"], 2)
    failed = working(*started, script_output(state="failed", call_id="c2")).facts
    assert (failed.open_todos, failed.commands) == ([], [])


@pytest.mark.parametrize(
    ("source", "argument"),
    [
        (
            r"""tools.t({a: 'it\'s', "b": "x\ny", c: `\${z}`,})""",
            {"a": "it's", "b": "x\ny", "c": "${z}"},
        ),
        (r'tools.t("\ud83e\uddfe \u{e9}")', "🧾 é"),
        ("const cmd = 'ls'; tools.t({cmd, id: 7})", {"cmd": "ls", "id": "7"}),
        ("tools.t({a: 'x' + y, b: `${z}`, c: f(1, 2), d: 'e'})", dict.fromkeys("abc") | {"d": "e"}),
        ("// tools.a(1)\n/* tools.b(2) */ text('tools.c(3)'); tools.t([['x']])", [["x"]]),
        ("tools.t()", None),
    ],
)
def test_only_literals_are_read_from_javascript(source, argument):
    assert list(tool_calls(source)) == [("t", argument)]


@given(st.text("tols.({[]}),;:=+'\"`\\ u1"))
def test_broken_javascript_still_gives_the_calls_before_it(rest):
    calls = list(tool_calls("tools.first('a'); tools.next(" + rest))
    assert calls[0] == ("first", "a")
