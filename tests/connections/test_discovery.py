"""Finding servers in agents' configs, and what switching one on consents to."""

import json
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pensieve.agents.hosts import HOSTS, Machine
from pensieve.agents.mcp_servers import read_config
from pensieve.app.connections.registry import Registry
from pensieve.app.connections.servers.choices import Choice
from pensieve.app.connections.servers.merging import can_sign_in, connections, found_in
from pensieve.core.errors import InvalidRequestError, SettingsError
from pensieve.core.paths import DataFolder
from pensieve.core.settings_file import SettingsFile
from pensieve.mcp_client.records import Server, ServerError
from pensieve.mcp_client.secrets import masked, shown

from support import write

ODD = str(Path(__file__).with_name("odd_server.py"))
LINEAR = {"url": "https://mcp.linear.app/mcp"}


class Home:
    def __init__(self, folder, **options):
        self.folder, self.data = folder, DataFolder(folder / "data")
        self.data.create()
        self.environ = {"HOME": str(folder), "PATH": "", "KEY": "k-123456", "SITE": "a.test"}
        self.settings = SettingsFile(self.data.settings)
        machine = Machine(self.environ, "linux")
        self.registry = Registry(self.data, self.settings, machine, **options)

    def put(self, file, servers, **more):
        write(self.folder, {file: json.dumps({"mcpServers": servers, **more})})

    def found(self):
        return {e.name: e for e in self.registry.all(fresh=True) if e.origin != "built_in"}


@pytest.fixture
def mine(tmp_path):
    return Home(tmp_path)


def test_agents_configs_are_left_alone_until_someone_asks(mine):
    mine.put(".claude.json", {"linear": LINEAR})
    assert [each.origin for each in mine.registry.all()] == ["built_in", "built_in"]
    assert list(mine.found()) == ["linear"]
    mine.registry.switch("linear", on=True)
    assert [each.name for each in Home(mine.folder).registry.all() if each.is_on] == ["linear"]


def test_every_agents_dialect(mine):
    bearer = {"Authorization": "Bearer k-123456"}
    projects = {
        "/code/app": {"mcpServers": {"a2": {"command": "./s"}}, "disabledMcpServers": ["a2"]}
    }
    claude = {"type": "sse", "url": "https://${SITE}/${NONE:-sse}", "headers": {"K": "${KEY}"}}
    mine.put(".claude.json", {"a": claude}, projects=projects)
    mine.put(".cursor/mcp.json", {"c": {"command": "${userHome}/s", "env": {"K": "${env:KEY}"}}})
    gemini = {"httpUrl": "https://d.test", "headers": {"Authorization": "Bearer $KEY"}}
    mine.put(".gemini/settings.json", {"d": gemini}, mcp={"excluded": ["d"]})
    mine.put(".qwen/settings.json", {"e": {"command": "s", "args": ["$SITE", 8], "cwd": "/e"}})
    mine.put(
        ".codeium/windsurf/mcp_config.json",
        {"f": {"serverUrl": "https://f.test", "disabled": True}},
    )
    mine.put(
        ".config/Claude/claude_desktop_config.json", {"g": {"command": "s", "args": ["${KEY}"]}}
    )
    mine.put(".pi/agent/mcp.json", {"i": {"url": "https://i.test", "headers": {"K": "${KEY}"}}})
    codex = """
        [mcp_servers.b]
        command = "s"
        env_vars = ["KEY", "UNSET", { name = "SITE" }]
        env = { A = "1" }
        enabled = false
        [mcp_servers.b2]
        url = "https://b.test"
        bearer_token_env_var = "KEY"
        http_headers = { A = "1" }
        env_http_headers = { B = "SITE", C = "UNSET" }"""
    code = """\ufeff{ // Comments, and a comma too many.
        "servers": {"h": {"command": "s", "envFile": "${userHome}/.env"}, },
    }"""
    dotenv = "# No\nexport A='x y'\nB=2\n"
    write(
        mine.folder,
        {".codex/config.toml": codex, ".config/Code/User/mcp.json": code, ".env": dotenv},
    )
    found = mine.found()
    assert {name: each.server for name, each in found.items()} == {
        "a": Server("https://a.test/sse", headers={"K": "k-123456"}, is_sse=True),
        "a2": Server(command=("./s",), cwd="/code/app"),
        "b": Server(command=("s",), environment={"KEY": "k-123456", "SITE": "a.test", "A": "1"}),
        "b2": Server("https://b.test", headers={"A": "1", "B": "a.test", **bearer}),
        "c": Server(command=(f"{mine.folder}/s",), environment={"K": "k-123456"}),
        "d": Server("https://d.test", headers=bearer),
        "e": Server(command=("s", "a.test", "8"), cwd="/e"),
        "f": Server("https://f.test"),
        "g": Server(command=("s", "${KEY}")),
        "h": Server(command=("s",), environment={"A": "x y", "B": "2"}),
        "i": Server("https://i.test", headers={"K": "k-123456"}),
    }
    assert {e.host for each in found.values() for e in each.entries} == set(HOSTS)
    assert [n for n, each in found.items() if each.entries[0].is_disabled] == ["a2", "b", "d", "f"]
    assert [each for each in mine.registry.all() if each.is_on or each.problem] == []


