"""Codex's threads: who said what, and what was inherited. `test_rig.py` has the real client."""

import json
import pickle

import pytest
import zstandard
from rollouts import (
    CWD,
    THREAD,
    as_json,
    call,
    completed,
    counts,
    event,
    events_of,
    header,
    item,
    line,
    message,
    output,
    read,
    said,
    save,
    token_count,
    turn,
    typed,
    uuid7,
)

from pensieve.sources.transcripts.events import Compaction, Notice, Reply, Thinking
from pensieve.sources.transcripts.offline import read_home, read_transcript
from pensieve.sources.transcripts.turns import Reading

from rig.record import FIXTURES
from support import write

PARENT = uuid7(10)
SPAWNED = {"subagent": {"thread_spawn": {"parent_thread_id": PARENT}}}
INJECTED = [
    "<user_instructions>\nBe brief.\n</user_instructions>",
    "# AGENTS.md instructions for /home/dev/shop\n\n<INSTRUCTIONS>\nBe brief.\n</INSTRUCTIONS>",
    "<environment_context>\n  <cwd>/home/dev/shop</cwd>\n</environment_context>",
    '<hook_prompt hook_run_id="1">Recalled note</hook_prompt>',
    "<skill>\n<name>deploy</name>\n</skill>",
]


def by_id(home):
    return {session.head.id: session for session in read_home(home)}


@pytest.mark.parametrize("text", INJECTED)
def test_injected_text_is_kept_nowhere(home, text):
    session = read(home, header(), message("user", text), *typed("Go"), message("user", text))
    assert session.facts.prompts == ["Go"]
    assert session.head.turns == 1


def test_injected_text_without_tags_is_known_by_its_label_or_by_not_being_shown(home):
    labelled = message("user", "Recalled note")
    notes = {"content_item_kinds": ["hooks.additional_context"]}
    labelled["payload"]["internal_chat_message_metadata_passthrough"] = notes
    records = [labelled, *typed("Go"), message("user", "Warning: too many processes")]
    assert read(home, header(), *records).facts.prompts == ["Go"]


@pytest.mark.parametrize(
    ("sent", "prompt"),
    [
        ("<task>Fix the cart</task>", "<task>Fix the cart</task>"),
        ("# Context from my IDE setup:\n- a.py\n## My request for Codex:\nFix it\n", "Fix it"),
        ("", "[Image]"),
        ("yes", "yes"),
    ],
)
def test_a_prompt_counts_each_time_it_is_sent(home, sent, prompt):
    assert read(home, header(), *typed(sent), *typed(sent)).facts.prompts == [prompt, prompt]


def test_a_scheduled_prompt_is_not_the_persons(home):
    facts = read(home, header(), *typed("<heartbeat>\nCheck the build\n</heartbeat>")).facts
    assert not facts.prompts
    assert "Check the build" in facts.task_prompt


def test_the_persons_own_shell_command_is_not_the_agents(home):
    ran = completed("CommandExecution", id="u", command=["sh", "-c", "ls"], source="user_shell")
    text = "<user_shell_command>\n<command>\nls\n</command>\n<result>\na.py\n</result>\n"
    facts = read(home, header(), ran, message("user", text + "</user_shell_command>")).facts
    assert (facts.user_shell_commands, facts.commands, facts.prompts) == (["ls"], [], [])


def test_a_review_keeps_its_verdict_but_not_the_reviewers_brief(home):
    session = read(
        home,
        header(),
        event("entered_review_mode", user_facing_hint="current changes"),
        event("user_message", message="Review the code."),
        event("exited_review_mode"),
        *reversed(said("Looks right.")),
    )
    assert (session.facts.slash_commands, session.facts.prompts) == (
        ["/review current changes"],
        [],
    )
    assert [reply.text for reply in events_of(session, Reply)] == ["Looks right."]


