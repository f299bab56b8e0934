"""Documents in the index: limits, reasons, settings, and what a slow one may not hold up."""

import sys
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from pensieve.app.freshness import as_edited
from pensieve.app.indexing import backlog
from pensieve.app.views import Caller
from pensieve.sources.files.extraction import MOST_DOCUMENT_BYTES, MOST_UNPACKED_BYTES
from pensieve.sources.files.owners import owner_of

import faulty_worker
import iwork
from office import pdf, zipped
from support import ROOT, eventually, git, make_repo, write


@pytest.fixture
def attempts(home, monkeypatch):
    """Documents then crash or stall as their names say. This lists those that were tried."""
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tests"))
    monkeypatch.setattr(backlog, "parse_batch", faulty_worker.parse_badly)
    (home / "attempts").touch()
    return lambda: (home / "attempts").read_text().split()


def reasons(app, query, folder=None):
    return {hit.title: hit.unread for hit in app.search(query, folder).hits}


def test_a_bad_document_is_found_by_name_with_its_reason(app, home):
    files = {
        "tide scanned.pdf": pdf(""),
        "tide torn.docx": b"PK\3\4 and no more",
        "tide locked.odt": zipped({"META-INF/manifest.xml": "encryption-data"}),
        "tide good.pdf": pdf("words"),
    }
    folder = write(home / "f", files)
    with open(folder / "tide vast.pdf", "wb") as file:
        file.truncate(MOST_DOCUMENT_BYTES + 1)
    with ZipFile(folder / "tide bomb.xlsx", "w", ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", "")
        archive.filelist[0].file_size = MOST_UNPACKED_BYTES + 1
    assert reasons(app, "tide", folder) == {
        "tide scanned.pdf": "no text (scanned or empty)",
        "tide torn.docx": "damaged, or in another format",
        "tide locked.odt": "encrypted",
        "tide good.pdf": None,
        "tide vast.pdf": "too large",
        "tide bomb.xlsx": "too large",
    }
    assert app.source(folder).skipped == {"no_text": 1, "damaged": 1, "encrypted": 1, "huge": 2}


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_a_document_that_needs_too_much_memory_is_given_up(app, home):
    spaces = b"\xfe\x01\x00" * 2_000_000  # In Snappy, each three bytes here repeat a byte 64 times.
    block = iwork.varint(1 + len(spaces) // 3 * 64) + b"\0 " + spaces
    archive = (b"\0" + len(block).to_bytes(3, "little") + block) * 12
    folder = write(home / "f", {"swollen.pages": zipped({"a.iwa": archive}), "b.pdf": pdf("word")})
    assert "memory" in reasons(app, "swollen", folder)["swollen.pages"]
    assert app.titles("word", folder) == ["b.pdf"]


def test_a_crash_costs_one_document_until_it_changes(attempts, app, home):
    folder = write(home / "f", {"crash.pdf": pdf("word"), "sound.pdf": pdf("word")})
    assert app.titles("word", folder) == ["sound.pdf"]
    app.restart()
    assert "crashed" in reasons(app, "crash", folder)["crash.pdf"]
    assert (app.source(folder).skipped, attempts().count("crash.pdf")) == ({"failed": 1}, 2)
    write(folder, {"crash.pdf": pdf("another")})
    app.search("word", folder)
    assert attempts().count("crash.pdf") == 4


def test_a_worker_that_is_killed_once_costs_no_document(attempts, app, home):
    assert app.titles("word", write(home / "f", {"unlucky.pdf": pdf("word")})) == ["unlucky.pdf"]


@pytest.mark.slow
def test_a_hang_costs_one_document(attempts, app, home, monkeypatch):
    monkeypatch.setattr("pensieve.app.indexing.indexer.MOST_SECONDS", 10)
    app.restart()
    folder = write(home / "f", {"slow.pdf": pdf("word"), "sound.pdf": pdf("word")})
    assert app.titles("word", folder) == ["sound.pdf"]
    assert "time" in reasons(app, "slow", folder)["slow.pdf"]


@pytest.mark.slow
def test_nothing_waits_behind_a_slow_document(attempts, app, home):
    app.search("before", folder := write(home / "f", {"a.py": "before"}))
    write(folder, {"slow.pdf": pdf("eventual")})
    eventually(attempts)
    write(folder, {"a.py": "after"})
    results = app.search("after")
    assert [(hit.title, hit.edited) for hit in results.hits] == [("a.py", False)]
    assert results.indexing.total == 1
    assert reasons(app, "slow") == {"slow.pdf": "not read yet"}

    app.restart()
    (home / "go").touch()
    assert app.titles("eventual", folder) == ["slow.pdf"]
    assert app.source(folder).skipped == {}


@pytest.mark.slow
def test_a_document_that_changes_or_goes_while_it_is_read(attempts, app, home):
    (home / "go").touch()
    folder = write(home / "f", {"slow.pdf": pdf("first")})
    app.search("first", folder)
    (home / "go").unlink()
    write(folder, {"slow.pdf": pdf("second"), "slow_twin.pdf": pdf("second")})
    assert [(hit.locator, hit.edited) for hit in app.search("first").hits] == [("page 1", True)]
    write(folder, {"slow.pdf": pdf("third")})
    (folder / "slow_twin.pdf").unlink()
    app.search("first")
    (home / "go").touch()
    found = [app.titles(word, folder) for word in ("first", "second", "twin", "third")]
    assert found == [[], [], [], ["slow.pdf"]]


@pytest.mark.slow
def test_workers_that_cannot_run_blame_no_document(attempts, app, home, monkeypatch):
    monkeypatch.delenv("PYTHONPATH")
    folder = write(home / "f", {"a.pdf": pdf("word")})
    assert "Documents cannot be read" in app.search("word", folder).notes[0]
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tests"))
    assert eventually(lambda: app.titles("word", folder)) == ["a.pdf"]


def test_an_edited_document_keeps_the_line_of_its_extracted_text(app, home):
    folder = write(home / "f", {"a.html": "<head>\n\n\n</head>\n<p>one</p>\n<p>two</p>\n"})
    (hit,) = app.search("two", folder).hits
    assert (hit.line, as_edited(hit).line, as_edited(hit).edited) == (2, 2, True)


def test_a_worktree_shares_the_documents_that_it_has_not_changed(attempts, app, home):
    repo = make_repo(home / "r", {"same.pdf": pdf("word"), "other.pdf": pdf("old")})
    git(repo, "worktree", "add", "-q", tree := home / "w")
    write(tree, {"other.pdf": pdf("word")})
    assert sorted(app.paths("word", tree)) == [tree / "other.pdf", tree / "same.pdf"]
    assert sorted(attempts()) == ["other.pdf", "other.pdf", "same.pdf"]


def test_html_is_code_in_a_repo_or_a_template(app, home):
    page = "<div class=wrapper>word</div><script>if (a) {{}}</script>"
    files = {"page.html": page, "form.html": "word {% if x %}", "templates/base.html": page}
    kinds = [
        {hit.title: hit.kind for hit in app.search("word", folder).hits}
        for folder in (write(home / "f", files), make_repo(home / "r", files))
    ]
    assert kinds == [
        dict.fromkeys(files, "code") | {"page.html": "doc"},
        dict.fromkeys(files, "code"),
    ]


def test_a_key_file_is_read_only_if_it_is_a_keynote_talk(app, home):
    talk = iwork.keynote("word")
    files = {"talk.key": talk, "server.key": "word", "Emergency Kit.key": talk}
    assert app.titles("word", folder := write(home / "f", files)) == ["talk.key"]
    assert app.source(folder).skipped == {"secret": 2}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1251", "koi8-r"])
@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_text_in_another_encoding(shared_app, tmp_path, encoding, ending):
    lines = ["Отчёт о состоянии гавани за прошлый год.", "Старый маяк выдержал зимние шторма."]
    write(tmp_path, {"a.txt": ending.join(lines).encode(encoding)})
    (hit,) = shared_app.search("маяк", tmp_path).hits
    assert (hit.line, hit.snippet, hit.author) == (2, lines[1], owner_of(hit.path))


def test_a_stray_nul_does_not_make_a_table_binary(app, home):
    row = "site,note\nlighthouse,painted\0\n"
    folder = write(home / "f", {"a.csv": row, "b.csv": row + "\1", "c.csv": row + "\0" * 9})
    assert app.titles("painted", folder) == ["a.csv"]
    assert app.source(folder).skipped == {"binary": 2}


def test_a_data_file_may_be_one_long_line(app, home):
    assert app.titles("word", write(home / "f", {"a.json": '["word", 1],' * 999})) == ["a.json"]


def test_the_settings_decide_how_much_is_read(app, home):
    book = pdf(*(f"Filler on page number {n} of a book" for n in range(60)), "epilogue")
    folder = write(home / "f", {"book.pdf": book, "note.md": "short", "a.py": "code"})

    def lengths():
        found = app.inner.inventory.holdings().document_lengths
        return [(each.fewest, each.most, each.documents) for each in found.bands], found.cut

    app.configure(chunk_chars=200, max_chunks=2)
    assert (app.titles("filler", folder), app.titles("epilogue", folder)) == (["book.pdf"], [])
    assert (app.source(folder).truncated, lengths()) == (1, ([(1, 1, 1), (2, 2, 0)], 1))
    app.configure(chunk_chars=1000, max_chunks=0)
    assert [hit.locator for hit in app.search("epilogue", folder).hits] == ["page 61"]
    assert lengths() == ([(1, 1, 1), (2, 3, 1)], 0)
    app.configure(file_types={"pdf": {"index": "name"}})
    assert (app.titles("filler", folder), reasons(app, "book", folder)) == ([], {"book.pdf": None})
    app.configure(file_types={"pdf": {"index": "off"}})
    assert app.titles("book", folder) == []


def test_forgotten_text_is_left_out_of_documents(app, home):
    folder = write(home / "f", {"a.pdf": pdf("the code is zqxjkvbw-4471", "sequel")})
    app.search("sequel", folder)
    app.inner.forgetting.text("zqxjkvbw-4471")
    (hit,) = app.search("sequel", folder).hits
    assert hit.locator == "page 2"
    assert "zqxjkvbw" not in app.inner.reader.read(hit.path, Caller("all")).text
