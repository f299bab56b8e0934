"""The extension's files under Node, without Pi's process: types, its form, and its calls."""

import json
import random
import subprocess
from dataclasses import asdict

import pytest
from test_journal_format import PIECES

from pensieve.integrate import texts
from pensieve.memory.journal.entries import Entry, body_of, project_of, says_nothing, with_entry
from pensieve.memory.journal.snapshot import Material, snapshot

from rig import programs
from support import COMMAND, need, write
from team_server import TeamServer

pytestmark = pytest.mark.slow

OPTIONS = "strict noEmit allowImportingTsExtensions skipLibCheck erasableSyntaxOnly noUnusedLocals"


@pytest.fixture
def extension(tmp_path):
    need(str(programs.program("pi")))
    files = texts.pi_extension([COMMAND]) | {"package.json": '{"type": "module"}'}
    (folder := write(tmp_path / "extension", files))
    (folder / "node_modules").symlink_to(programs.NPM / "node_modules")
    return folder


def node(extension, cli, script, given=None, **variables):
    """`script` has `given`, and returns JSON."""
    start = "const given = JSON.parse(await new Response(process.stdin).text());"
    body = f"{start}\nconsole.log(JSON.stringify(await (async () => {{ {script} }})()));"
    environment = cli.environment | {"PATH": programs.search_path(), **variables}
    done = subprocess.run(
        ["node", "--input-type=module", "--eval", body],
        cwd=extension,
        env=environment,
        input=json.dumps(given),
        capture_output=True,
        encoding="utf-8",
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_it_agrees_with_pis_types(extension, cli):
    need(str(programs.TSC))
    options = dict.fromkeys(OPTIONS.split(), True) | {"target": "esnext", "module": "nodenext"}
    config = {"compilerOptions": options | {"types": ["node"]}, "include": ["*.ts"]}
    write(extension, {"tsconfig.json": json.dumps(config)})
    environment = cli.environment | {"PATH": programs.search_path()}
    done = subprocess.run([programs.TSC], cwd=extension, env=environment, capture_output=True)
    assert done.returncode == 0, done.stdout.decode()


def test_it_writes_and_shows_what_the_daemon_does(extension, cli):
    chance = random.Random(1)
    replies = ["".join(chance.choices(PIECES, k=12)) for _ in range(500)] + [
        "NONE.",
        "无",
        "**none**",
    ]
    materials = []
    for _ in range(20):
        journals = {}
        for title in ("Journal 2026-03-02", "Journal 2026-03-01"):
            for _ in range(chance.randrange(40)):
                heading = f"1{chance.randrange(3)}:00 {chance.choice(['shop', 'x (y)'])} (abcdefgh)"
                body = body_of(chance.choice(replies) + " word" * chance.randrange(200))
                entry = Entry(title, heading, body, "Source: pi session a, part b")
                journals[title] = with_entry(journals.get(title, ""), entry)
        items = "\n- [ ] ".join(chance.choices(replies, k=chance.randrange(200)))
        materials.append(Material("The\nguide </pensieve>", items, journals))
    folders = ["/code/shop", "/code/a [b] #c/", "/"]
    script = """
        const { bodyOf, projectOf, saysNothing } = await import("./entries.ts");
        const { snapshot } = await import("./wording.ts");
        const pages = ({ journals }) =>
          Object.entries(journals).map(([title, content]) => ({ title, content }));
        return [
          given.replies.map((each) => [bodyOf(each), saysNothing(each)]),
          given.materials.map((each) => snapshot({ ...each, journals: pages(each) }, "shop")),
          given.folders.map(projectOf),
        ];"""
    given = {"replies": replies, "materials": list(map(asdict, materials)), "folders": folders}
    bodies, snapshots, projects = node(extension, cli, script, given)
    assert bodies == [[body_of(each), says_nothing(each)] for each in replies]
    assert snapshots == [snapshot(each, "shop") for each in materials]
    assert projects == list(map(project_of, folders))


def test_where_it_finds_the_server(extension, cli):
    script = """
        const { mkdirSync, writeFileSync } = await import("node:fs");
        const { findAddress } = await import("./address.ts");
        const found = [];
        for (const [file, text, variables] of given) {
          mkdirSync(`${process.env.HOME}/${file}`, { recursive: true });
          writeFileSync(`${process.env.HOME}/${file}/mcp.json`, text);
          Object.assign(process.env, variables);
          const shown = ({ base, headers }) => [base, ...Object.values(headers)].join(" ");
          found.push(await findAddress().then(shown, (error) => error.message));
        }
        return found;"""

    def entry(**fields):
        return "\ufeff" + json.dumps({"mcpServers": {"pensieve": fields}})

    shared, url = ".config/mcp", "https://a.test/memory/mcp/?scope=x"
    header = {"Authorization": "Bearer ${T}", "X-Pensieve-Agent": "laptop"}
    cases = [
        (".pi/agent", entry(url="https://b.test/mcp", headers=header), {"T": "one"}),
        (shared, entry(url=url, bearerToken="two"), {"PENSIEVE_URL": "https://c.test"}),
        (shared, entry(url=url, bearerTokenEnv="UNSET"), {}),
        (shared, entry(url=url), {}),
        (shared, '{"bearerToken": "secret" ,,', {}),
        (shared, "", {"PENSIEVE_TOKEN": "three\n"}),
    ]
    file = cli.home / shared / "mcp.json"
    assert node(extension, cli, script, cases) == [
        "https://b.test laptop Bearer one",
        "https://a.test/memory pi Bearer two",
        f"{file} needs the variable UNSET",
        f'its entry in {file} has no token: add "bearerTokenEnv"',
        f"{file} is not valid JSON",
        "https://c.test pi Bearer three",
    ]


def test_the_token_never_goes_to_a_port_that_the_daemon_has_lost(extension, cli):
    script = """
        const { readFileSync } = await import("node:fs");
        const { createServer } = await import("node:http");
        const { setTimeout: sleep } = await import("node:timers/promises");
        const { findAddress } = await import("./address.ts");
        const { readGuide } = await import("./server.ts");
        await readGuide(await findAddress());
        const { pid, port } = JSON.parse(readFileSync(given, "utf8"));
        process.kill(pid, "SIGKILL");
        await sleep(1000);
        let overheard = 0;
        const stranger = createServer((_, reply) => reply.end(String(overheard++)));
        stranger.listen(port, "127.0.0.1").unref();
        return [(await readGuide(await findAddress())).length > 0, overheard];"""
    assert node(extension, cli, script, str(cli.data / "daemon.json")) == [True, 0]


def test_writers_at_once_lose_and_double_nothing(extension, cli, tmp_path):
    script = """
        const { conclude, deliver } = await import("./delivery.ts");
        const { memoryName } = await import("./address.ts");
        const spool = await import("./spool.ts");
        const at = Date.UTC(2026, 2, 2);
        const part = (id, cwd, memory) => ({ session: { id, cwd }, memory, at });
        const running = [];
        for (const id of given) {
          const cwd = id === "f" ? "/code/diary" : "/code/shop";
          conclude(id, part(id, cwd, memoryName()), `Did ${id}.`);
          running.push(deliver());
        }
        conclude("other", part("other", "/code/shop", "https://other.test"), "Not for this team.");
        conclude("none", part("none", "/code/shop", memoryName()), "NONE");
        await Promise.all(running);
        return spool.entries();"""
    write(cli.data, {"settings.json": '{"journal_exclude": ["/code/diary"]}'})
    with TeamServer(tmp_path / "team") as server:
        variables = {"PENSIEVE_URL": server.url, "PENSIEVE_TOKEN": server.token, "TZ": "UTC"}
        assert node(extension, cli, script, [*"abcdef"], **variables) == ["other"]
        page = server.http.get("/api/pages/Journal 2026-03-02").json()["content"]
    assert sorted(line for line in page.splitlines() if "Did" in line) == [
        f"Did {each}." for each in "abcde"
    ]
