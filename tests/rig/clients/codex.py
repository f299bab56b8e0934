"""Codex, through `codex exec`, and through its app server for what that cannot do."""

import contextlib
import itertools
import json
import subprocess
from typing import ClassVar

from rig.driver import CUT, KEY, MCP_SERVERS, Driver
from rig.model import Call
from rig.record import without_text
from rig.script import Delegate, Edit, Mcp, Run, Todos, Write
from support import write

# The newest model that is given plain function tools. The default one writes JavaScript.
FUNCTIONS_MODEL = "gpt-5.5"
BULKY = ("world_state", "thread_settings_applied")

CONFIG = """\
model_provider = "rig"
approval_policy = "never"
sandbox_mode = "danger-full-access"

[analytics]
enabled = false

[features]
plugins = false

[tools.update_plan]
enabled = true

[model_providers.rig]
name = "rig"
base_url = "{url}/v1"
env_key = "RIG_KEY"
"""


class Client(Driver):
    agent = "codex"
    dialect = "responses"
    variants = ("default", "functions")
    records_compaction_tokens = True
    transcripts = (".codex/sessions/**/*.jsonl", ".codex/session_index.jsonl")
    vendor_keys: ClassVar = {"base_instructions", "replacement_history", "state", "tools"}

    def configure(self):
        self.environment["RIG_KEY"] = KEY
        config = f'model = "{FUNCTIONS_MODEL}"\n' if self.variant == "functions" else ""
        config += CONFIG.format(url=self.model.url)
        for name, (command, *arguments) in MCP_SERVERS.items():
            config += f"\n[mcp_servers.{name}]\nrequired = true\n"
            config += f"command = {json.dumps(command)}\nargs = {json.dumps(arguments)}\n"
        write(self.home, {".codex/config.toml": config})

    def accept_pensieve(self):
        """What `/hooks` does."""
        with self.app_server() as server:
            (listed,) = server.ask("hooks/list", cwds=[str(self.repo)])["data"]
            assert {hook["trustStatus"] for hook in listed["hooks"]} == {"untrusted"}, listed
            trust = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in listed["hooks"]}
            # Unless a server is required, a turn does not wait for a slow one.
            for key, value in (("hooks.state", trust), ("mcp_servers.pensieve.required", True)):
                server.ask("config/value/write", keyPath=key, value=value, mergeStrategy="upsert")

    def start(self, prompt):
        return self._turn(prompt)

    def resume(self, session, prompt):
        self._turn(prompt, "resume", session)

    def fork(self, session, prompt):
        return self._turn(prompt, "fork", session)

    def _turn(self, prompt, *command):
        output = self.run("codex", "exec", "--json", *command, prompt)
        return json.loads(output.partition("\n")[0])["thread_id"]

    def compact(self, session):
        with self.app_server() as server:
            server.ask("thread/resume", threadId=session)
            server.ask("thread/compact/start", threadId=session)
            server.wait_for(lambda message: message.get("method") == "turn/completed")

    @contextlib.contextmanager
    def app_server(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
        command = ["codex", "app-server"]
        with subprocess.Popen(command, cwd=self.repo, env=self.environment, **pipes) as process:
            yield AppServer(process)

    def subagent(self, session):
        # Files are named for their time and their id.
        newest = max(self.home.glob(".codex/sessions/**/rollout-*.jsonl"))
        return newest.stem[-len(session) :]

    def trim(self, record):
        payload = record.get("payload", {})
        kind = payload.get("type", record.get("type"))
        is_prompting = payload.get("role") == "developer"
        if (is_prompting or kind in BULKY) and self.is_repeat(kind):
            return None
        record.pop("metadata", None)
        for key in ("rate_limits", "turn_token_usage", "turn_attribution"):
            payload.pop(key, None)
        if is_prompting:
            record["payload"] = without_text(payload)
        elif kind == "compacted":
            preface, summary = payload["message"].split("\n", 1)
            payload["message"] = f"{' '.join(preface.split()[:4])} {CUT}\n{summary}"
        return record

    def calls(self, step):
        if isinstance(step, Delegate):
            yield from self._delegate(step.brief)
        elif self.variant == "functions":
            yield _call(step)
        else:
            yield _in_javascript(_call(step))

    def _delegate(self, brief):
        if self.variant == "functions":
            yield Call("spawn_agent", {"message": brief}, "multi_agent_v1")
            spawned = json.loads(self.model.requests[-1].body["input"][-1]["output"])
            yield Call("wait_agent", {"targets": [spawned["agent_id"]]}, "multi_agent_v1")
        else:
            yield Call("spawn_agent", {"task_name": "changes", "message": brief}, "collaboration")
            yield Call("wait_agent", {}, "collaboration")


def _call(step):
    match step:
        case Write(path, content):
            return _patch(f"*** Add File: {path}\n{_marked('+', content)}")
        case Edit(path, old, new):
            return _patch(f"*** Update File: {path}\n@@\n{_marked('-', old)}{_marked('+', new)}")
        case Run(command):
            return Call("exec_command", {"cmd": command})
        case Todos():
            plan = [{"step": text, "status": "completed"} for text in step.done]
            plan += [{"step": text, "status": "pending"} for text in step.open]
            return Call("update_plan", {"plan": plan})
        case Mcp(server, tool, arguments):
            return Call(tool, arguments, f"mcp__{server}")


def _patch(body):
    return Call("apply_patch", f"*** Begin Patch\n{body}*** End Patch\n")


def _marked(mark, text):
    return "".join(f"{mark}{line}\n" for line in text.splitlines())


def _in_javascript(call):
    name = f"{call.namespace}__{call.name}" if call.namespace else call.name
    argument = json.dumps(call.arguments)
    if isinstance(call.arguments, dict):
        # Models write object literals, which are not JSON.
        fields = (f"{key}: {json.dumps(value)}" for key, value in call.arguments.items())
        argument = f"{{{', '.join(fields)}}}"
    return Call("exec", f"const result = await tools.{name}({argument});\ntext(result);")


class AppServer:
    def __init__(self, process):
        self.process, self.numbers = process, itertools.count()
        client = {"name": "rig", "version": "1"}
        self.ask("initialize", clientInfo=client, capabilities={"experimentalApi": True})

    def ask(self, method, **parameters):
        number = next(self.numbers)
        request = {"id": number, "method": method, "params": parameters}
        print(json.dumps(request), file=self.process.stdin, flush=True)
        answer = self.wait_for(lambda message: message.get("id") == number)
        assert "result" in answer, answer
        return answer["result"]

    def wait_for(self, is_wanted):
        return next(filter(is_wanted, map(json.loads, self.process.stdout)))
