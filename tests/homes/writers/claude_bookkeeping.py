"""The records around Claude Code's conversation, which make up most of a transcript's bytes."""

from homes.text import boilerplate

MODEL, VERSION = "claude-opus-5-6", "2.1.358"
SHARES = {
    "attachment": 26.8,
    "assistant": 21.2,
    "user": 15.8,
    "api-request": 13.0,
    "system": 4.6,
    "api-request-blob": 4.5,
    "api-request-shape": 3.9,
    "call-started": 1.8,
    "file-history-snapshot": 1.5,
    "cost-state": 1.5,
    "last-prompt": 1.2,
    "api-request-route": 1.2,
    "queue-operation": 0.9,
    "atis-latch": 0.6,
    "tools-used": 0.5,
}
"""Percent of the bytes in recordings of this version, with the vendor's long prompts cut."""

_TOOLS = "Agent Bash Edit Glob Grep Read Skill TodoWrite Write".split()
_EPHEMERAL = {"type": "ephemeral"}


def _attachment(writer) -> None:
    text = writer.text
    kind = text.choice(
        "prompt_snapshot prompt_snapshot deferred_tools_delta skill_listing agent_listing_delta "
        "session_context environment instructions date model".split()
    )
    shown = boilerplate(kind, 2)
    match kind:
        case "prompt_snapshot":
            attached = {"type": kind, "systemPrompt": [boilerplate(kind, 14)]}
            writer.chain("attachment", attachment=attached | {"contextRendering": "announced"})
            return
        case "deferred_tools_delta" | "agent_listing_delta":
            lines = [f"- {tool}: {boilerplate(tool, 1)}" for tool in _TOOLS[:5]]
            fields = {"addedNames": _TOOLS[:5], "addedLines": lines, "removedNames": []}
        case "skill_listing":
            fields = {"content": boilerplate(kind, 5), "digests": [text.hex(16) for _ in range(9)]}
        case "session_context":
            status = f"Branch {writer.checkout.branch}\n{writer.checkout.repo.head[:7]}"
            fields = {"context": {"gitStatus": f"{status} {text.prose(3)}"}}
        case "environment":
            fields = {"snapshot": {"workingDirectory": writer.cwd, "platform": "linux"}}
        case "instructions":
            root = writer.checkout.root
            file = {"path": f"{root}/CLAUDE.md", "content": boilerplate(root.name, 3)}
            fields = {"files": [file | {"type": "Project"}]}
        case "date":
            fields = {"date": writer.tick()[:10]}
        case _:
            fields = {"identity": {"modelId": MODEL}, "text": shown}
    writer.chain(
        "attachment",
        attachment={"type": kind, **fields},
        rendered=[{"content": f"<system-reminder>\n{shown}\n</system-reminder>"}],
        renderedRole="system",
    )


def _request(writer) -> None:
    text = writer.text
    writer.note(
        "api-request",
        id=text.uuid(),
        timestamp=writer.tick(),
        version=VERSION,
        querySource="repl_main_thread",
        shapeHash=writer.session.replace("-", "") * 2,
        params={
            "model": MODEL,
            "betas": [f"{word}-2026-06-27" for word in boilerplate("betas", 2).split()[:12]],
            "max_tokens": 128_000,
            "thinking": {"type": "adaptive", "display": "omitted"},
            "context_management": {"edits": [{"type": "clear_thinking", "keep": "all"}]},
            "output_config": {"effort": "medium"},
        },
        thread={"type": "none"},
        keep=len(writer.lines) // 8,
        tail=[text.hex(64) for _ in range(3)],
        cacheControl=[{"path": ["system", n], "value": _EPHEMERAL} for n in range(3)],
        requestDigest=text.hex(64),
    )


def _hook_summary(writer) -> None:
    writer.chain(
        "system",
        subtype="stop_hook_summary",
        hookCount=1,
        hookInfos=[{"command": "make lint", "durationMs": writer.text.randrange(900)}],
        hookErrors=[],
        hookAdditionalContext=[],
        preventedContinuation=False,
        stopReason="",
        hasOutput=False,
        level="suggestion",
        toolUseID=writer.text.uuid(),
    )


def _blob(writer) -> None:
    injected = f"<system-reminder>\n{boilerplate('blob', 3)}\n</system-reminder>"
    blocks = [{"type": "text", "text": each} for each in (injected, writer.last_prompt)]
    message = {"role": "user", "content": blocks}
    writer.note("api-request-blob", hash=writer.text.hex(64), message=message)


def _shape(writer) -> None:
    tools = [
        {"name": tool, "description": boilerplate(tool, 1), "input_schema": {"type": "object"}}
        for tool in _TOOLS
    ]
    writer.note(
        "api-request-shape",
        shapeHash=writer.text.hex(64),
        timestamp=writer.tick(),
        version=VERSION,
        shape={"system": [{"type": "text", "text": boilerplate("system", 2)}], "tools": tools},
    )


def _snapshot(writer) -> None:
    text, stamp = writer.text, writer.tick()
    backups = {
        name: {"backupFileName": f"{text.hex(16)}@v1", "version": 1, "backupTime": stamp}
        for name in text.sample(list(writer.checkout.repo.files), 3)
    }
    snapshot = {"messageId": writer.leaf, "trackedFileBackups": backups, "timestamp": stamp}
    record = {"messageId": writer.leaf, "snapshot": snapshot, "isSnapshotUpdate": False}
    writer.add({"type": "file-history-snapshot", **record})


def _cost(writer) -> None:
    spent = writer.spent
    cost = (spent.input * 5 + spent.output * 25 + spent.cache_read / 2) / 1e6
    usage = {
        "inputTokens": spent.input,
        "outputTokens": spent.output,
        "cacheReadInputTokens": spent.cache_read,
        "cacheCreationInputTokens": spent.cache_write,
        "webSearchRequests": 0,
        "costUSD": cost,
    }
    writer.note(
        "cost-state",
        totalCostUSD=cost,
        totalAPIDuration=spent.output * 17,
        totalDuration=spent.output * 40,
        modelUsage={MODEL: usage},
        hasUnknownModelCost=False,
    )


RECORDS = {
    "attachment": _attachment,
    "api-request-shape": _shape,
    "api-request-blob": _blob,
    "api-request": _request,
    "system": _hook_summary,
    "file-history-snapshot": _snapshot,
    "cost-state": _cost,
    "last-prompt": lambda w: w.note("last-prompt", lastPrompt=w.last_prompt[:200], leafUuid=w.leaf),
    "api-request-route": lambda w: w.note("api-request-route", provider="api", credential="key"),
    "queue-operation": lambda w: w.note("queue-operation", operation="dequeue", timestamp=w.tick()),
    "atis-latch": lambda w: w.note("atis-latch", atis=""),
    "tools-used": lambda w: w.note("tools-used", tools=w.text.sample(_TOOLS, 2)),
}
