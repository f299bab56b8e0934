"""Pi, in print mode, and over RPC for what print mode cannot do."""

import json
import subprocess
import uuid
from typing import ClassVar

from rig import programs
from rig.driver import KEY, MCP_SERVERS, TURN_SECONDS, Driver
from rig.model import Call
from rig.script import Delegate, Edit, Mcp, Run, Todos, Write
from support import write

# Pi has no to-dos of its own. People add them with this example, which it ships.
PACKAGE = programs.NPM / "node_modules" / programs.CLIENTS["pi"].package
TODO_EXTENSION = PACKAGE / "examples" / "extensions" / "todo.ts"


class Client(Driver):
    agent = "pi"
    dialect = "chat_completions"
    cannot = (Delegate,)
    unrecorded = ("start_branch", "branch")
    records_compaction_tokens = True
    transcripts = (".pi/agent/sessions/*/*.jsonl",)
    vendor_keys: ClassVar = {"sections", "toolsAdded"}

    def configure(self):
        self.environment["PI_OFFLINE"] = "1"
        provider = {
            "baseUrl": f"{self.model.url}/v1",
            "api": "openai-completions",
            "apiKey": KEY,
            "models": [{"id": "scripted"}],
        }
        settings = {
            "defaultProvider": "rig",
            "defaultModel": "scripted",
            "extensions": [str(TODO_EXTENSION)],
            # Otherwise a session this short has nothing old enough to summarise.
            "compaction": {"keepRecentTokens": 1},
        }
        servers = {
            name: {"command": command, "args": arguments}
            for name, (command, *arguments) in MCP_SERVERS.items()
        }
        files = {
            "models.json": {"providers": {"rig": provider}},
            "settings.json": settings,
            "mcp.json": {"mcpServers": servers},
        }
        write(self.home / ".pi/agent", {name: json.dumps(value) for name, value in files.items()})

    def start(self, prompt):
        return self._new_session(prompt)

    def resume(self, session, prompt):
        self.run("pi", "--print", "--session", session, stdin=prompt)

    def fork(self, session, prompt):
        return self._new_session(prompt, "--fork", session)

    def _new_session(self, prompt, *options):
        session = str(uuid.uuid4())
        self.run("pi", "--print", "--session-id", session, *options, stdin=prompt)
        return session

    def compact(self, session):
        self.request(session, {"type": "compact"})

    def request(self, session, *commands):
        """Sends RPC commands, each once the one before it has been answered."""
        with subprocess.Popen(
            ["timeout", str(TURN_SECONDS), "pi", "--mode", "rpc", "--session", session],
            cwd=self.repo,
            env=self.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        ) as process:
            events = map(json.loads, process.stdout)
            for command in commands:
                print(json.dumps(command), file=process.stdin, flush=True)
                response = next(event for event in events if event["type"] == "response")
                assert response["success"], response
            process.communicate()

    def calls(self, step):
        match step:
            case Write(path, content):
                yield Call("write", {"path": path, "content": content})
            case Edit(path, old, new):
                yield Call("edit", {"path": path, "edits": [{"oldText": old, "newText": new}]})
            case Run(command):
                yield Call("bash", {"command": command})
            case Todos():
                for text in step.done + step.open:
                    yield Call("todo", {"action": "add", "text": text})
                for number in range(1, len(step.done) + 1):
                    yield Call("todo", {"action": "toggle", "id": number})
            case Mcp(server, tool, arguments):
                # By default the model reaches MCP tools only from a script.
                code = f"return await tools.mcp__{server}__{tool}({json.dumps(arguments)})"
                yield Call("codemode", {"code": code})
