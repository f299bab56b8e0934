"""Gemini CLI, headless, and on a terminal to compact."""

import json
import re
from typing import ClassVar

from rig.driver import CUT, KEY, MCP_SERVERS, Driver
from rig.model import Call
from rig.script import Delegate, Edit, Mcp, Run, Todos, Write
from rig.terminal import interactive
from support import write

PREAMBLE = re.compile(r"<(session_context|loaded_context)>.*?</\1>")


class Client(Driver):
    agent = "gemini-cli"
    dialect = "gemini"
    instructions_file = "GEMINI.md"
    unrecorded = ("start_branch", "branch")
    transcripts = (".gemini/tmp/*/.project_root", ".gemini/tmp/*/chats/**/*.jsonl")
    vendor_keys: ClassVar = {"recentActivity"}

    def configure(self):
        self.environment |= {
            "GOOGLE_GEMINI_BASE_URL": self.model.url,
            "GEMINI_API_KEY": KEY,
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }
        settings = {
            "security": {
                "auth": {"selectedType": "gemini-api-key"},
                "folderTrust": {"enabled": False},
            },
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            # Later models are not offered the to-do tool.
            "model": {"name": "gemini-2.5-pro"},
            "mcpServers": {
                name: {"command": command, "args": arguments}
                for name, (command, *arguments) in MCP_SERVERS.items()
            },
        }
        write(self.home, {".gemini/settings.json": json.dumps(settings)})

    def start(self, prompt):
        return self._turn(prompt)

    def resume(self, session, prompt):
        self._turn(prompt, "--resume", session)

    def fork(self, session, prompt):
        """It has no fork, but importing a session's file makes a copy under a new id."""
        path = min(self.home.glob(f".gemini/tmp/*/chats/session-*-{session[:8]}.jsonl"))
        return self._turn(prompt, "--session-file", str(path))

    def compact(self, session):
        with interactive(self, "gemini", "--resume", session) as terminal:
            terminal.wait_for_input("Type your message")
            # Until the menu describes the command, it is not loaded and would go to the model.
            terminal.enter("/compress", once="Compresses the context")
            terminal.wait_for("Chat history compressed")

    def _turn(self, prompt, *options):
        output = self.run("gemini", "--yolo", "-o", "json", *options, "--prompt", prompt)
        return json.loads(output)["session_id"]

    def subagent(self, session):
        (path,) = self.home.glob(f".gemini/tmp/*/chats/{session}/*.jsonl")
        return path.stem

    def trim(self, record):
        for call in record.get("toolCalls", []):
            # Until a call has a description of its own, it has the tool's.
            call["description"] = CUT
        return json.loads(PREAMBLE.sub(rf"<\1>{CUT}</\1>", json.dumps(record)))

    def calls(self, step):
        match step:
            case Write(path, content):
                yield Call("write_file", {"file_path": path, "content": content})
            case Edit(path, old, new):
                change = {"instruction": "Change it.", "old_string": old, "new_string": new}
                yield Call("replace", {"file_path": path} | change)
            case Run(command):
                yield Call("run_shell_command", {"command": command})
            case Todos():
                states = dict.fromkeys(step.done, "completed") | dict.fromkeys(step.open, "pending")
                todos = [{"description": text, "status": status} for text, status in states.items()]
                yield Call("write_todos", {"todos": todos})
            case Mcp(server, tool, arguments):
                yield Call(f"mcp_{server}_{tool}", arguments)
            case Delegate(brief):
                yield Call("invoke_agent", {"agent_name": "generalist", "prompt": brief})
