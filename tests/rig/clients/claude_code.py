"""Claude Code, in print mode."""

import json
from typing import ClassVar

from rig.driver import KEY, MCP_SERVERS, Driver
from rig.model import Call
from rig.record import without_text
from rig.script import Delegate, Edit, Mcp, Run, Todos, Write
from support import write

TOOLS = ["Bash", "Read", "Edit", "Write", "Agent", "TaskCreate", "TaskUpdate"]


class Client(Driver):
    agent = "claude-code"
    dialect = "anthropic"
    instructions_file = "CLAUDE.md"
    transcripts = (".claude/projects/**/*.jsonl", ".claude/projects/**/*.meta.json")
    vendor_keys: ClassVar = {"shape", "rendered"}

    def configure(self):
        self.environment |= {
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_ENABLE_TODO_TOOLS": "1",
            "CLAUDE_CODE_TMPDIR": self.environment["TMPDIR"],
        }
        allowed = TOOLS + [f"mcp__{name}" for name in MCP_SERVERS]
        settings = {"permissions": {"allow": allowed, "defaultMode": "acceptEdits"}}
        servers = {
            name: {"type": "stdio", "command": command, "args": arguments}
            for name, (command, *arguments) in MCP_SERVERS.items()
        }
        files = {".claude/settings.json": settings, ".claude.json": {"mcpServers": servers}}
        write(self.home, {name: json.dumps(content) for name, content in files.items()})

    def accept_pensieve(self):
        file = self.home / ".claude/settings.json"
        settings = json.loads(file.read_text())
        settings["permissions"]["allow"] += ["mcp__pensieve", "mcp__plugin_pensieve_pensieve"]
        file.write_text(json.dumps(settings))

    def start(self, prompt):
        return self._turn(prompt)

    def resume(self, session, prompt):
        self._turn(prompt, "--resume", session)

    def fork(self, session, prompt):
        return self._turn(prompt, "--resume", session, "--fork-session")

    def compact(self, session):
        self.resume(session, "/compact")

    def _turn(self, prompt, *options):
        output = self.run("claude", "-p", "--output-format", "json", *options, stdin=prompt)
        return json.loads(output)["session_id"]

    def subagent(self, session):
        (path,) = self.home.glob(f".claude/projects/*/{session}/subagents/agent-*.jsonl")
        return path.stem.removeprefix("agent-")

    def trim(self, record):
        kind = record.get("type", "")
        if kind.startswith("api-request") and self.is_repeat(kind):
            return None
        if kind == "api-request-blob":
            record["message"] = without_text(record["message"])
        elif kind == "attachment" and record["attachment"]["type"] != "instructions":
            record["attachment"] = without_text(record["attachment"])
        return record

    def calls(self, step):
        match step:
            case Write(path, content):
                yield Call("Write", {"file_path": str(self.repo / path), "content": content})
            case Edit(path, old, new):
                file = {"file_path": str(self.repo / path)}
                yield Call("Read", file)
                yield Call("Edit", file | {"old_string": old, "new_string": new})
            case Run(command):
                yield Call("Bash", {"command": command})
            case Todos():
                for subject in step.done + step.open:
                    yield Call("TaskCreate", {"subject": subject, "description": subject})
                for number in range(1, len(step.done) + 1):
                    yield Call("TaskUpdate", {"taskId": str(number), "status": "completed"})
            case Mcp(server, tool, arguments):
                yield Call(f"mcp__{server}__{tool}", arguments)
            case Delegate(brief):
                task = {"description": "Delegated work", "prompt": brief}
                yield Call("Agent", task | {"run_in_background": False})
