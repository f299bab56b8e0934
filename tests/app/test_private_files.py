"""Files that are replaced in one step."""

from concurrent.futures import ThreadPoolExecutor

from pensieve.core.paths import write_private


def test_threads_that_write_at_once_leave_one_whole_file(tmp_path):
    file, contents = tmp_path / "kept", [letter * 5000 for letter in "abcdefgh"] * 5
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda content: write_private(str(file), content), contents))
    assert list(tmp_path.iterdir()) == [file]
    assert file.read_text() in contents
