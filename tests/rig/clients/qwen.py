"""Qwen Code, headless."""

import json
import re
from typing import ClassVar

from rig.driver import CUT, KEY, MCP_SERVERS, Driver
from rig.model import Call
from rig.script import Delegate, Edit, Mcp, Run, Todos, Write
from support import write

# Each is matched in JSON, from the words that a reader knows it by to the end of its string.
ADVICE = re.compile(
    r'(Resume the prior task using the summary above\.|Todos have been modified)(?:[^"\\]|\\.)*'
)


class Client(Driver):
    agent = "qwen-code"
    dialect = "chat_completions"
    instructions_file = "QWEN.md"
    records_compaction_tokens = True
    transcripts = (".qwen/projects/*/chats/*.jsonl", ".qwen/projects/*/subagents/*/agent-*.json*")
    vendor_keys: ClassVar = {"persistedCliFlags"}

    def configure(self):
        self.environment |= {
            "OPENAI_BASE_URL": f"{self.model.url}/v1",
            "OPENAI_API_KEY": KEY,
            "OPENAI_MODEL": "scripted",
        }
        settings = {
            "security": {"auth": {"selectedType": "openai"}},
            "general": {"enableAutoUpdate": False},
            "privacy": {"usageStatisticsEnabled": False},
            # These run agents of their own after a turn, which the script has no part for.
            "memory": {"enableManagedAutoMemory": False, "enableManagedAutoDream": False},
            "tools": {"approvalMode": "yolo", "todoWrite": {"enabled": True}},
            "mcpServers": {
                name: {"command": command, "args": arguments}
                for name, (command, *arguments) in MCP_SERVERS.items()
            },
        }
        write(self.home, {".qwen/settings.json": json.dumps(settings)})

    def start(self, prompt):
        return self._turn(prompt)

    def resume(self, session, prompt):
        self._turn(prompt, "--resume", session)

    def fork(self, session, prompt):
        return self._turn(prompt, "--resume", session, "--fork-session")

    def compact(self, session):
        self.resume(session, "/compress")

    def _turn(self, prompt, *options):
        output = self.run("qwen", "--output-format", "json", *options, "--prompt", prompt)
        return json.loads(output)[-1]["session_id"]

    def subagent(self, session):
        (path,) = self.home.glob(f".qwen/projects/*/subagents/{session}/agent-*.jsonl")
        # Pensieve adds the session's id, without which this one need not be unique.
        return f"{path.stem.removeprefix('agent-')}-{session[:8]}"

    def trim(self, record):
        event = record.get("systemPayload", {}).get("uiEvent", {})
        kind = event.get("event.name") or record.get("subtype")
        if kind in ("qwen-code.tool_call", "attribution_snapshot") and self.is_repeat(kind):
            return None
        return json.loads(ADVICE.sub(rf"\1 {CUT}", json.dumps(record)))

    def calls(self, step):
        match step:
            case Write(path, content):
                yield Call("write_file", {"file_path": str(self.repo / path), "content": content})
            case Edit(path, old, new):
                file = {"file_path": str(self.repo / path)}
                yield Call("read_file", file)
                yield Call("edit", file | {"old_string": old, "new_string": new})
            case Run(command):
                yield Call("run_shell_command", {"command": command, "is_background": False})
            case Todos():
                states = dict.fromkeys(step.done, "completed") | dict.fromkeys(step.open, "pending")
                todos = [
                    {"id": str(number), "content": text, "status": status}
                    for number, (text, status) in enumerate(states.items(), 1)
                ]
                yield Call("todo_write", {"todos": todos})
            case Mcp(server, tool, arguments):
                # By default MCP tools are not declared to the model, and go through a bridge.
                name = f"mcp__{server}__{tool}"
                yield Call("tool_search", {"query": f"select:{name}"})
                yield Call("tool_call", {"name": name, "arguments": arguments})
            case Delegate(brief):
                task = {"description": "Delegated work", "prompt": brief}
                options = {"subagent_type": "general-purpose", "run_in_background": False}
                yield Call("agent", task | options)
