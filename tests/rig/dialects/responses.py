"""OpenAI's Responses API."""

import json

from rig.model import Request, event_stream


def read(path, body):
    if not path.endswith("/responses"):
        return None
    texts = [
        # The real API encrypts what one agent writes for another. Ours stays readable.
        part.get("text") or part.get("encrypted_content", "")
        for item in body["input"]
        if item.get("role") == "user" or item.get("type") == "agent_message"
        for part in item["content"]
    ]
    has_tools = any(holder.get("tools") for holder in [body, *body["input"]])
    return Request(path, body, texts, has_tools)


def write(request, reply):
    items = [_message(reply)] if reply.text else []
    if reply.call:
        items.append(_call(reply.call, reply.number))
    sent = reply.usage.input + reply.usage.cache_read
    usage = {
        "input_tokens": sent,
        "input_tokens_details": {"cached_tokens": reply.usage.cache_read},
        "output_tokens": reply.usage.output,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": sent + reply.usage.output,
    }
    response = {"id": f"resp_{reply.number:04}"}
    events = [
        {"type": "response.created", "response": response},
        *({"type": "response.output_item.done", "item": item} for item in items),
        {"type": "response.completed", "response": response | {"usage": usage}},
    ]
    return event_stream(events, named=True)


def _message(reply):
    return {
        "type": "message",
        "id": f"msg_{reply.number:04}",
        "role": "assistant",
        "content": [{"type": "output_text", "text": reply.text}],
    }


def _call(call, number):
    item = {"call_id": f"call_{number:04}", "name": call.name}
    if call.namespace:
        item["namespace"] = call.namespace
    if isinstance(call.arguments, str):
        return item | {"type": "custom_tool_call", "input": call.arguments}
    return item | {"type": "function_call", "arguments": json.dumps(call.arguments)}
