import json
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pensieve.sources.transcripts.events import Commit
from pensieve.sources.transcripts.offline import read_home, read_transcript
from pensieve.sources.transcripts.shell import ran
from pensieve.sources.transcripts.turns import Reading

from chat import Chat
from rig.record import FIXTURES

RECORDED = [
    (agent, str(file), file.read_bytes().splitlines())
    for agent, name in {
        "claude-code": "claude-code",
        "codex": "codex",
        "gemini-cli": "gemini",
        "qwen-code": "qwen",
        "pi": "pi",
    }.items()
    for file in sorted((FIXTURES / name).rglob("*.jsonl"))
]


def read(chat):
    return read_transcript("claude-code", chat.save().path)


def test_only_what_was_typed_is_a_prompt(home):
    chat = Chat(home).user("<system-reminder>rules</system-reminder>\nFix the cart")
    chat.user("A skill's text", isMeta=True).user("The summary", isCompactSummary=True)
    chat.user("<task-notification>done</task-notification>").user("[Request interrupted by user]")
    chat.user("From a timer", origin={"kind": "cron"}).run("ls", "a.py")
    chat.user("<command-name>/review</command-name>\n<command-args>42</command-args>")
    chat.user("<bash-input>git status</bash-input>").user("<bash-stdout>clean</bash-stdout>")
    chat.add("attachment", attachment={"type": "hook_additional_context", "content": ["A note"]})
    chat.add("attachment", attachment={"type": "queued_command", "prompt": "And the tax"})
    opened = {"type": "text", "text": "<ide_opened_file>a.py</ide_opened_file>"}
    chat.user([opened, {"type": "text", "text": "What does <system-reminder> mean?"}])
    facts = read(chat).facts
    assert facts.prompts == ["Fix the cart", "And the tax", "What does <system-reminder> mean?"]
    assert (facts.slash_commands, facts.user_shell_commands) == (["/review 42"], ["git status"])
    assert facts.compactions == 1


def test_commands_keep_their_order_and_how_they_ended(home):
    chat = Chat(home).user("Go")
    slow = chat.call("Bash", command="slow").call_id
    chat.run("fails", "Exit code 3\nno", error=True).result("", call=slow)
    chat.run("rm -r .", "The user doesn't want to proceed with this tool use.", error=True)
    chat.call("Bash", command="serve", run_in_background=True).result("started")
    facts = read(chat.call("Bash", command="never answered")).facts
    ended = [("slow", 0), ("fails", 3), ("serve", None), ("never answered", None)]
    assert [(run.command, run.exit) for run in facts.runs] == ended
    assert facts.rejected_commands == ["rm -r ."]


def test_only_edits_that_were_made_count(home):
    chat = Chat(home).user("Go")
    chat.call("Edit", file_path="/a", old_string="x", new_string="y").result("No", error=True)
    chat.call("MultiEdit", file_path="b.py", edits=[{"old_string": "x", "new_string": "y"}])
    chat.result("ok").call("Write", file_path="/c", content="never answered")
    assert read(chat).facts.files_edited == ["/code/shop/b.py"]


def test_tasks_and_a_response_counted_once(home):
    chat = Chat(home).user("Go").reply("a", id="same", output=1).reply("b", id="same", output=9)
    assert (read(chat).facts.tokens.input, read(chat).facts.tokens.output) == (10, 9)
    for number, subject in enumerate("abc", 1):
        chat.call("TaskCreate", subject=subject).result(f"Task #{number} created successfully")
    chat.call("TaskUpdate", taskId="1", status="completed").result("ok")
    chat.call("TaskUpdate", taskId="2", status="deleted").result("ok")
    todos = [(todo.text, todo.status) for todo in read(chat).facts.todos]
    assert todos == [("a", "completed"), ("c", "pending")]


