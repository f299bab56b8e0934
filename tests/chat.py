"""Small Claude Code transcripts, and ways to look at what was stored of them."""

import json
import re
import sqlite3
import time
import uuid
from contextlib import closing
from datetime import UTC, datetime

import tantivy
import zstandard

_FRAME = re.compile(re.escape(zstandard.FRAME_HEADER))


class Chat:
    def __init__(self, home, cwd="/code/shop", when="2026-03-02T12:00:00", branch="main", id=None):
        self.id, self.cwd, self.branch = id or str(uuid.uuid4()), str(cwd), branch
        self.home, self.records, self.extra = home, [], {}
        self.clock = datetime.fromisoformat(when).replace(tzinfo=UTC).timestamp()
        self.path = home / ".claude/projects" / re.sub(r"\W", "-", self.cwd) / f"{self.id}.jsonl"

    def add(self, type, **fields):
        self.clock += 1
        stamp = datetime.fromtimestamp(self.clock, UTC).isoformat()
        common = {"uuid": str(uuid.uuid4()), "timestamp": stamp, "sessionId": self.id}
        place = {"cwd": self.cwd, "gitBranch": self.branch}
        self.records.append({"type": type, **common, **place, **self.extra, **fields})
        return self

    def user(self, content, **fields):
        return self.add("user", message={"role": "user", "content": content}, **fields)

    def blocks(self, *content, id=None, output=5, model="m"):
        usage = {"input_tokens": 10, "output_tokens": output}
        message = {"id": id or str(uuid.uuid4()), "model": model, "role": "assistant"}
        return self.add("assistant", message=message | {"content": content, "usage": usage})

    def reply(self, text, **options):
        return self.blocks({"type": "text", "text": text}, **options)

    def turn(self, prompt, reply="Done."):
        return self.user(prompt).reply(reply)

    def call(self, name, **arguments):
        self.call_id = f"toolu_{uuid.uuid4().hex}"
        return self.blocks(
            {"type": "tool_use", "id": self.call_id, "name": name, "input": arguments}
        )

    def result(self, text, error=False, call=None, **fields):
        block = {"type": "tool_result", "tool_use_id": call or self.call_id, "content": text}
        return self.user([block | {"is_error": error}], **fields)

    def run(self, command, output="", **options):
        return self.call("Bash", command=command).result(output, **options)

    def fork(self, marked=True):
        child = Chat(self.home, self.cwd, branch=self.branch)
        mark = {"forkedFrom": {"sessionId": self.id}} if marked else {}
        child.records = [record | {"sessionId": child.id} | mark for record in self.records]
        child.clock = self.clock + 100
        return child

    def subagent(self):
        child = Chat(self.home, self.cwd, id=f"a{uuid.uuid4().hex[:16]}")
        child.extra = {"sessionId": self.id, "agentId": child.id, "isSidechain": True}
        child.path = self.path.with_suffix("") / "subagents" / f"agent-{child.id}.jsonl"
        return child

    def bytes(self):
        return "".join(json.dumps(record) + "\n" for record in self.records).encode()

    def save(self):
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_bytes(self.bytes())
        return self


class Live(Chat):
    """Its records have the time at which they are made."""

    def add(self, type, **fields):
        time.sleep(0.002)
        self.clock = time.time() - 1
        return super().add(type, **fields)

    def edit(self, name):
        return self.call("Write", file_path=f"{self.cwd}/{name}", content="x").result("ok")

    def work(self, prompt="Make the cart add up", name="cart.py"):
        return self.user(prompt).edit(name).reply("It adds up.").save()


def stored_bytes(data):
    """Return all that a data folder holds, with every frame unpacked, deleted ones included."""
    found = []
    for file in filter(lambda each: each.is_file(), list(data.rglob("*"))):
        found.append(file.read_bytes())
        if file.suffix == ".db":
            with closing(sqlite3.connect(f"file:{file}?mode=ro", uri=True)) as db:
                for (table,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'"):
                    rows = db.execute(f"SELECT * FROM {table}")
                    found += [each for row in rows for each in row if isinstance(each, bytes)]
    for blob in list(found):
        for frame in _FRAME.finditer(blob):
            try:
                unpack = zstandard.ZstdDecompressor().decompressobj().decompress
                found.append(unpack(blob[frame.start() :]))
            except zstandard.ZstdError:
                continue
    return b"\0".join(found).lower()


def indexed_bytes(data):
    """Return the terms and the stored text of every words index, which both lie compressed."""
    found = []
    for meta in data.glob("index/*/*/meta.json"):
        searcher = tantivy.Index.open(str(meta.parent)).searcher()
        for field in json.loads(meta.read_bytes())["schema"]:
            if field["type"] == "text":
                found += [t.encode() for t, _ in searcher.terms_with_prefix(field["name"], "")]
        for _, address in searcher.search(tantivy.Query.all_query(), searcher.num_docs + 1).hits:
            found += searcher.doc(address).get_all("stored")
    return b"\0".join(found).lower()
