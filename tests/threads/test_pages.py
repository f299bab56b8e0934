"""The thread file: its page, its schema, the older format, and copies for sharing."""

import json

import jsonschema
import pytest
from bs4 import BeautifulSoup

from pensieve.app.threads.files import convert_file
from pensieve.app.views import Caller
from pensieve.core.errors import InvalidRequestError
from pensieve.threads.card import json_schema

from workshop import Shop, listed

ALL = Caller("all")
HOSTILE = "</script><script>alert(1)</script><!-- <img src=x onerror=alert(1)>"
OLDER = {
    "schema": "context-card/1",
    "id": "b:shop@cart",
    "title": "Café cart",
    "locality": "shared",
    "state": {"value": "subconscious", "why": None},
    "made_at": "2026-01-01T00:00:00Z",
    "history": [{"at": "2026-01-01T00:00:00Z", "state": "etched"}],
    "resources": [
        {"kind": "link", "title": "x", "reach": "public", "ref": {"url": "javascript:alert(1)"}}
    ],
    "steps": "their own idea of steps",
}


@pytest.fixture
def session(threads, home):
    shop = Shop(home, "my shop", url="https://git.example/team/shop.git")
    session = shop.session(
        f"{HOSTILE} in {shop.root}/app.py, /srv/data/dump.sql and C:\\Users\\me\\x", branch="cart"
    )
    chat = session.write("cart.py").commit().push().write("late.py").chat
    chat.call("mcp__slack__read_thread", channel="D1").result("https://t.slack.com/archives/D1/p1")
    chat.call("mcp__notion__create_page", title="Cart design").result("https://notion.so/cart")
    chat.call("WebFetch", url="https://docs.example.com/a/b").result("ok")
    chat.call("WebFetch", url="http://localhost:3000/admin").result("ok")
    chat.call("Artifact", title="Mock-up").result("https://claude.ai/code/artifact/1")
    chat.call("Read", file_path=f"{home}/notes/plan.md").result("ok")
    return session.end("My last words. Is https://t.slack.com/archives/D1/p1 or ~/x/y right?")


def export(app, id, form, **options):
    return app.inner.threads.export(id, ALL, form, wait=60, **{"is_shared": False} | options)


def test_resources_have_their_reach_and_what_was_made_comes_first(threads, session):
    (thread,) = listed(threads)
    found = [(each["kind"], each["reach"]) for each in thread["resources"]]
    assert found == [
        *[("artifact", "restricted"), ("page", "mcp"), ("link", "local"), ("link", "public")],
        *[("message", "private"), ("file", "local"), ("branch", "git"), ("code", "git")],
        *[("folder", "local"), ("change", "local"), ("session", "local")],
    ]
    jsonschema.validate(thread, json_schema())


def test_the_page_keeps_text_as_text_and_reads_back(threads, session, tmp_path):
    (file := tmp_path / "thread.html").write_text(export(threads, session.id, "html"))
    page = BeautifulSoup(file.read_text(), "html.parser")
    assert [each.attrs for each in page("script")] == [
        {"type": "application/json", "id": "pensieve-thread"}
    ]
    assert not page(["img", "link", "iframe"])
    assert page.h1.text.startswith(HOSTILE)
    thread = json.loads(export(threads, session.id, "json"))
    assert json.loads(page.script.string) == json.loads(convert_file(file, "json")) == thread
    jsonschema.validate(thread, json_schema())


@pytest.mark.slow
@pytest.mark.parametrize("form", ["html", "json", "agent"])
def test_a_shared_copy_has_nothing_private_and_no_local_path(threads, session, home, form):
    text = export(threads, "cart", form, is_shared=True, ask="Please review")
    for secret in (
        str(home),
        "/code/my",
        "/srv/data",
        "Users",
        "slack",
        "localhost",
        "plan.md",
        "My last",
        "~/x",
    ):
        assert secret not in text
    for kept in ("Please review", "https://docs.example.com/a/b", "git clone --branch=cart"):
        assert kept in text
    if form == "json":
        thread = json.loads(text)
        jsonschema.validate(thread, json_schema())
        assert thread["locality"] == "shared"
        assert {each["reach"] for each in thread["resources"]} == {
            "git",
            "mcp",
            "public",
            "restricted",
        }
        assert not any(each.get("private") for each in thread["timeline"])


