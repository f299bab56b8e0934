"""Filters, orders and pages agree with a plain Python model, on both databases."""

import operator
import random
import threading
import unicodedata
from datetime import datetime
from functools import cmp_to_key

import pytest
from tables_support import FIELDS, PRIORITIES, Agent

from pensieve.core.errors import InvalidRequestError
from pensieve.workspace.tables import editing
from pensieve.workspace.tables.query import blocks, selecting
from pensieve.workspace.tables.query.cache import Cache
from pensieve.workspace.tables.query.queries import Queries
from pensieve.workspace.tables.store import Tables

LONG = "long " * 50
POOLS = {
    "task": [
        *"a A ab B b% _ \\ é É e Straße STRASSE 日本 😀 z' aaaa".split(),
        " ",
        LONG,
        f"{LONG}x",
    ],
    "cost": [0, -0.0, 1, -1, 2.5, -2.5, 1e-300, 1e300, -1e300, 2**53, 10],
    "done": [True, False],
    "day": ["0001-01-01", "1969-12-31", "2026-08-26", "9999-12-31"],
    "due": [
        "0001-01-01T00:00:00Z",
        "2026-08-26T00:00:00Z",
        "2026-08-26T02:00:00+02:00",
        "2026-08-26T00:00:00.000001Z",
        "2026-08-25T23:30:00-01:00",
        "9999-12-31T23:59:59.999999Z",
    ],
    "priority": PRIORITIES,
}
COMPARISONS = {"lt": operator.lt, "lte": operator.le, "gt": operator.gt, "gte": operator.ge}
TEXT_TESTS = {"contains": operator.contains, "startsWith": str.startswith, "endsWith": str.endswith}
OPPOSITES = {"ne": "eq", "notIn": "in", "notContains": "contains", "isNotEmpty": "isEmpty"}


def meaning(key, value):
    read = {"due": datetime.fromisoformat, "priority": PRIORITIES.index}.get(key)
    return read(value) if read and value is not None else value


def matches(record, where):
    if "and" in where:
        return all(matches(record, each) for each in where["and"])
    if "or" in where:
        return any(matches(record, each) for each in where["or"])
    if "not" in where:
        return not matches(record, where["not"])
    key, op, given = where["field"], where["op"], where.get("value")
    if op in OPPOSITES:
        return not matches(record, where | {"op": OPPOSITES[op]})
    value = meaning(key, record.get(key))
    if op in ("eq", "in", "isEmpty"):
        return value in [meaning(key, each) for each in (given if op == "in" else [given])]
    if op in TEXT_TESTS:
        return value is not None and TEXT_TESTS[op](value.casefold(), given.casefold())
    return value is not None and COMPARISONS[op](value, meaning(key, given))


def expected(model, where, orders):
    def sorted_as(key, value):
        if key != "task" or value is None:
            return meaning(key, value)
        return unicodedata.normalize("NFD", value[:200].casefold()).replace("\u0301", "")

    def compare(one, other):
        for order in orders:
            key = order["field"]
            a, b = (sorted_as(key, model[each].get(key)) for each in (one, other))
            if a != b:
                if a is None or b is None:
                    return 1 if a is None else -1
                return 1 if (a > b) == (order["direction"] == "asc") else -1
        return one - other

    return sorted((id for id in model if matches(model[id], where)), key=cmp_to_key(compare))


def some_record(chance):
    return {key: chance.choice([*pool, None]) for key, pool in POOLS.items()}


def some_filter(chance, depth=2):
    if depth and (kind := chance.choice(["and", "or", "not", None, None])):
        inner = [some_filter(chance, depth - 1) for _ in range(chance.randint(kind == "not", 3))]
        return {kind: inner[0] if kind == "not" else inner}
    key = chance.choice([*POOLS, "task"])
    further = {"task": [*TEXT_TESTS, "notContains"] * 2, "done": []}.get(key, COMPARISONS)
    op = chance.choice(["eq", "ne", "in", "notIn", "isEmpty", "isNotEmpty", *further])
    if "Empty" in op:
        return {"field": key, "op": op}
    value = chance.choice(POOLS[key])
    if op in ("in", "notIn"):
        value = chance.choices([*POOLS[key], None], k=chance.choice([0, 2, 40]))
    return {"field": key, "op": op, "value": value}


@pytest.fixture
def small_blocks(monkeypatch):
    """A few hundred records then cross many blocks, and take the way of a deep offset."""
    for module in (editing, blocks, selecting):
        monkeypatch.setattr(module, "BLOCK", 32)
    monkeypatch.setattr(selecting, "_SHORT_OFFSET", 10)
    monkeypatch.setattr(selecting, "_SAMPLE", 30)


@pytest.mark.usefixtures("small_blocks")
def test_any_query_gives_what_the_model_does_while_another_replica_writes(agent, database):
    chance, writer = random.Random(11), Agent(Tables(database))
    model = {id: some_record(chance) for id in range(1, 201)}
    table = agent.make(model.values())
    for turn in range(60):
        if turn % 5 == 0:
            changed, *gone = chance.sample(sorted(model), 4)
            model[changed], new = some_record(chance), some_record(chance)
            writer("updateRecords", table, records=[{"id": changed, "values": model[changed]}])
            writer("deleteRecords", table, ids=gone)
            model = {id: each for id, each in model.items() if id not in gone}
            model[writer("insertRecords", table, records=[new])["records"][0]["id"]] = new
        where = some_filter(chance)
        orders = [
            {"field": key, "direction": chance.choice(["asc", "desc"])}
            for key in chance.sample([*POOLS, "task"], chance.randint(0, 3))
        ]
        query, ids = {"where": where, "orderBy": orders}, expected(model, where, orders)
        paged = agent.every(table, chance.choice([31, 70]), **query)
        assert [each["id"] for each in paged] == ids, query
        assert agent("countRecords", table, where=where) == {"count": len(ids)}
        offset = chance.randint(0, len(ids) + 20)
        page = agent("queryRecords", table, offset=offset, limit=5, **query)["records"]
        assert [each["id"] for each in page] == ids[offset : offset + 5], (query, offset)


