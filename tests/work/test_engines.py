"""The runner, with a command and with a server of the test's own."""

import json
import os
import shlex
import sys
from pathlib import Path

import anyio
import psutil
import pytest
from mcp import Client as McpClient
from mcp import StdioServerParameters

from pensieve.app.application import Application
from pensieve.app.demo.sample import Sample
from pensieve.app.work.engines import engine as engines
from pensieve.app.work.engines.command import CommandEngine
from pensieve.app.work.engines.variables import of_providers
from pensieve.core.errors import InvalidRequestError, ModelError
from pensieve.core.lock import Lock
from pensieve.core.paths import DataFolder

from chat import stored_bytes
from support import COMMAND, eventually, is_alive, write
from work_support import FakeChat, answer, session, settled

HANGS = """
import os, subprocess, sys, time
detached = subprocess.check_output("setsid sleep 300 >/dev/null 2>&1 & echo $!", shell=True)
open(sys.argv[1], "w").write(f"{os.getcwd()} {os.getpid()} {int(detached)}.")
time.sleep(300)
"""


@pytest.fixture
def server():
    with FakeChat() as started:
        yield started


@pytest.fixture
def work(threads):
    threads.configure(engine_rate=6000)
    return threads.inner.work


def python(code, *arguments):
    return shlex.join([sys.executable, "-c", code, *map(str, arguments)])


def hanging(file):
    eventually(lambda: file.exists() and file.read_text().endswith("."))
    folder, *pids = file.read_text()[:-1].split()
    return Path(folder), [psutil.Process(int(pid)) for pid in pids]


def test_a_server_with_a_key_and_its_first_chat_model(threads, work, home, server):
    chat, server.key = session(home), "sesame"
    work.use("server", server.url, key="not-sesame")
    now = settled(threads)
    assert (now.problem.endswith("refused the key."), now.waiting, now.failures) == (True, 1, [])
    assert (threads.inner.status().problems, len(server.requests)) == ([now.problem], 1)
    work.use("server", key="sesame")
    assert settled(threads).answered == 1
    assert server.requests[-1]["model"] == "talker"
    assert threads.session(chat.id).summary_by.startswith("talker at 127.0.0.1")
    threads.inner.sync()
    assert (settled(threads).waiting, len(server.requests)) == (0, 2)
    shown = [threads.inner.settings.current(), threads.inner.about(), work.status()]
    assert "sesame" not in repr(shown) + (threads.data / "settings.json").read_text()
    work.use("server", f"{server.url}/other")
    session(home, day=3)
    assert settled(threads).problem.endswith("wants a key.")


@pytest.mark.slow
def test_failures_are_remembered_and_an_engine_that_keeps_failing_rests(
    threads, work, home, server
):
    server.status = 500
    for day in range(1, 6):
        session(home, day=day)
    work.use("server", server.url, "talker")
    assert "Out of order" in settled(threads).problem
    assert len(server.requests) == 3
    threads.restart()
    assert (len(settled(threads).failures), len(server.requests)) == (5, 5)
    server.status = 200
    threads.inner.work.run()
    assert (settled(threads).answered, settled(threads).failures) == (5, [])


@pytest.mark.slow
def test_the_rate_and_the_daily_limit(threads, work, home, server):
    for day in range(1, 5):
        session(home, day=day)
    threads.configure(engine_daily_jobs=2)
    work.use("server", server.url, "talker")
    assert (settled(threads).answered, settled(threads).at_daily_limit) == (2, True)
    threads.restart()
    assert settled(threads).answered == 2
    threads.configure(engine_daily_jobs=0, engine_rate=0.01)
    runner = threads.inner.work.runner
    eventually(lambda: threads.inner.work.status().answered == 3 and not runner.is_answering)
    assert runner._step() > 0
    assert (len(server.requests), threads.inner.status().busy) == (3, True)


@pytest.mark.slow
def test_an_agent_that_answers_first_wins_and_the_lock_is_held(threads, work, home, server):
    chat = session(home)
    server.released.clear()
    work.use("server", server.url, "talker")
    eventually(lambda: server.requests)
    assert Lock(str(threads.data / "engine.lock")).is_held()
    answer(threads, "The agent was quicker.")
    server.released.set()
    settled(threads)
    assert threads.session(chat.id).summary == "The agent was quicker."


