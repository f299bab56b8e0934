"""Google's Gemini API."""

import json

from rig.model import Request, event_stream


def read(path, body):
    method = path.partition("?")[0].rpartition(":")[2]
    if method == "countTokens":
        return {"totalTokens": 100}
    if method not in ("generateContent", "streamGenerateContent"):
        return None
    texts = [
        part["text"]
        for content in body["contents"]
        if content.get("role") == "user"
        for part in content["parts"]
        if "text" in part
    ]
    return Request(path, body, texts, bool(body.get("tools")))


def write(request, reply):
    content = {"role": "model", "parts": _parts(request, reply)}
    sent = reply.usage.input + reply.usage.cache_read
    # This API counts thinking apart from the answer, so a reader has to add the two.
    thinking = reply.usage.output // 4
    response = {
        "responseId": f"response-{reply.number:04}",
        "candidates": [{"content": content, "finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": sent,
            "cachedContentTokenCount": reply.usage.cache_read,
            "candidatesTokenCount": reply.usage.output - thinking,
            "thoughtsTokenCount": thinking,
            "totalTokenCount": sent + reply.usage.output,
        },
    }
    if "streamGenerateContent" in request.path:
        return event_stream([response])
    return "application/json", json.dumps(response)


def _parts(request, reply):
    words = [{"text": reply.text}] if reply.text else []
    if call := reply.call:
        return [*words, {"functionCall": {"name": call.name, "args": call.arguments}}]
    tools = request.body.get("tools", [])
    offered = {one["name"] for tool in tools for one in tool.get("functionDeclarations", [])}
    # A subagent of Gemini CLI fails unless its last words come through this tool.
    if "complete_task" in offered:
        result = {"result": {"response": reply.text}}
        return [{"functionCall": {"name": "complete_task", "args": result}}]
    # It also asks for summaries in these tags, and nothing else marks one in a transcript.
    if "<state_snapshot>" in json.dumps(request.body.get("systemInstruction")):
        return [{"text": f"<state_snapshot>{reply.text}</state_snapshot>"}]
    return words