def test_a_branchs_page_has_each_thread_and_never_overwrites(threads, home):
    shop = Shop(home)
    shop.session("First", branch="a/b").write("a.py").end()
    shop.session("Second").write("b.py").end()
    listed(threads)
    paths = [threads.inner.threads.save_page("a/b", ALL, is_shared=False) for _ in range(2)]
    assert paths == [
        str(home / "Downloads" / name) for name in ("thread-a-b.html", "thread-a-b-2.html")
    ]
    assert [each["title"] for each in json.loads(convert_file(paths[0], "json"))] == [
        "Second",
        "First",
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_older_format(tmp_path, encoding):
    (file := tmp_path / "card.json").write_bytes(
        json.dumps(OLDER, ensure_ascii=False).encode(encoding)
    )
    thread = json.loads(convert_file(file, "json"))
    assert (thread["schema"], thread["title"], thread["steps"]) == (
        "pensieve-thread/2",
        "Café cart",
        OLDER["steps"],
    )
    assert (thread["state"], thread["history"][0]["state"]) == ({"value": "loose_ends"}, "complete")
    assert not BeautifulSoup(convert_file(file, "html"), "html.parser")("a")
    assert "Loose ends" in convert_file(file, "agent")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "not a valid thread file"),
        ("[]", "no thread"),
        ("<html>", "no thread in it"),
        ('{"schema": "pensieve-thread/3"}', "must be pensieve-thread/2"),
        ('{"schema": "pensieve-thread/2"}', "missing required field `id`"),
        ("[" * 100_000, "not a valid thread file"),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_not_a_thread_file(tmp_path, content, message):
    (file := tmp_path / "x.json").write_text(content)
    with pytest.raises(InvalidRequestError, match=message):
        convert_file(file, "html")


def shared_text(app, session):
    return export(app, session.id, "html", is_shared=True)


@pytest.mark.parametrize(
    "form",
    [
        "sqlite:///{}/clients/acme.db",
        "vscode://file{}/clients/acme.py:3",
        "{}/My Clients/acme/x.pdf",
    ],
)
def test_odd_local_paths_are_not_shared(threads, home, form):
    session = Shop(home).session(f"Fix {form.format(home)}").write("a.py").end()
    page = shared_text(threads, session)
    assert [line for line in page.split("\n") if "acme" in line][:1] == []


def test_a_private_link_that_the_title_cuts_short_is_not_shared(threads, home):
    url = "https://acme.slack.com/archives/D024BE91L/p1700000000123456?thread_ts=1700000000.000100&cid=D024BE91L"
    session = (
        Shop(home).session(f"Please fix the bug that is described in {url}").write("a.py").end()
    )
    page = shared_text(threads, session)
    assert [line for line in page.split("\n") if "slack.com" in line][:1] == []


def test_a_private_link_past_the_twentieth_is_not_shared(threads, home):
    session = Shop(home).session("See https://acme.slack.com/archives/D1/p1").write("a.py")
    for number in range(20):
        session.chat.call("WebFetch", url=f"https://docs.example.com/{number}").result("ok")
    page = shared_text(threads, session.end())
    assert [line for line in page.split("\n") if "slack.com" in line][:1] == []


def test_a_link_from_a_later_prompt_is_not_shared(threads, home):
    session = Shop(home).session().write("a.py").end()
    session.say(
        "Unrelated: read https://www.dropbox.com/scl/fi/x1/my-offer-letter.pdf?rlkey=k9"
    ).end()
    page = shared_text(threads, session)
    assert [line for line in page.split("\n") if "offer-letter" in line][:1] == []


def test_a_note_set_by_hand_and_the_agents_todos_are_not_shared(threads, home):
    session = Shop(home).session().write("a.py")
    todos = [{"content": "Reply to the message about the layoffs", "status": "pending"}]
    session.chat.call("TodoWrite", todos=todos).result("ok")
    threads.inner.threads.set_state(session.end().id, "forgotten", ALL, "user", "hopeless")
    threads.inner.threads.set_state(session.id, "auto", ALL, "user")
    page = shared_text(threads, session)
    assert [word for word in ("layoffs", "hopeless") if word in page] == []
