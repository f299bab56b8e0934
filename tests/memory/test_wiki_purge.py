"""A purge leaves nothing: in the history, in the database's files, or in the index."""

import pytest
from sqlalchemy import select

from pensieve.core.access import OWNER
from pensieve.core.database import is_sqlite
from pensieve.core.errors import InvalidRequestError, NotFoundError, PensieveError
from pensieve.core.schema import metadata
from pensieve.memory.errors import StaleRevisionError
from pensieve.memory.recall.records import Question
from pensieve.memory.records import Edit
from pensieve.memory.store import purging

pytestmark = pytest.mark.slow

SECRET = "zqhunterwombat77"


def traces(commons, tmp_path, text=SECRET):
    with commons.database.connect() as connection:
        tables = [each for each in metadata.tables.values() if each.name.startswith("wiki")]
        rows = [row for table in tables for row in connection.execute(select(table))]
    files = [each for each in tmp_path.rglob("*") if each.is_file()]
    return [row for row in rows if text in str(row).lower()] + [
        each.name for each in files if text.encode() in each.read_bytes().lower()
    ]


def test_a_purged_page_is_gone_from_everywhere(commons, tmp_path):
    reader, writer = commons.memory.reader(OWNER), commons.memory.writer(OWNER, "pi")
    writer.write("Kept", "---\ntype: topic\n---\nA quokka.", "s")
    writer.write(f"Key {SECRET}", f"It is {SECRET}. [[Kept]]", SECRET)
    assert reader.recall(Question(SECRET)).passages
    writer.write(f"Key {SECRET}", "Gone now. [[Kept]]", "s", 1)
    purger = commons.memory.purger(OWNER)
    assert purger.purge(f"key {SECRET}", dry_run=True).revisions == 2
    assert traces(commons, tmp_path)

    purger.purge(f"key {SECRET}")
    assert traces(commons, tmp_path) == []
    with pytest.raises(NotFoundError):
        writer.restore(f"Key {SECRET}")
    assert (reader.read("Kept").inbound, reader.overview().types) == (0, {"topic": 1})
    assert [each.title for each in reader.recall(Question("quokka")).passages] == ["Kept"]


def test_a_purged_text_is_masked_in_every_revision(commons, tmp_path):
    reader, writer = commons.memory.reader(OWNER), commons.memory.writer(OWNER, "pi")
    # No stored difference has the whole text, which only two of them make up together.
    for rev, text in enumerate([SECRET, f"{SECRET[:8]}-", "nothing"]):
        writer.write("Past", f"a {text} b", "s", rev)
    writer.write("Present", f"[[{SECRET}]] and {SECRET.upper()}", f"Added {SECRET}")
    writer.write(f"On {SECRET}", "text", "s")
    writer.write("Deleted", SECRET, "s")
    writer.delete("Deleted")
    writer.write("Clean", "text", "s")
    purger = commons.memory.purger(OWNER)
    assert purger.purge_text(SECRET, "Past", dry_run=True).pages == ("Past",)
    with pytest.raises(InvalidRequestError, match="from 6"):
        purger.purge_text("text")

    purged = purger.purge_text(SECRET)
    assert (purged.pages, purged.revisions) == (("Deleted", "On [forgotten]", "Past", "Present"), 5)
    assert traces(commons, tmp_path) == []
    texts = [reader.revision("Past", rev).content for rev in (1, 2, 3)]
    assert texts == ["a [forgotten] b", f"a {SECRET[:8]}- b", "a nothing b"]
    assert reader.read("On (forgotten)").content == "text"
    assert [each.title for each in reader.pages(deleted=True).pages] == ["Deleted"]
    assert (reader.read("Clean").rev, reader.stats().pages) == (1, 4)
    with pytest.raises(StaleRevisionError):
        writer.write("Present", f"An open editor's {SECRET}", "s", 1)
    assert writer.edit("Present", Edit(append="More"), "s").rev == 3


def test_a_purge_that_was_cut_short_is_finished_at_the_next_start(commons, tmp_path, monkeypatch):
    if not is_sqlite(commons.database):
        pytest.skip("PostgreSQL's files are not in this folder")

    def fail(_):
        raise PensieveError("Killed.")

    commons.memory.writer(OWNER, "pi").write("Key", SECRET, "s")
    with monkeypatch.context() as patch:
        patch.setattr(purging, "erase_deleted", fail)
        with pytest.raises(PensieveError):
            commons.memory.purger(OWNER).purge("Key")
    assert traces(commons, tmp_path)
    commons.wiki.start()
    assert traces(commons, tmp_path) == []


def test_forgetting_a_text_reaches_the_wiki(cli):
    cli.json("memory", "write", "Key", stdin=f"It is {SECRET}.")
    cli.json("memory", "edit", "Key", "--old", SECRET, "--new", "rotated")
    assert cli.json("forget", "--text", SECRET, "--dry-run")["pages"] == ["Key"]
    assert "1 wiki page" in cli.run("forget", "--text", SECRET).stdout
    assert cli.run("memory", "read", "Key", "--rev", 1).stdout == "It is [forgotten]."
    files = [each for each in cli.data.rglob("*") if each.is_file()]
    assert [each for each in files if SECRET.encode() in each.read_bytes()] == []
