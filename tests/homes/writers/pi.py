"""Pi's header and tree of entries."""

from homes import steps
from homes.text import boilerplate
from homes.writers.base import Writer

_PROVIDER, _MODEL = "anthropic", "claude-opus-5-6"


def _tool(action: steps.Action) -> tuple[str, dict, str, dict]:
    """Return its name, its input, what the model is told, and the details that Pi keeps."""
    match action:
        case steps.Read(path, content):
            return "read", {"path": path}, content, {}
        case steps.Write(path, content):
            return "write", {"path": path, "content": content}, f"Wrote {path}", {}
        case steps.Edit(path, old, new, line):
            given = {"path": path, "edits": [{"oldText": old, "newText": new}]}
            details = {"patch": f"--- {path}\n+++ {path}\n{action.hunk}", "firstChangedLine": line}
            return "edit", given, f"Replaced 1 block in {path}.", details
        case steps.Shell(command, output, status):
            ending = f"\n\nCommand exited with code {status}" if status else ""
            return "bash", {"command": command}, output + ending, {}
        case steps.Todos(items):
            todos = [
                {"id": number, "text": text, "done": status == "completed"}
                for number, (text, status) in enumerate(items, 1)
            ]
            return "todo", {"action": "list"}, f"{len(todos)} todos", {"todos": todos}
        case steps.Mcp(server, tool, arguments, output):
            return f"mcp__{server}__{tool}", arguments, output, {}
    raise TypeError(action)


class Pi(Writer):
    agent = "pi"
    writes_cache = True

    def begin(self) -> None:
        stamp = self.tick()
        folder = f"-{self.cwd.replace('/', '-')}--"
        name = f"{stamp.replace(':', '-').replace('.', '-')}_{self.id}.jsonl"
        self.path = self.home / ".pi/agent/sessions" / folder / name
        self._leaf: str | None = None
        self.add(
            {"type": "session", "version": 3, "id": self.id, "timestamp": stamp, "cwd": self.cwd}
        )
        self._entry("model_change", provider=_PROVIDER, modelId=_MODEL)
        self._entry("thinking_level_change", thinkingLevel="medium")
        self._message("system", "", sections={"preamble": boilerplate("pi", 80)})

    def _entry(self, kind: str, **fields: object) -> None:
        parent, self._leaf = self._leaf, self.text.hex(8)
        entry = {"type": kind, "id": self._leaf, "parentId": parent, "timestamp": self.tick()}
        self.add(entry | fields)

    def _message(self, role: str, content: object, **fields: object) -> None:
        message = {"role": role, "content": content, **fields, "timestamp": self.milliseconds}
        self._entry("message", message=message)

    def prompt(self, words: str) -> None:
        self._message("user", [{"type": "text", "text": words}])

    def respond(self, response: steps.Response) -> None:
        spent, action = response.tokens, response.action
        said = (("thinking", response.thinking), ("text", response.words))
        blocks: list[dict] = [{"type": kind, kind: words} for kind, words in said if words]
        if action:
            call = f"toolu_01{self.text.token(22)}"
            name, given, told, details = _tool(action)
            blocks.append({"type": "toolCall", "id": call, "name": name, "arguments": given})
        self._message(
            "assistant",
            blocks,
            api="anthropic-messages",
            provider=_PROVIDER,
            model=_MODEL,
            usage={
                "input": spent.input,
                "output": spent.output,
                "cacheRead": spent.cache_read,
                "cacheWrite": spent.cache_write,
                "totalTokens": spent.prompt + spent.output,
            },
            stopReason="toolUse" if action else "stop",
            responseId=f"msg_01{self.text.token(22)}",
        )
        if action:
            self._message(
                "toolResult",
                [{"type": "text", "text": told}],
                toolCallId=call,
                toolName=name,
                details=details,
                isError=isinstance(action, steps.Shell) and bool(action.exit),
            )

    def compact(self, summary: str) -> None:
        before = self.text.randrange(160_000)
        self._entry("compaction", summary=summary, firstKeptEntryId=self._leaf, tokensBefore=before)
