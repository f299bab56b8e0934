"""What the web app is given: changed threads, finished words, releases, feedback and switches."""

import ast
import json
from urllib.parse import parse_qs, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pensieve.app.releases import newest
from pensieve.core.errors import InvalidRequestError
from pensieve.core.settings import Settings

from chat import Chat
from support import ROOT, commit, eventually, git, make_repo, write
from workshop import Shop, listed


def test_the_board_sends_only_what_changed(threads, home):
    def after(mark=""):
        return json.loads(threads.inner.rows.after(mark))

    shop = Shop(home)
    shop.session("First").end()
    second = shop.session("Second").end()
    assert len(listed(threads)) == len(after()["rows"]) == 2
    mark = after()["mark"]
    assert after(mark)["rows"] == []
    assert threads.inner.monitor.pulse().threads == mark

    second.write("a.py").end()
    listed(threads)
    assert [(row["title"], row["state"]) for row in after(mark)["rows"]] == [("Second", "open")]
    assert after(mark)["order"] == [each["id"] for each in listed(threads)]
    for stranger in ("other.1", mark + "9" * 5000, ".", f"{mark}²"):
        assert len(after(stranger)["rows"]) == 2


@pytest.fixture(scope="module")
def typed(shared_app, tmp_path_factory):
    files = {
        "a.py": "def parseHTTPRequest(): authentication()",
        "b.md": "Deliveries are retried by the parser. A cart. A cart again.",
        "c.md": "A car, and cartography.",
    }
    folder = write(tmp_path_factory.mktemp("typed"), files)
    shared_app.search("x", write(tmp_path_factory.mktemp("other"), {"z.md": "cartoon " * 9}))
    return lambda query: sorted(
        each.name for each in shared_app.paths(query, folder, is_typing=True)
    )


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("deli", ["b.md"]),
        ("authenticati", ["a.py"]),
        ("parseHTTPRe", ["a.py"]),
        ("par ext:md", []),
        ("ext:py par", ["a.py"]),
        ("car", ["c.md"]),
        ("carto", ["c.md"]),
        ("deli ", []),
        ('"deli', []),
        ("cart -aga", ["b.md"]),
    ],
)
def test_the_last_word_is_finished(typed, query, found):
    assert typed(query) == found


@pytest.mark.parametrize("query", ["backoff_sec", "backoffSec", "kind:code backoff_s"])
def test_a_name_that_is_begun_finds_its_definition_first(shared_app, tmp_path, query):
    files = {"a.py": "backoff_seconds(backoff_seconds(1))", "b.py": "def backoff_seconds(n): ..."}
    hits = shared_app.paths(query, write(tmp_path, files), is_typing=True)
    assert hits[0].name == "b.py"


@pytest.mark.slow
@given(st.text('ab_ "-:.Pé\n', min_size=1, max_size=12).filter(str.strip))
def test_nothing_that_is_typed_fails(typed, query):
    assert set(typed(query)) <= {"a.py", "b.md", "c.md"}


def test_the_newest_release():
    assert str(newest(["v0.9.0", "v0.10.0", "v1.0.0rc1", "nightly", "0.2"])) == "0.10.0"
    assert newest(["nightly"]) is None


def test_releases_are_asked_for_only_when_wanted(app, home):
    git(repo := make_repo(home / "releases", {}), "tag", "v0.0.1")
    releases = app.inner.releases
    app.configure(release_repo="~/releases")
    releases.check_if_due()
    assert releases.last.checked is None
    assert (releases.check().latest, releases.last.newer) == ("0.0.1", None)
    git(repo, "tag", "v99.1")
    assert releases.check().newer == "99.1"

    for address in ("ext::sh -c touch% ran", f"--upload-pack=touch {home}/ran", "ftp://a:pw@b/c"):
        app.configure(release_repo=address)
        assert "Could not ask" in releases.check().problem
    assert not (home / "ran").exists()
    assert "pw" not in f"{app.inner.about()}"


def test_the_privacy_page_knows_of_all_that_can_connect(shared_app):
    """A module that gains a way out must be added here, and its connection to `about.py`."""
    ways_out = ("socket", "http.client", "urllib.request.urlopen", "httpx", "requests", "boto3")
    ways_out += ("huggingface_hub",)
    found = set()
    for file in (source := ROOT / "src/pensieve").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [f"{getattr(node, 'module', '')}.{n.name}".strip("._") for n in node.names]
                if any(name.startswith(ways_out) for name in names):
                    found.add(file.relative_to(source).as_posix())
            elif isinstance(node, ast.keyword) and node.arg == "protocols":
                found.add(file.relative_to(source).as_posix())
    on_loopback = {"cli/daemon.py", "client/transport.py", "server/residence.py"}
    on_loopback.add("server/serving.py")
    for_models = {"search/models/download.py", "search/models/remote.py"}
    for_models |= {"search/models/servers.py", "app/work/engines/server.py"}
    on_loopback.add("app/work/engines/builtin.py")
    for_connections = {f"mcp_client/{name}.py" for name in ("http", "oauth", "failures")}
    for_connections.add("app/people/pictures.py")
    for_tools = ("network", "outside", "passes", "requests", "sign_ins")
    for_connections |= {f"workspace/broker/calling/{name}.py" for name in for_tools}
    for_connections.add("memory/remote/server.py")
    # Only a command that the user runs in a project reaches its server, never the daemon.
    for_connections |= {f"client/workspace/{name}.py" for name in ("rpc", "connecting")}
    for_connections |= {"client/table_link.py", "client/transfer/remote.py"}
    on_loopback.add("client/workspace/callback.py")
    # Only `pensieve serve --store` reaches S3.
    for_connections.add("blobs/s3.py")
    # A sink that the user named, and the issuers that an admin trusts.
    for_connections.add("evidence/remote/line.py")
    assert found - on_loopback == {"sources/git/remote.py", *for_models, *for_connections}
    switches = [each.setting for each in shared_app.inner.about().connections]
    assert {name: getattr(Settings(), name) for name in switches} == {
        "pull_requests": True,
        "people_pictures": True,
        "memory_server": "",
        "check_for_updates": False,
        "search_by_meaning": "auto",
        "text_engine": "agent",
    }


