"""Claude Code's conversation, with its forks, subagents and memory notes."""

import re
from collections import Counter

import msgspec

from homes import steps
from homes.writers import claude_bookkeeping as bookkeeping
from homes.writers.base import Writer, as_json, dashed
from homes.writers.claude_bookkeeping import MODEL, SHARES, VERSION

_ALLOWED = {"decision": "accept", "source": "config"}


def _patch(hunks: tuple[steps.Hunk, ...]) -> list[dict]:
    """It is made for display, with two spaces for each tab that indents a line."""
    return [
        {"oldStart": each.old_start, "oldLines": each.count("-")}
        | {"newStart": each.new_start, "newLines": each.count("+")}
        | {"lines": [re.sub(r"(?<=^.)\t+", lambda m: "  " * len(m[0]), s) for s in each.lines]}
        for each in hunks
    ]


class ClaudeCode(Writer):
    agent = "claude-code"
    writes_cache = True

    def begin(self) -> None:
        self._project = self.home / ".claude/projects" / dashed(self.cwd)
        self.path = self._project / f"{self.id}.jsonl"
        self.session = self.id
        self.leaf: str | None = None
        self.last_prompt = self.prompt_id = ""
        self.spent = steps.Tokens()
        self._sidechain: dict[str, object] = {"isSidechain": False}
        self._turns = 0
        self._bytes: Counter[str] = Counter()
        self._home = str(self.home).encode()

    def subagent(self) -> "ClaudeCode":
        child = ClaudeCode(self.home, self.checkout, self.text, self.time)
        child.id, child.session = f"a{self.text.hex(16)}", self.id
        child.path = self._project / self.id / "subagents" / f"agent-{child.id}.jsonl"
        child._sidechain = {"isSidechain": True, "agentId": child.id}
        return child

    def fork(self) -> "ClaudeCode":
        child = ClaudeCode(self.home, self.checkout, self.text, self.time + 60)
        for record in map(msgspec.json.decode, self.lines):
            if "uuid" in record:
                origin = {"sessionId": self.id, "messageUuid": record["uuid"]}
                child.add(record | {"sessionId": child.id, "forkedFrom": origin})
        child.leaf, child._turns = self.leaf, self._turns
        child._bytes.clear()
        return child

    def remember(self, topic: str, note: str) -> None:
        folder, name = self._project / "memory", f"{topic}-{self.id[:4]}"
        folder.mkdir(exist_ok=True)
        (folder / f"{name}.md").write_text(
            f"---\nname: {name}\ndescription: About the {topic} code\nmetadata:\n"
            f"  node_type: memory\n  type: project\n  originSessionId: {self.id}\n---\n\n{note}\n"
        )
        with (folder / "MEMORY.md").open("a") as index:
            index.write(f"- [{topic.title()}]({name}.md): {self.text.words(8)}\n")

    def add(self, record: dict) -> None:
        super().add(record)
        line = self.lines[-1]
        # What is written must not depend on how long the home's path is.
        self._bytes[record["type"]] += len(line) - line.count(self._home) * (len(self._home) - 9)

    def note(self, kind: str, **fields: object) -> None:
        self.add({"type": kind, **fields, "sessionId": self.session})

    def chain(self, kind: str, **fields: object) -> None:
        parent, self.leaf = self.leaf, self.text.uuid()
        self.add(
            {
                "parentUuid": parent,
                **self._sidechain,
                "type": kind,
                **fields,
                "uuid": self.leaf,
                "timestamp": self.tick(),
                "userType": "external",
                "entrypoint": "cli",
                "cwd": self.cwd,
                "sessionId": self.session,
                "version": VERSION,
                "gitBranch": self.checkout.branch,
            }
        )

    def _user(self, content: object, **fields: object) -> None:
        message = {"role": "user", "content": content}
        self.chain("user", promptId=self.prompt_id, message=message, **fields)

    def prompt(self, words: str) -> None:
        self.last_prompt, self.prompt_id = words, self.text.uuid()
        self._turns += 1
        if self.session != self.id:
            self._user(words)
            return
        self.note("permission-mode", permissionMode="default")
        self._user(
            words,
            permissionMode="default",
            origin={"kind": "human"},
            promptSource="typed",
            turnOrigin="human",
            turnPromptId=self.prompt_id,
            turnPosition={"promptIndex": self._turns, "turnIndex": self._turns},
        )

    def respond(self, response: steps.Response) -> None:
        text, blocks = self.text, []
        if response.thinking:
            signature = text.token(200 + len(response.thinking))
            blocks.append(
                {"type": "thinking", "thinking": response.thinking, "signature": signature}
            )
        if response.words:
            blocks.append({"type": "text", "text": response.words})
        if not response.action:
            self._assistant(blocks, response.tokens, "end_turn")
        else:
            call = f"toolu_01{text.token(22)}"
            name, given, told, details = self._tool(response.action)
            blocks.append({"type": "tool_use", "id": call, "name": name, "input": given})
            self._assistant(blocks, response.tokens, "tool_use")
            result = {"tool_use_id": call, "type": "tool_result", "content": told}
            if isinstance(response.action, steps.Shell):
                result["is_error"] = bool(response.action.exit)
            if name in ("Bash", "Edit", "Write") and self._is_short_of("call-started"):
                started = {"toolUseId": call, "name": name, "input": given}
                self.note("call-started", timestamp=self.tick(), **started, lastRowUuid=self.leaf)
            self._user(
                [result],
                toolUseResult=details,
                sourceToolAssistantUUID=self.leaf,
                permissionDecision=_ALLOWED,
            )
        for kind, write in bookkeeping.RECORDS.items():
            while self._is_short_of(kind):
                write(self)

    def _is_short_of(self, kind: str) -> bool:
        talk = self._bytes["user"] + self._bytes["assistant"]
        return self._bytes[kind] / SHARES[kind] < talk / (SHARES["user"] + SHARES["assistant"])

    def _assistant(self, blocks: list[dict], tokens: steps.Tokens, stop: str) -> None:
        self.spent.add(tokens)
        message = {
            "id": f"msg_01{self.text.token(22)}",
            "type": "message",
            "role": "assistant",
            "model": MODEL,
            "content": [],
            "stop_reason": stop,
            "stop_sequence": None,
            "usage": {
                "input_tokens": tokens.input,
                "cache_creation_input_tokens": tokens.cache_write,
                "cache_read_input_tokens": tokens.cache_read,
                "output_tokens": tokens.output,
                "output_tokens_details": {"thinking_tokens": 0},
                "server_tool_use": {"web_search_requests": 0, "web_fetch_requests": 0},
                "service_tier": "standard",
                "cache_creation": {
                    "ephemeral_1h_input_tokens": 0,
                    "ephemeral_5m_input_tokens": tokens.cache_write,
                },
                "inference_geo": "",
                "iterations": [],
                "speed": "standard",
                "fallback_credit": None,
            },
            "stop_details": None,
        }
        request = {
            "requestId": f"req_{self.text.token(22)}",
            "requestRef": self.text.uuid(),
            "requestedModel": MODEL,
            "promptCacheRequested": "5m",
            "effort": "medium",
            "perTurnEffort": "medium",
            "madeBy": "model",
        }
        for index, block in enumerate(blocks):
            message["content"] = [block]
            self.chain("assistant", message=message, apiBlockIndex=index, **request)

    def _tool(self, action: steps.Action) -> tuple[str, dict, object, object]:
        """Return its name, its input, what the model is told, and what the client keeps."""
        match action:
            case steps.Read(path, content):
                lines = content.split("\n")
                numbered = "\n".join(f"{n}\t{line}" for n, line in enumerate(lines, 1))
                file = {"filePath": path, "content": content, "numLines": len(lines)}
                file |= {"startLine": 1, "totalLines": len(lines)}
                return "Read", {"file_path": path}, numbered, {"type": "text", "file": file}
            case steps.Write(path, content, original, hunks):
                kind, told = "update", f"The file {path} has been updated."
                if original is None:
                    kind, told = "create", f"File created successfully at: {path}"
                kept = {"type": kind, "filePath": path, "content": content}
                kept |= {"structuredPatch": _patch(hunks), "originalFile": original}
                kept |= {"userModified": False}
                return "Write", {"file_path": path, "content": content}, told, kept
            case steps.Edit(path, old, new, _, original):
                kept = {"filePath": path, "oldString": old, "newString": new}
                kept |= {"originalFile": original, "structuredPatch": _patch(action.hunks)}
                kept |= {"userModified": False}
                given = {"file_path": path, "old_string": old, "new_string": new}
                return "Edit", given, f"The file {path} has been updated.", kept
            case steps.Shell(command, output, status, commit):
                given = {"command": command, "description": self.text.words(5)}
                if status:
                    told = f"Exit code {status}\n{output}"
                    return "Bash", given, told, f"Error: {told}"
                kept = {"stdout": output, "stderr": "", "interrupted": False, "isImage": False}
                if commit:
                    made = {"sha": commit, "kind": "committed", "branch": self.checkout.branch}
                    kept["gitOperation"] = {"commit": made}
                return "Bash", given, output, kept
            case steps.Todos(items):
                todos = [{"content": t, "status": status, "activeForm": t} for t, status in items]
                kept = {"oldTodos": [], "newTodos": todos}
                return "TodoWrite", {"todos": todos}, "The list is saved.", kept
            case steps.Mcp(server, tool, arguments, output):
                told = [{"type": "text", "text": output}]
                return f"mcp__{server}__{tool}", arguments, told, told
            case steps.Delegate(agent_id, title, brief, report):
                told = [{"type": "text", "text": report}]
                given = {"description": title, "prompt": brief, "subagent_type": "general-purpose"}
                kept = {"status": "completed", "prompt": brief, "agentId": agent_id}
                return "Agent", given, told, kept | {"content": told}
        raise TypeError(action)

    def end_turn(self) -> None:
        duration = self.text.randrange(2000, 90_000)
        self.chain("system", subtype="turn_duration", durationMs=duration, isMeta=False)

    def compact(self, summary: str) -> None:
        before, self.leaf = self.leaf, None
        self.chain(
            "system",
            logicalParentUuid=before,
            subtype="compact_boundary",
            content="Conversation compacted",
            level="info",
            compactMetadata={"trigger": "auto", "preTokens": self.text.randrange(160_000)},
        )
        self._user(summary, isVisibleInTranscriptOnly=True, isCompactSummary=True)

    def save(self, title: str) -> None:
        if self.session == self.id:
            self.note("ai-title", aiTitle=title)
        super().save(title)
        if self.session != self.id:
            meta = {"agentType": "general-purpose", "description": title, "spawnDepth": 1}
            self.path.with_suffix(".meta.json").write_text(as_json(meta))
