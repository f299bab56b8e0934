"""Writes a session as Codex would have."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from pensieve.app.demo.transcript import Todo, Transcript


class Codex(Transcript):
    def prompt(self, text: str) -> None:
        if not self.records:
            self._add("session_meta", id=self.id, cwd=str(self.cwd), git={"branch": self.branch})
        self._add("turn_context", cwd=str(self.cwd), model="gpt-5-codex")
        self._add("event_msg", type="user_message", message=text)

    def think(self, text: str) -> None:
        self._answer(type="reasoning", summary=[{"type": "summary_text", "text": text}])

    def say(self, text: str) -> None:
        content = [{"type": "output_text", "text": text}]
        self._answer(type="message", role="assistant", content=content)

    def run(self, command: str, output: str, status: int = 0) -> None:
        self.tool("shell", {"command": ["bash", "-lc", command]}, _outcome(output, status))

    def read(self, file: Path, text: str) -> None:
        self.run(f"cat {self._short(file)}", text)

    def write(self, file: Path, text: str) -> None:
        self._patch("Add", file, [f"+{line}" for line in text.splitlines()])

    def edit(self, file: Path, old: str, new: str, diff: Sequence[str]) -> None:
        self._patch("Update", file, ["@@" if line.startswith("@@") else line for line in diff])

    def plan(self, todos: Sequence[Todo]) -> None:
        listed = [{"step": text, "status": status} for text, status in todos]
        self.tool("update_plan", {"plan": listed}, "Plan updated")

    def tool(self, name: str, arguments: Mapping[str, object], output: str) -> None:
        call = f"call_{self._next_id()}"
        self._answer(type="function_call", call_id=call, name=name, arguments=json.dumps(arguments))
        self._add("response_item", type="function_call_output", call_id=call, output=output)

    def save(self) -> None:
        began, folder = str(self.records[0]["timestamp"]), self.home / ".codex"
        name = f"rollout-{began[:19].replace(':', '-')}-{self.id}.jsonl"
        self._save_as(folder / "sessions" / began[:10].replace("-", "/") / name)
        with (folder / "session_index.jsonl").open("a") as index:
            print(json.dumps({"id": self.id, "thread_name": self.title}), file=index)

    def _short(self, file: Path) -> str:
        return (file.relative_to(self.cwd) if file.is_relative_to(self.cwd) else file).as_posix()

    def _add(self, kind: str, **payload: object) -> None:
        self.records.append({"timestamp": self._stamp(payload), "type": kind, "payload": payload})

    def _answer(self, **item: object) -> None:
        cached, added = self._spend(item)
        usage = {"input_tokens": cached + 2 * added, "cached_input_tokens": cached}
        self._add("token_usage_record", usage=usage | {"output_tokens": added})
        self._add("response_item", **item)

    def _patch(self, verb: str, file: Path, lines: Sequence[str]) -> None:
        call, name = f"call_{self._next_id()}", self._short(file)
        patch = "\n".join(["*** Begin Patch", f"*** {verb} File: {name}", *lines, "*** End Patch"])
        self._answer(type="custom_tool_call", call_id=call, name="apply_patch", input=patch)
        done = f"Success. Updated the following files:\n{'A' if verb == 'Add' else 'M'} {name}\n"
        self._add(
            "response_item", type="custom_tool_call_output", call_id=call, output=_outcome(done, 0)
        )


def _outcome(output: str, status: int) -> str:
    return json.dumps({"output": output, "metadata": {"exit_code": status}})
