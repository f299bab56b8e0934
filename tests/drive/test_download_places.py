"""Where a listing's files may go on a disk."""

import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pensieve.client.transfer import placing
from pensieve.client.transfer.remote import RemoteFile
from pensieve.core.drive_paths import file_path
from pensieve.core.errors import InvalidRequestError

from support import write

PIECES = ["/", "/", ".", "..", "\\", "a", "A", " ", "\0", "C:", "~", "é", "\udce9"]
paths = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)


def placed(top, *names):
    files = [RemoteFile(f"d/{name}", 1, "0" * 32, "v") for name in names]
    copies, refused = placing.place(files, "d/", top)
    assert len(copies) + len(refused) == len(names)
    return [copy.local.relative_to(top).as_posix() for copy in copies]


@given(names=st.lists(paths, max_size=5, unique=True))
def test_whatever_is_placed_is_inside_and_under_its_own_name(tmp_path, names):
    for name in placed(tmp_path, *names):
        assert name in names
        assert tmp_path in (tmp_path / name).resolve().parents


@given(paths)
def test_a_path_is_refused_or_has_one_spelling(given_path):
    try:
        path = file_path(given_path)
    except InvalidRequestError:
        return
    assert file_path(path) == path
    assert not {"", ".", ".."} & set(path.split("/"))


def test_of_a_file_and_a_folder_of_one_name_the_one_on_disk_wins_and_else_the_folder(tmp_path):
    names = ("notes.txt", "notes.txt/child.md", "notes.txt/deep/er.md")
    assert placed(tmp_path / "new", *names) == list(names[1:])
    assert placed(write(tmp_path / "file", {"notes.txt": ""}), *names) == ["notes.txt"]
    assert placed(write(tmp_path / "folder", {"notes.txt/x": ""}), "notes.txt") == []


def test_names_clash_only_on_a_disk_that_takes_them_for_one(tmp_path, monkeypatch):
    names = ["README", "readme", "é", unicodedata.normalize("NFD", "é"), "Docs", "docs/a"]
    for ignored, lost in (
        ((False, False), []),
        ((True, False), ["readme", "Docs"]),
        ((True, True), ["readme", "Docs", names[3]]),
    ):
        monkeypatch.setattr(placing, "what_disk_ignores", lambda _, ignored=ignored: ignored)
        assert placed(tmp_path, *names) == [name for name in names if name not in lost]


def test_asking_the_disk_leaves_nothing_on_it(tmp_path):
    write(tmp_path, {"x": ""})
    assert placing.what_disk_ignores(tmp_path)[0] == (tmp_path / "X").exists()
    assert [each.name for each in tmp_path.iterdir()] == ["x"]


def test_a_name_too_long_for_the_disk_costs_only_that_file(tmp_path):
    assert placed(tmp_path, "x" * 300, f"{'x' * 300}/a", "short") == ["short"]


@pytest.mark.parametrize(
    "name", ["CON", "a/nul.txt", "com1 .x", "LPT¹/a", "C:/a", "a:stream", "dot.", "a /b", "a?"]
)
def test_windows_alone_refuses_its_reserved_names(name):
    assert placing.why_unfit(name, "", is_windows=True)
    assert not placing.why_unfit(name, "", is_windows=False)
    assert not placing.why_unfit("console/.null.txt", "", is_windows=True)
