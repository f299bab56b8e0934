"""The archive and the index follow a transcript, whatever happens to its file."""

import json
import os
import random
import shutil
import threading
from collections import Counter
from contextlib import closing
from dataclasses import asdict
from hashlib import sha256

import pytest
import zstandard

from pensieve.app.sessions import jobs, store
from pensieve.app.views import Caller
from pensieve.core.errors import NotFoundError
from pensieve.sources.transcripts import archive, intake
from pensieve.sources.transcripts.offline import read_home, read_transcript

from chat import Chat, stored_bytes
from homes import generate
from rig.record import FIXTURES
from support import App, eventually

TOKEN = "ghp_" + "x7kq2lm9zt4vb8nc3rw6hy1pd5gf0js2ua7e"


def assert_same_as_a_fresh_reading(app, sessions):
    assert sorted(each.id for each in app.sessions()) == sorted(s.head.id for s in sessions)
    for expected in sessions:
        detail, facts = asdict(app.session(expected.head.id)), asdict(expected.facts)
        for commit in (*detail["commits"], *facts["commits"]):
            commit["sha"] = commit["sha"][:7]
        assert {name: detail[name] for name in facts} == facts
        assert (detail["parent"], detail["cwd"]) == (expected.parent, expected.head.cwd)


def test_the_real_recordings_come_through_the_archive_whole(threads, home):
    for recorded in FIXTURES.glob("*/home"):
        shutil.copytree(recorded, home, dirs_exist_ok=True)
    expected = read_home(home)
    assert_same_as_a_fresh_reading(threads, expected)
    for folder in (".claude", ".codex", ".gemini", ".qwen", ".pi", ".pensieve/index"):
        shutil.rmtree(home / folder)
    assert_same_as_a_fresh_reading(threads, expected)
    assert {each.archived for each in threads.sessions()} == {True}


@pytest.mark.slow
def test_a_generated_home_through_the_workers(home, tmp_path):
    generate(home, 30, seed=3)
    with closing(App(tmp_path / "data")) as app:
        app.inner.setup.start("threads")
        assert_same_as_a_fresh_reading(app, read_home(home))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_any_series_of_changes_ends_as_a_fresh_reading_would(threads, home, monkeypatch, seed):
    monkeypatch.setattr(intake, "PIECE_BYTES", 1500)
    monkeypatch.setattr(intake, "STEP_BYTES", 4000)
    monkeypatch.setattr(archive, "SMALL_PIECE_BYTES", 1000)
    chance, chat = random.Random(seed), Chat(home).turn("word0x").save()
    words = ["word0x"]
    for step in range(1, 30):
        before, action = (
            chat.path.stat(),
            chance.choice("grow grow half cut edit swap restart".split()),
        )
        if action in ("grow", "half"):
            words.append(f"word{step}x")
            chat.turn(words[-1]).run("ls", "files " * chance.choice([1, 9000]))
        elif action == "cut":
            del chat.records[chance.randint(2, len(chat.records)) :]
        elif action == "edit":
            said = chance.choice(
                [r for r in chat.records if isinstance(r["message"]["content"], str)]
            )
            words.append(said["message"]["content"][:-1] + chance.choice("abcdefghijk"))
            said["message"]["content"] = words[-1]
        elif action == "swap":
            chat.path.unlink()
            assert threads.session(chat.id).archived
        else:
            threads.restart()
        if action == "half":
            chat.path.write_bytes(chat.bytes()[: -chance.randint(2, 900)])
            assert threads.session(chat.id).malformed_lines == 0
        chat.save()
        if action == "edit":
            os.utime(chat.path, ns=(before.st_atime_ns, before.st_mtime_ns))
        expected = read_transcript("claude-code", chat.path)
        assert_same_as_a_fresh_reading(threads, [expected])
        assert threads.raw(chat.id) == chat.bytes().decode()
        for word in words[-4:]:
            turns = [n for n, prompt in enumerate(expected.facts.prompts, 1) if prompt == word]
            assert [hit.line for hit in threads.search(f'"{word}"').hits] == turns


def test_a_record_that_is_read_before_its_line_has_ended_is_kept_as_written(threads, home):
    chat = Chat(home).turn("kumquat").save()
    first = len(chat.bytes())
    content = chat.turn("lychee").bytes()
    for end in (first - 1, first, first + 5, len(content) - 1, len(content)):
        chat.path.write_bytes(content[:end])
        threads.session(chat.id)
    assert threads.raw(chat.id) == content.decode()


