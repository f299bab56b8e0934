"""A passage is marked when the code that it cites has changed, and not otherwise."""

import json
import os
import time
from datetime import UTC, datetime
from itertools import count

import pytest

from pensieve.app.citations import marker
from pensieve.app.hooks import remembering
from pensieve.core.access import OWNER, Right
from pensieve.memory.recall.citing import cited_in
from pensieve.memory.recall.framing import framed
from pensieve.search.extents import bodies

from recall_support import with_rights
from support import commit, eventually, git, make_repo, write

HTTP = """class Client:
    def send(self):
        return 1

    def close(self):
        return 2


def retry_request(times):
    return times


def parse_reply(text):
    return text
"""
FILES = {"net/http.py": HTTP, "net/old_pool.py": "def drain_pool():\n    pass\n", "README.md": "Hi"}


def ago(days):
    return datetime.fromtimestamp(time.time() - days * 86_400, UTC).isoformat()


@pytest.fixture(autouse=True)
def _patient(monkeypatch):
    monkeypatch.setattr(marker, "_LONGEST_WAIT", 60.0)


@pytest.fixture
def repo(app, home):
    folder = make_repo(home / "shop", FILES, ago(10))
    app.search("x", folder)
    return folder


@pytest.fixture
def marks(app, own):
    numbers = count()

    def of(text, days=5, principal=OWNER, scope="all", cwd=None):
        if text:
            for page in own.reader.pages().pages:
                own.writer.delete(page.title)
            own.put({f"Note {next(numbers)}": f"{text}\nzebra"}, time.time() - days * 86_400)
        recalled = app.inner.commons.citations.marked(own.recall("zebra"), principal, scope, cwd)
        assert marker.UNCHECKED not in recalled.notes
        of.text = framed(recalled)
        return {each.cites: each.state for passage in recalled.passages for each in passage.stale}

    return of


def test_what_changed_or_went_is_marked_and_the_rest_is_not(repo, marks):
    symbols = "`retry_request`, `parse_reply()`, `Client.send`, `Client.close`, `drain_pool`"
    assert marks(f"{symbols} net/old_pool.py") == {}
    (repo / "net/old_pool.py").unlink()
    changed = HTTP.replace("return times", "return 3").replace("return 1", "return 0")
    commit(repo, {"net/http.py": f"import os\n{changed}\nLIMIT = 1\n", "README.md": "Ho"}, ago(2))
    assert marks(None) == {
        "retry_request": "changed",
        "Client.send": "changed",
        "drain_pool": "gone",
        "net/old_pool.py": "gone",
    }
    assert f"net/http.py, commit {git(repo, 'rev-parse', 'HEAD')[:10]})" in marks.text
    assert marks("`drain_pool` and http.py:12") == {"drain_pool": "gone", "http.py": "changed"}
    assert marks("`close` and `parse_reply` in `net/http.py`") == {}
    assert marks(f"{repo}/net/http.py::send") == {"send": "changed"}
    assert marks("---\nsources: [net/http.py]\n---") == {"net/http.py": "changed"}
    assert marks("README.md, `send`, `Other.send`, `never_was`, https://x.org/net/http.py") == {}
    assert marks("The README.md of shop") == {"README.md": "changed"}
    assert marks("net/http.py", days=1) == marks("`retry_request` ", days=20) == {}


@pytest.mark.slow
def test_a_change_within_the_same_second_or_not_committed_is_seen(app, own, repo, marks):
    commit(repo, {"net/http.py": HTTP + "\n# more\n"})
    own.writer.write("Note", "zebra `retry_request` `parse_reply`", "new")
    time.sleep(0.02)
    commit(repo, {"net/http.py": HTTP.replace("return times", "return 3")})
    assert marks(None) == {"retry_request": "changed"}
    write(repo, {"net/http.py": HTTP.replace("return text", "return 3")})
    assert marks(None) == {"parse_reply": "changed"}
    assert "not committed" in marks.text


@pytest.mark.slow
def test_work_that_the_page_describes_is_not_held_against_it(app, own, repo, marks, home):
    newer = HTTP.replace("return times", "return 3")
    write(repo, {"net/http.py": newer})
    app.search("x", repo)
    own.writer.write("Note", "zebra `retry_request`", "new")
    eventually((app.data / "index/citations-1.db").exists)
    commit(repo, {"net/http.py": newer.replace("return text", "return 4")})
    assert marks(None) == {}
    commit(repo, {"net/http.py": HTTP})
    assert marks(None) == {"retry_request": "changed"}


