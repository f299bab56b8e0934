"""Makes the changes that docs/extending.md shows, in a copy of the package, and uses them."""

import json
import re
import shutil
from datetime import UTC, datetime

import pytest

from support import ROOT, make_repo, write

GUIDE = (ROOT / "docs/extending.md").read_text()
CALENDAR = """BEGIN:VCALENDAR\r\nBEGIN:VEVENT\r\nSUMMARY:Lunch\r\nEND:VEVENT\r
BEGIN:VEVENT\r\nSUMMARY:Inspect the break\r\n water\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n"""


def changed_files():
    """A Python block is a new file. In a diff, lines are added after the line before them."""
    files = dict(re.findall(r"(?s)```python\n# (\S+)\n(.*?)```", GUIDE))
    for name, diff in re.findall(r"(?s)```diff\n--- (\S+)\n(.*?)```", GUIDE):
        text = (ROOT / "src/pensieve" / name).read_text()
        for anchor, added in re.findall(r"(?m)^ (.*\n)((?:\+.*\n)+)", diff):
            assert text.count(anchor) == 1, f"{name} has no one line {anchor!r}"
            text = text.replace(anchor, anchor + re.sub(r"(?m)^\+", "", added))
        files[name] = text
    return files


def test_the_changes_fit_and_the_files_that_it_names_exist():
    assert all(compile(text, name, "exec") for name, text in changed_files().items())
    named = re.findall(r"`([\w/]+/(?:\w+\.py)?)`", GUIDE)
    paths = [path.as_posix() for top in ("src", "tests") for path in (ROOT / top).rglob("*")]
    assert [e for e in named if not any(path.endswith(e.rstrip("/")) for path in paths)] == []


@pytest.mark.slow
def test_the_new_document_type_and_agent_work(cli, home, tmp_path):
    write(shutil.copytree(ROOT / "src/pensieve", tmp_path / "copy/pensieve"), changed_files())
    cli.environment["PYTHONPATH"] = str(tmp_path / "copy")

    [hit] = cli.json("search", "breakwater", write(home / "diary", {"may.ics": CALENDAR}))["hits"]
    assert (hit["kind"], hit["locator"]) == ("doc", "event 2")

    repo, code = make_repo(home / "shop", {"a.py": "A = 1\n"}), "def tide_height():\n    return 4\n"
    records = [
        {"type": "session", "id": "quill-1234", "cwd": str(repo)},
        {"type": "user", "text": "Work out the spring tide"},
        {"type": "write", "id": "1", "path": "tide.py", "text": code},
        {"type": "assistant", "text": "Done."},
    ]
    now = {"timestamp": datetime.now(UTC).isoformat()}
    write(home, {".quill/sessions/a.jsonl": "".join(f"{json.dumps(e | now)}\n" for e in records)})
    write(repo, {"tide.py": code})
    cli.json("setup", "threads")
    cli.json("sync")
    assert cli.json("search", "spring tide kind:session")["hits"][0]["session"] == "quill-1234"
    assert [each["sessions"] for each in cli.json("threads")["threads"]] == [["quill-1234"]]
    assert cli.json("why", "tide.py:1", cwd=repo)["session"] == "quill-1234"
    assert "quill --resume quill-1234" in cli.run("resume", "quill-1234", "--print").stdout
    cli.json("integrate", "quill")
    assert "pensieve" in json.loads((home / ".quill/mcp.json").read_text())["mcpServers"]
    assert "pensieve:start" in (home / ".quill/AGENTS.md").read_text()
