"""The pure parts: commands, questions, traces and patches."""

import hashlib
import random
from pathlib import Path

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pensieve.app.threads import traces
from pensieve.sources.git import patches
from pensieve.sources.transcripts import events as ev
from pensieve.sources.transcripts.turns import Reading, turn_events
from pensieve.threads.commands import acts_of
from pensieve.threads.lines import marks
from pensieve.threads.trace import Trace, extended, question_in, unpack

from homes import generate
from support import commit, git, make_repo


@pytest.mark.parametrize(
    ("command", "output", "acts"),
    [
        ("git checkout -b cart", "", [("create", (), "cart"), ("switch", (), "cart")]),
        ("git checkout cart", "Switched to branch 'cart'", [("switch", (), "cart")]),
        ("git checkout app.py", "Updated 1 path", []),
        ("git worktree add -b cart ../x", "", [("create", (), "cart")]),
        ('git switch -c "$NAME"', "", []),
        ("cd a && git -C 'b c' commit --amend", "", [("amend", ("a", "b c"), "")]),
        ("git push -u origin HEAD:cart 2>&1 | tail", "", [("push", (), "cart")]),
        ("git push 2>&1", "", [("push", (), "")]),
        ("git push origin --delete cart", "", []),
        ("git push origin :cart", "", []),
        ("git push origin v1.0 --tags", "", []),
        ("echo 'git checkout -b x'", "", []),
        (
            "cat <<'EOF' >f\ngit checkout -b x\nit's\nEOF\nrm -f a b",
            "",
            [("remove", (), n) for n in "ab"],
        ),
        ("git restore --staged a", "", []),
        ("gh pr view 1", "https://github.com/a/b/pull/1", []),
        (
            "X=1 gh pr create",
            "https://github.com/a/b/pull/1\n",
            [("pull", (), "https://github.com/a/b/pull/1")],
        ),
    ],
)
def test_commands(command, output, acts):
    assert list(acts_of(command, output, has_succeeded=True)) == acts


WORDS = st.sampled_from(
    [
        *"git gh pr create rm mv cd push checkout switch -b -c -C --".split(),
        *"&& ; | ( ' \" <<E 2> \\ $x".split(),
        "\n",
        "",
    ]
)


@given(st.lists(WORDS | st.text(max_size=3)).map(" ".join), st.booleans())
def test_no_command_is_an_error(command, has_succeeded):
    assert all(
        isinstance(act.name, str) for act in acts_of(command, command, has_succeeded=has_succeeded)
    )


@pytest.mark.parametrize(
    ("words", "question"),
    [
        ("Done. Shall I push?", "Shall I push?"),
        ("Done.\n\n**Which one?** Let me know.", "Which one?"),
        ("Why did it fail? The cache.\n\nIt is fixed now.", ""),
        ("It uses `a ? b : c` now.", ""),
        ("See https://example.com/?q=1", ""),
        ("```\nok?\n```", ""),
        ("好了。要推送吗？", "要推送吗？"),
    ],
)
def test_questions(words, question):
    assert question_in(words) == question


def test_a_question_asked_through_a_tool_stands_until_it_is_answered():
    call = ev.Call("c", "AskUserQuestion", '{"questions": [{"question": "Which colour?"}]}')
    events = [(1, ev.Prompt("Go")), (1, call)]
    assert extended(Trace(), events, 0).standing.question == "Which colour?"
    assert extended(Trace(), [*events, (1, ev.Result("c", "Red"))], 0).standing.question == ""


def test_a_diff_gives_whole_lines_where_the_edit_gave_a_word():
    edit = ev.Edit(
        "c", "/a.py", "replace", "two", "one", "@@ -1,2 +1,2 @@\n keep = 0\n-x = one\n+x = two\n"
    )
    (write,) = extended(Trace(), [(1, edit)], 0).writes
    assert unpack(write.added) == marks(["x=two;"])
    assert unpack(write.removed) >= marks(["x = one"])


def test_a_trace_read_in_steps_is_the_trace_read_whole(tmp_path):
    chance, digest = random.Random(1), hashlib.sha256()
    for facts in generate(tmp_path / "home", 12, seed=3, scale=0.5):
        lines = Path(facts.path).read_bytes().splitlines()
        events = list(turn_events(Reading(facts.agent, str(facts.path), {}).read(lines)[1]))
        trace = Trace()
        for end in [*sorted(chance.choices(range(len(events)), k=4)), len(events)]:
            trace = extended(trace, [each for each in events[:end] if each[0] >= trace.turn], 0)
            trace = msgspec.msgpack.decode(msgspec.msgpack.encode(trace), type=Trace)
        assert trace == extended(Trace(), events, 0)
        for write in trace.writes:
            digest.update(repr((write.how, sorted(unpack(write.added)), write.pieces)).encode())
        digest.update(repr([(each.kind, each.name) for each in trace.deeds]).encode())
    assert (traces.VERSION, digest.hexdigest()[:12]) == (6, "fa835ae1652d"), "raise VERSION"


def test_patches_add_up_to_the_file(tmp_path):
    """With lines and names that look like the patch's own syntax."""
    chance = random.Random(2)
    lines = [
        "diff --git a/x b/x",
        "@@ -1 +1 @@",
        "\x01abc",
        "-- x",
        "++ y",
        "",
        " ",
        "a\r",
        "index 1..2",
        "é",
    ]
    names = ["a b.txt", 'q"\\.txt', "é/b.txt", "x b/y", ":(glob)*"]
    repo = make_repo(tmp_path, {"first": "x\n"})
    base, files = git(repo, "rev-parse", "HEAD"), {}
    for _ in range(8):
        changed = {
            name: chance.choices(lines, k=chance.randint(1, 9)) for name in chance.sample(names, 3)
        }
        files |= changed
        commit(repo, {name: "\n".join(each) + "\n" for name, each in changed.items()})
    for name, expected in files.items():
        left = []
        for each in reversed(
            patches.log(str(repo), [git(repo, "rev-parse", "HEAD")], [base], paths=[name])
        ):
            assert list(each.changes) == [name]
            for hunk in each.changes[name].hunks:
                left += hunk.added
            for hunk in each.changes[name].hunks:
                for line in hunk.removed:
                    left.remove(line)
        assert sorted(left) == sorted(expected)
