"""Importing and exporting a folder, against the real store."""

import os
import shutil
from dataclasses import asdict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pensieve.client.pages import exporting
from pensieve.client.pages.encoding import decoded, encoded
from pensieve.client.pages.exporting import export_folder
from pensieve.client.pages.importing import import_folder
from pensieve.core.access import OWNER
from pensieve.memory.records import Edit, PageFile
from pensieve.memory.text.titles import key_of, title_problem


class Folders:
    def __init__(self, commons):
        self.reader, self.writer = commons.memory.reader(OWNER), commons.memory.writer(OWNER, "me")

    def take(self, folder, encoding=None, **options):
        def send(pages):
            outcomes = self.writer.import_pages([PageFile(**each) for each in pages], **options)
            return list(map(asdict, outcomes))

        return import_folder(str(folder), send, encoding, lambda *_: None)

    def give(self, folder, force=False):
        def fetch(after):
            return asdict(self.reader.export(after, 3))

        return export_folder(str(folder), fetch, force, lambda *_: None)


@pytest.fixture
def wiki(commons):
    return Folders(commons)


def fill(folder, files):
    for path, data in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data if isinstance(data, bytes) else data.encode())
    return folder


def files_in(folder):
    return {
        each.relative_to(folder).as_posix(): each.read_bytes() for each in folder.rglob("[!.]*.*")
    }


def titles_read_from(folder):
    read = {}

    def send(pages):
        read.update((each["title"], each["content"]) for each in pages)
        return [{"state": "created"}] * len(pages)

    assert import_folder(str(folder), send, None, lambda *_: None)["skipped"] == []
    return read


def test_a_vault_comes_back_byte_for_byte(wiki, tmp_path):
    text = "---\ntype: topic\n---\n# Café\nA naïve “price”: £5, see [[projects/Plan]]\n"
    vault = fill(
        tmp_path / "vault",
        {
            "Plain.md": text,
            "Windows.MD": text.replace("\n", "\r\n").encode("utf-8-sig"),
            "Wide.md": text.encode("utf-16"),
            "Western.md": text.encode("cp1252"),
            "Incident: why?.markdown": "No last line end",
            "Cafe\u0301.md": "Spelt as on a Mac",
            "Notes.md": "At the top",
            "projects/Plan.md": "The plan",
            "projects/notes.md": "Another",
            "projects/index.md": "Only the top one is a catalogue",
        },
    )
    os.utime(vault / "Plain.md", (1e9, 1e9))
    report = wiki.take(vault)
    assert (report["created"], report["skipped"]) == (10, [])
    assert report["retitled"] == [{"path": "projects/notes.md", "title": "notes (projects)"}]
    assert report["guessed"] == [{"path": "Western.md", "encoding": "cp1252"}]
    for title in ("Plain", "Windows", "Wide", "Western"):
        page = wiki.reader.read(title)
        assert (page.kind, page.content.replace("\r", "")) == ("topic", text)
    assert wiki.reader.read("Plan").inbound == 4
    assert wiki.reader.read("Café").rev == 1
    assert wiki.reader.read("Plain").updated_at == "2001-09-09T01:46:40Z"

    assert wiki.give(out := tmp_path / "out")["written"] == 10
    assert files_in(out) == files_in(vault)
    assert (out / "Plain.md").stat().st_mtime == 1e9
    assert [wiki.take(each)["unchanged"] for each in (vault, out)] == [10, 10]
    assert wiki.give(out)["unchanged"] == 10


@pytest.mark.slow
def test_whatever_is_skipped_is_named_with_its_reason(wiki, tmp_path):
    reasons = {
        ".obsidian": "hidden",
        "C# notes.md": "cannot contain '#'",
        "Empty.md": "blank",
        "Huge.md": "too large",
        "Link.md": "a link",
        "Picture.md": "text",
        "Typed.md": "Unknown type 'book'",
        "cat.png": "not a Markdown file",
        "index.md": "An index or a log",
        "log.md": "An index or a log",
    }
    files = {path: "text" for path in reasons if path not in (".obsidian", "Link.md")}
    files |= {"Empty.md": "\n", "Huge.md": "x" * 1_000_001, "Typed.md": "---\ntype: book\n---\nA"}
    files |= {"Picture.md": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256))}
    vault = fill(tmp_path / "vault", files | {".obsidian/a.md": "x", "Good.md": "text"})
    (vault / "Link.md").symlink_to(vault / "Good.md")
    report = wiki.take(vault)
    assert (report["created"], [each["path"] for each in report["skipped"]]) == (1, list(reasons))
    assert [each for each in report["skipped"] if reasons[each["path"]] not in each["reason"]] == []
    assert wiki.take(vault, any_type=True)["created"] == 1
    assert wiki.writer.edit("Typed", Edit(append="B"), "s").advice.missing_type


