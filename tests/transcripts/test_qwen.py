"""Qwen Code, beyond the recorded scenario: older versions, interactive use, code mode."""

import json

import pytest

from pensieve.app.hooks.wording import FOR_EDIT, hit_list
from pensieve.search.items import Hit
from pensieve.sources.transcripts import events as ev
from pensieve.sources.transcripts.formats.qwen import QwenParser
from pensieve.sources.transcripts.offline import read_home
from pensieve.sources.transcripts.record import Tokens

from rig import extras, programs, sandbox
from support import need, write

PROJECT = ".qwen/projects/-shop"
HOOK = "<qwen:user-prompt-submit-context>\nnote\n</qwen:user-prompt-submit-context>"


def said(kind, *parts, **more):
    parts = [{"text": part} if isinstance(part, str) else part for part in parts]
    return {"type": kind, "message": {"parts": parts}} | more


def system(subtype, **payload):
    return {"type": "system", "subtype": subtype, "systemPayload": payload}


def telemetry(name, **fields):
    return system("ui_telemetry", uiEvent={"event.name": f"qwen-code.{name}"} | fields)


def used(name, arguments, response, key="c", **noted):
    return [
        said("assistant", {"functionCall": {"id": key, "name": name, "args": arguments}}),
        said(
            "tool_result",
            {"functionResponse": {"id": key or "made-up", "name": name, "response": response}},
            toolCallResult=noted,
        ),
    ]


def lines(*records, **common):
    common = {"sessionId": "one", "timestamp": "2026-01-05T10:00:00Z", "cwd": "/shop"} | common
    numbered = (common | {"uuid": str(number)} | each for number, each in enumerate(records))
    return "".join(json.dumps(record) + "\n" for record in numbered)


def read(home, *records):
    (session,) = read_home(write(home, {f"{PROJECT}/chats/one.jsonl": lines(*records)}))
    assert not session.head.malformed
    return session


def of_kind(session, kind):
    return [event for _, event in session.events if isinstance(event, kind)]


def test_what_our_edit_hook_added_to_a_result_is_taken_out(tmp_path):
    hits = [Hit("/shop/a.py:1", "code", "/shop/a.py", 1, "a.py", "def total():")] * 2
    added = hit_list(FOR_EDIT, hits, "/shop").replace(">", "&gt;")
    response = {"output": f"Written.\n\n{added}\nAnother hook's note"}
    edit = used("write_file", {"file_path": "b.py", "content": "x"}, response)
    (result,) = of_kind(read(tmp_path, said("user", "Go"), *edit), ev.Result)
    assert result.text == "Written.\nAnother hook's note"


@pytest.mark.parametrize(
    ("record", "typed"),
    [
        (said("user", "Fix it", HOOK), ["Fix it"]),
        (said("user", "<system-reminder>plan</system-reminder>", "Fix it"), ["Fix it"]),
        (said("user", "See @a", "\n--- Content from referenced files ---", "secret"), ["See @a"]),
        (said("user", "See @/shop/a", systemPayload={"displayText": "See @a"}), ["See @a"]),
        (said("user", "And count", subtype="mid_turn_user_message"), ["And count"]),
        (said("user", "A task ended", subtype="notification"), []),
        (said("user", "Check the build", subtype="cron", systemPayload={"displayText": "x"}), []),
        (said("user", "Keep going", subtype="goal_runtime"), []),
    ],
)
def test_only_what_was_typed_is_a_prompt(home, record, typed):
    assert read(home, record).facts.prompts == typed


def test_a_slash_command_hides_its_expansion_and_nothing_else(home):
    facts = read(
        home,
        system("slash_command", phase="invocation", rawCommand="/notes v2", sentToModel=True),
        system("slash_command", phase="result", rawCommand="/notes v2"),
        said("user", "Write release notes for v2"),
        system("slash_command", phase="invocation", rawCommand="/stats", sentToModel=False),
        said("user", "Thanks"),
    ).facts
    assert (facts.slash_commands, facts.prompts) == (["/notes v2", "/stats"], ["Thanks"])


@pytest.mark.parametrize(("total", "output"), [(110, 10), (113, 13)], ids=["within", "beside"])
def test_thinking_is_counted_once_whichever_api_answered(home, total, output):
    counts = {"promptTokenCount": 100, "cachedContentTokenCount": 60, "totalTokenCount": total}
    counts |= {"candidatesTokenCount": 10, "thoughtsTokenCount": 3}
    reply = said("assistant", {"text": "Hm.", "thought": True}, "Done.", usageMetadata=counts)
    facts = read(home, said("user", "Go"), reply).facts
    assert (facts.last_words, facts.tokens) == ("Done.", Tokens(40, output, 60))


def test_equal_responses_each_count_and_their_telemetry_does_not(home):
    noted = telemetry("api_response", input_token_count=100, output_token_count=10)
    counts = {"promptTokenCount": 100, "candidatesTokenCount": 10}
    reply = said("assistant", "Done.", usageMetadata=counts)
    assert read(home, said("user", "Go"), noted, reply, noted, reply).facts.tokens == Tokens(
        200, 20
    )


def test_the_tokens_of_a_memory_agent_are_the_sessions_own(home):
    requests = (
        telemetry("api_response", input_token_count=count, subagent_name=name)
        for name, count in (("managed-auto-memory-extractor", 100), ("general-purpose", 7))
    )
    assert read(home, said("user", "Go"), *requests).facts.tokens == Tokens(100)


