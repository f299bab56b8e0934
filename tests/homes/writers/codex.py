"""Codex's paginated rollouts, in which every tool is called from a script."""

from homes import steps
from homes.text import boilerplate
from homes.writers.base import Writer, as_json

_MODEL, _WINDOW = "gpt-6.3-astra", 258_400


def _usage(tokens: steps.Tokens) -> dict[str, int]:
    return {
        "input_tokens": tokens.prompt,
        "cached_input_tokens": tokens.cache_read,
        "cache_write_input_tokens": tokens.cache_write,
        "output_tokens": tokens.output,
        "reasoning_output_tokens": 0,
        "total_tokens": tokens.prompt + tokens.output,
    }


class Codex(Writer):
    agent = "codex"
    reads_by_shell = True

    def begin(self) -> None:
        stamp, repo = self.tick(), self.checkout.repo
        self.id = self.text.uuid7(self.time)
        name = f"rollout-{stamp[:19].replace(':', '-')}-{self.id}.jsonl"
        self.path = self.home / ".codex/sessions" / stamp[:10].replace("-", "/") / name
        self._spent, self._turn, self._last_words = steps.Tokens(), "", ""
        git = {"commit_hash": repo.head, "branch": self.checkout.branch}
        self._record(
            "session_meta",
            session_id=self.id,
            id=self.id,
            timestamp=stamp,
            cwd=self.cwd,
            originator="codex-tui",
            cli_version="0.177.3",
            source="cli",
            thread_source="user",
            model_provider="openai",
            base_instructions={"text": boilerplate("codex", 280)},
            history_mode="paginated",
            git=git | ({"repository_url": repo.remote} if repo.remote else {}),
        )

    def _record(self, kind: str, **payload: object) -> None:
        head = {"timestamp": self.tick(), "ordinal": len(self.lines), "type": kind}
        self.add(head | {"payload": payload})

    def _item(self, kind: str, prefix: str, **fields: object) -> None:
        self._record(
            "response_item",
            type=kind,
            id=f"{prefix}_{self.text.uuid7(self.time)}",
            **fields,
            internal_chat_message_metadata_passthrough={"turn_id": self._turn},
        )

    def _message(self, role: str, words: str) -> None:
        kind = "output_text" if role == "assistant" else "input_text"
        self._item("message", "msg", role=role, content=[{"type": kind, "text": words}])

    def _shown(self, kind: str, prefix: str = "", **fields: object) -> None:
        self._record(
            "event_msg",
            type="item_completed",
            thread_id=self.id,
            turn_id=self._turn,
            item={"type": kind, "id": prefix + self.text.uuid(), **fields},
            started_at_ms=self.milliseconds,
            completed_at_ms=self.milliseconds,
        )

    def prompt(self, words: str) -> None:
        is_first, self._turn = not self._turn, self.text.uuid7(self.time)
        turn = {"turn_id": self._turn, "root_turn_id": self._turn}
        self._record("event_msg", type="task_started", **turn, model_context_window=_WINDOW)
        if is_first:
            self._message("developer", boilerplate("permissions", 60))
            place = f"<environment_context>\n  <cwd>{self.cwd}</cwd>\n</environment_context>"
            self._message("user", place)
            state = {"model": {"instructions": boilerplate("codex", 280)}}
            self._record("world_state", full=True, state=state)
        self._record("turn_context", **turn, cwd=self.cwd, approval_policy="never", model=_MODEL)
        self._message("user", words)
        self._shown("UserMessage", content=[{"type": "text", "text": words, "text_elements": []}])

    def respond(self, response: steps.Response) -> None:
        if thinking := response.thinking:
            summary = [{"type": "summary_text", "text": thinking}]
            sealed = self.text.token(900 + 2 * len(thinking))
            self._item("reasoning", "rs", summary=summary, encrypted_content=sealed)
        if response.words:
            self._last_words = response.words
            self._shown("AgentMessage", content=[{"type": "Text", "text": response.words}])
            self._message("assistant", response.words)
        self._spent.add(response.tokens)
        last, total = _usage(response.tokens), _usage(self._spent)
        self._record(
            "token_usage_record",
            thread_id=self.id,
            turn_id=self._turn,
            session_id=self.id,
            response_id=f"resp_{self.text.hex(48)}",
            model=_MODEL,
            usage=last,
            thread_token_usage=total,
        )
        if response.action:
            self._act(response.action)
        info = {"total_token_usage": total, "last_token_usage": last}
        self._record("event_msg", type="token_count", info=info | {"model_context_window": _WINDOW})

    def _act(self, action: steps.Action) -> None:
        call = f"call_{self.text.token(24)}"

        def script(tool: str, argument: object) -> None:
            code = f"const result = await tools.{tool}({as_json(argument)});\ntext(result);"
            self._item("custom_tool_call", "ctc", call_id=call, name="exec", input=code)

        def patch(verb: str, path: str, lines: list[str], change: dict) -> None:
            whole = ["*** Begin Patch", f"*** {verb} File: {path}", *lines, "*** End Patch\n"]
            script("apply_patch", "\n".join(whole))
            self._shown("FileChange", "exec-", changes={path: change}, status="completed")

        printed: object = {}
        match action:
            case steps.Shell(command, output, status):
                script("exec_command", {"cmd": command})
                self._shown(
                    "CommandExecution",
                    "exec-",
                    process_id=str(self.text.randrange(1000, 99_999)),
                    command=["/bin/bash", "-lc", command],
                    cwd=f"file://{self.cwd}",
                    parsed_cmd=[{"type": "unknown", "cmd": command}],
                    source="unified_exec_startup",
                    status="failed" if status else "completed",
                    aggregated_output=output,
                    exit_code=status,
                )
                printed = {"chunk_id": self.text.hex(6), "exit_code": status, "output": output}
            case steps.Write(path, content):
                added = [f"+{line}" for line in content.splitlines()]
                patch("Add", path, added, {"type": "add", "content": content})
            case steps.Edit(path):
                change = {"type": "update", "unified_diff": action.hunk, "move_path": None}
                lines = [line for hunk in action.hunks for line in ("@@", *hunk.lines)]
                patch("Update", path, lines, change)
            case steps.Todos(items):
                script("update_plan", {"plan": [{"step": t, "status": s} for t, s in items]})
            case steps.Mcp(server, tool, arguments, output):
                script(f"mcp__{server}__{tool}", arguments)
                printed = {"content": [{"type": "text", "text": output}]}
                asked = {"server": server, "tool": tool, "arguments": arguments}
                self._shown("McpToolCall", "exec-", **asked, status="completed", result=printed)
        texts = ("Script completed\nWall time 0.1 seconds\nOutput:\n", as_json(printed))
        blocks = [{"type": "input_text", "text": each} for each in texts]
        self._item("custom_tool_call_output", "ctco", call_id=call, output=blocks)

    def end_turn(self) -> None:
        ended = {"turn_id": self._turn, "last_agent_message": self._last_words}
        self._record("event_msg", type="task_complete", **ended)

    def compact(self, summary: str) -> None:
        self._record("compacted", message=summary, replacement_history=[])
        self._shown("ContextCompaction")
