"""Builds Codex's records, in the shapes that versions 0.25 to 0.177 write."""

import json

from pensieve.sources.transcripts.offline import read_transcript

from support import write

CWD = "/home/dev/shop"


def uuid7(time):
    return f"019a0000-{time:04x}-7000-8000-000000000000"


THREAD = uuid7(100)


def line(kind, **payload):
    return {"timestamp": "2026-03-01T10:00:00Z", "type": kind, "payload": payload}


def header(thread=THREAD, **fields):
    return line("session_meta", id=thread, cwd=CWD, git={"branch": "main"}, **fields)


def event(name, **fields):
    return line("event_msg", type=name, **fields)


def item(name, /, **fields):
    return line("response_item", type=name, **fields)


def completed(name, **fields):
    return event("item_completed", item={"type": name, **fields}, started_at_ms=1)


def message(role, *texts):
    return item("message", role=role, content=[{"type": "input_text", "text": t} for t in texts])


def typed(text):
    return [message("user", text), event("user_message", message=text)]


def said(text):
    return [event("agent_message", message=text), message("assistant", text)]


def turn(time, prompt, *records):
    return [event("task_started", turn_id=uuid7(time)), *typed(prompt), *records]


def call(name, arguments, call_id="c1", **fields):
    if isinstance(arguments, str):
        return item("custom_tool_call", name=name, input=arguments, call_id=call_id)
    arguments = json.dumps(arguments)
    return item("function_call", name=name, arguments=arguments, call_id=call_id, **fields)


def output(value, call_id="c1"):
    return item("function_call_output", call_id=call_id, output=value)


def as_json(text, status=0):
    return json.dumps({"output": text, "metadata": {"exit_code": status}})


def framed(text, state="exited with code 0"):
    return f"Chunk ID: 5ca95e\nWall time: 0.1 seconds\nProcess {state}\nOutput:\n{text}"


def script_output(*printed, state="completed", call_id="c1"):
    texts = [f"Script {state}\nWall time 0.1 seconds\nOutput:\n", *printed]
    texts = [text if isinstance(text, str) else json.dumps(text) for text in texts]
    return output([{"type": "input_text", "text": text} for text in texts], call_id)


def counts(tokens):
    return {"input_tokens": tokens, "cached_input_tokens": 0, "output_tokens": 0}


def token_count(last, total):
    info = {"last_token_usage": counts(last), "total_token_usage": counts(total)}
    return event("token_count", info=info)


def save(home, records, thread=THREAD, folder="sessions/2026/03/01"):
    name = f".codex/{folder}/rollout-2026-03-01T10-00-00-{thread}.jsonl"
    return write(home, {name: "".join(json.dumps(record) + "\n" for record in records)}) / name


def read(home, *records):
    """A session that was understood in full."""
    session = read_transcript("codex", save(home, records))
    assert (session.head.malformed, session.head.unknown) == (0, {})
    return session


def events_of(session, kind):
    return [each for _, each in session.events if isinstance(each, kind)]