def test_a_persons_title_wins_and_the_clients_words_are_not_the_last(home):
    chat = Chat(home).turn("Go", "Mine").reply("API Error: overloaded", model="<synthetic>")
    chat.records += [{"type": "custom-title", "customTitle": "Named"}]
    chat.records += [{"type": "ai-title", "aiTitle": "Guessed"}]
    assert (read(chat).head.title, read(chat).facts.last_words) == ("Named", "Mine")


def test_a_command_that_leaves_the_session_comes_from_the_history(home):
    chat = Chat(home).turn("Go").save()
    typed = [{"display": "/exit", "sessionId": id} for id in (chat.id, "another")]
    (home / ".claude/history.jsonl").write_text("\n".join(map(json.dumps, typed)))
    assert read(chat).facts.slash_commands == ["/exit"]


@pytest.mark.parametrize("marked", [True, False])
def test_a_fork_of_a_fork(home, marked):
    first = Chat(home).turn("one").save()
    second = first.fork(marked).turn("two").save()
    third = second.fork(marked).turn("three").save()
    found = {s.head.id: (s.parent, s.facts.prompts, s.facts.tokens.input) for s in read_home(home)}
    assert found == {
        first.id: (None, ["one"], 10),
        second.id: (first.id, ["two"], 10),
        third.id: (second.id, ["three"], 10),
    }


@pytest.mark.parametrize(
    ("command", "status", "output", "commits"),
    [
        ("git commit -m x", 0, "[main 1234abc] Fix\n 1 file changed", [("1234abc", "Fix")]),
        ("git commit -m x && git push", 1, "[a/b (root-commit) 1234abc] A", [("1234abc", "A")]),
        ('cd a && git -C "b c" commit --amend', 0, "[detached HEAD 1234abc] A", [("1234abc", "A")]),
        (
            "git commit -qm 'Fix it' && git log --oneline",
            0,
            "1234abc Fix it",
            [("1234abc", "Fix it")],
        ),
        ('git commit -q -m "Fix it"', 0, "", [("", "Fix it")]),
        ('git commit -q -m "Fix it" || true', 0, "", []),
        ("git commit -m x", 1, "nothing to commit", []),
        ("cat git.log", 0, "[main 1234abc] Fix", []),
        ("grep 'git commit' log", 0, "[main 1234abc] Fix", []),
    ],
)
def test_commits_need_gits_own_word(command, status, output, commits):
    events = ran("id", command, status, output)
    assert [(each.sha, each.subject) for each in events if isinstance(each, Commit)] == commits


@given(st.sampled_from(RECORDED), st.data())
def test_every_parser_can_stop_at_any_line_and_go_on(recorded, data):
    agent, path, lines = recorded
    cut = data.draw(st.integers(0, len(lines)))
    whole, halves = Reading(agent, path, {}), Reading(agent, path, {})
    expected = whole.read(lines)[1]
    parts = {part.number: part for part in halves.read(lines[:cut])[1]}
    halves = pickle.loads(pickle.dumps(halves))
    parts |= {part.number: part for part in halves.read(lines[cut:])[1]}
    assert (list(parts.values()), halves.head) == (expected, whole.head)


JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("type"), inner),
    max_leaves=3,
)


@given(st.sampled_from(RECORDED), st.data())
def test_a_field_of_the_wrong_shape_stops_no_parser(recorded, data):
    agent, path, lines = recorded
    at = data.draw(st.integers(0, len(lines) - 1))
    record = inner = json.loads(lines[at])
    while True:
        key = data.draw(
            st.sampled_from(list(inner) if isinstance(inner, dict) else range(len(inner)))
        )
        if not (isinstance(inner[key], dict | list) and inner[key] and data.draw(st.booleans())):
            break
        inner = inner[key]
    inner[key] = data.draw(JUNK)
    whole, damaged = Reading(agent, path, {}), Reading(agent, path, {})
    whole.read(lines)
    damaged.read([*lines[:at], json.dumps(record).encode(), *lines[at + 1 :]])
    assert damaged.head.turns >= whole.head.turns - 1
    assert pickle.loads(pickle.dumps(damaged)).head == damaged.head
