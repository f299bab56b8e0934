"""`setup`, `connect`, `status`, `sdk sync`, `rpc` and `run`, with real servers."""

import json
import shutil
import signal
from pathlib import Path

import pytest

from sdk_support import mypy, spec, tsc
from support import write
from team_server import TeamServer

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).with_name("examples")
CALLS = {
    "call.ts": 'import { Connector, Files } from "@pensieve/sdk";\n'
    "console.log(JSON.stringify(await Connector.create(Files).list()));",
    "call.py": "import json\nfrom pensieve.sdk import Connector, Files\n"
    "print(json.dumps(Connector.create(Files).list()))",
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with TeamServer(tmp_path_factory.mktemp("team")) as started:
        yield started


def token_of(server, name, **asked):
    return server.http.post("/api/v1/access/tokens", json={"name": name, **asked}).json()


@pytest.fixture
def fails(cli, folder):
    def run(*arguments):
        done = cli.run(*arguments, cwd=folder)
        assert (done.returncode, done.stdout) == (1, ""), done.stderr
        return done.stderr

    return run


def test_the_examples_run_on_the_personal_daemon_with_no_setup(cli, folder):
    shutil.copytree(EXAMPLES, folder, dirs_exist_ok=True)
    for script in ("releases.ts", "releases.py"):
        done = cli.run("run", script, cwd=folder)
        assert done.stderr == ""
        assert done.stdout.replace(".000Z", "Z").splitlines() == [
            "nightly build 2026-03-01T23:30:00Z",
            "load test 2026-03-01T09:00:00Z",
            "-32602",
            "Not yet…",
        ]
    assert sorted(each.name for each in folder.iterdir()) == ["releases.py", "releases.ts"]
    mypy(folder, "releases.py")
    assert cli.json("sdk", "sync", cwd=folder)["links"] == ["node_modules/@pensieve/sdk"]
    tsc(folder, "releases.ts")
    now = cli.json("status", cwd=folder)
    assert now["pid"]
    assert [(each["name"], each["state"]) for each in now["workspace"]["agents"]] == [
        ("local", "connected")
    ]
    cli.json("connect", "--token", cli.json("token", "create", "chosen")["token"], cwd=folder)
    assert cli.json("rpc", "agent.whoami", cwd=folder)["name"] == "chosen"
    assert cli.json("rpc", "agent.whoami", "--agent", "local", cwd=folder)["name"] == "local"


def test_setup_does_each_step_once(cli, folder, server, fails):
    token = token_of(server, "builder")["token"]
    done = cli.run(
        "setup", "--server", f"{server.url}/", "--token", "-", cwd=folder, stdin=f"{token}\r\n"
    )
    assert done.returncode == 0, done.stderr
    assert json.loads((folder / ".pensieverc.json").read_text()) == {"server": server.url}
    assert (folder / "node_modules/@pensieve/sdk/services/tables.ts").is_file()
    holders = [each for each in folder.rglob("*") if each.is_file() and token in each.read_text()]
    assert holders == [folder / ".pensieve/config.json"]

    (inner := folder / "src").mkdir()
    again = cli.json("setup", cwd=inner)
    assert (again["name"], set(again["changed"].values())) == ("builder", {False})
    assert list(inner.iterdir()) == []

    assert "Cannot reach" in cli.run("setup", "--server", "http://127.0.0.1:1", cwd=folder).stderr
    assert "is empty" in fails("connect", "--token", "")
    assert "not one that" in fails("connect", "--token", "made-up")
    assert cli.json("rpc", "agent.whoami", cwd=folder)["name"] == "builder"
    assert not cli.data.exists()


def test_each_failure_has_its_remedy(cli, folder, server, fails):
    write(folder, CALLS | {".pensieverc.json": json.dumps({"server": server.url})})
    unconnected = f"Not connected to {server.url}. Run: pensieve setup --server {server.url}"
    assert unconnected in fails("rpc", "agent.whoami")
    assert unconnected in fails("run", "call.ts")

    narrow, wide = token_of(server, "narrow", scopes=["tables"]), token_of(server, "wide")
    for made in (narrow, wide):
        cli.json("connect", "--token", made["token"], cwd=folder)
    assert "Several agents are connected — pass --agent <id>" in fails("sdk", "sync")
    missing = f"nobody is not connected to {server.url}. Run: pensieve connect"
    assert missing in fails("rpc", "agent.whoami", "--agent", "nobody")

    def invoke(**envelope):
        return fails("rpc", "agent.sdk.tool.invoke", json.dumps(envelope), "--agent", wide["agent"])

    said = invoke(toolId="gone", method="list")
    assert "-32001 Tool is not connected" in said
    assert "pensieve sdk sync" in said
    said = invoke(toolId="files", method="read", params={})
    assert "-32602 Invalid params" in said
    assert "services/" in said
    assert "not JSON" in fails("rpc", "agent.whoami", "{toolId: 1}")

    for script in CALLS:
        said = fails("run", "--agent", "narrow", script)
        assert "MissingScopeError: -32000 Token is missing the required scope" in said
        assert "pensieve connect" in said
    cli.json("sdk", "sync", "--agent", "wide", "--no-link", cwd=folder)
    assert not (folder / "node_modules").exists()
    assert cli.run("run", "call.ts", cwd=folder).returncode == 0

    server.http.delete(f"/api/v1/access/tokens/{wide['id']}").raise_for_status()
    for script in CALLS:
        assert f"{wide['agent']} is not connected to {server.url}" in fails("run", script)
    agents = cli.json("status", cwd=folder)["workspace"]["agents"]
    assert [each["state"] for each in agents] == ["connected", "refused"]


def test_a_server_that_is_down(cli, folder, fake, fails):
    fake.specs = [spec("files", [{"name": "list"}], id="files")]
    cli.json("setup", "--server", fake.url, "--token", "secret", cwd=write(folder, CALLS))
    fake.specs = [spec("x", id="one"), spec("x", id="two")]
    assert 'service.name "x" is claimed by both one and two' in fails("sdk", "sync")
    fake.close()
    for command in (["rpc", "agent.whoami"], ["run", "call.ts"], ["run", "call.py"]):
        assert f"Cannot reach {fake.url}" in fails(*command)
    done = cli.run("status", cwd=folder)
    assert done.returncode == 0
    for fact in (f"{fake.url}, unreachable", "robot", ".pensieverc.json", "sdk/index.ts", "Deno"):
        assert fact in done.stdout
    assert "; Node " in done.stdout
    write(folder, {".pensieverc.json": "{oops"})
    assert "cannot be read" in cli.json("status", cwd=folder)["workspace"]["problem"]


@pytest.mark.parametrize("script", CALLS)
def test_a_script_waits_out_a_rate_limit_and_repeats_nothing_else(cli, folder, fake, fails, script):
    fake.specs = [spec("files", [{"name": "list"}], id="files")]
    cli.environment |= dict.fromkeys(("HTTP_PROXY", "http_proxy", "ALL_PROXY"), fake.url)
    url = fake.url.replace("127.0.0.1", "tree.localhost")
    cli.json("setup", "--server", url, "--token", "secret", cwd=write(folder, CALLS))
    fake.requests.clear()
    fake.replies = [(429, {"Retry-After": 1}, b"")]
    assert json.loads(cli.run("run", script, cwd=folder).stdout)["method"] == "list"
    fake.replies = [(500, {}, b""), (307, {"Location": "/elsewhere"}, b"")]
    assert "UnavailableError" in fails("run", script)
    assert "redirects" in fails("run", script)
    assert [path for path, _, _ in fake.requests] == ["/rpc"] * 4


SCRIPTS = {
    "echo.ts": """
        import { readFileSync } from "fs";
        import { shout } from "loud";
        import { Status } from "./status";
        const lasting = setInterval(() => {}, 1000);
        process.on("SIGTERM", () => process.exit(Status.Stopped));
        console.log(JSON.stringify([shout(readFileSync(0, "utf8")), ...process.argv.slice(2)]));
    """,
    "echo.py": "import json, signal, sys\n"
    "signal.signal(signal.SIGTERM, lambda *_: sys.exit(7))\n"
    "print(json.dumps([sys.stdin.read().upper(), *sys.argv[1:]]), flush=True)\n"
    "signal.pause()",
}


@pytest.mark.parametrize("script", SCRIPTS)
def test_a_script_has_its_arguments_stdin_signals_and_status(cli, folder, fake, script):
    cli.json("setup", "--server", fake.url, "--token", "secret", cwd=folder)
    beside = {"node_modules/loud/index.js": "exports.shout = (text) => text.toUpperCase();"}
    beside |= {
        "node_modules/loud/package.json": "{}",
        "status.ts": "export enum Status { Stopped = 7 }",
    }
    write(folder, SCRIPTS | beside)
    given = ["--", "--help", "--json", "search", "-x", "a b", "", "--agent", "é"]
    with cli.start("--port", "0", "run", script, *given, cwd=folder) as process:
        process.stdin.write(b"hello")
        process.stdin.close()
        try:
            assert json.loads(process.stdout.readline()) == ["HELLO", *given]
        finally:
            process.send_signal(signal.SIGTERM)
        assert process.wait(30) == 7


def test_the_runner_fetches_nothing(cli, folder, fake, fails):
    cli.json("setup", "--server", fake.url, "--token", "secret", cwd=folder)
    cli.environment["NPM_CONFIG_REGISTRY"] = fake.url
    write(
        folder, {"a.ts": f'import "{fake.url}/a.ts";', "b.ts": 'import "npm:left-pad";', "c.rb": ""}
    )
    fake.requests.clear()
    assert "remote" in fails("run", "a.ts")
    assert "node_modules" in fails("run", "b.ts")
    assert "neither TypeScript" in fails("run", "c.rb")
    assert "no file" in fails("run", "d.ts")
    assert fake.requests == []
