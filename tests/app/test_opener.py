import pytest

from pensieve.app.opener import open_command
from pensieve.app.reader import Target


@pytest.mark.parametrize(
    ("name", "kind", "lines", "editor", "platform", "expected"),
    [
        ("a.py", "code", ["x"], "zed", "linux", ["zed", "/r/a.py:7"]),
        ("a.py", "code", ["x"], "default", "linux", ["xdg-open", "/r/a.py"]),
        ("a.pdf", "doc", [], "vscode", "darwin", ["open", "/r/a.pdf"]),
        ("a.docx", "doc", ["x"], "vscode", "linux", ["xdg-open", "/r/a.docx"]),
        ("a.html", "doc", ["x"], "default", "darwin", ["open", "/r/a.html"]),
        ("a.html", "code", ["x"], "zed", "linux", ["zed", "/r/a.html:7"]),
        ("a.ipynb", "doc", ["x"], "vscode", "linux", ["code", "/r/a.ipynb"]),
        ("a.command", "code", ["x"], "default", "darwin", ["open", "-t", "/r/a.command"]),
        ("a.bat", "code", ["x"], "default", "win32", ["notepad", "/r/a.bat"]),
        ("a.desktop", "code", ["x"], "default", "linux", ["xdg-open", "/r"]),
        ("a.exe", "other", [], "default", "win32", ["explorer", "/r"]),
        ("A.app", "folder", ["x"], "default", "darwin", ["open", "-R", "/r/A.app"]),
    ],
)
def test_opening_never_runs_the_item(name, kind, lines, editor, platform, expected):
    assert open_command(Target(f"/r/{name}", kind, 7, None, lines), editor, platform) == expected