@pytest.mark.slow
def test_forgetting_breaks_off_the_job_in_hand(threads, work, home, server):
    chat, server.text = session(home), "A kumquat."
    server.released.clear()
    work.use("server", server.url, "talker")
    eventually(lambda: server.requests)
    threads.inner.forgetting.session(chat.id)
    server.released.set()
    assert settled(threads).answered == 0
    assert b"kumquat" not in stored_bytes(threads.data)


def test_a_command_gets_the_prompt_in_an_empty_folder(threads, work, home):
    chat = session(home, "Read @/some/file")
    facts = "os.getcwd(), os.listdir(), os.nice(0), (t := sys.stdin.read())[:13], '@' in t"
    work.use("cli", python(f"import json, os, sys; print(json.dumps([{facts}]))"))
    settled(threads)
    folder, files, niceness, start, has_mention = json.loads(threads.session(chat.id).summary)
    assert (Path(folder).name[:12], os.path.exists(folder)) == ("pensieve-ai-", False)
    assert (files, niceness >= 10, start, has_mention) == ([], True, "[pensieve-ai]", False)


def test_a_command_gets_the_users_provider_and_not_the_daemons(threads, work, home, monkeypatch):
    for name in ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", "CLAUDECODE", "NODE_OPTIONS"):
        monkeypatch.setenv(name, "project")
    chat, command = session(home), "sh -c 'env | grep -e =project -e ^HOME= -e _KEY= | sort'"
    work.use("cli", command, environment={"MY_KEY": "sesame"})
    work.use("cli")
    assert "sesame" not in repr(settled(threads)) + (threads.data / "settings.json").read_text()
    assert threads.session(chat.id).summary == f"HOME={home} MY_KEY=$MY_KEY"
    assert (threads.data / "model-keys.json").stat().st_mode & 0o077 == 0
    threads.configure(engine_command=f"{command} other")
    work.run(again=True)
    threads.inner.sync()
    settled(threads)
    assert threads.session(chat.id).summary == f"HOME={home}"


def test_only_a_commands_own_providers_are_taken_from_the_shell(tmp_path):
    (tmp_path / "config.toml").write_text('[model_providers.mine]\nenv_key = "MINE"')
    names = "ANTHROPIC_BASE_URL OPENAI_API_KEY MINE CLAUDECODE CODEX_SANDBOX AWS_PROFILE GH_TOKEN"
    shell = dict.fromkeys(names.split(), "1") | {"CODEX_HOME": str(tmp_path)}

    def taken(command, **more):
        return " ".join(of_providers(command, shell | more)).replace(" CODEX_HOME", "")

    assert taken("claude") == "ANTHROPIC_BASE_URL"
    assert taken("codex") == "OPENAI_API_KEY MINE"
    assert taken("llm") == "ANTHROPIC_BASE_URL OPENAI_API_KEY MINE"
    assert "AWS_PROFILE" in taken("claude", CLAUDE_CODE_USE_BEDROCK="1")


@pytest.mark.slow
def test_the_shells_variables_and_writing_again_by_command(cli, home):
    chat = session(home)
    cli.json("setup", "threads")
    cli.json("settings", "set", "engine_rate", "6000")
    use = ("work", "use", "cli", "sh -c 'echo At $OPENAI_BASE_URL $MINE.'", "--env", "MINE")
    assert "Export MINE" in cli.run(*use).stderr
    for place in ("one", "two"):
        cli.environment |= {"OPENAI_BASE_URL": place, "MINE": "too"}
        assert "MINE, OPENAI_BASE_URL" in cli.run(*use).stderr
        assert cli.json("work", "run", "--again")["answered"] == 1
        assert cli.json("session", chat.id)["summary"] == f"At {place} too."
    cli.json("work", "use", "agent")
    assert cli.json("work", "run", "--again")["answered"] == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("raise SystemExit('Not signed in')", "exited with 1: Not signed in."),
        ("print(input())", "only repeats the prompt."),
        ("pass", "The answer is empty."),
        ("while True: print('x' * 9999)", "wrote over 5 MB."),
    ],
)
def test_a_command_that_fails(threads, work, home, code, said):
    session(home)
    work.use("cli", python(code))
    assert settled(threads).failures[0].problem.endswith(said)


@pytest.mark.slow
def test_the_time_limit_ends_every_process(threads, work, home, tmp_path, monkeypatch):
    session(home)
    work.use("cli", python(HANGS, tmp_path / "pids"))
    folder, processes = hanging(tmp_path / "pids")
    monkeypatch.setattr(engines, "JOB_SECONDS", 0)
    assert "no answer in" in settled(threads).failures[0].problem
    assert (any(map(is_alive, processes)), folder.exists()) == (False, False)


