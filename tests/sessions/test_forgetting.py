import json
import shutil

import pytest

from pensieve.app import forgetting
from pensieve.core.errors import InvalidRequestError, NotFoundError

from chat import Chat, stored_bytes
from rig.record import FIXTURES
from support import make_repo


def stored_now(app):
    app.inner.sync()
    app.close()
    stored = stored_bytes(app.data)
    app.open()
    return stored


@pytest.mark.parametrize("marked", [True, False])
def test_a_session_goes_with_its_subagents_and_its_copies_in_forks(threads, home, marked):
    doomed = Chat(home).turn("kumquat", "Ripe kumquat").run("eat kumquat", "kumquat gone").save()
    child = doomed.subagent().turn("Peel the kumquat").save()
    fork = doomed.fork(marked).turn("lychee", "Sweet").add("api-request-blob", copy="a kumquat")
    fork.save()
    other = Chat(home).turn("durian").save()

    assert threads.inner.forgetting.session(doomed.id, dry_run=True).dry_run
    assert len(threads.sessions()) == 4
    report = threads.inner.forgetting.session(doomed.id[:8])
    assert (report.sessions, report.changed) == (sorted([doomed.id, child.id]), [fork.id])
    assert str(doomed.path) in report.originals
    assert b"kumquat" not in stored_now(threads)

    doomed.turn("More kumquat").save()
    shutil.copytree(doomed.path.parent, doomed.path.parent.with_name("restored"))
    doomed.subagent().turn("A later kumquat").save()
    del fork.records[-1]
    fork.turn("mango").save()
    threads.close()
    shutil.rmtree(threads.data / "index")
    threads.open()
    assert b"kumquat" not in stored_now(threads)
    assert {each.id for each in threads.sessions()} == {fork.id, other.id}
    assert threads.session(fork.id).prompts == ["lychee", "mango"]


def test_forgetting_a_fork_leaves_its_parent(threads, home):
    parent = Chat(home).turn("kumquat").save()
    threads.inner.forgetting.session(parent.fork(marked=False).turn("lychee").save().id)
    assert b"lychee" not in stored_now(threads)
    assert threads.session(parent.id).prompts == ["kumquat"]


@pytest.mark.parametrize("recorded", sorted(FIXTURES.iterdir()), ids=lambda each: each.name)
def test_a_real_fork_keeps_its_own_work_when_its_parent_is_forgotten(threads, home, recorded):
    shutil.copytree(recorded / "home", home, dirs_exist_ok=True)
    expected = json.loads((recorded / "expected.json").read_bytes())["sessions"]
    by_id = {each["id"]: each for each in expected}
    forks = [each for each in expected if each.get("relation") == "fork"]
    for fork in forks:
        threads.inner.forgetting.session(fork["parent"])
    stored = stored_now(threads)
    for fork in forks:
        detail = threads.session(fork["id"])
        assert (detail.prompts, detail.files_edited) == (fork["prompts"], fork["files_edited"])
        assert by_id[fork["parent"]]["prompts"][0][:30].lower().encode() not in stored


def test_a_text_goes_from_sessions_and_from_the_index_of_files(threads, home):
    text = 'Project "Kumquatzé"'
    repo = make_repo(home / "shop", {"notes.md": f"We call it {text} for now"})
    threads.choose(repo, "on")
    chat = Chat(home, repo).turn(f"Start {text} today").run(f"echo {text.upper()}").save()
    gone = Chat(home).turn(f"About {text.lower()}").save()
    threads.sessions()
    gone.path.unlink()
    assert set(threads.inner.forgetting.text(text).changed) == {chat.id, gone.id}
    assert b"kumquatz" not in stored_now(threads)
    chat.records.reverse()
    chat.turn(f"Again {text}").save()
    assert b"kumquatz" not in stored_now(threads)
    assert threads.session(chat.id).prompts == ["Start [forgotten] today", "Again [forgotten]"]
    assert [hit.snippet for hit in threads.search("call").hits] == [
        "We call it [forgotten] for now"
    ]


@pytest.mark.parametrize(
    ("text", "copy"),
    [
        ("kumquat: password=Zx81kkqpLm3", "kumquat: password=Zx81kkqpLm3"),
        ("the first kumquat line\nand the second", "1\tthe first kumquat line\n2\tand the second"),
        ("Project Kumquat", "about project\nkumquat"),
    ],
)
def test_a_text_goes_in_the_shapes_that_it_is_stored_in(threads, home, text, copy):
    chat = Chat(home).turn(text).run("cat notes", copy).save()
    assert threads.inner.forgetting.text(text).changed == [chat.id]
    assert b"kumquat" not in stored_now(threads)
    assert threads.session(chat.id).prompts == ["[forgotten]"]


def test_a_word_of_the_format_itself_breaks_no_session(threads, home):
    chat = Chat(home).turn("Be my assistant", "Gladly").save()
    for word in ("assistant", "message", "content"):
        threads.inner.forgetting.text(word)
    detail = threads.session(chat.id)
    assert (detail.prompts, detail.last_words) == (["Be my [forgotten]"], "Gladly")


def test_an_agent_that_is_off_can_be_forgotten_too(threads, home):
    chat = Chat(home).turn("kumquat").save()
    threads.sessions()
    threads.configure(disabled=["agents"])
    threads.inner.forgetting.session(chat.id)
    threads.configure(disabled=[])
    assert b"kumquat" not in stored_now(threads)


def test_erasing_that_was_cut_short_is_finished_at_the_next_start(threads, home, monkeypatch):
    Chat(home).turn("a kumquat").save()
    with monkeypatch.context() as patch:
        patch.setattr(forgetting.Forgetting, "_erase", lambda self: None)
        threads.inner.forgetting.text("kumquat")
    threads.restart()
    assert b"kumquat" not in stored_now(threads)


def test_mistakes_forget_nothing(threads, home):
    for id in ("abcd1111-0000", "abcd2222-0000"):
        Chat(home, id=id).turn("Go").save()
    for wrong, error in (
        ("abcd", InvalidRequestError),
        ("", NotFoundError),
        ("x y", NotFoundError),
    ):
        with pytest.raises(error):
            threads.inner.forgetting.session(wrong)
    for wrong in ("the", "      ", "forgotten", "x" * 10_001):
        with pytest.raises(InvalidRequestError):
            threads.inner.forgetting.text(wrong)
    assert len(threads.sessions()) == 2
