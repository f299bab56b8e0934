import cProfile
import os
import pstats
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from sqlalchemy import event, select

from pensieve.core import database as databases
from pensieve.core.database import open_database
from pensieve.core.paths import DataFolder
from pensieve.core.redaction.fingerprints import fingerprints
from pensieve.core.redaction.redactor import Redactor
from pensieve.core.schema.personal import collected_changes, source_choices
from pensieve.sources.connections.items import Collected, Participant
from pensieve.sources.connections.storage import intake, markdown
from pensieve.sources.connections.storage.store import AT_ONCE, Store
from pensieve.sources.connections.tickets import Ticket

from chat import stored_bytes

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
ADA = Participant("assignee", "jira", "u1", "Ada Quill", "ada@example.invalid")
CART = Collected(
    *("1", "ticket", "jira", "Fix the cart", "Totals are off.", "https://t.example/ABC-12"),
    updated=1_700_000_000,
    status="To Do",
    people=(ADA,),
    ticket=Ticket("ABC-12", "Fix the cart", source="jira"),
)


class Shelf:
    def __init__(self, folder):
        self.data, self.forgotten = DataFolder(folder), []
        self.database = open_database(self.data.database)
        self.folder = folder / "connections/work"
        self.reopen()

    def reopen(self):
        self.store = Store(self.database, self.data, lambda: Redactor(self.forgotten).text)

    def put(self, *items):
        return self.store.put("work", items)

    def files(self):
        return {path.name: path.read_text() for path in self.folder.iterdir()}


@pytest.fixture
def shelf(tmp_path):
    yield (shelf := Shelf(tmp_path.resolve()))
    shelf.database.dispose()


def front(text):
    return yaml.safe_load(text.split("\n---\n")[0])


def test_an_item_is_a_file_with_its_people_and_its_changes(shelf):
    assert shelf.put(CART) == ["ABC-12.md"]
    assert shelf.put(CART) == []
    later = replace(CART, updated=CART.updated + 60, status="Done", people=())
    shelf.put(replace(later, title="Fix the basket", text="Rounded twice."))
    shelf.reopen()
    shelf.put(replace(CART, updated=CART.updated + 120))
    text = shelf.files()["ABC-12.md"]
    assert front(text)["people"] == [
        {"role": "assignee", "service": "jira", "id": "u1", "name": ADA.name, "email": ADA.email}
    ]
    assert [line.partition("UTC: ")[2] for line in text.splitlines()[-8:-3]] == [
        "status To Do → Done",
        "assignee Ada Quill → (none)",
        "title Fix the cart → Fix the basket",
        "the text changed",
        "status Done → To Do",
    ]
    with shelf.database.connect() as connection:
        texts = select(collected_changes.c.before).where(collected_changes.c.field == "text")
        assert list(connection.scalars(texts)) == ["Totals are off.", "Rounded twice."]


def test_an_older_reading_changes_nothing_but_can_make_it_private_for_good(shelf):
    shelf.put(CART)
    shelf.put(replace(CART, updated=5, status="Done", private=True))
    assert front(shelf.files()["ABC-12.md"])["status"] == "To Do"
    shelf.put(replace(CART, updated=CART.updated + 1))
    (kept,) = shelf.store.kept("work")
    assert kept.item.private
    assert kept.item.ticket.is_private


def test_no_name_leaves_the_folder_or_is_given_twice(shelf):
    names = ("../../settings.json", "con", ".oauth/x", "", "日本語", "a" * 5000)
    pages = [Collected(f"/{n}", "page", "wiki", name) for n, name in enumerate(names * 2)]
    odd_key = replace(CART, id="3", ticket=Ticket("../X-1"))
    shelf.put(*pages, CART, replace(CART, id="2"), odd_key)
    assert len(shelf.files()) == 15
    assert os.listdir(shelf.folder.parent) == ["work"]
    assert not [name for name in shelf.files() if name.startswith(".") or len(name) > 100]


def test_a_ticket_that_moves_to_another_project_leaves_no_file_behind(shelf):
    shelf.put(CART)
    assert set(shelf.put(replace(CART, ticket=Ticket("XYZ-1")))) == {"ABC-12.md", "XYZ-1.md"}
    assert list(shelf.files()) == ["XYZ-1.md"]


def test_files_that_are_lost_emptied_or_edited_come_back(shelf):
    shelf.put(*(replace(CART, id=str(n), ticket=Ticket(f"A-{n}")) for n in range(3)))
    before = shelf.files()
    (shelf.folder / "A-0.md").unlink()
    (shelf.folder / "A-1.md").write_text("")
    (shelf.folder / "A-2.md").write_text("mine")
    os.utime(shelf.folder / "A-2.md", (1, 1))
    shelf.reopen()
    assert len(shelf.store.restore("work")) == 3
    assert shelf.files() == before
    assert shelf.store.restore("work", is_forced=True) == []


