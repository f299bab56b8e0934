"""Values, batches, fields and the feed, on both databases."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import func, select
from tables_support import FIELDS

from pensieve.core.changes import changed_since, heads
from pensieve.core.errors import ConflictError, InvalidRequestError, NotFoundError
from pensieve.core.schema.tables import table_blocks, table_records
from pensieve.workspace.tables import feed


def test_values_come_back_in_one_form(agent):
    for key, given, stored in [
        ("due", "2026-08-26T09:00:00+02:00", "2026-08-26T07:00:00.000Z"),
        ("due", "20260826T0900-0530", "2026-08-26T14:30:00.000Z"),
        ("due", "2026-08-26t24:00:00z", "2026-08-27T00:00:00.000Z"),
        ("due", "2026-W35-3T00:00:00,123456789Z", "2026-08-26T00:00:00.123456Z"),
        ("cost", 3.0, 3),
        ("cost", 10**21, 1e21),
        ("cost", 0, 0),
        ("done", False, False),
        ("task", "", None),
        ("task", " 😀\r\n", " 😀\r\n"),
    ]:
        (value,) = agent.column(agent.make([{key: given}]), key)
        assert (value, type(value)) == (stored, type(stored))


def test_a_batch_with_one_bad_value_stores_nothing_and_names_it(agent):
    table = agent.make()
    for key, value, words in [
        ("due", "2026-08-26T09:00:00", "has no offset"),
        ("due", "2026-08-26", "has no offset"),
        ("due", "0001-01-01T00:00:00+01:00", "not an ISO-8601 instant"),
        ("due", 1787734800, "not an ISO-8601 instant"),
        ("day", "2026-02-30", "not a date"),
        ("priority", "Urgent", 'options: "low", "normal", "urgent"'),
        ("priority", ["low"], "a list is not one of"),
        ("cost", "3", "not a number"),
        ("cost", True, "not a number"),
        ("cost", float("nan"), "not a finite"),
        ("cost", 2**53 + 1, "too long"),
        ("cost", 10**5000, "too long"),
        ("done", 1, "not true or false"),
        ("task", "a\0", r"U\+0000"),
        ("task", "\ud800", r"U\+D800"),
        ("task", "x" * 100_001, "may have 100,000"),
        ("owner", "x", "There is no field"),
    ]:
        with pytest.raises(InvalidRequestError, match=rf'^records\[1\], field "{key}": .*{words}'):
            agent("insertRecords", table, records=[{}, {key: value}])
    with pytest.raises(InvalidRequestError, match=r"^records\[1001\]"):
        agent("insertRecords", table, records=[*[{}] * 1001, {"cost": "x"}])
    assert agent.every(table) == []
    assert agent("getTable", table)["table"]["recordCount"] == 0


def test_updates_and_deletes_are_all_or_nothing(agent):
    table = agent.make([{"task": "a"}, {"task": "b"}], [FIELDS[0] | {"required": True}, FIELDS[1]])
    first = {"id": 1, "values": {"cost": 5}}
    for error, second in [
        (InvalidRequestError, {"id": 2, "values": {"task": None}}),
        (InvalidRequestError, first),
        (NotFoundError, {"id": 3, "values": {}}),
        (ConflictError, {"id": 2, "values": {}, "version": 2}),
    ]:
        with pytest.raises(error):
            agent("updateRecords", table, records=[first, second])
    with pytest.raises(NotFoundError, match="no record 3"):
        agent("deleteRecords", table, ids=[1, 3])
    assert agent.values(table) == [{"task": "a", "cost": None}, {"task": "b", "cost": None}]
    (updated,) = agent("updateRecords", table, records=[first | {"version": 1}])["records"]
    assert (updated["version"], updated["values"]) == (2, {"task": "a", "cost": 5})
    assert agent("deleteRecords", table, ids=[2, 2]) == {"deleted": 1}
    assert agent("insertRecords", table, records=[{"task": "c"}])["records"][0]["id"] == 3
    assert [each["id"] for each in agent("getRecords", table, ids=[3, 2, 1])["records"]] == [3, 1]


def test_of_writers_who_read_one_version_only_one_succeeds(agent):
    table = agent.make([{"cost": 0}])

    def write(cost):
        try:
            agent(
                "updateRecords", table, records=[{"id": 1, "version": 1, "values": {"cost": cost}}]
            )
        except ConflictError:
            return None
        return cost

    with ThreadPoolExecutor(6) as threads:
        winners = [each for each in threads.map(write, range(1, 7)) if each]
    assert agent.column(table, "cost") == winners


def test_names_and_keys_are_only_text(agent):
    keys = ['"; DROP TABLE table_records; --', "$.a[0]", "id", "__proto__", "%(x)s", "größe", "1"]
    table = agent.make([{k: k for k in keys}], [{"key": k, "type": "text"} for k in keys], keys[0])
    for key in keys:
        where = {"field": key, "op": "eq", "value": key}
        assert agent.column(keys[0], key, where=where, orderBy={"field": key}) == [key]
    agent.make(name=keys[0])
    with pytest.raises(InvalidRequestError, match=f"Several tables .*{table}"):
        agent("getTable", keys[0])
    for name in ("", " ", "a\nb", "\0", "\ud800", "x" * 201):
        with pytest.raises(InvalidRequestError):
            agent("updateTable", table, name=name)
        with pytest.raises(InvalidRequestError):
            agent("getTable", tableId=name)


def test_options_are_reordered_and_renamed_but_not_dropped_while_held(agent):
    table, order = agent.make([{"priority": "urgent"}, {"priority": "low"}]), {"field": "priority"}
    assert agent.column(table, "priority", orderBy=order) == ["low", "urgent"]
    agent("updateField", table, key="priority", options=["urgent", "low"])
    assert agent.column(table, "priority", orderBy=order) == ["urgent", "low"]
    agent("updateField", table, key="priority", renameOptions={"low": "later"})
    assert agent.column(table, "priority", orderBy=order) == ["urgent", "later"]
    with pytest.raises(InvalidRequestError, match=r'Record 2, .*"later" is not one of'):
        agent("updateField", table, key="priority", options=["urgent"])


def test_a_change_of_type_converts_every_value_or_none(agent):
    table = agent.make([{"task": "10"}, {"task": "9.5"}, {}, {"task": "soon"}])
    with pytest.raises(InvalidRequestError, match=r'Record 4, .*"soon" is not a number'):
        agent("updateField", table, key="task", type="number")
    assert agent.column(table, "task", orderBy={"field": "task"}) == ["10", "9.5", "soon", None]
    agent("deleteRecords", table, ids=[4])
    changed = agent("updateField", table, key="task", type="number", newKey="n", position=1)
    assert [each["key"] for each in changed["table"]["fields"][:2]] == ["cost", "n"]
    assert agent.column(table, "n", orderBy={"field": "n"}) == [9.5, 10, None]
    with pytest.raises(InvalidRequestError, match=r"Record 3, .*cannot be required"):
        agent("updateField", table, key="n", required=True)
    agent("updateField", table, key="n", type="select")
    assert agent("getTable", table)["table"]["fields"][1]["options"] == ["10", "9.5"]


def test_what_is_removed_leaves_the_database(agent, database):
    table = agent.make([{"task": "secret", "cost": 1}])
    agent("removeField", table, key="task")
    agent("addField", table, field=FIELDS[0])
    assert agent.column(table, "task") == [None]
    with database.connect() as connection:
        assert "secret" not in connection.scalar(select(table_records.c.cells))
    assert agent("deleteTable", table) == {"deleted": 1}
    assert agent("listTables") == {"tables": []}
    with database.connect() as connection:
        for each in (table_records, table_blocks):
            assert connection.scalar(select(func.count()).select_from(each)) == 0


def test_search_follows_the_first_records_and_counts_the_rest(agent, database, monkeypatch):
    monkeypatch.setattr(feed, "SEARCHED_RECORDS", 120)
    index, position = {}, 0

    def follow():
        nonlocal position
        with database.connect() as connection:
            keys = [each.key for each in changed_since(connection, "tables", position, 1000)]
            position = heads(connection)["tables"].position
        for key in keys:
            index.pop(key, None)
        index.update(agent.tables.feed.load(keys))
        return keys

    def indexed():
        return sorted(int(mark[7:]) for each in index.values() for _, mark in each.item.marks)

    table = agent.make({"task": f"errand {n}"} for n in range(1, 1001))
    follow()
    assert indexed() == list(range(1, 150))
    assert agent("getTable", table)["table"]["unsearchedCount"] == 851
    assert "leaves out the last 851" in index[table].text

    agent(
        "updateRecords", table, records=[{"id": n, "values": {"task": "a\nb"}} for n in (60, 900)]
    )
    assert follow() == [table, f"{table}/1"]
    assert index[f"{table}/1"].text.splitlines()[10] == "What to do: a b"

    agent("deleteRecords", table, ids=list(range(1, 501)))
    agent("updateTable", table, name="Errands")
    follow()
    assert indexed() == list(range(501, 650))
    assert all(each.item.title.startswith("Errands") for each in index.values())
    agent("deleteTable", table)
    follow()
    assert index == {}
