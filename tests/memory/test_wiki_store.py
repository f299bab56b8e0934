"""The wiki in its database, on SQLite and on PostgreSQL."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from sqlalchemy import func, select

from pensieve.core.access import OWNER, Principal, Right
from pensieve.core.changes import changed_since
from pensieve.core.errors import (
    ConflictError,
    InvalidRequestError,
    MissingScopeError,
    NotFoundError,
    TooLargeError,
)
from pensieve.core.schema.wiki import revisions
from pensieve.memory.errors import StaleRevisionError
from pensieve.memory.records import Advice, Edge, Edit, Link, Node
from pensieve.memory.store import advice, history, saving, writing
from pensieve.memory.text import markdown, undo


def typed(body, type="topic"):
    return f"---\ntype: {type}\n---\n{body}\n"


@pytest.fixture
def reader(commons):
    return commons.memory.reader(OWNER)


@pytest.fixture
def writer(commons):
    return commons.memory.writer(OWNER, "pi")


def test_a_page_is_read_as_it_was_written(reader, writer):
    content = (
        "---\ntype: runbook\ntags: [a, b]\nconfidence: high\n---\n# Deploy\r\n\n## Steps\nGo. "
    )
    written = writer.write("  Deploy ", content, "First")
    assert (written.title, written.rev, written.created) == ("Deploy", 1, True)
    page = reader.read("DEPLOY", visit=False)
    assert (page.title, page.content, page.kind, page.rev) == ("Deploy", content, "runbook", 1)
    assert (page.tags, page.confidence, page.sections) == (("a", "b"), "high", ("Steps",))
    assert reader.read("Deploy", "steps").content == "## Steps\nGo. "
    [revision] = reader.history("Deploy")
    assert (revision.author, revision.via, revision.summary) == ("pi", "owner", "First")


@pytest.mark.slow
def test_only_ascii_case_is_folded(reader, writer):
    for title in ("Éclair", "éclair", "100%_a", "100x_a"):
        writer.write(title, title, "s")
    assert reader.read("éCLAIR").content == "éclair"
    assert [page.title for page in reader.pages(prefix="100%").pages] == ["100%_a"]


def test_a_stale_revision_is_refused_and_names_the_current_one(reader, writer):
    writer.write("A", "one", "s")
    writer.write("a", "two", "s", 1)
    for stale in (None, 0, 1, 3, 2**70, -1):
        with pytest.raises(StaleRevisionError, match="revision 2") as refusal:
            writer.write("A", "three", "s", stale)
        assert refusal.value.current == 2
    with pytest.raises(StaleRevisionError, match="no page"):
        writer.write("B", "text", "s", 4)
    same = writer.write("A", "two", "s", 2)
    assert (same.title, same.rev, same.changed) == ("A", 2, False)
    assert (reader.read("A").content, len(reader.history())) == ("two", 2)


def test_bad_input_is_refused_with_its_reason(reader, writer):
    for title, content, summary, reason in [
        ("a/b", "x", "s", "cannot contain '/'"),
        ("a\0", "x", "s", "cannot contain"),
        ("a\ud800", "x", "s", "cannot contain"),
        (".a", "x", "s", "dot"),
        (" ", "x", "s", "from 1 to 200"),
        ("é" * 201, "x", "s", "from 1 to 200"),
        ("A", " \n", "s", "blank"),
        ("A", "x\0", "s", "is text"),
        ("A", "x\udc80", "s", "is text"),
        ("A", "x", " \0", "summary"),
        ("A", typed("x", "book"), "s", "Unknown type 'book'. Use one of: topic"),
    ]:
        with pytest.raises(InvalidRequestError, match=reason):
            writer.write(title, content, summary)
    with pytest.raises(TooLargeError, match="1,000,002 bytes"):
        writer.write("A", "é" * 500_001, "s")
    for title in ("a\0", "\ud800", "", "x" * 9000):
        with pytest.raises(NotFoundError):
            reader.read(title)
    assert reader.stats().revisions == 0
    assert writer.write("𝔘" * 200, "x" * 1_000_000, "a\0b").rev == 1


@pytest.mark.slow
def test_each_operation_needs_its_right(commons):
    def asker(*rights):
        return Principal("id", "name", frozenset(rights))

    with pytest.raises(MissingScopeError, match="memory:read"):
        commons.memory.reader(asker(Right.MEMORY_WRITE))
    with pytest.raises(MissingScopeError, match="memory:write"):
        commons.memory.writer(asker(Right.MEMORY_READ), "x")
    with pytest.raises(MissingScopeError, match="admin"):
        commons.memory.purger(asker(Right.MEMORY_READ, Right.MEMORY_WRITE))


@pytest.mark.slow
def test_a_dangling_link_resolves_when_its_page_is_written(reader, writer):
    assert writer.write("A", "[[b]] [[B|again]] [[A]]", "s").advice.dangling == ("b",)
    assert reader.read("A").links == (Link("b", False), Link("A", True))
    writer.write("B", "text", "s")
    assert reader.read("A").links[0] == Link("B", True)
    assert (reader.read("B").backlinks, reader.read("B").inbound) == (("A",), 1)
    writer.write("A", "no links", "s", 1)
    assert (reader.read("B").backlinks, reader.read("B").inbound) == ((), 0)


def test_advice_names_unlinked_mentions_both_ways(writer):
    writer.write("Rate limiter", typed("Uses the token\nbucket."), "s")
    writer.write("Linked already", typed("[[Token bucket]] is a token bucket."), "s")
    writer.write("In code", typed("`token bucket`, and a token bucketful"), "s")
    writer.write("Untyped", "The token bucket.", "s")
    writer.write("Day", typed("The token bucket.", "journal"), "s")
    body = "The RATE LIMITER, untyped, on a day. [[Linked already]] linked already. [[Nowhere]]"
    assert writer.write("Token bucket", body, "s").advice == Advice(
        ("Nowhere",), True, ("Rate limiter",), ("Rate limiter",)
    )


@pytest.mark.slow
def test_advice_that_fails_does_not_fail_the_write(reader, writer, monkeypatch):
    monkeypatch.setattr(advice, "_mentions", None)
    assert writer.write("A", "text", "s").advice == Advice(missing_type=True)
    assert reader.read("A").rev == 1


@pytest.mark.slow
def test_many_writers_append_to_one_page_and_none_is_lost(commons, reader, writer):
    writer.write("Log", "## Lines\n\n## End\n", "s")

    def append(number):
        edit = Edit(section="Lines", append=f"- line {number}")
        return commons.memory.writer(OWNER, f"w{number % 16}").edit("Log", edit, "s").rev

    with ThreadPoolExecutor(16) as pool:
        revs = list(pool.map(append, range(48)))
    assert sorted(revs) == list(range(2, 50))
    lines = reader.read("Log", "Lines").content.strip().splitlines()[2:]
    assert lines == [f"- line {revs.index(rev)}" for rev in range(2, 50)]


@pytest.mark.slow
def test_of_many_creators_one_wins(writer):
    def create(number):
        try:
            return writer.write("New" if number % 2 else "NEW", f"{number}", "s").rev
        except StaleRevisionError:
            return None

    with ThreadPoolExecutor(8) as pool:
        assert [rev for rev in pool.map(create, range(8)) if rev] == [1]


@pytest.mark.slow
def test_every_revision_is_rebuilt(reader, writer, monkeypatch):
    for module in (undo, history):
        monkeypatch.setattr(module, "WHOLE_EVERY", 4)
    texts = ["aaa", "aaaa", "a", "b𝔘a", "b𝔘ab𝔘a", "x", "x\r\n", "ax\r\n", "aaa", "z"]
    for rev, text in enumerate(texts):
        writer.write("A", text, "s", rev)
    versions = [reader.revision("A", rev) for rev in range(1, 11)]
    assert [each.content for each in versions] == texts
    assert [each.previous for each in versions] == ["", *texts[:-1]]
    for missing in (0, 11, 2**70):
        with pytest.raises(NotFoundError, match="revisions 1 to 10"):
            reader.revision("A", missing)
    assert writer.restore("A", 4).rev == 11
    assert reader.read("A").content == texts[3]


@pytest.mark.slow
def test_appends_keep_no_copy_of_the_page(database, writer):
    writer.write("Log", "## Lines\n" + "- old\n" * 2000 + "## End\n", "s")
    for number in range(10):
        writer.edit("Log", Edit(section="Lines", append=f"- {number}"), "s")
    with database.connect() as connection:
        assert connection.scalar(select(func.sum(func.length(revisions.c.undo_middle)))) == 0


def test_rename_rewrites_links_and_keeps_history(reader, writer):
    writer.write("Old", "# Old\nSee [[old#Top]].", "First")
    writer.write("Fan", "[[OLD|alias]] `[[Old]]` [[Old.md]] [[Older]]", "s")
    writer.write("Early", "[[New]]", "s")
    with pytest.raises(ConflictError, match="already a page 'Fan'"):
        writer.rename("Old", "fan")
    with pytest.raises(StaleRevisionError):
        writer.rename("Old", "New", 7)
    assert writer.rename("old", "New").relinked == ("Fan",)
    assert reader.read("Fan").content == "[[New|alias]] `[[Old]]` [[New.md]] [[Older]]"
    page = reader.read("New")
    assert (page.content, page.rev) == ("# New\nSee [[New#Top]].", 2)
    assert (page.backlinks, page.inbound) == (("Early", "Fan"), 2)
    assert [each.summary for each in reader.history("New")] == ["Renamed Old to New", "First"]
    with pytest.raises(NotFoundError):
        reader.read("Old")
    assert writer.rename("New", "NEW").relinked == ("Early", "Fan")
    assert reader.read("new").inbound == 2


def test_a_deleted_page_can_be_restored(reader, writer):
    writer.write("A", typed("[[B]]"), "s")
    writer.write("B", "[[A]]", "s")
    assert writer.delete("A").rev == 2
    assert (reader.read("B").links, reader.read("B").inbound) == ((Link("A", False),), 0)
    assert [each.title for each in reader.pages(deleted=True).pages] == ["A"]
    assert reader.overview().types == {"untyped": 1}
    assert [(e.action, e.deleted) for e in reader.history("A", limit=1)] == [("delete", True)]
    with pytest.raises(NotFoundError):
        writer.edit("A", Edit(append="x"), "s")
    assert writer.restore("A").rev == 3
    assert (reader.read("A").content, reader.read("A").inbound) == (typed("[[B]]"), 1)
    assert reader.read("B").backlinks == ("A",)
    with pytest.raises(InvalidRequestError, match="not deleted"):
        writer.restore("A")


@pytest.mark.slow
def test_a_deleted_title_is_free_and_its_history_goes_on(reader, writer):
    writer.write("A", "one", "s")
    writer.delete("A")
    with pytest.raises(StaleRevisionError):
        writer.write("A", "two", "s", 1)
    again = writer.write("a", "two", "s")
    assert (again.title, again.rev, again.created) == ("a", 3, True)
    assert reader.revision("A", 1).content == "one"
    writer.delete("A")
    writer.write("B", "other", "s")
    writer.rename("B", "A")
    assert (reader.read("A").content, reader.pages(deleted=True).total) == ("other", 1)


@pytest.mark.slow
def test_reading_is_a_visit_unless_asked_otherwise(commons, reader, writer):
    writer.write("A", "text", "s")
    writer.write("B", "text", "s")
    assert reader.read("A", visit=False).visited_at is None
    assert reader.read("A").visited_at
    commons.wiki.stop()
    visits = [(each.title, bool(each.visited_at)) for each in reader.pages(order="visited").pages]
    assert visits == [("A", True), ("B", False)]


@pytest.mark.slow
def test_the_map_the_graph_and_the_lists(reader, writer):
    writer.write("Hub", typed("[[Far]] [[Nowhere]]", "entity"), "s")
    writer.write("Far", typed("[[Farther]]"), "s")
    writer.write("Farther", "text", "s")
    for day in ("2026-01-02", "2026-01-03", "notes"):
        writer.write(f"Journal {day}", typed("[[Hub]]", "journal"), "s")
    overview = reader.overview()
    assert overview.types == {"topic": 1, "entity": 1, "journal": 3, "untyped": 1}
    assert (overview.pages, overview.most_linked[0].title) == (6, "Hub")
    assert [each.title for each in overview.latest] == ["Farther", "Far", "Hub"]
    stats = reader.stats()
    assert (stats.links, stats.dangling, stats.orphans, stats.revisions) == (6, 1, 0, 6)

    whole = reader.graph()
    assert (len(whole.nodes), len(whole.links), whole.truncated) == (7, 6, False)
    assert Node("Nowhere", None, 0, exists=False) in whole.nodes
    near = reader.graph("Farther")
    assert ([each.title for each in near.nodes], near.links) == (
        ["Farther", "Far"],
        (Edge("Far", "Farther"),),
    )
    assert len(reader.graph("Farther", depth=2).nodes) == 3
    assert (len(reader.graph(limit=2).nodes), reader.graph(limit=2).truncated) == (2, True)

    assert [each.title[8:] for each in reader.journal().pages] == ["2026-01-03", "2026-01-02"]
    assert [each.title[8:] for each in reader.journal(before="2026-01-03").pages] == ["2026-01-02"]
    listing = reader.pages(order="title", limit=2, offset=1)
    assert ([each.title for each in listing.pages], listing.total) == (["Farther", "Hub"], 6)
    assert [each.title for each in reader.pages(type="untyped").pages] == ["Farther"]
    first = reader.history(limit=4)
    assert [each.title for each in reader.history(before=first[-1].id)] == ["Far", "Hub"]


@pytest.mark.slow
def test_the_feed_follows_each_change(commons, database, writer):
    def loaded():
        with database.connect() as connection:
            keys = [each.key for each in changed_since(connection, "pages", 0, 100)]
        return list(commons.wiki.feed.load(keys).values())

    writer.write("A", "---\r\ntype: topic\r\n---\r\nLead\r\n## One\r\n### Two\r\n[[B]]", "s")
    writer.rename("A", "C")
    [(item, _)] = loaded()
    assert (item.id, item.marks) == ("page:C", ((4, ""), (5, "One"), (6, "One › Two")))
    assert {"type:topic", "rev:2", "link:B"} <= set(item.facets)
    writer.delete("C")
    assert loaded() == []


@pytest.mark.parametrize("is_raced", [False, True])
def test_others_write_while_a_long_page_is_parsed(reader, writer, monkeypatch, is_raced):
    content = "line\n" * 50_000
    writer.write("Long", content, "s")
    edited, parses = writing.edited, []

    def meanwhile(*arguments):
        parses.append(arguments)
        if len(parses) == 1:
            other = ("Long", f"Theirs\n{content}", "s", 1) if is_raced else ("Other", "x", "s")
            pool.submit(writer.write, *other).result(20)
        return edited(*arguments)

    monkeypatch.setattr(writing, "edited", meanwhile)
    with ThreadPoolExecutor(1) as pool:
        writer.edit("Long", Edit(append="Mine"), "s")
    assert reader.read("Long").content == "Theirs\n" * is_raced + f"{content}\nMine\n"
    assert len(parses) == 1 + is_raced


def test_renaming_restoring_and_purging_parse_with_the_lock_let_go(commons, writer, monkeypatch):
    for title in ("Hub", "One", "Two"):
        writer.write(title, typed(f"# {title}\n\nSee [[Hub]], says pelican-4471."), "First")
    writer.write("One", typed("See [[Hub]]."), "Second", 1)
    is_locked, parsed, lock, stretches = [], [], saving.writing, markdown._stretches
    writing_thread = threading.get_ident()

    def noting_parse(text):
        # The index reads changed pages on a thread of its own, which holds no lock.
        if threading.get_ident() == writing_thread:
            parsed.append(bool(is_locked))
        return stretches(text)

    @contextmanager
    def noting_lock(database):
        with lock(database) as connection:
            is_locked.append(True)
            yield connection
            is_locked.clear()

    monkeypatch.setattr(saving, "writing", noting_lock)
    monkeypatch.setattr(markdown, "_stretches", noting_parse)
    for change in (
        lambda: writer.rename("Hub", "Centre"),
        lambda: writer.restore("One", 1),
        lambda: commons.wiki.purger("pi").purge_text("pelican-4471"),
    ):
        parsed.clear()
        change()
        assert set(parsed) == {False}


def test_a_rename_keeps_what_was_written_while_it_was_planned(reader, writer, monkeypatch):
    for title in ("Hub", "One"):
        writer.write(title, typed("See [[Hub]]."), "First")

    def locked(database):
        monkeypatch.undo()
        writer.write("One", typed("Do see [[Hub]]."), "Second", 1)
        writer.write("Two", typed("Also [[Hub]]."), "First")
        return saving.locked(database)

    monkeypatch.setattr(writing, "locked", locked)
    writer.rename("Hub", "Centre")
    texts = [reader.read(title).content for title in ("One", "Two")]
    assert texts == [typed("Do see [[Centre]]."), typed("Also [[Centre]].")]
