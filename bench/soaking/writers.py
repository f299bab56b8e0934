"""Writers of each kind of durable data."""

import base64
import hashlib
import json
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from itertools import count
from typing import Any

from soaking.ledger import User, Values, Write, Writer
from soaking.site import Agent, BreachError, MissingError, RefusedError, Site

from chat import Chat


class Pages(Writer):
    """A key is a title, or `TITLE@REV` for a revision. It writes by HTTP, command and MCP."""

    def __init__(self, site: Site, seed: int) -> None:
        super().__init__(site, seed)
        self._agent, self._numbers = Agent(site), count()

    def propose(self) -> Write:
        text, site = self.text, self.site
        live = [key for key, value in self.ledger.items() if value and "@" not in key]
        action = text.choices(("create", "append", "replace", "delete"), (4, 10, 3, 1))[0]
        if action == "create" or not live:
            action, title, rev, old = "create", f"Page{next(self._numbers)}", 0, ""
        else:
            title = text.choice(live[-30:])
            rev = max(n for n in range(1000) if self.ledger.get(f"{title}@{n}"))
            old = str(self.ledger[title])
        route, way = f"memory/pages/{title}", text.choices(("http", "mcp", "cli"), (4, 5, 1))[0]
        if action == "delete":
            # A deletion is a revision too, with the text that went.
            gone: Values = {title: None, f"{title}@{rev + 1}": old}
            return Write(gone, partial(site.send, "DELETE", route))
        words = f"{text.prose(3)} {text.rare_word()}"
        if action == "append":
            new = f"{old}\n{words}\n"
            sends = {
                "http": partial(site.send, "POST", f"{route}/edit", append=words, summary="s"),
                "mcp": partial(self._agent.call, "edit", title=title, append=words, summary="s"),
                "cli": partial(site.command, "memory", "edit", title, "--append", words),
            }
        else:
            new = f"---\ntype: topic\n---\n# {title}\n\n{words} [[Page{text.randrange(50)}]]\n"
            fields = {"content": new, "summary": "s", "base_rev": rev}
            command = ("memory", "write", title, "--base-rev", str(rev))
            sends = {
                "http": partial(site.send, "PUT", route, **fields),
                "mcp": partial(self._agent.call, "write", title=title, **fields),
                "cli": partial(site.command, *command, stdin=new),
            }
        return Write({title: new, f"{title}@{rev + 1}": new}, sends[way])

    def read(self, keys: Collection[str]) -> Values:
        found = {}
        for key in keys:
            with suppress(MissingError):
                found[key] = self.site.get(f"memory/pages/{key.replace('@', '/revisions/')}")
        return {key: page["content"] for key, page in found.items()}

    def close(self) -> None:
        self._agent.close()


class Records(Writer):
    """Batches of one table. A key is a record's `name`."""

    pause = 2.0

    def __init__(self, site: Site, seed: int) -> None:
        super().__init__(site, seed)
        types = {"name": "text", "note": "text", "amount": "number"}
        fields = [{"key": key, "label": key, "type": type} for key, type in types.items()]
        site.service("tables/createTable", name="Soak", fields=fields)
        self._numbers = count()

    def _call(self, method: str, **fields: object) -> Any:
        return self.site.service(f"tables/{method}", tableId="Soak", **fields)

    def _values(self, name: str) -> Values:
        return {"name": name, "note": self.text.words(6), "amount": self.text.randrange(10**9)}

    def propose(self) -> Write:
        size = self.text.choice((2, 5, 20, 20, 200))
        live = [key for key, value in self.ledger.items() if value]
        action = self.text.choices(("insert", "update", "delete"), (4, 3, 3))[0]
        if action == "insert" or len(live) < size:
            new = {name: self._values(name) for name in self._names(size)}
            return Write({**new}, partial(self._call, "insertRecords", records=[*new.values()]))
        ids = {e["values"]["name"]: e["id"] for e in self._query(self.text.sample(live, size))}
        if action == "delete":
            return Write(
                dict.fromkeys(ids), partial(self._call, "deleteRecords", ids=[*ids.values()])
            )
        new = {name: self._values(name) for name in ids}
        updates = [{"id": ids[name], "values": values} for name, values in new.items()]
        return Write({**new}, partial(self._call, "updateRecords", records=updates))

    def _names(self, size: int) -> list[str]:
        return [f"r{next(self._numbers)}" for _ in range(size)]

    def _query(self, names: Collection[str] | None) -> list[Any]:
        where = names and {"field": "name", "op": "in", "value": [*names]}
        records, cursor = [], None
        while True:
            page = self._call("queryRecords", where=where, limit=1000, cursor=cursor)
            records += page["records"]
            if not (cursor := page["nextCursor"]):
                return records

    def read(self, keys: Collection[str]) -> Values:
        rows = [each["values"] for each in self._query(keys if len(keys) <= 1000 else None)]
        times = Counter(row["name"] for row in rows)
        return {row["name"]: row if times[row["name"]] == 1 else "repeated" for row in rows}

    def listed(self) -> Collection[str]:
        return [each["values"]["name"] for each in self._query(None)]


