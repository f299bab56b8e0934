"""Gemini CLI's log of changes, in which a message is written again as its call progresses."""

import hashlib
from pathlib import PurePosixPath

from homes import steps
from homes.text import boilerplate
from homes.writers.base import Writer


def file_change(action: steps.Write | steps.Edit) -> dict[str, str]:
    """How Gemini CLI and Qwen Code show an edit."""
    if isinstance(action, steps.Edit):
        before, hunk = action.original, action.hunk
        after = before.replace(action.old, action.new, 1)
    elif action.original is not None:
        before, after, hunk = action.original, action.content, "".join(map(str, action.hunks))
    else:
        before, after = "", action.content
        added = [f"+{line}\n" for line in after.splitlines()]
        hunk = f"@@ -0,0 +1,{len(added)} @@\n{''.join(added)}"
    name = PurePosixPath(action.path).name
    return {
        "fileDiff": f"Index: {name}\n{'=' * 67}\n--- {name}\tCurrent\n+++ {name}\tProposed\n{hunk}",
        "fileName": name,
        "filePath": action.path,
        "originalContent": before,
        "newContent": after,
    }


def _tool(action: steps.Action) -> tuple[str, str, dict, str, object]:
    """Return its name and label, its input, what the model is told, and what is shown."""
    match action:
        case steps.Read(path, content):
            return "read_file", "ReadFile", {"file_path": path}, content, ""
        case steps.Write(path, content):
            given = {"file_path": path, "content": content}
            return "write_file", "WriteFile", given, f"Created {path}.", file_change(action)
        case steps.Edit(path, old, new):
            given = {"file_path": path, "old_string": old, "new_string": new}
            return "replace", "Edit", given, f"Modified {path}.", file_change(action)
        case steps.Shell(command, output, status):
            report = f"Output: {output}" + (f"\nExit Code: {status}" if status else "")
            told = f"<untrusted_context>\n{report}\nProcess Group PGID: 1006\n</untrusted_context>"
            return "run_shell_command", "Shell", {"command": command}, told, output
        case steps.Todos(items):
            todos = {"todos": [{"description": text, "status": status} for text, status in items]}
            return "write_todos", "WriteTodos", todos, "The list is saved.", todos
        case steps.Mcp(server, tool, arguments, output):
            label = f"{tool} ({server} MCP Server)"
            return f"mcp_{server}_{tool}", label, arguments, output, output
    raise TypeError(action)


class Gemini(Writer):
    agent = "gemini-cli"

    def begin(self) -> None:
        stamp = self.tick()
        self._project = self.home / ".gemini/tmp" / self.checkout.cwd.name
        name = f"session-{stamp[:16].replace(':', '-')}-{self.id[:8]}.jsonl"
        self.path = self._project / "chats" / name
        self._in_context: list[str] = []
        folder = hashlib.sha256(self.cwd.encode()).hexdigest()
        header = {"sessionId": self.id, "projectHash": folder, "startTime": stamp}
        self.add(header | {"lastUpdated": stamp, "kind": "main"})
        self.prompt(f"<session_context>\n{boilerplate('gemini', 30)}\n</session_context>")

    def _message(self, kind: str, content: object, **fields: object) -> dict:
        stamp = self.tick()
        message = {"id": self.text.uuid(), "timestamp": stamp, "type": kind, "content": content}
        self._in_context.append(message["id"])
        self.add(message | fields)
        self.add({"$set": {"lastUpdated": stamp}})
        return message | fields

    def prompt(self, words: str) -> None:
        self._message("user", [{"text": words}])

    def respond(self, response: steps.Response) -> None:
        spent = response.tokens
        tokens = {"input": spent.prompt, "output": spent.output, "cached": spent.cache_read}
        tokens |= {"thoughts": 0, "tool": 0, "total": spent.prompt + spent.output}
        thought = {"subject": self.text.words(3), "description": response.thinking}
        thoughts = [thought | {"timestamp": self.tick()}] if response.thinking else []
        message = self._message(
            "gemini", response.words, thoughts=thoughts, tokens=tokens, model="gemini-2.5-pro"
        )
        if not response.action:
            return
        name, label, given, told, shown = _tool(response.action)
        named = {"id": f"{name}__{name}_{self.milliseconds}_0", "name": name}
        call = named | {"args": given, "status": "scheduled", "timestamp": self.tick()}
        call |= {"displayName": label, "description": boilerplate(name, 6)}
        self.add(message | {"toolCalls": [call]})
        result = [{"functionResponse": named | {"response": {"output": told}}}]
        call |= {"status": "success", "result": result, "resultDisplay": shown}
        self.add(message | {"toolCalls": [call]})
        self._message("user", result)

    def compact(self, summary: str) -> None:
        forgotten, self._in_context = self._in_context, []
        self.prompt(f"<state_snapshot>\n{summary}\n</state_snapshot>")
        self.add({"$patch": {"removeIds": forgotten}})

    def save(self, title: str) -> None:
        self.add({"$set": {"summary": title}})
        super().save(title)
        (self._project / ".project_root").write_text(self.cwd)
