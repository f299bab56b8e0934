"""An MCP server on stdio with one tool."""

import json
import sys

TOOL = {
    "name": "get_ticket",
    "description": "Reads a ticket.",
    "inputSchema": {"type": "object", "properties": {"key": {"type": "string"}}},
    "annotations": {"readOnlyHint": True},
}


def answer(method, parameters):
    match method:
        case "initialize":
            return {
                "protocolVersion": parameters["protocolVersion"],
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "tracker", "version": "1"},
            }
        case "ping":
            return {}
        case "tools/list":
            return {"tools": [TOOL]}
        case "tools/call":
            text = f"{parameters['arguments']['key']}: coupons apply twice at checkout."
            return {"content": [{"type": "text", "text": text}]}
    return None


def serve():
    for message in map(json.loads, sys.stdin):
        if "id" in message:
            result = answer(message["method"], message.get("params"))
            unknown = {"error": {"code": -32601, "message": "Method not found"}}
            outcome = unknown if result is None else {"result": result}
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"]} | outcome), flush=True)


if __name__ == "__main__":
    serve()