class Files(Writer):
    """A key is `PATH@VERSION`, and its value the digest of the bytes."""

    pause = 3.0

    def propose(self) -> Write:
        text, values, files = self.text, Values(), []
        versions = Counter(key.partition("@")[0] for key, value in self.ledger.items() if value)
        for number in text.sample(range(200), text.choice((1, 1, 3, 8))):
            path = f"soak/{number}.{'md' if number % 4 else 'bin'}"
            size = int(text.expovariate(1 / 30_000)) + 16
            content = text.prose(20).encode() if number % 4 else text.randbytes(size)
            values[f"{path}@{versions[path] + 1}"] = hashlib.sha256(content).hexdigest()
            encoded = base64.b64encode(content).decode()
            files.append({"path": path, "content": encoded, "encoding": "base64"})
        return Write(values, partial(self.site.service, "files/writeMany", files=files))

    def read(self, keys: Collection[str]) -> Values:
        found = Values()
        for path in {key.partition("@")[0] for key in keys}:
            with suppress(MissingError):
                listed = self.site.service("files/listVersions", path=path, limit=1000)
                for each in listed["versions"]:
                    if (key := f"{path}@{each['version']}") in keys:
                        which = {"path": path, "versionId": each["versionId"]}
                        file = self.site.service("files/read", **which, encoding="base64")
                        found[key] = hashlib.sha256(base64.b64decode(file["content"])).hexdigest()
        return found


class States(Writer):
    """Sets the threads of sessions that are over, since new activity would undo that."""

    pause = 4.0

    def __init__(self, site: Site, seed: int) -> None:
        super().__init__(site, seed)
        (folder := site.home / "notes").mkdir()
        when = datetime.fromtimestamp(folder.stat().st_mtime - 3600, UTC).isoformat()
        chats = [Chat(site.home, folder, when, id=self.text.uuid()) for _ in range(12)]
        self._ids = [chat.turn(self.text.prose(2)).save().id for chat in chats]

    def propose(self) -> Write:
        id, reason = self.text.choice(self._ids), self.text.rare_word()
        state = self.text.choice(("forgotten", "loose_ends", "open"))
        send = partial(self.site.send, "POST", "thread/state", id=id, state=state, reason=reason)
        return Write({id: (state, reason)}, send)

    def read(self, keys: Collection[str]) -> Values:
        found = Values()
        for id in keys:
            thread = self.site.get("thread", id=id, wait=60)
            if by_hand := [each for each in thread["history"] if each["by"] != "auto"]:
                found[id] = (thread["state"]["value"], by_hand[-1]["reason"])
        return found


class Runs(User):
    """`wrap --strict` acknowledges by exiting with 0. What it could not deliver may come later."""

    pause = 25.0

    def __init__(self, site: Site, seed: int) -> None:
        super().__init__(site, seed)
        self.ledger: dict[str, str] = {}
        self._unanswered: list[str] = []
        self._numbers = count()

    def step(self) -> None:
        run, output = f"soak-{next(self._numbers)}", self.text.prose(40)
        self._unanswered.append(run)
        script = ("sh", "-c", f"cat; sleep {self.text.choice((0, 1, 5))}")
        status, _, said = self.site.attempt(
            "wrap", "--strict", "--run", run, "--", *script, stdin=output
        )
        if status:
            raise RefusedError(said)
        self.ledger[self._unanswered.pop()] = output
        self.site.tally.count("acknowledged writes of runs")

    def check(self) -> None:
        status, output, said = self.site.attempt("evidence", "push")
        if status:
            raise RefusedError(said or output)
        for run in (*self.ledger, *self._unanswered):
            try:
                timeline = self.site.get("evidence/runs/timeline", run=run)["items"]
            except MissingError:
                if run in self.ledger:
                    raise BreachError(f"the run {run} is lost") from None
                continue
            _, output, said = self.site.attempt("verify", f"run/{run}", "--json")
            if not (output and json.loads(output)["intact"]):
                raise BreachError(f"the run {run} is not intact: {output or said}")
            logs = [each["record"] for each in timeline if each["record"]["kind"] == "log"]
            digests = [each["payload"]["digest"] for each in logs]
            stored = b"".join(
                self.site.fetch("GET", f"evidence/payloads/{each}/content") for each in digests
            )
            if run in self.ledger and stored.decode() != self.ledger[run]:
                raise BreachError(f"the run {run} has other output: {stored!r:.300}")
