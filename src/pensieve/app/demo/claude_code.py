"""Writes a session as Claude Code would have."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from pensieve.app.demo.transcript import Todo, Transcript


class ClaudeCode(Transcript):
    _parent: "ClaudeCode | None" = None
    _awaited = ""

    def prompt(self, text: str) -> None:
        self._add("user", {"role": "user", "content": text})

    def think(self, text: str) -> None:
        self._answer({"type": "thinking", "thinking": text})

    def say(self, text: str) -> None:
        self._answer({"type": "text", "text": text})

    def run(self, command: str, output: str, status: int = 0) -> None:
        told = f"Exit code {status}\n{output}" if status else output
        self._result(self._call("Bash", {"command": command}), told, is_error=bool(status))

    def read(self, file: Path, text: str) -> None:
        numbered = (f"{number}\t{line}" for number, line in enumerate(text.splitlines(), 1))
        self.tool("Read", {"file_path": str(file)}, "\n".join(numbered))

    def write(self, file: Path, text: str) -> None:
        self.tool("Write", {"file_path": str(file), "content": text}, f"Created {file}")

    def edit(self, file: Path, old: str, new: str, diff: Sequence[str]) -> None:
        hunks = []
        for hunk in re.split(r"\n(?=@@)", "\n".join(diff)):
            head, *lines = hunk.split("\n")
            spans = re.findall(r"[-+](\d+)(?:,(\d+))?", head)
            numbers = [int(number or 1) for span in spans for number in span]
            names = ("oldStart", "oldLines", "newStart", "newLines")
            hunks.append({**dict(zip(names, numbers, strict=True)), "lines": lines})
        call = self._call("Edit", {"file_path": str(file), "old_string": old, "new_string": new})
        self._result(call, f"The file {file} has been updated.", {"structuredPatch": hunks})

    def plan(self, todos: Sequence[Todo]) -> None:
        listed = [{"content": text, "status": status} for text, status in todos]
        self.tool("TodoWrite", {"todos": listed}, "The list is saved.")

    def tool(self, name: str, arguments: Mapping[str, object], output: str) -> None:
        self._result(self._call(name, arguments), output)

    def delegate(self, title: str, brief: str) -> "ClaudeCode":
        """Start a subagent. This session waits until `take_report`."""
        self._awaited = self._call("Agent", {"description": title, "prompt": brief})
        child = ClaudeCode(self.home, self.cwd, self.branch, title, self.clock)
        child.id, child._parent = f"a{child.id.replace('-', '')[:16]}", self
        child.prompt(brief)
        return child

    def take_report(self, child: "ClaudeCode", report: str) -> None:
        child.say(report)
        child.save()
        self._result(self._awaited, report, {"status": "completed", "agentId": child.id})

    def save(self) -> None:
        project = self.home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(self.cwd))
        if self._parent:
            file = project / self._parent.id / "subagents" / f"agent-{self.id}.jsonl"
            self._save_as(file)
            file.with_suffix(".meta.json").write_text(json.dumps({"description": self.title}))
        else:
            self.records.append({"type": "ai-title", "aiTitle": self.title, "sessionId": self.id})
            self._save_as(project / f"{self.id}.jsonl")

    def _add(self, kind: str, message: Mapping[str, object], **more: object) -> None:
        self.records.append(
            {
                "type": kind,
                "uuid": self._next_id(),
                "parentUuid": self.records[-1]["uuid"] if self.records else None,
                "timestamp": self._stamp(message["content"]),
                "sessionId": (self._parent or self).id,
                **({"isSidechain": True, "agentId": self.id} if self._parent else {}),
                "cwd": str(self.cwd),
                "gitBranch": self.branch,
                "message": message,
                **more,
            }
        )

    def _answer(self, block: Mapping[str, object]) -> None:
        cached, added = self._spend(block)
        usage = {
            "input_tokens": added // 4,
            "cache_creation_input_tokens": 2 * added,
            "cache_read_input_tokens": cached,
            "output_tokens": added,
        }
        head = {"id": f"msg_{self._next_id()}", "role": "assistant", "model": "claude-sonnet-4-5"}
        self._add("assistant", {**head, "content": [block], "usage": usage})

    def _call(self, name: str, arguments: Mapping[str, object]) -> str:
        call = f"toolu_{self._next_id()}"
        self._answer({"type": "tool_use", "id": call, "name": name, "input": arguments})
        return call

    def _result(
        self, call: str, text: str, details: object = None, *, is_error: bool = False
    ) -> None:
        block = {"type": "tool_result", "tool_use_id": call, "content": text, "is_error": is_error}
        self._add("user", {"role": "user", "content": [block]}, toolUseResult=details or {})