@pytest.mark.parametrize(
    "choice",
    [
        ("nonsense",),
        ("cli", "'unclosed"),
        ("cli", "cat -", "a-model"),
        ("cli", "claude", "--dangerous"),
        ("server", "localhost:1234"),
        ("server", "http://me:pw@localhost/v1"),
        ("server", "http://localhost/v1", "", "two\nlines"),
        ("builtin", "", "../../up"),
        ("builtin", "", "/no/such.gguf"),
        ("builtin", "", "", "a key"),
        ("agent", "", "", None, {"A": "b"}),
        ("cli", "cat", "", None, {"A=": "b"}),
    ],
    ids=str,
)
def test_a_bad_choice_changes_nothing(shared_app, choice):
    with pytest.raises(InvalidRequestError):
        shared_app.inner.work.use(*choice)
    assert shared_app.inner.settings.current().text_engine == "agent"


def test_what_is_missing_is_named_with_its_install_command(shared_app, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr("pensieve.app.work.engines.builtin.find_spec", lambda name: None)
    for choice, command in {
        ("cli", "codex"): "npm install",
        ("builtin",): "install llama.cpp",
        ("builtin", "", "some/model"): "pip install",
    }.items():
        with pytest.raises(ModelError, match=command):
            shared_app.inner.work.use(*choice)


def test_the_demo_starts_no_engine_and_downloads_nothing(home, server):
    (data := DataFolder(home / "data")).create()
    Sample().save(data)
    demo = Application(data)
    try:
        for attempt in (
            lambda: demo.work.use("server", server.url),
            lambda: demo.models.use("minilm"),
            lambda: demo.sync(vectors=True),
            lambda: demo.management.update_settings({"text_engine": "builtin"}),
        ):
            with pytest.raises(InvalidRequestError, match="demo"):
                attempt()
        Path(data.settings).write_text('{"text_engine": "cli"}')
        assert demo.work.status().engine == "agent"
    finally:
        demo.close()


@pytest.mark.slow
def test_a_killed_daemon_leaves_no_process_and_loses_no_job(cli, home, tmp_path):
    chat = session(home)
    cli.json("setup", "threads")
    cli.json("work", "use", "cli", python(HANGS, tmp_path / "pids"))
    folder, processes = hanging(tmp_path / "pids")
    psutil.Process(cli.json("status")["pid"]).kill()
    eventually(lambda: not any(map(is_alive, processes)) and not folder.exists())
    told = cli.run("work", "use", "cli", "echo It was mended.")
    assert "If it is paid for" in told.stderr
    assert cli.json("work", "run")["answered"] == 1
    assert "It was mended. (echo)" in cli.run("session", chat.id).stdout
    session(home, day=3)
    cli.json("work", "use", "cli", "false")
    failed = cli.run("work", "run")
    assert (failed.returncode, "false exited with 1" in failed.stdout) == (1, True)


@pytest.mark.slow
def test_an_agent_answers_over_mcp(cli, home):
    chat = session(home)
    cli.json("setup", "threads")
    cli.json("sync")
    relay = StdioServerParameters(
        command=COMMAND, args=["mcp", "--all-tools"], env=cli.environment, cwd=home
    )

    async def talk():
        async with McpClient(relay) as client:

            async def said(tool, **arguments):
                return (await client.call_tool(tool, arguments)).content[0].text

            id = (await said("pending_work")).partition("Job ")[2].partition(":")[0]
            answers = [await said("submit_work", id=id, answer=each) for each in ("One.", "Two.")]
            return [*answers, await said("pending_work")]

    assert [each[:6] for each in anyio.run(talk)] == ["Saved.", "Not sa", "No job"]
    assert cli.json("session", chat.id)["summary"] == "One."
    session(home, day=3)
    (job,) = cli.client().pending_work()["jobs"]
    assert cli.client().submit_work(job["id"], "Three.") == {"accepted": True}


def test_a_command_is_one_program_and_its_arguments(tmp_path):
    program = write(tmp_path, {"my bin/sum.sh": "#!/bin/sh\n"}) / "my bin/sum.sh"
    program.chmod(0o755)
    assert CommandEngine(str(program), "", dict).title == "sum.sh"
    assert CommandEngine("sh -c 'cat | head -1'", "", dict).title == "sh"
    with pytest.raises(InvalidRequestError, match="without a shell"):
        CommandEngine("cat | head -1", "", dict)