def test_duplicates_are_folded_and_pensieve_is_left_out(mine):
    ours = {"command": "/opt/bin/python", "args": ["-m", "pensieve", "mcp"]}
    other = {"url": "https://mcp.linear.app/mcp", "headers": {"Authorization": "Bearer other"}}
    bridge = {"command": "npx", "args": ["-y", "mcp-remote@latest", LINEAR["url"]]}
    mine.put(".claude.json", {"Linear": LINEAR, "memory": ours, "github": {"command": "s"}})
    mine.put(".cursor/mcp.json", {"tickets": bridge, "linear": other, "../Up": {"command": "t"}})
    found = mine.found()
    assert list(found) == ["linear", "github-claude", "linear-cursor", "up"]
    assert found_in(found["linear"]) == ["Claude Code", "Cursor"]
    assert (found["linear"].connector, found["linear-cursor"].connector) == ("linear", "linear")


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({"url": "https://a.test", "headers": {"K": "${UNSET}"}}, "the variable UNSET"),
        ({"command": "s", "env": {"K": "${input:key}"}}, "only Claude Code can"),
        ({"url": "https://a.test", "headersHelper": "get-key"}, "does not run"),
        ({"url": "file:///etc/passwd"}, "starts with https"),
        ({"command": "s", "envFile": "gone"}, "envFile"),
        ("nonsense", "no command or URL"),
    ],
)
def test_an_entry_that_cannot_be_used_says_why(mine, entry, words):
    mine.put(".claude.json", {"a": entry})
    with pytest.raises(InvalidRequestError, match=words):
        mine.registry.switch("a", on=True)


def test_a_broken_file_is_shown_and_spares_the_others(mine):
    mine.put(".claude.json", {"a": LINEAR})
    write(mine.folder, {".codex/config.toml": "key = sk-unquoted", ".cursor/mcp.json": b"\xff["})
    (mine.folder / ".gemini/settings.json").mkdir(parents=True)
    assert list(mine.found()) == ["a"]
    problems = mine.registry.problems()
    assert [each.split("'")[0] for each in problems] == ["Codex", "Cursor", "Gemini CLI"]
    assert "sk-unquoted" not in f"{problems}"


def test_nothing_starts_until_it_is_on(mine):
    started = mine.folder / "started"
    entry = {"command": sys.executable, "args": [ODD], "env": {"STARTED_FILE": str(started)}}
    mine.put(".claude.json", {"a": entry})
    with pytest.raises(ServerError, match="switched off"), mine.registry.open("a"):
        pass
    assert not started.exists()
    mine.registry.switch("a", on=True)
    with mine.registry.open("a") as session:
        assert "KEY" not in session.call("list_variables", {}).structured
        mine.registry.switch("a", on=False)
        with pytest.raises(ServerError, match="switched off"):
            session.tools()
    assert started.exists()


