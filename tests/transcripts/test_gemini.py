"""Gemini CLI, beyond the recorded scenario: older versions, interactive use, rewritten history."""

import json
import posixpath
from hashlib import sha256

import pytest

from pensieve.sources.transcripts import events as ev
from pensieve.sources.transcripts.formats.gemini import GeminiParser
from pensieve.sources.transcripts.offline import read_home
from pensieve.sources.transcripts.record import Tokens

from rig import extras, programs, sandbox
from support import need, write

SHOP = "/home/dev/my shop"
HASH = sha256(SHOP.encode()).hexdigest()
HEADER = {"sessionId": "one", "projectHash": HASH, "startTime": "2026-01-05T10:00:00.000Z"}
TOKENS = {"input": 100, "output": 7, "cached": 60, "thoughts": 3, "tool": 0, "total": 110}
SUMMARY = "<state_snapshot>The cart was fixed.</state_snapshot>"
ACKNOWLEDGED = "Got it. Thanks for the additional context!"


def message(kind, key, content, **more):
    return {"id": key, "timestamp": "2026-01-05T10:00:01Z", "type": kind, "content": content} | more


def user(key, *texts, shown=None):
    more = {"displayContent": [{"text": shown}]} if shown else {}
    return message("user", key, [{"text": text} for text in texts], **more)


def model(key, text="", *calls):
    return message("gemini", key, text, model="gemini-pro", tokens=TOKENS, toolCalls=list(calls))


def call(key, name, arguments, told=None, status="success", **more):
    response = {"error" if status in ("error", "cancelled") else "output": told}
    result = [{"functionResponse": {"id": key, "name": name, "response": response}}]
    return {"id": key, "name": name, "args": arguments, "status": status, "result": result} | more


def shell(key, told, status="success", command="make"):
    return call(key, "run_shell_command", {"command": command}, told, status)


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def whole(*messages):
    return json.dumps(HEADER | {"lastUpdated": "", "messages": messages}, indent=2)


def read(home, *records):
    files = {".project_root": SHOP, "chats/session-1.jsonl": lines(HEADER, *records)}
    write(home / ".gemini/tmp/shop", files)
    (session,) = read_home(home)
    assert not session.head.malformed
    return session


def of_kind(session, kind):
    return [event for _, event in session.events if isinstance(event, kind)]


@pytest.mark.parametrize(
    ("record", "typed"),
    [
        (user("u", "<hook_context>note</hook_context>\n\nFix it"), ["Fix it"]),
        (user("u", "Fix it", "<hook_context>note</hook_context>"), ["Fix it"]),
        (
            user("u", "Is <hook_context>x</hook_context> ok?"),
            ["Is <hook_context>x</hook_context> ok?"],
        ),
        (user("u", "See @a", "\n--- Content from referenced files ---", "secret"), ["See @a"]),
        (message("user", "u", "See @a\n--- Content from referenced files ---secret"), ["See @a"]),
        (user("u", "/etc/hosts is wrong"), ["/etc/hosts is wrong"]),
        (
            user("u", "User steering update:\n<user_input>\nUse tabs\n</user_input>\nx"),
            ["Use tabs"],
        ),
        (message("user", "u", [{"inlineData": {"data": "AA=="}}]), ["[Image]"]),
        (user("u", "<session_context>\nToday\n</session_context>"), []),
        (user("u", "Here is the user's editor context as a JSON object."), []),
        (user("u", "Please continue.", shown="Fix it"), []),
        (user("u", "Write release notes", shown="/notes v2"), []),
        (message("user", "u", "[Function Response: read_file]its text"), []),
    ],
)
def test_only_what_was_typed_is_a_prompt(home, record, typed):
    assert read(home, record).facts.prompts == typed


def test_a_hook_that_prolongs_a_turn_is_no_prompt_but_asking_twice_is(home):
    session = read(
        home, user("1", "Go"), user("2", "Run the tests first", shown="Go"), user("3", "Go")
    )
    assert [prompt.id for prompt in of_kind(session, ev.Prompt)] == ["1", "3"]


