"""Times pages of a large table through `pensieve serve`, beside a bare, hand-indexed SQL table.

PYTHONPATH=tests .venv/bin/python bench/tables.py [--rows N] [--words N] [sqlite] [postgresql]

Pensieve's time includes HTTP, the token, the call log and JSON. The peer's is the query alone, on
the same database, with an index for each column in each direction. Their ids must agree.
"""

import argparse
import random
import statistics
import tempfile
import time
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path

import psutil
from sqlalchemy import text

from pensieve.core.database import is_sqlite, open_database
from pensieve.workspace.tables.catalog import declared
from pensieve.workspace.tables.editing import editing
from pensieve.workspace.tables.shapes import CreateTableParams
from pensieve.workspace.tables.stored import packed
from pensieve.workspace.tables.values import instant

from databases import running_postgres
from team_server import TeamServer

STATES = ["a_new", "b_open", "c_done", "d_lost"]
TYPES = {
    "name": "text",
    "url": "text",
    "notes": "text",
    "amount": "number",
    "serial": "number",
    "paid": "boolean",
    "due": "datetime",
    "state": "select",
}
SQL_TYPES = {"number": "double precision", "boolean": "boolean"}
SIGNS = {"eq": "=", "gt": ">", "lt": "<"}
START = datetime(2020, 1, 1, tzinfo=UTC)
PAGE = 100


def records(count, words):
    chance = random.Random(1)
    letters = "eeeeetttaaaooiinnsshhrdlcumwfgypbvk"
    vocabulary = ["".join(chance.choices(letters, k=chance.randint(2, 9))) for _ in range(20_000)]
    prose = " ".join(chance.choices(vocabulary, k=500_000))
    for number in range(count):
        at = chance.randrange(len(prose) - 14 * words)
        notes = prose[at : at + chance.randint(1, 13 * words)]
        yield {
            "name": " ".join(chance.choices(vocabulary, k=2)),
            "url": f"https://example.com/customers/accounts/{chance.randrange(10**9)}",
            "notes": notes + " the rare tern" * (number % 50_021 == 7),
            "amount": None if number % 10 == 0 else chance.randrange(10**7) / 100,
            "serial": number,
            "paid": chance.random() < 0.5,
            "due": instant(START + timedelta(minutes=number + chance.randrange(1000))),
            "state": STATES[3 if number % 10_007 == 0 else chance.randrange(3)],
        }