@pytest.mark.parametrize("key", ["c", None], ids=["with an id", "without"])
def test_older_versions_state_the_exit_status_only_in_text(home, key):
    told = "Command: make\nDirectory: (root)\nOutput: no\nError: (none)\nExit Code: 3\n"
    told += "Signal: (none)\nBackground PIDs: 5\nProcess Group PGID: (none)\n\nA hook's note"
    running = used(
        "run_shell_command", {"command": "make"}, {"output": told}, key, status="success"
    )
    session = read(home, said("user", "Build"), *running)
    assert [(run.command, run.exit) for run in session.facts.runs] == [("make", 3)]
    assert [(each.text, each.outcome) for each in of_kind(session, ev.Result)] == [("no", "failed")]


def test_a_refused_command_did_not_run(home):
    told = {"error": "[Operation Cancelled] Reason: User did not allow tool call"}
    running = used("run_shell_command", {"command": "make"}, told, status="cancelled")
    facts = read(home, said("user", "Build"), *running).facts
    assert (facts.rejected_commands, facts.commands) == (["make"], [])


def test_the_calls_of_a_script_are_read_from_telemetry(home):
    def nested(key, name, arguments, **outcome):
        call = {"call_id": key, "function_name": name, "function_args": arguments}
        return telemetry("tool_call", source="code_mode", **call, **outcome)

    error = "Directory: (root)\nOutput: no\nError: (none)\nExit Code: 2\nSignal: (none)"
    facts = read(
        home,
        said("user", "Go"),
        nested("1", "write_file", {"file_path": "/shop/a", "content": "A"}, status="success"),
        nested("2", "run_shell_command", {"command": "make"}, status="error", error=error),
        nested("3", "mcp__tracker__get_ticket", {}, status="success"),
    ).facts
    assert (facts.files_edited, facts.mcp_calls) == (["/shop/a"], ["tracker/get_ticket"])
    assert [(run.command, run.exit) for run in facts.runs] == [("make", 2)]


def test_a_summary_is_kept_without_the_clients_instructions(home):
    history = [
        {"parts": [{"text": "Fixed.\n\nResume the prior task using the summary above. Go on."}]},
        {"parts": [{"text": "Got it. Thanks for the additional context!"}]},
    ]
    trimmed = [{"parts": [{"text": "Fix it"}]}, {"parts": [{"text": "Fixed."}]}]
    compactions = (system("chat_compression", compressedHistory=h) for h in (history, trimmed))
    session = read(home, said("user", "Fix it"), *compactions)
    assert [each.summary for each in of_kind(session, ev.Compaction)] == ["Fixed.", ""]


def test_subagents_of_one_name_in_two_sessions_stay_apart(home):
    for session in ("aaaa", "bbbb"):
        folder = home / PROJECT / "subagents" / session
        for agent, starter in (("explore-call_0", None), ("explore-call_1", "explore-call_0")):
            text = lines(said("user", agent), sessionId=session, agentId=agent, isSidechain=True)
            meta = json.dumps({"parentAgentId": starter})
            write(folder, {f"agent-{agent}.jsonl": text, f"agent-{agent}.meta.json": meta})
    assert {each.head.id: each.parent for each in read_home(home)} == {
        "explore-call_0-aaaa": "aaaa",
        "explore-call_1-aaaa": "explore-call_0-aaaa",
        "explore-call_0-bbbb": "bbbb",
        "explore-call_1-bbbb": "explore-call_0-bbbb",
    }


def test_a_session_that_another_started_opens_with_a_brief(home):
    started = system("parent_session", parentSessionId="boss")
    session = read(home, started, said("user", "Look into it"), said("user", "Stop"))
    assert (session.parent, session.relation) == ("boss", "subagent")
    assert (session.facts.task_prompt, session.facts.prompts) == ("Look into it", ["Stop"])


def test_unknown_records_are_counted(home):
    session = read(home, {"type": "poem"}, system("new"), system("file_history_snapshot"))
    assert session.head.unknown == {"poem": 1, "system/new": 1}


@pytest.mark.parametrize(
    ("inner", "is_transcript"),
    [
        ("-shop/chats/archive/one.jsonl", True),
        ("-shop/chats/one.ledger.jsonl", False),
        ("-shop/subagents/one/agent-a.jsonl.stream", False),
        ("-shop/workflows/run/journal.jsonl", False),
    ],
)
def test_which_files_are_transcripts(inner, is_transcript):
    assert QwenParser.is_transcript(inner) == is_transcript


@pytest.mark.slow
def test_a_live_session_at_the_keyboard(tmp_path):
    need("unshare")
    need(str(programs.program("qwen")))
    sandbox.call(extras.qwen_at_the_keyboard, tmp_path)
    (session,) = read_home(tmp_path / "home")
    facts, head = session.facts, session.head
    assert facts.prompts == ["Explain @cart.py please", "Commit it", "Anything else?"]
    assert facts.slash_commands == ["/notes v2", "/rename cart work"]
    assert facts.rejected_commands == ["git commit -am unwanted"]
    assert (head.title, head.malformed, head.unknown) == ("cart work", 0, {})
    assert extras.RECALLED not in repr(session.events)