def test_a_deleted_transcript_outlives_the_index_too(threads, home):
    chat = Chat(home).turn("Why the double charge?").save()
    assert [hit.archived for hit in threads.search("double charge").hits] == [False]
    chat.path.unlink()
    threads.close()
    shutil.rmtree(threads.data / "index")
    threads.open()
    assert [(hit.session, hit.archived) for hit in threads.search("charge").hits] == [
        (chat.id, True)
    ]
    chat.turn("It is back").save()
    assert (threads.session(chat.id).archived, threads.session(chat.id).turns) == (False, 2)


def test_a_file_that_starts_again_after_its_deletion_adds_to_the_session(threads, home):
    chat = Chat(home).turn("first").save()
    threads.sessions()
    chat.path.unlink()
    threads.sessions()
    chat.records.clear()
    assert threads.session(chat.turn("second").save().id).prompts == ["first", "second"]
    threads.restart()
    detail = threads.session(chat.turn("third").save().id)
    assert (detail.prompts, detail.archived) == (["first", "second", "third"], False)


def test_another_session_with_a_deleted_ones_file_name_replaces_nothing(threads, home):
    old, new = Chat(home).turn("old"), Chat(home, "/code/blog").turn("new")
    for chat in (old, new):
        chat.path = chat.path.with_name("session.jsonl")
        chat.save()
        threads.sessions()
        chat.path.unlink()
    assert {each.id for each in threads.sessions()} == {old.id, new.id}


def test_a_linked_project_folder_is_followed_and_watched(threads, home):
    chat = Chat(home)
    (home / "disk").mkdir()
    chat.path.parent.parent.mkdir(parents=True)
    chat.path.parent.symlink_to(home / "disk")
    (home / "disk/loop").symlink_to(home / "disk")
    for turns in (1, 2):
        assert threads.session(chat.turn("Go").save().id).turns == turns


def test_what_a_rewrite_takes_out_stays_in_the_archive(threads, home):
    chat = Chat(home).turn("first").turn("second").save()
    threads.sessions()
    del chat.records[2:]
    assert threads.session(chat.save().id).prompts == ["first"]
    assert "second" in threads.raw(chat.id, replaced=True)
    chat.path.write_bytes(b"")
    assert (threads.session(chat.id).prompts, threads.session(chat.id).archived) == (
        ["first"],
        True,
    )


@pytest.mark.parametrize("how", ["moved", "copied", "compressed"])
def test_a_session_in_another_file_is_still_one_session(threads, home, how):
    chat = Chat(home).turn("kumquat").save()
    threads.sessions()
    (elsewhere := chat.path.parent.with_name("other") / chat.path.name).parent.mkdir()
    data = chat.turn("lychee").bytes()
    if how == "compressed":
        elsewhere.with_suffix(".jsonl.zst").write_bytes(zstandard.compress(data))
    else:
        elsewhere.write_bytes(data)
    if how != "copied":
        chat.path.unlink()
    assert [(each.archived, each.turns) for each in threads.sessions()] == [(False, 2)]
    assert threads.session(chat.id).tokens.input == 20
    assert [len(threads.search(word).hits) for word in ("kumquat", "lychee")] == [1, 1]


def test_a_session_that_goes_on_in_a_second_file(threads, home):
    first = Chat(home).turn("kumquat").save()
    second = Chat(home, "/code/moved", "2026-03-03", id=first.id).turn("lychee").save()
    assert threads.session(second.id).prompts == ["kumquat", "lychee"]
    assert [hit.id for hit in threads.search("lychee").hits] == [f"session:{first.id}:2"]


@pytest.mark.parametrize("marked", [True, False])
def test_inherited_turns_count_once_whichever_file_comes_first(threads, home, marked):
    parent = Chat(home).turn("kumquat")
    fork = parent.fork(marked).turn("lychee").save()
    assert [hit.session for hit in threads.search("kumquat").hits] == [fork.id]
    parent.save()
    assert [hit.session for hit in threads.search("kumquat").hits] == [parent.id]
    assert [(hit.session, hit.line) for hit in threads.search("lychee").hits] == [(fork.id, 2)]
    assert (threads.session(fork.id).title, threads.session(fork.id).parent) == (
        "lychee",
        parent.id,
    )
    assert threads.inner.activity.tokens(Caller("all")).total.input == 20


