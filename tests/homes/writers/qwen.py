"""Qwen Code's chain of messages, with a telemetry record beside each response and call."""

from homes import steps
from homes.writers.base import Writer, dashed
from homes.writers.gemini import file_change

_MODEL = "qwen3-coder-plus"


def _tool(action: steps.Action) -> tuple[str, dict, str, object]:
    """Return its name, its input, what the model is told, and what is shown."""
    match action:
        case steps.Read(path, content):
            return "read_file", {"file_path": path}, content, ""
        case steps.Write(path, content):
            given = {"file_path": path, "content": content}
            return "write_file", given, f"Created {path}.", file_change(action)
        case steps.Edit(path, old, new):
            given = {"file_path": path, "old_string": old, "new_string": new}
            return "edit", given, f"Modified {path}.", file_change(action)
        case steps.Shell(command, output, status):
            told = (
                f"Command: {command}\nDirectory: (root)\nOutput: {output}\nError: (none)\n"
                f"Exit Code: {status}\nSignal: (none)\nProcess Group PGID: (none)"
            )
            shown = {"type": "shell_result", "exitCode": status, "output": output, "text": output}
            return "run_shell_command", {"command": command}, told, shown
        case steps.Todos(items):
            todos = [{"id": str(n), "content": t, "status": s} for n, (t, s) in enumerate(items, 1)]
            shown = {"type": "todo_list", "todos": todos}
            return "todo_write", {"todos": todos}, "The list is saved.", shown
        case steps.Mcp(server, tool, arguments, output):
            given = {"name": f"mcp__{server}__{tool}", "arguments": arguments}
            return "tool_call", given, output, output
    raise TypeError(action)


class Qwen(Writer):
    agent = "qwen-code"

    def begin(self) -> None:
        self.path = self.home / ".qwen/projects" / dashed(self.cwd) / "chats" / f"{self.id}.jsonl"
        self._leaf: str | None = None

    def _chain(self, kind: str, provenance: str, **fields: object) -> None:
        parent, self._leaf = self._leaf, self.text.uuid()
        self.add(
            {
                "uuid": self._leaf,
                "parentUuid": parent,
                "sessionId": self.id,
                "timestamp": self.tick(),
                "type": kind,
                "provenance": provenance,
                "cwd": self.cwd,
                "version": "0.24.4",
                "gitBranch": self.checkout.branch,
                **fields,
            }
        )

    def _telemetry(self, name: str, **fields: object) -> None:
        event = {"event.name": f"qwen-code.{name}", "event.timestamp": self.tick(), **fields}
        event["duration_ms"] = self.text.randrange(9000)
        self._chain("system", "system", subtype="ui_telemetry", systemPayload={"uiEvent": event})

    def prompt(self, words: str) -> None:
        self._chain("user", "real_user", message={"role": "user", "parts": [{"text": words}]})

    def respond(self, response: steps.Response) -> None:
        spent = response.tokens
        self._telemetry(
            "api_response",
            response_id=f"chatcmpl-{self.text.uuid()}",
            model=_MODEL,
            status_code=200,
            input_token_count=spent.prompt,
            output_token_count=spent.output,
            cached_content_token_count=spent.cache_read,
            thoughts_token_count=0,
            total_token_count=spent.prompt + spent.output,
        )
        parts: list[dict] = [{"text": response.thinking, "thought": True}, {"text": response.words}]
        parts = [part for part in parts if part["text"]]
        if response.action:
            name, given, told, shown = _tool(response.action)
            named = {"id": f"call_{self.text.hex(24)}", "name": name}
            parts.append({"functionCall": named | {"args": given}})
        self._chain(
            "assistant",
            "assistant_output",
            model=_MODEL,
            message={"role": "model", "parts": parts},
            usageMetadata={
                "promptTokenCount": spent.prompt,
                "candidatesTokenCount": spent.output,
                "thoughtsTokenCount": 0,
                "totalTokenCount": spent.prompt + spent.output,
                "cachedContentTokenCount": spent.cache_read,
            },
        )
        if response.action:
            self._telemetry("tool_call", function_name=name, function_args=given, status="success")
            answer = {"functionResponse": named | {"response": {"output": told}}}
            self._chain(
                "tool_result",
                "tool_result",
                message={"role": "user", "parts": [answer]},
                toolCallResult={"callId": named["id"], "status": "success", "resultDisplay": shown},
            )

    def compact(self, summary: str) -> None:
        # The closing sentence is how a summary is told from a history that was only trimmed.
        text = f"{summary}\n\nResume the prior task using the summary above."
        history = [{"role": "user", "parts": [{"text": text}]}]
        history.append({"role": "model", "parts": [{"text": "Understood."}]})
        payload = {"info": {"compressionStatus": 1}, "compressedHistory": history}
        self._chain("system", "system", subtype="chat_compression", systemPayload=payload)