def shapes(count):
    """Each is a filter, an order and how many records come before the page."""
    for field in TYPES:
        for direction in ("asc", "desc"):
            yield None, (field, direction), 0
    for where in [
        ("state", "eq", "b_open"),
        ("state", "eq", "d_lost"),
        ("amount", "gt", 99_990),
        ("amount", "isEmpty", None),
        ("serial", "gt", count // 2),
        ("url", "eq", "https://example.com/none"),
        ("name", "contains", "tea"),
        ("url", "contains", "accounts/1234"),
        ("notes", "contains", "e"),
        ("notes", "contains", "the"),
        ("notes", "contains", "rare tern"),
    ]:
        yield where, ("due", "asc"), 0
        yield where, ("name", "desc"), 0
    yield None, ("name", "asc"), count // 2
    yield None, ("paid", "desc"), count * 9 // 10
    yield ("state", "eq", "b_open"), ("amount", "desc"), count // 4
    yield ("notes", "contains", "e"), ("url", "asc"), count // 2


def load(database, count, words):
    fields = [
        {"key": key, "type": kind, "options": STATES if kind == "select" else None}
        for key, kind in TYPES.items()
    ]
    table = declared(CreateTableParams(name="Bench", fields=fields), "bench")
    slots = {each.key: each.slot for each in table.fields}
    with editing(database, table) as edit:
        edit.append(
            packed({slots[key]: value for key, value in each.items() if value is not None}, "")
            for each in records(count, words)
        )
    words_type = "text" if is_sqlite(database) else 'text collate "C"'
    columns = ", ".join(f"{key} {SQL_TYPES.get(kind, words_type)}" for key, kind in TYPES.items())
    insert = text(f"insert into peer values (:serial + 1, {', '.join(f':{k}' for k in TYPES)})")
    with database.begin() as connection:
        connection.execute(text(f"create table peer (id integer primary key, {columns})"))
        every = records(count, words)
        while some := list(islice(every, 10_000)):
            connection.execute(insert, some)
        for key in TYPES:
            for way in ("asc", "desc"):
                order = f"{sorted_as(key)} {way}" + " nulls last" * (not is_sqlite(database))
                connection.execute(text(f"create index {key}_{way} on peer ({order}, id)"))
        connection.execute(text("analyze peer"))
    return table.id


def sorted_as(key):
    return "substr(notes, 1, 200)" if key == "notes" else key


def peer(connection, where, order, offset):
    test, value = "true", None
    if where:
        key, op, value = where
        test = {"isEmpty": f"{key} is null", "contains": f"{key} like '%' || :value || '%'"}.get(op)
        test = test or f"{key} {SIGNS[op]} :value"
    by = f"{sorted_as(order[0])} {order[1]} nulls last, id"
    query = f"select * from peer where {test} order by {by} limit {PAGE} offset {offset}"
    return [row.id for row in connection.execute(text(query), {"value": value}).all()]


def timed(work, cpu_clock, repeats=5):
    """Return the result, the first time, the median of the next and their mean CPU, in ms."""
    times, used = [], []
    while len(times) <= repeats and (len(times) < 2 or times[-1] < 500):
        began = time.perf_counter()
        result = work()
        times.append(1000 * (time.perf_counter() - began))
        used.append(cpu_clock())
    return (
        result,
        times[0],
        statistics.median(times[1:]),
        1000 * (used[-1] - used[0]) / len(used[1:]),
    )


def measure(server, connection, table, count):
    process = psutil.Process(server.process.pid)

    def call(method, **params):
        route = f"/api/v1/workspace/services/tables/{method}"
        return server.http.post(route, json={"tableId": table, **params}).raise_for_status().json()

    def report(name, query, theirs, write=lambda: None):
        def ours():
            write()
            return call("queryRecords", limit=PAGE, **query)

        page, first, warm, cpu = timed(ours, lambda: sum(process.cpu_times()[:2]))
        ids, _, bare, _ = timed(theirs, time.process_time)
        assert [each["id"] for each in page["records"]] == ids, name
        print(
            f"| {name} | {first:,.0f} | {warm:.0f} | {cpu:.0f} | {bare:,.1f} | {warm / bare:.2f} |",
            flush=True,
        )
        return warm, bare

    print("| Page | First (ms) | Warm | Server's CPU | Peer | Ratio |\n|---|---|---|---|---|---|")
    times = []
    for where, order, offset in shapes(count):
        query = {"orderBy": dict(zip(("field", "direction"), order, strict=True))}
        query["where"] = where and dict(zip(("field", "op", "value"), where, strict=True))
        name = " ".join(map(str, [*(where or ["all"]), "by", *order]))
        theirs = lambda: peer(connection, where, order, offset)  # noqa: B023, E731
        if offset:
            cursor = call("queryRecords", offset=offset - 1, limit=1, **query)["nextCursor"]
            times.append(report(f"{name}, deep by cursor", query | {"cursor": cursor}, theirs))
            name += f", offset {offset:,}"
        times.append(report(name, query | {"offset": offset}, theirs))
    edit = lambda: call("updateRecords", records=[{"id": 9, "values": {"paid": True}}])  # noqa: E731
    times.append(report(f"{name}, with an edit", query | {"cursor": cursor}, theirs, edit))
    for who, each in zip(("Pensieve", "Peer"), zip(*times, strict=True), strict=True):
        over = sum(one >= 200 for one in each)
        median = statistics.median(each)
        print(
            f"{who}: median {median:.0f} ms, slowest {max(each):.0f}, {over} of {len(each)} ≥ 200"
        )
    print(f"Server memory: {process.memory_info().rss / 1e6:.0f} MB\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--words", type=int, default=30, help="in the average long text")
    parser.add_argument("databases", nargs="*", default=["sqlite", "postgresql"])
    arguments = parser.parse_args()
    for kind in arguments.databases:
        with ExitStack() as stack:
            home = Path(stack.enter_context(tempfile.TemporaryDirectory())).resolve()
            place = str(home / ".pensieve" / "pensieve.db")
            if kind == "postgresql":
                place = stack.enter_context(stack.enter_context(running_postgres()).database())
            server = stack.enter_context(TeamServer(home, place))
            stack.callback((database := open_database(place)).dispose)
            table = load(database, arguments.rows, arguments.words)
            print(f"{kind}, {arguments.rows:,} rows\n")
            measure(server, stack.enter_context(database.connect()), table, arguments.rows)


if __name__ == "__main__":
    main()