def test_contains_finds_what_python_does_in_long_and_repetitive_texts(agent):
    chance = random.Random(3)
    texts = ["".join(chance.choices("aaaab é", k=chance.randint(1, 400))) for _ in range(300)]
    table = agent.make({"task": each} for each in texts)
    for _ in range(60):
        start = chance.choice([0, 0, 5, -4])
        needle = chance.choice(texts)[start:][: chance.choice([1, 2, 4, 9, 500])] or "b"
        for op, test in TEXT_TESTS.items():
            count = agent("countRecords", table, where={"field": "task", "op": op, "value": needle})
            assert count["count"] == sum(test(each, needle) for each in texts), (op, needle)


@pytest.mark.usefixtures("small_blocks")
def test_paging_neither_skips_nor_repeats_while_others_write(agent):
    table, stop = agent.make({"cost": n % 7} for n in range(300)), threading.Event()

    def churn():
        while not stop.is_set():
            added = agent("insertRecords", table, records=[{"cost": n} for n in range(7)])
            agent("deleteRecords", table, ids=[each["id"] for each in added["records"][1:]])

    writers = [threading.Thread(target=churn) for _ in range(2)]
    for each in writers:
        each.start()
    try:
        ids = [each["id"] for each in agent.every(table, 40, orderBy={"field": "cost"})]
    finally:
        stop.set()
        for each in writers:
            each.join()
    assert len(ids) == len(set(ids))
    assert set(ids) >= set(range(1, 301))
    assert agent("getTable", table)["table"]["recordCount"] == len(agent.every(table))


def test_a_cursor_outlives_its_record_but_not_a_change_of_order(agent):
    table, order = agent.make({"task": each} for each in "cabd"), {"field": "task"}
    page = agent("queryRecords", table, orderBy=order, limit=2)
    agent("deleteRecords", table, ids=[page["records"][-1]["id"]])
    rest = agent("queryRecords", table, orderBy=order, cursor=page["nextCursor"])
    assert [each["values"]["task"] for each in rest["records"]] == ["c", "d"]
    for cursor in (page["nextCursor"], "x", "é", "W10", "W1tb" * 9000, "bnVsbA"):
        with pytest.raises(InvalidRequestError, match="This cursor is not from"):
            agent("queryRecords", table, cursor=cursor)


def test_a_cache_that_holds_nothing_gives_the_same_answers(agent, database):
    table = agent.make({"cost": each} for each in (3, 1, 2))
    agent.tables.queries = Queries(database, Cache(most_bytes=1))
    assert agent.column(table, "cost", orderBy={"field": "cost"}) == [1, 2, 3]


def nested(depth):
    return {"not": nested(depth - 1)} if depth else {"field": "done", "op": "isEmpty"}


def test_a_bad_filter_says_what_would_have_worked(agent):
    table = agent.make(fields=FIELDS)
    assert agent.every(table, where=nested(16), orderBy={"field": "task"}) == []
    for where, words in [
        ({"field": "Task", "op": "eq", "value": "x"}, 'no field "Task". The fields are "task", '),
        (
            {"field": "cost", "op": "contains", "value": "1"},
            "takes eq, ne, .*gte, but not contains",
        ),
        ({"field": "cost", "op": "like", "value": "1"}, "'eq', 'ne'"),
        ({"field": "cost", "op": "gt", "value": "1"}, '"1" is not a number'),
        ({"field": "cost", "op": "gt"}, "gt needs a value"),
        ({"field": "cost", "op": "in", "value": 1}, "need a list"),
        ({"field": "task", "op": "contains", "value": "\0"}, r"U\+0000"),
        ({"field": "due", "op": "lt", "value": "2026-08-26T00:00:00"}, "has no offset"),
        ({"field": "priority", "op": "eq", "value": "high"}, '"low", "normal", "urgent"'),
        ({"and": [], "or": []}, r"^where\.or: It is not expected"),
        ({"and": [{"not": {"field": "cost", "op": "neq"}}]}, r"^where\.and\[0\]\.not\.op: .*'ne'"),
        (nested(17), "nested 16 deep"),
        (nested(600), "where"),
        ({"or": [nested(0)] * 101}, "100 conditions"),
    ]:
        with pytest.raises(InvalidRequestError, match=words):
            agent("queryRecords", table, where=where)


def test_a_wrong_argument_is_named_as_the_caller_wrote_it(agent):
    def said(**params):
        with pytest.raises(InvalidRequestError) as caught:
            agent("countRecords" if "filter" in params else "queryRecords", "any", **params)
        return str(caught.value)

    assert said(orderBy={"field": "cost", "direction": "down"}) == (
        "orderBy.direction: Input should be 'asc' or 'desc'."
    )
    assert said(orderBy=[{}]) == "orderBy[0].field: It is required."
    assert said(filter={}) == "filter: It is not expected. The method takes tableId, where."