def test_a_summary_is_neither_a_reply_nor_a_second_copy_of_the_prompts(home):
    kept = [message("user", "Go")["payload"]]
    summary = "Another language model started to work.\nSo far, so good."
    session = read(
        home,
        header(),
        *turn(101, "Go", *said("Done.")),
        message("assistant", "So far, so good."),
        line("compacted", message=summary, replacement_history=kept),
        event("context_compacted"),
    )
    assert (session.facts.prompts, session.facts.last_words) == (["Go"], "Done.")
    assert [each.summary for each in events_of(session, Compaction)] == ["So far, so good."]


def test_rolled_back_turns_stay_with_a_notice(home):
    first = turn(101, "Try this", token_count(5, 5), event("thread_rolled_back", num_turns=1))
    session = read(home, header(), *first, *turn(102, "No, this"))
    assert (session.facts.prompts, session.facts.tokens.input) == (["Try this", "No, this"], 5)
    assert [each.text for each in events_of(session, Notice)] == ["Turns rolled back: 1"]


def test_repeated_token_counts_count_once_and_survive_a_resume(home):
    spent = [token_count(5, 5), token_count(5, 5), token_count(5, 10), token_count(7, 7)]
    session = read(home, header(), *typed("Go"), event("token_count", info=None), *spent)
    assert session.facts.tokens.input == 17


def test_a_thread_continued_by_an_older_version_keeps_counting_tokens(home):
    usage = counts(10) | {"cached_input_tokens": 3, "cache_write_input_tokens": 2}
    newer = turn(101, "Go", line("token_usage_record", usage=usage), token_count(10, 10))
    older = turn(102, "More", token_count(10, 10), token_count(4, 14))
    tokens = read(home, header(), *newer, *older).facts.tokens
    assert (tokens.input, tokens.cache_read, tokens.cache_write) == (9, 3, 2)


@pytest.mark.parametrize("copied_header", [[header(PARENT)], []], ids=["as written", "migrated"])
def test_a_fork_that_replays_its_parent_owns_only_what_follows(home, copied_header):
    work = [call("shell_command", {"command": "make"}), output(as_json("")), token_count(5, 5)]
    copy = turn(11, "Build it", *work, *said("Built."))
    own = turn(101, "Build it", token_count(5, 5), token_count(7, 12))
    fork = read(home, header(forked_from_id=PARENT), *copied_header, *copy, *own)
    assert (fork.head.id, fork.parent, fork.relation) == (THREAD, PARENT, "fork")
    assert (fork.facts.inherited_prompts, fork.facts.prompts) == (["Build it"], ["Build it"])
    assert (fork.facts.commands, fork.facts.last_words, fork.facts.tokens.input) == ([], None, 7)


@pytest.mark.parametrize("lineage", [{"forked_from_id": PARENT}, {}])
def test_a_fork_from_before_turn_ids_is_told_from_its_parent(home, lineage):
    shared = [header(PARENT), *typed("Build it"), token_count(5, 5)]
    save(home, [*shared, *typed("Ship it")], PARENT)
    save(home, [header(**lineage), *shared, *typed("Test it"), token_count(7, 12)])
    parent, fork = by_id(home)[PARENT], by_id(home)[THREAD]
    assert (parent.facts.prompts, parent.facts.tokens.input) == (["Build it", "Ship it"], 5)
    assert (fork.parent, fork.facts.prompts, fork.facts.tokens.input) == (PARENT, ["Test it"], 7)


def test_unrelated_threads_may_open_with_the_same_words(home):
    for thread in (PARENT, THREAD):
        save(home, [header(thread), *typed("Hello")], thread)
    assert [(each.parent, each.facts.prompts) for each in read_home(home)] == [
        (None, ["Hello"])
    ] * 2


def test_a_fork_by_reference_does_not_take_its_parents_last_tokens(home):
    start = header(forked_from_id=PARENT, history_base={"thread_id": PARENT})
    own = turn(101, "Go", token_count(5, 50), *said("Done."), token_count(7, 57))
    assert read(home, start, *own).facts.tokens.input == 7