@pytest.mark.parametrize(
    ("told", "status", "output", "exits"),
    [
        ("Output: ok\nProcess Group PGID: 7", "success", "ok", [0]),
        ("Output: (empty)\nExit Code: 2\nProcess Group PGID: 7", "success", "", [2]),
        ("Output: a\nExit Code: 9\nb\nProcess Group PGID: 7", "success", "a\nExit Code: 9\nb", [0]),
        ("Output: a\nSignal: 9\nProcess Group PGID: 7", "success", "a", [None]),
        (
            "Command: make\nDirectory: (root)\nOutput: no\nError: (none)\nExit Code: 3\n"
            "Signal: (none)\nBackground PIDs: (none)\nProcess Group PGID: 7",
            "success",
            "no",
            [3],
        ),
        ("Command moved to background.", "success", "Command moved to background.", [None]),
        ("Command was cancelled by user", "cancelled", "Command was cancelled by user", [None]),
        ("Directory is not in the workspace", "error", "Directory is not in the workspace", []),
    ],
)
def test_a_command_has_its_output_and_exit_status(home, told, status, output, exits):
    session = read(home, user("u", "Build"), model("m", "", shell("c", told, status)))
    assert [result.text for result in of_kind(session, ev.Result)] == [output]
    assert [run.exit for run in session.facts.runs] == exits


def test_what_was_refused_did_not_happen(home):
    denied = "[Operation Cancelled] Reason: User denied execution."
    writing = call("w", "write_file", {"file_path": "a", "content": "A"}, denied, "cancelled")
    facts = read(
        home, user("u", "Go"), model("m", "", shell("c", denied, "cancelled"), writing)
    ).facts
    assert (facts.rejected_commands, facts.commands, facts.files_edited) == (["make"], [], [])


def test_a_message_written_many_times_counts_once(home):
    calls = [shell(f"c{number}", "Output: ok") for number in range(600)]
    waiting = shell("last", None, "scheduled")
    session = read(
        home,
        user("u", "Go"),
        model("m", "Working."),
        model("m", "Working.", *calls, waiting),
        model("m", "Working.", *calls, shell("last", "Output: no\nExit Code: 1")),
    )
    assert [run.exit for run in session.facts.runs] == [0] * 600 + [1]
    assert len(of_kind(session, ev.Reply)) == 1
    assert session.facts.tokens == Tokens(input=40, output=10, cache_read=60)


def test_an_edit_has_its_text_and_hunks(home):
    shown = {"fileDiff": "Index: a.py\n===\n--- a.py\n+++ a.py\n@@ -1 +1 @@\n-x\n+y\n"}
    arguments = {"file_path": "a.py", "old_string": "x", "new_string": "y"}
    editing = call("c", "replace", arguments, "Done", resultDisplay=shown)
    (edit,) = of_kind(read(home, user("u", "Go"), model("m", "", editing)), ev.Edit)
    assert (edit.path, edit.old, edit.new) == (f"{SHOP}/a.py", "x", "y")
    assert edit.diff == "@@ -1 +1 @@\n-x\n+y\n"


def test_an_mcp_tool_is_known_by_its_label(home):
    told = "<untrusted_context>\nOpen\n</untrusted_context>\n\n<hook_context>note</hook_context>"
    asking = call("c", "mcp_my_db_replace", {}, told, displayName="replace (my_db MCP Server)")
    session = read(home, user("u", "Go"), model("m", "", asking))
    assert session.facts.mcp_calls == ["my_db/replace"]
    assert [result.text for result in of_kind(session, ev.Result)] == ["Open"]


KEPT = [user("s", SUMMARY), message("gemini", "a", ACKNOWLEDGED), user("u2", "Fix it")]
KEPT += [message("gemini", "m2", [{"text": "Fixed."}])]


@pytest.mark.parametrize(
    "compaction",
    [[*KEPT, {"$patch": {"removeIds": ["u", "m"]}}], [{"$set": {"messages": KEPT}}] * 2],
    ids=["appended", "replaced"],
)
def test_history_that_a_summary_keeps_is_not_read_again(home, compaction):
    session = read(home, user("u", "Fix it"), model("m", "Fixed."), *compaction, user("n", "Next"))
    assert session.facts.prompts == ["Fix it", "Next"]
    assert [reply.text for reply in of_kind(session, ev.Reply)] == ["Fixed."]
    assert [each.summary for each in of_kind(session, ev.Compaction)] == [SUMMARY]