def test_feedback(app):
    feedback, secret = app.inner.feedback, "ghp_" + "a1B2c3D4e5" * 3 + "F6g7H8"
    write(app.data, {"feedback.jsonl": "\ufeffnot a report\r\n\r\n"})
    with pytest.raises(InvalidRequestError):
        feedback.add("bug", " ", "user")
    assert feedback.add("bug", f"It said {secret} & more\u2028on one line", "user").links == {}
    assert secret not in (app.data / "feedback.jsonl").read_text()

    app.configure(release_repo="git@github.com:example/tool.git")
    kept = feedback.add("idea", "é" * 9000, "user")
    long, short = (kept.links[each.id] for each in kept.reports)
    assert short.startswith("https://github.com/example/tool/issues/new?")
    assert kept.reports[1].text in parse_qs(urlsplit(short).query)["body"][0]
    assert len(long) < 8000
    left = feedback.delete(kept.reports[0].id)
    assert (left.reports, left.unreadable) == (kept.reports[1:], 1)


def test_a_source_that_is_switched_off_stays_listed(app, home):
    repo, switch = make_repo(home / "code/shop", {"a.py": "needle"}), app.inner.management.switch
    Chat(home).turn("hello").save()
    app.inner.setup.start("developer", ["agents"])

    def states():
        return [each.state for each in app.inner.inventory.holdings().sources]

    switch("repos/discover", on=True)
    assert states() == ["on"]
    eventually(lambda: app.inner.inventory.holdings().source_bytes == {f"repos/{repo}": 6})
    switch(f"repos/{repo}", on=False)
    assert states() == ["off"]
    switch(f"repos/{repo}", on=True)
    switch("repos/discover", on=False)
    assert states() == ["on"]
    assert not app.inner.inventory.holdings().discovers


def found(app):
    app.inner.sync()
    return {hit.snippet.split("_")[0] for hit in app.search("marker", wait=30).hits}


def test_setup_keeps_to_earlier_choices(app, home):
    names = ("kept", "tilde", "removed", "paused", "passed", "large")
    repos = {name: make_repo(home / "code" / name, {"a.py": "x"}) for name in names}
    for name in ("kept", "large"):
        commit(repos[name], {"b.py": "x"})
    notes = write(home / "far/from/any/usual/place", {"a.md": "x"})
    Chat(home).turn("hello").save()
    app.inner.setup.start("developer", ["codex", *map(str, [notes, *list(repos.values())[:4]])])
    app.choose(repos["removed"], "removed")
    app.choose(repos["paused"], "skipped")
    app.configure(disabled=["repos/~/code/tilde"], max_repo_files=1)
    app.inner.setup.start("threads", ["codex"])
    assert {each.name: each.reason for each in app.inner.setup.scan().candidates} == {
        "kept": "",
        "place": "",
        "Claude Code": "switched off",
        "tilde": "switched off",
        "removed": "switched off",
        "paused": "not syncing",
        "passed": "not chosen last time",
        "large": "over 1 files",
    }
    assert "tilde" in [each.name for each in app.inner.inventory.holdings().sources]


def test_what_is_turned_down_does_not_come_back_another_way(app, home):
    private = make_repo(home / "code/private", {"a.py": "private_marker", "docs/b.md": "x"})
    write(home / "all", {"a.md": "wanted_marker", "down [1]/b.md": "refused_marker"})
    off = [f"repos/{private}", f"files/{home}/all/down [1]"]
    app.inner.setup.start("developer", ["repos/discover", str(home / "all")], off)
    git(private, "worktree", "add", "-q", home / "code/private-too")
    assert found(app) == {"wanted"}
    assert app.inner.setup.candidate(str(private / "docs")).id == f"files/{private}/docs"
    app.inner.management.switch(off[1], on=True)
    assert found(app) == {"wanted", "refused"}


def test_a_source_whose_folder_is_gone_can_be_switched_off(app, home):
    app.configure(folders=[home / "gone"])
    app.inner.management.switch(f"files/{home}/gone", on=False)
    assert [each.state for each in app.inner.inventory.holdings().sources] == ["off"]