@pytest.mark.parametrize("start", [0, 1], ids=["whole turn", "end of a turn"])
def test_a_subagent_owns_its_brief_and_not_its_parents_context(home, start):
    # Migration leaves the ordinal at the end of the file.
    first = header(source=SPAWNED, forked_from_id=PARENT, subagent_history_start_ordinal=99)
    copy = turn(11, "Delegate it", token_count(5, 5))[start:]
    child = read(home, first, *copy, *turn(101, "Count lines", *said("Ten."), token_count(7, 12)))
    facts = child.facts
    assert (child.parent, child.relation, facts.prompts) == (PARENT, "subagent", [])
    assert (facts.task_prompt, facts.last_words, facts.tokens.input) == ("Count lines", "Ten.", 7)


def test_an_encrypted_brief_leaves_the_tasks_name(home):
    content = [
        {"type": "input_text", "text": "Message Type: NEW_TASK\nPayload:\n"},
        {"type": "encrypted_content", "encrypted_content": "gAAAAABn"},
    ]
    first = header(source=SPAWNED, agent_path="/parent/count_lines")
    child = read(home, first, item("agent_message", content=content))
    assert (child.facts.task_prompt, child.head.title) == ("[Encrypted]", "count lines")


def test_the_first_rollouts_have_no_envelope(home):
    records = [
        message("user", INJECTED[2]),
        message("user", "Build it"),
        item("reasoning", summary=[{"type": "summary_text", "text": "Use make."}], content=None),
        item("local_shell_call", call_id="c1", action={"command": ["make", "a b"]}),
        output(as_json("", 2)),
        message("assistant", "It fails."),
    ]
    start = {"id": THREAD, "timestamp": "2025-08-01T10:00:00Z", "git": {"branch": "main"}}
    session = read(home, start, {"record_type": "state"}, *(each["payload"] for each in records))
    head, facts = session.head, session.facts
    assert (head.id, head.cwd, head.branch, head.started) == (THREAD, CWD, "main", 1754042400)
    assert (facts.prompts, facts.last_words) == (["Build it"], "It fails.")
    assert [(run.command, run.exit) for run in facts.runs] == [("make 'a b'", 2)]
    assert [each.text for each in events_of(session, Thinking)] == ["Use make."]


def test_the_typescript_client_wrote_one_json_document(home):
    document = {"session": {"id": THREAD}, "items": [message("user", "Go")["payload"]]}
    write(home, {f".codex/sessions/rollout-2025-04-20-{THREAD}.json": json.dumps(document)})
    assert by_id(home)[THREAD].facts.prompts == ["Go"]


def test_an_archived_and_compressed_thread_has_its_latest_name(home):
    path = save(home, [header(), *typed("Go")], folder="archived_sessions")
    path.with_suffix(".jsonl.zst").write_bytes(zstandard.compress(path.read_bytes()))
    path.unlink()
    names = [(THREAD, "Old"), (THREAD, "New"), (PARENT, "Other")]
    index = "".join(json.dumps({"id": id, "thread_name": name}) + "\n" for id, name in names)
    write(home, {".codex/session_index.jsonl": index})
    (session,) = read_home(home)
    assert (session.head.title, session.facts.prompts) == ("New", ["Go"])


def test_odd_records_are_counted_and_cost_only_themselves(home):
    odd = [line("novel"), event("novel"), item("novel"), completed("Novel"), item("function_call")]
    session = read_transcript("codex", save(home, [header(), *odd, *typed("Go \udcb2")]))
    assert (session.head.malformed, sum(session.head.unknown.values())) == (1, 4)
    assert session.facts.prompts[0].encode().startswith(b"Go ")


def test_reading_can_stop_and_go_on_after_any_line():
    paths = list((FIXTURES / "codex").rglob("rollout-*.jsonl"))
    assert paths
    for path in paths:
        steady, interrupted = Reading("codex", str(path), {}), Reading("codex", str(path), {})
        for record in path.read_bytes().splitlines():
            interrupted = pickle.loads(pickle.dumps(interrupted))
            assert interrupted.feed(record) == steady.feed(record)