def test_neither_side_loses_what_is_newer(wiki, tmp_path):
    folder = fill(tmp_path / "notes", {f"{title}.md": "one" for title in "ABCD"})
    wiki.take(folder)
    wiki.writer.write("A", "newer in the wiki", "s", 1)
    wiki.writer.delete("C")
    wiki.writer.rename("D", "E")
    fill(folder, {"B.md": "newer in the folder"})

    report = wiki.take(folder)
    assert (report["updated"], report["created"]) == (["B"], 0)
    assert [each["path"] for each in report["skipped"]] == ["A.md", "C.md", "D.md"]
    assert wiki.reader.revision("B", 1).content == "one"

    fill(folder, {"B.md": "newer again"})
    report = wiki.give(folder)
    assert ([each["path"] for each in report["skipped"]], report["others"]) == (
        ["B.md"],
        ["C.md", "D.md"],
    )
    assert [(folder / f"{each}.md").read_text() for each in "AB"] == [
        "newer in the wiki",
        "newer again",
    ]
    assert wiki.give(folder, force=True)["written"] == 1
    assert wiki.take(folder, force=True)["created"] == 2


@pytest.mark.slow
def test_titles_that_are_no_file_names_come_back(wiki, tmp_path, monkeypatch):
    titles = ["界" * 200, "界" * 199, "index", "Log", "É", "é", "e\u0301", "a.md", "a.", "NUL"]
    for title in titles:
        wiki.writer.write(title, f"\ufeffAbout {title}", "s")
    expected = {title: f"\ufeffAbout {title}" for title in titles}
    assert len(wiki.give(tmp_path / "here")["renamed"]) == 2
    assert titles_read_from(tmp_path / "here") == expected

    # As a file system that folds case and accents would answer.
    monkeypatch.setattr(exporting.Path, "samefile", lambda *_: True)
    assert len(wiki.give(tmp_path / "folding")["renamed"]) == 4
    assert titles_read_from(tmp_path / "folding") == expected


@pytest.mark.slow
def test_an_export_stays_within_its_folder(wiki, tmp_path):
    paths = ["../a.md", "/a.md", ".git/a.md", "a/../../a.md", "a\\..\\a.md", "run.sh", "link/A.md"]
    files = [PageFile(f"P{at}", "text", path=path) for at, path in enumerate(paths)]
    assert [each.state for each in wiki.writer.import_pages(files)] == ["skipped"] * 6 + ["created"]
    (out := tmp_path / "out").mkdir()
    (elsewhere := tmp_path / "elsewhere").mkdir()
    (out / "link").symlink_to(elsewhere)
    wiki.give(out)
    assert ((out / "P6.md").read_text(), list(elsewhere.iterdir())) == ("text", [])


@pytest.mark.slow
def test_an_encoding_may_be_named(wiki, tmp_path):
    wiki.take(fill(tmp_path / "in", {"A.md": "Да".encode("koi8-r")}), "koi8-r")
    assert wiki.reader.read("A").content == "Да"


texts = st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1, max_size=8)


@given(texts, st.sampled_from([None, "utf-8-sig", "utf-16-be-sig", "cp1252", "rot13", "nothing"]))
def test_any_text_is_read_back_from_its_file(text, encoding):
    assert decoded(encoded(text, encoding))[0] == text


@settings(max_examples=40)
@given(st.dictionaries(texts.map(str.strip).filter(lambda t: not title_problem(t)), texts))
def test_any_wiki_is_read_back_from_its_export(tmp_path, pages):
    pages = dict({key_of(title): (title, text) for title, text in pages.items()}.values())
    shutil.rmtree(out := tmp_path / "out", ignore_errors=True)
    files = [asdict(PageFile(*each)) for each in pages.items()]
    batch = {"pages": files, "digests": {}, "next": None, "total": len(files)}
    export_folder(str(out), lambda _: batch, False, lambda *_: None)
    assert titles_read_from(out) == pages
