"""An MCP server over stdio that does what a JSON file says, and notes each call in another.

It speaks the protocol by hand, so that it starts at once and can misbehave. With `issues` it has
the tools by which Linear's recipe knows a server. Otherwise no recipe fits it.
"""

import json
import os
import sys
import time
from pathlib import Path

SCRIPT = Path(sys.argv[1])
PAGE = 2


def tool(name, *arguments):
    properties = {each: {"type": "string"} for each in arguments}
    return {"name": name, "inputSchema": {"type": "object", "properties": properties}}


def tools(script):
    if "issues" in script:
        listing = tool("list_issues", "assignee", "updatedAt", "cursor")
        return [listing, tool("get_issue", "id"), tool("list_comments", "issueId")]
    return [tool(name, "cursor") for name in script.get("tools", ["list_notes", "delete_note"])]


def said(value, is_error=False):
    text = value if isinstance(value, str) else json.dumps(value)
    return {"content": [{"type": "text", "text": text}], "isError": is_error}


def misbehave(fault):
    if fault == "hang":
        time.sleep(600)
    if fault == "die":
        os._exit(3)
    while fault == "flood":
        sys.stdout.write("x" * 1_000_000)
    return said(fault, is_error=True)


def call(script, name, arguments):
    with SCRIPT.with_suffix(".calls").open("a") as log:
        log.write(json.dumps({"tool": name, **arguments}) + "\n")
    start, issues = int(arguments.get("cursor") or 0), script.get("issues", [])
    if name == "list_comments":
        return said({"comments": []})
    if name == "get_issue":
        found = [each for each in issues if each["id"] == arguments["id"]]
        return said(found[0]) if found else said("Issue not found", is_error=True)
    if "fault" in script and start >= script.get("fault_at", 0):
        return misbehave(script["fault"])
    rows = script.get("notes") or [each for each in issues if each["assignee"] == "Ada Quill"]
    more = start + PAGE < len(rows)
    paging = {"hasNextPage": more, "nextCursor": str(start + PAGE) if more else None}
    return said({"issues" if "issues" in script else "notes": rows[start : start + PAGE], **paging})


def answer(method, params):
    script = json.loads(SCRIPT.read_text())
    if method == "initialize":
        return {
            "protocolVersion": params["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "scripted", "version": "1"},
        }
    if method == "tools/list":
        return {"tools": tools(script)}
    return call(script, params["name"], params["arguments"]) if method == "tools/call" else {}


for line in sys.stdin:
    if "id" in (request := json.loads(line)):
        result = answer(request["method"], request.get("params"))
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
