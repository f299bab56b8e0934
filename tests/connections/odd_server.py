"""An MCP server on stdio that misbehaves on request. It needs no SDK, so it starts at once."""

import json
import os
import signal
import subprocess
import sys
import time

UNCACHED = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
PAGES = [
    [{"name": "get_echo", "description": "Says it back."}, {"name": "list_variables"}],
    [{"name": "create_issue"}, {"name": "get_risky", "annotations": {"destructiveHint": True}}],
]


def say(message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def text(words, **more):
    return {"content": [{"type": "text", "text": words}], **more}


def call(name, arguments):
    if name == "list_variables":
        return text(json.dumps(dict(os.environ)), structuredContent=dict(os.environ))
    if name == "fail":
        return text(arguments["saying"], isError=True)
    if name == "die":
        print(f"\x1b[31mrefused {os.environ.get('API_TOKEN')} {sys.argv[1:]}", file=sys.stderr)
        sys.exit(3)
    if name == "breed":
        sleeper = [sys.executable, "-c", "import time; time.sleep(600)"]
        child = subprocess.Popen(sleeper, start_new_session=True)
        return text(f"{os.getpid()} {child.pid}")
    if name == "stall":
        print(arguments["saying"], file=sys.stderr, flush=True)
        time.sleep(600)
    if name == "hang":
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        time.sleep(600)
    while name == "flood":
        (sys.stderr if arguments.get("stderr") else sys.stdout).write(arguments["with"] * 1000)
    return text(json.dumps(arguments), structuredContent=arguments)


def answer(method, parameters):
    if method == "initialize":
        server = {"name": "odd", "version": "1"}
        return {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": server,
        }
    if method == "server/discover":
        return {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}, **UNCACHED}
    if method == "tools/call":
        return call(parameters["name"], parameters.get("arguments", {}))
    page = int(parameters.get("cursor") or 0)
    tools = [{"inputSchema": {"type": "object"}, **each} for each in PAGES[page]]
    return {"tools": tools, **UNCACHED} | (
        {"nextCursor": "1"} if not page or "--loop" in sys.argv else {}
    )


if __name__ == "__main__":
    if mark := os.environ.get("STARTED_FILE"):
        open(mark, "w").close()
    print("A banner, where only JSON belongs.", flush=True)
    for line in sys.stdin:
        if "--newest" in sys.argv and '"initialize"' in line:
            say({"id": json.loads(line)["id"], "error": {"code": -32601, "message": "No such"}})
        elif "id" in (request := json.loads(line)):
            say(
                {
                    "id": request["id"],
                    "result": answer(request["method"], request.get("params", {})),
                }
            )
