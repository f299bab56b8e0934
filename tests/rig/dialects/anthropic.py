"""Anthropic's Messages API."""

import json

from rig.model import Request, event_stream


def read(path, body):
    route = path.partition("?")[0]
    if route.endswith("/count_tokens"):
        return {"input_tokens": 100}
    if not route.endswith("/messages"):
        return None
    texts = []
    for message in body["messages"]:
        if message["role"] == "user":
            content = message["content"]
            blocks = [{"text": content}] if isinstance(content, str) else content
            texts += [block["text"] for block in blocks if "text" in block]
    return Request(path, body, texts, bool(body.get("tools")))


def write(request, reply):
    usage = {
        "input_tokens": reply.usage.input,
        "output_tokens": reply.usage.output,
        "cache_read_input_tokens": reply.usage.cache_read,
        "cache_creation_input_tokens": 0,
    }
    blocks = [{"type": "text", "text": reply.text}] if reply.text else []
    if call := reply.call:
        identity = {"id": f"toolu_{reply.number:04}", "name": call.name}
        blocks.append({"type": "tool_use", **identity, "input": call.arguments})
    stop = {"stop_reason": "tool_use" if call else "end_turn", "stop_sequence": None}
    message = {
        "id": f"msg_{reply.number:04}",
        "type": "message",
        "role": "assistant",
        "model": request.body["model"],
    }
    if not request.body.get("stream"):
        return "application/json", json.dumps(message | stop | {"content": blocks, "usage": usage})
    # As with the real API, the count of output tokens is not known until the end.
    opening = message | {"content": [], "stop_reason": None, "usage": usage | {"output_tokens": 1}}
    events = [{"type": "message_start", "message": opening}]
    for index, block in enumerate(blocks):
        events += _block_events(index, block)
    events += [{"type": "message_delta", "delta": stop, "usage": usage}, {"type": "message_stop"}]
    return event_stream(events, named=True)


def _block_events(index, block):
    if block["type"] == "text":
        empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
    else:
        empty = {"input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
    return [
        {"type": "content_block_start", "index": index, "content_block": block | empty},
        {"type": "content_block_delta", "index": index, "delta": delta},
        {"type": "content_block_stop", "index": index},
    ]