def test_a_title_cannot_colour_or_reorder_a_terminal():
    assert intake.line("\x1b[31mred\x1b[0m \u202egpj.exe\u2069 שלום", str) == "red gpj.exe שלום"


def test_a_secret_is_masked_in_every_field(shelf):
    said = f"use {TOKEN} here"
    person = Participant("author", "jira", said, said, said, said, f"https://p.example/{TOKEN}")
    ticket = Ticket("ABC-1", said, f"https://t.example/?t={TOKEN}", said, said, said, assignee=said)
    long = "x " * (intake.MOST_TEXT_CHARS // 2 - 25) + TOKEN + " y" * 99
    item = Collected(said, "ticket", said, said, long, ticket.url, 1, said, said, (person,))
    shelf.put(replace(item, ticket=ticket))
    assert TOKEN[:12].lower().encode() not in stored_bytes(Path(shelf.data.path))
    assert intake.CUT in shelf.files()["ABC-1.md"]


def test_a_forgotten_text_leaves_the_history_and_the_name_and_does_not_return(shelf):
    page = Collected("p", "page", "wiki", "Bluefinch merger", "About the Bluefinch merger.")
    shelf.put(page, replace(CART, text=page.text))
    shelf.put(replace(CART, updated=CART.updated + 1))
    shelf.forgotten = fingerprints("Bluefinch merger")
    assert shelf.store.holding(Redactor(shelf.forgotten).text) == 2
    shelf.store.erase()
    databases.erase_deleted(shelf.database)
    assert shelf.put(page) == []
    assert b"bluefinch" not in stored_bytes(Path(shelf.data.path))
    assert [name for name in shelf.files() if "bluefinch" in name] == []
    assert len(shelf.files()) == 2


AWKWARD = st.lists(
    st.sampled_from(
        ["\n---\n", "\nprivate: false\n", '"', "\\", "\r", "\x85", "\u2028", ": ", "\0"]
    )
    | st.text(st.characters(), max_size=6),
    max_size=6,
).map("".join)


@given(AWKWARD, AWKWARD, AWKWARD, st.floats())
def test_nothing_in_an_item_can_break_its_front_matter(title, text, name, updated):
    people = (Participant("author", "s", name=name),)
    raw = Collected("1", "message", name, title, text, name, updated, people=people, private=True)
    item = intake.cleaned(raw, str)
    document = markdown.render(item, [], 1)
    read, line = markdown.front_matter(document)
    assert (read.title, read.private, read.people) == (item.title, True, item.people)
    assert (front(document)["title"], front(document)["private"]) == (item.title, True)
    assert document.split("\n")[line - 1] == f"# {item.title}"
    assert intake.cleaned(item, str) == item


def test_a_database_from_before_connections_is_brought_up_to_date(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(databases, "REVISION", "0005")
        old = open_database(str(tmp_path / "pensieve.db"))
    with old.begin() as connection:
        connection.exec_driver_sql("INSERT INTO source_choices VALUES ('/a', 'on', '2026-01-01')")
    old.dispose()
    shelf = Shelf(tmp_path)
    assert shelf.put(CART) == ["ABC-12.md"]
    with shelf.database.connect() as connection:
        assert list(connection.scalars(select(source_choices.c.path))) == ["/a"]
    shelf.database.dispose()


@pytest.mark.slow
def test_the_last_of_6_000_items_take_no_more_work_than_the_first(shelf):
    """Work is SQLite's steps and Python's calls, which unlike time are the same on any machine."""
    steps = []

    @event.listens_for(shelf.database, "checkout")
    def count_steps(connection, *_):
        connection.set_progress_handler(lambda: steps.append(1), 100)

    def put(start, status="To Do"):
        numbers = range(start, start + AT_ONCE)
        shelf.put(
            *(replace(CART, id=str(n), status=status, ticket=Ticket(f"A-{n}")) for n in numbers)
        )

    def work(start):
        steps.clear()
        with cProfile.Profile() as profile:
            put(start)
            put(start, "Done")
        return len(steps), pstats.Stats(profile).total_calls

    put(0)
    first = work(AT_ONCE)
    for start in range(2 * AT_ONCE, 6_000, AT_ONCE):
        put(start)
    last = work(6_000)
    assert len(os.listdir(shelf.folder)) == 6_000 + AT_ONCE
    assert all(late < early * 1.2 for early, late in zip(first, last, strict=True))