ENTRY = {"command": "s", "args": ["1"], "env": {"API_TOKEN": "old", "SITE": "a"}}


@pytest.mark.parametrize(
    ("change", "stays_on"),
    [
        ({"env": {"API_TOKEN": "renewed", "SITE": "a"}}, True),
        ({"env": {"API_TOKEN": "old", "SITE": "elsewhere"}}, False),
        ({"env": {**ENTRY["env"], "NODE_OPTIONS": "--require x"}}, False),
        ({"args": ["2"]}, False),
        ({"cwd": "/elsewhere"}, False),
        ({"url": "https://a.test"}, False),
    ],
)
def test_consent_is_for_what_was_switched_on(mine, change, stays_on):
    mine.put(".cursor/mcp.json", {"a": ENTRY})
    mine.registry.switch("a", on=True)
    mine.put(".cursor/mcp.json", {"a": ENTRY | change})
    now = mine.found()["a"]
    assert (now.is_on, now.has_changed) == (stays_on, not stays_on)
    assert mine.registry.switch("a", on=True).is_on


def test_a_name_stays_with_its_server(mine):
    mine.put(".cursor/mcp.json", {"a": ENTRY})
    mine.registry.switch("a", on=True)
    mine.put(".claude.json", {"a": LINEAR})
    assert {name: each.is_on for name, each in mine.found().items()} == {
        "a": True,
        "a-claude": False,
    }
    mine.put(".cursor/mcp.json", {})
    assert (mine.found()["a"].is_on, mine.found()["a"].server) == (False, None)
    assert "old" not in Path(mine.data.servers).read_text()


def test_the_settings_can_switch_one_off_but_never_on(mine):
    mine.registry.add("a", Server(command=("s",)))
    for disabled in (["connections"], []):
        mine.settings.update(lambda _, disabled=disabled: {"disabled": disabled})
        assert not mine.found()["a"].is_on
    mine.settings.update(lambda _: {"disabled": ["files", "connections/a"]})
    assert mine.registry.switch("a", on=True).is_on
    assert mine.settings.current().disabled == ["files"]


def test_a_damaged_file_of_servers_is_never_written_over(mine):
    mine.registry.add("a", Server(command=("s",)))
    damaged = (file := Path(mine.data.servers)).read_text()[:-3]
    file.write_text(damaged)
    assert mine.found() == {}
    assert "cannot be read" in mine.registry.problems()[0]
    with pytest.raises(SettingsError):
        mine.registry.switch("github", on=True)
    assert file.read_text() == damaged


def test_the_demo_finds_and_adds_nothing(tmp_path):
    demo = Home(tmp_path, is_sample=True)
    demo.put(".claude.json", {"a": LINEAR})
    assert demo.found() == {}
    with pytest.raises(InvalidRequestError, match="demo"):
        demo.registry.switch("github", on=True)


KEYS = "url command args env headers cwd type envFile env_vars bearer_token_env_var".split()
TEXTS = st.text(max_size=6) | st.sampled_from(
    ["${", "${KEY}", "http://[", "https://a.test", "npx", "mcp-remote", "--header", "\0", "\ud800"]
)
VALUES = st.recursive(
    st.none() | st.booleans() | TEXTS,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(TEXTS, inner, max_size=2),
    max_leaves=5,
)


@settings(max_examples=25)
@given(st.dictionaries(TEXTS, st.dictionaries(st.sampled_from(KEYS), VALUES), max_size=3))
def test_any_config_gives_connections_that_are_off_and_can_be_shown(tmp_path, servers):
    (file := tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
    config = read_config(HOSTS["gemini"], file, Machine({"HOME": str(tmp_path)}, "linux"))
    found = connections({"sessions": Choice()}, config.entries)[2:]
    assert sum(len(each.entries) for each in found) == len(servers)
    for each in found:
        assert not each.is_on
        assert each.name.replace("-", "").replace("_", "").isalnum()
        facts = [shown(each.server), masked("text", each.server), each.problem, can_sign_in(each)]
        assert json.dumps(facts, ensure_ascii=False).encode()