def test_a_rewind_is_noted_and_loses_nothing(home):
    rewinds = [{"$rewindTo": "i"}, {"$rewindTo": "u"}]
    session = read(home, user("u", "Oops"), message("info", "i", ""), *rewinds, user("n", "Next"))
    assert session.facts.prompts == ["Oops", "Next"]
    assert len(of_kind(session, ev.Notice)) == 1


def test_an_import_whose_source_is_gone_still_inherits(home):
    note = message("info", "import-1", "Imported session from /gone/session-2.jsonl")
    copied = [user("u", "Fix it"), model("m", "Fixed.")]
    facts = read(home, note, *copied, {"$set": {"sessionId": "one"}}, user("n", "Next")).facts
    assert (facts.inherited_prompts, facts.prompts) == (["Fix it"], ["Next"])
    assert facts.tokens == Tokens()


def test_unknown_records_are_counted(home):
    assert read(home, {"$new": 1}, message("poem", "p", "")).head.unknown == {"$new": 1, "poem": 1}


@pytest.mark.parametrize(
    ("others", "told", "cwd"),
    [
        ({}, f"Successfully created and wrote to new file: {SHOP}/src/a.py.", SHOP),
        ({"projects.json": json.dumps({"projects": {"/other": "o", SHOP: "s"}})}, "Done", SHOP),
        ({"projects.json": "{", "trustedFolders.json": json.dumps({SHOP: "TRUST"})}, "Done", SHOP),
        ({}, "Successfully created and wrote to new file: /other/a.py.", ""),
    ],
)
def test_a_whole_file_session_finds_its_folder_by_the_hash(home, others, told, cwd):
    writing = call("c", "write_file", {"file_path": "src/a.py", "content": "A"}, told)
    text = whole(message("user", "u", "Write it"), model("m", "Written.", writing))
    write(home / ".gemini", others | {f"tmp/{HASH}/chats/session-1.json": text})
    (session,) = read_home(home)
    assert (session.head.id, session.head.cwd) == ("one", cwd)
    assert session.facts.files_edited == [posixpath.join(cwd, "src/a.py")]
    assert (session.facts.prompts, session.facts.last_words) == (["Write it"], "Written.")


def test_a_whole_file_session_that_was_resumed_counts_once(home):
    earlier = [message("user", "u", "Fix it"), model("m", "Fixed.")]
    resumed = lines(HEADER, *earlier, user("n", "Next"))
    files = {"session-1.json": whole(*earlier), "session-1.jsonl": resumed}
    write(home / ".gemini/tmp/shop/chats", files)
    sessions = read_home(home)
    assert [prompt for each in sessions for prompt in each.facts.prompts] == ["Fix it", "Next"]
    assert sum(each.facts.tokens.output for each in sessions) == 10


@pytest.mark.parametrize(
    "inner",
    [
        "shop/logs.json",
        "shop/checkpoint-tag.json",
        "shop/logs/session-1.jsonl",
        "shop/chats/session-1.jsonl.unreadable-5",
    ],
)
def test_other_files_are_not_transcripts(inner):
    assert not GeminiParser.is_transcript(inner)


@pytest.mark.slow
def test_a_live_session_at_the_keyboard(tmp_path):
    need("unshare")
    need(str(programs.program("gemini")))
    sandbox.call(extras.gemini_at_the_keyboard, tmp_path)
    (session,) = read_home(tmp_path / "home")
    facts = session.facts
    assert facts.prompts == [
        "Anything else to begin with?",
        "Explain @cart.py please",
        "Commit it",
        "Wrong idea",
        "Anything else before the summary?",
        "Anything else after it?",
    ]
    assert facts.user_shell_commands == ["echo `echo hi`; exit 4"]
    assert facts.slash_commands == ["/notes v2"]
    assert facts.rejected_commands == ["git commit -am unwanted"]
    assert (facts.compactions, session.head.malformed, session.head.unknown) == (1, 0, {})
    assert extras.RECALLED not in repr(session.events)