def test_bad_lines_are_counted_and_cost_only_themselves(threads, home, monkeypatch):
    monkeypatch.setattr(intake, "PIECE_BYTES", 1000)
    monkeypatch.setattr(intake, "MOST_LINE_BYTES", 30_000)
    chat = Chat(home).turn("half an emoji \udcb2 kumquat").turn("x" * 40_000).turn("lychee")
    lines = chat.bytes().splitlines(keepends=True)
    junk = [b"{oops\n", b"[1]\n", b"\xff\0\n", b"[" * 5000 + b"\n", b'{"type":"user"}\n', b"\n"]
    chat.save().path.write_bytes(b"".join([*lines[:2], *junk, b'{"type":"new"}\n', *lines[2:]]))
    assert threads.session(chat.id).prompts == ["half an emoji ? kumquat", "lychee"]
    (status,) = threads.inner.status().agents
    assert (status.malformed_lines, status.unknown_records) == (5, {"new": 1, "line over 64 MB": 1})


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\n\n").rstrip().encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r").replace(": 10,", ": 10.0,").encode(),
    ],
)
def test_a_transcript_as_an_editor_saves_it(threads, home, resave):
    chat = Chat(home).turn(f"Café {TOKEN}", "Noted").save()
    chat.path.write_bytes(resave(chat.bytes().decode()))
    detail = threads.session(chat.id)
    assert (detail.prompts, detail.last_words) == (["Café [REDACTED:token]"], "Noted")


def test_a_secret_is_in_no_stored_byte_whenever_it_comes(threads, home):
    chat = Chat(home).turn(f"Use {TOKEN} kumquat").save()
    threads.sessions()
    chat.run(f"export A={TOKEN}", f"got\n{TOKEN}").add("api-request-blob", copy=[TOKEN]).save()
    child = chat.subagent().turn("Look", TOKEN).save()
    child.path.with_suffix(".meta.json").write_text(json.dumps({"description": TOKEN}))
    (notes := chat.path.with_name("memory")).mkdir()
    (notes / "keys.md").write_text(f"The key is {TOKEN}")
    threads.inner.sync()
    threads.close()
    stored = stored_bytes(threads.data)
    threads.open()
    assert b"kumquat" in stored
    assert TOKEN[4:].encode() not in stored


def test_the_last_word_of_a_huge_message_is_found(threads, home):
    chat = Chat(home).turn("Look").run("cat log", "line of a log\n" * 750_000 + "kumquat").save()
    assert [(hit.session, hit.snippet) for hit in threads.search("kumquat").hits] == [
        (chat.id, "kumquat")
    ]


@pytest.mark.slow
def test_a_step_is_bounded_in_bytes_however_many_and_long_the_transcripts(
    threads, home, monkeypatch
):
    sizes, read = [], archive.Archive.frames

    def frames(*arguments):
        found = read(*arguments)
        sizes.append(sum(len(intake.decompress(f)) for each in found.values() for _, f in each))
        return found

    monkeypatch.setattr(archive.Archive, "frames", frames)
    for turns in (140, *[10] * 14):
        chat = Chat(home)
        for number in range(turns):
            chat.turn(f"Step {number}").add("padding", text="-" * 100_000)
        chat.save()
    assert sum(each.turns for each in threads.sessions()) == 280
    assert sum(sizes) > 6 * intake.STEP_BYTES
    assert max(sizes) < 3 * intake.STEP_BYTES


def test_pensieves_own_runs_and_answers_do_not_come_back(threads, home):
    Chat(home).turn("[pensieve-ai] Summarise kumquat").save()
    Chat(home, "/tmp/pensieve-ai-x1").turn("kumquat").save()
    chat = Chat(home).user("Look").call("mcp__pensieve__search", query="fruit").result("kumquat")
    chat.run("pensieve search fruit", "kumquat")
    chat.add("attachment", attachment={"type": "hook_success", "content": "kumquat"}).save()
    assert threads.search("kumquat").hits == []
    assert [each.id for each in threads.sessions()] == [chat.id]
    assert threads.inner.status().agents[0].own_runs == 2


