"""OpenAI's chat completions API."""

import json

from rig.model import Request, event_stream


def read(path, body):
    if not path.partition("?")[0].endswith("/chat/completions"):
        return None
    texts = []
    for message in body["messages"]:
        if message["role"] == "user":
            content = message["content"]
            blocks = [{"text": content}] if isinstance(content, str) else content
            texts += [block["text"] for block in blocks if "text" in block]
    return Request(path, body, texts, bool(body.get("tools")))


def write(request, reply):
    message = {"role": "assistant", "content": reply.text or None}
    if call := reply.call:
        function = {"name": call.name, "arguments": json.dumps(call.arguments)}
        identity = {"index": 0, "id": f"call_{reply.number:04}", "type": "function"}
        message["tool_calls"] = [identity | {"function": function}]
    sent = reply.usage.input + reply.usage.cache_read
    usage = {
        "prompt_tokens": sent,
        "prompt_tokens_details": {"cached_tokens": reply.usage.cache_read},
        "completion_tokens": reply.usage.output,
        # This API counts thinking within the answer, so a reader must not add the two.
        "completion_tokens_details": {"reasoning_tokens": reply.usage.output // 4},
        "total_tokens": sent + reply.usage.output,
    }
    head = {"id": f"chatcmpl-{reply.number:04}", "created": 0, "model": request.body["model"]}
    ending = {"index": 0, "finish_reason": "tool_calls" if call else "stop"}
    if not request.body.get("stream"):
        whole = {"object": "chat.completion", "choices": [ending | {"message": message}]}
        return "application/json", json.dumps(head | whole | {"usage": usage})
    head["object"] = "chat.completion.chunk"
    return event_stream(
        [
            head | {"choices": [{"index": 0, "delta": message, "finish_reason": None}]},
            head | {"choices": [ending | {"delta": {}}]},
            head | {"choices": [], "usage": usage},
            "[DONE]",
        ]
    )
