"""What is durable about threads: their history, what closed them, and their branches' last tips."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import Engine, delete, insert, select, update

from pensieve.core.schema.personal import branch_tips, thread_closures, thread_history
from pensieve.sources.connections.tickets import Ticket
from pensieve.threads.endings import Tip
from pensieve.threads.evidence import Findings
from pensieve.threads.states import Entry


class Closure(Struct, frozen=True):
    until: float
    """What the session did after this time belongs to a new thread."""
    turn: int
    findings: tuple[Findings, ...]
    tickets: tuple[Ticket, ...] = ()


class Ledger:
    """Held in memory, and written through. For one thread at a time."""

    def __init__(self, database: Engine, redact: Callable[[str], str]) -> None:
        self._database, self._redact = database, redact
        self.history: dict[str, tuple[Entry, ...]] = {}
        self.tips: defaultdict[str, dict[str, Tip]] = defaultdict(dict)
        columns = [thread_history.c[name] for name in ("thread", *Entry._fields)]
        with database.connect() as connection:
            for id, *values in connection.execute(select(*columns).order_by(thread_history.c.id)):
                self.history[id] = (*self.history.get(id, ()), Entry(*values))
            for clone, branch, sha, was_pushed in connection.execute(select(branch_tips)):
                self.tips[clone][branch] = Tip(sha, was_pushed)
            self.closures = {
                id: msgspec.json.decode(record, type=Closure)
                for id, record in connection.execute(select(thread_closures))
            }

    def record(self, entries: Mapping[str, Entry], closures: Mapping[str, Closure | None]) -> None:
        """None takes a closure back."""
        if not (entries or closures):
            return
        made = {id: self._storable(closure) for id, closure in closures.items() if closure}
        entries = {
            id: each if each.set_by == "auto" else each._replace(reason=self._redact(each.reason))
            for id, each in entries.items()
        }
        with self._database.begin() as connection:
            if entries:
                rows = [{"thread": id, **entry._asdict()} for id, entry in entries.items()]
                connection.execute(insert(thread_history), rows)
            for id in closures.keys() & self.closures.keys():
                connection.execute(delete(thread_closures).where(thread_closures.c.thread == id))
            if made:
                encode = msgspec.json.encode
                rows = [
                    {"thread": id, "record": encode(each).decode()} for id, each in made.items()
                ]
                connection.execute(insert(thread_closures), rows)
        for id, entry in entries.items():
            self.history[id] = (*self.history.get(id, ()), entry)
        self.closures = {
            id: each for id, each in self.closures.items() if id not in closures
        } | made

    def _storable(self, closure: Closure) -> Closure:
        """Text from git, GitHub and trackers has not been through intake."""

        def clean(findings: Findings) -> Findings:
            pulls = tuple(replace(each, title=self._redact(each.title)) for each in findings.pulls)
            return replace(findings, subjects=(), pulls=pulls)

        tickets = (replace(t, title=self._redact(t.title), description="") for t in closure.tickets)
        return replace(
            closure, findings=tuple(map(clean, closure.findings)), tickets=tuple(tickets)
        )

    def keep_tips(self, clone: str, tips: Mapping[str, Tip]) -> None:
        if tips == self.tips[clone]:
            return
        rows = [{"clone": clone, "branch": name, **tip._asdict()} for name, tip in tips.items()]
        with self._database.begin() as connection:
            connection.execute(delete(branch_tips).where(branch_tips.c.clone == clone))
            if rows:
                connection.execute(insert(branch_tips), rows)
        self.tips[clone] = dict(tips)


def erase(database: Engine, sessions: Collection[str], redact: Callable[[str], str]) -> None:
    """Remove the threads of some sessions, given as `agent/id`, and a text from all the others."""
    ids = {"s:" + name.replace("/", ":", 1) for name in sessions}
    with database.begin() as connection:
        for table, name in ((thread_history, "reason"), (thread_closures, "record")):
            for id, text in set(connection.execute(select(table.c.thread, table.c[name]))):
                row = (table.c.thread == id) & (table.c[name] == text)
                if id.partition("~")[0] in ids or redact(id) != id:
                    connection.execute(delete(table).where(row))
                elif (clean := redact(text)) != text:
                    # A closure that is dropped is proved again, from what is left.
                    change = (
                        update(table).values(reason=clean) if name == "reason" else delete(table)
                    )
                    connection.execute(change.where(row))
        for clone, branch, _, _ in list(connection.execute(select(branch_tips))):
            if redact(said := f"{clone} {branch}") != said:
                row = (branch_tips.c.clone == clone) & (branch_tips.c.branch == branch)
                connection.execute(delete(branch_tips).where(row))