def test_an_unchanged_sync_is_one_stat_a_file(threads, home, monkeypatch):
    paths = [str(Chat(home).turn("Go").save().path) for _ in range(5)]
    (broken := home / ".gemini/tmp/p/chats/session-1.json").parent.mkdir(parents=True)
    broken.write_text("{never whole")
    assert [each.unreadable for each in threads.inner.sync().agents] == [0, 1]
    looks, stat = Counter(), os.stat
    monkeypatch.setattr(os, "stat", lambda path, **kw: (looks.update([path]), stat(path, **kw))[1])
    monkeypatch.setattr(jobs, "take_in", None)
    assert threads.inner.sync().problems == []
    assert [looks[path] for path in (*paths, str(broken))] == [1] * 6


@pytest.mark.slow
def test_a_file_that_failed_is_tried_again_by_the_next_release(threads, home, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(intake, "_take_in", lambda _: {}["a fault of this release"])
        chat = Chat(home).turn("Go").save()
        assert [each.unreadable for each in threads.inner.sync().agents] == [1]
    assert threads.inner.sync().agents[0].unreadable == 1
    threads.restart()
    assert [each.id for each in threads.sessions()] == [chat.id]


@pytest.mark.parametrize("watches", [60_000, 0])
def test_a_new_turn_is_archived_with_no_request(threads, home, watches):
    threads.configure(max_watches=watches)
    threads.restart()
    chat = Chat(home).turn("first").save()
    eventually(lambda: threads.inner.status().agents[0].sessions)
    size = len(chat.turn("second").save().bytes())
    eventually(lambda: threads.inner.status().agents[0].archived_bytes == size)
    assert threads.inner.status().agents[0].watched == bool(watches)


def test_a_sync_ends_although_an_agent_keeps_writing(threads, home):
    chat, stop = Chat(home).turn("first").save(), threading.Event()

    def write():
        while not stop.wait(0.002):
            with chat.path.open("ab") as file:
                file.write(Chat(home, id=chat.id).turn("more").bytes())

    writer = threading.Thread(target=write)
    writer.start()
    try:
        assert [threads.inner.sync().agents[0].sessions for _ in range(3)] == [1] * 3
    finally:
        stop.set()
        writer.join()
    assert_same_as_a_fresh_reading(threads, read_home(home))


def test_switching_off_drops_the_index_and_keeps_the_archive(threads, home):
    chat = Chat(home).turn("kumquat").save()
    threads.sessions()
    chat.path.unlink()
    threads.configure(disabled=["agents/claude"])
    assert (threads.search("kumquat").hits, threads.sessions()) == ([], [])
    with pytest.raises(NotFoundError):
        threads.session(chat.id)
    threads.close()
    assert b"kumquat" not in stored_bytes(threads.data / "index")
    threads.open()
    threads.configure(disabled=[])
    assert [hit.archived for hit in threads.search("kumquat").hits] == [True]


@pytest.mark.parametrize("victim", ["catalog.db", "passages/meta.json"])
def test_a_damaged_index_is_rebuilt(threads, home, victim):
    chat = Chat(home).turn("kumquat").save()
    threads.sessions()
    threads.close()
    next(threads.data.glob(f"index/sessions-*/{victim}")).write_bytes(b"rubbish" * 1000)
    threads.open()
    assert [hit.session for hit in threads.search("kumquat").hits] == [chat.id]


def test_a_failure_between_the_two_commits_doubles_nothing(threads, home, monkeypatch):
    chat = Chat(home).turn("kumquat").save()
    threads.sessions()
    commit = store.ConversationIndex.commit

    def fail_once(self):
        monkeypatch.setattr(store.ConversationIndex, "commit", commit)
        raise OSError("No space left on device")

    monkeypatch.setattr(store.ConversationIndex, "commit", fail_once)
    chat.turn("lychee").save()
    assert [hit.line for hit in threads.search(f"kumquat lychee in:{chat.id}").hits] in (
        [1, 2],
        [2, 1],
    )
    assert (threads.session(chat.id).tokens.input, threads.inner.status().problems) == (20, [])


def test_the_index_version_goes_up_when_parsing_changes():
    digest = sha256()
    for home in sorted(FIXTURES.glob("*/home")):
        for session in read_home(home):
            events = [event for _, event in session.events]
            digest.update(repr((session.head, events, jobs.searchable_text(events))).encode())
    assert (store.VERSION, digest.hexdigest()[:12]) == (1, "b8c514c46722")