@pytest.mark.slow
def test_nor_is_a_branch_or_a_colleagues_commit_that_arrives_later(repo, marks, home):
    git(repo, "switch", "-qc", "work")
    commit(repo, {"net/http.py": HTTP.replace("return times", "return 3")}, ago(6))
    git(repo, "switch", "-q", "main")
    git(repo, "merge", "--no-ff", "-m", "merge", "work", date=ago(5.5))
    assert marks("`retry_request`", days=5.8) == {}
    git(home, "clone", "-q", repo, "theirs")
    commit(home / "theirs", {"net/old_pool.py": "def drain_pool():\n    return 1\n"}, ago(4.999))
    git(repo, "pull", "-q", home / "theirs", "main")
    assert marks("`drain_pool`", days=5) == {}
    assert marks("`drain_pool` ", days=5.2) == {"drain_pool": "changed"}


@pytest.mark.slow
def test_only_the_callers_repos_are_judged_and_only_plain_cases(app, repo, marks, home):
    commit(repo, {"net/http.py": HTTP.replace("return times", "return 3")}, ago(2))
    os.utime(repo / "net/old_pool.py")
    other = make_repo(home / "blog", {"post.py": "x = 1\n"}, ago(10))
    app.search("x", other)
    assert marks("`retry_request` old_pool.py", scope="auto", cwd=str(repo)) == {
        "retry_request": "changed"
    }
    assert marks(None, scope="auto", cwd=str(other)) == {}
    assert marks(None, principal=with_rights(Right.MEMORY_READ)) == {}
    commit(other, {"post.py": "def retry_request():\n    pass\n"})
    assert marks(None) == {}
    assert marks("`retry_request` in shop") == {"retry_request": "changed"}


@pytest.mark.parametrize(
    ("text", "files", "symbols"),
    [
        ("See src/a.py:10-20, (b.rs) and `c\\d.ts#L3`.", ["src/a.py", "b.rs", "c/d.ts"], []),
        ("e.g. and/or v1.2 a.b [[x.py]] ../up.py\n```\nin.py\n```", [], []),
        ("Call `a::B.c_d(1)`, run() and max_size, not GitHub.", [], ["c_d", "run", "max_size"]),
    ],
)
def test_citations_are_read_as_people_write_them(text, files, symbols):
    cited = cited_in(text)
    assert [each.path for each in cited.files] == files
    assert [each.name for each in cited.symbols] == symbols


@pytest.mark.parametrize(
    ("language", "owner", "code"),
    [
        (
            "go",
            "Server",
            "func (s *Server) Start(\n\tn int,\n) error {\n\treturn IN\n}\n\nvar x = OUT\n",
        ),
        ("c", "", "int Start(void)\n{\n    return IN;\n}\n/* OUT */\n"),
        ("ruby", "A", "class A\n  def Start\n    IN\n  end\n  OUT\nend\n"),
        ("python", "", "def Start(\n    a,\n):\n\n    IN\n\n# OUT\nx = 1\n"),
        ("typescript", "", "export const Start = () => {\n  IN;\n};\nOUT();\n"),
    ],
)
def test_a_definition_ends_where_its_language_ends_it(language, owner, code):
    [body] = bodies(code, language, "Start", owner)
    assert "IN" in body
    assert "OUT" not in body


@pytest.mark.slow
def test_a_hook_in_a_hurry_gives_passages_first_and_marks_next(app, repo, own, monkeypatch):
    monkeypatch.setattr(remembering, "_CHECKING_SECONDS", 60)
    app.configure(memory=True)
    own.put({"Retries": "`retry_request` gives up on zebras."}, time.time() - 5 * 86_400)
    commit(repo, {"net/http.py": HTTP.replace("return times", "return 3")}, ago(2))
    own.recall("zebra")

    def hook(prompt):
        body = json.dumps({"session_id": "s", "cwd": str(repo), "prompt": prompt}).encode()
        return app.inner.hooks.answer("prompt", "claude", body, None, time.time() + 3).decode()

    first = hook("What about zebras?")
    assert "gives up on zebras" in first
    assert "STALE?" not in first
    eventually(lambda: "[[Retries]], which was recalled earlier: STALE?" in hook("Go on"))
    assert "STALE?" not in hook("Go on")
