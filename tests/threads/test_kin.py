"""Families of sessions, read one session at a time."""

import pytest

from pensieve.app.sessions.catalog import Catalog, encode_head
from pensieve.app.threads.kin import Kin
from pensieve.sources.transcripts.turns import Head

PARENTS = {
    "root": ("", None),
    "helper": ("root", "subagent"),
    "deeper": ("helper", "subagent"),
    "fork": ("root", "fork"),
    "forks-helper": ("fork", "subagent"),
    "orphan": ("unknown", "fork"),
    "hen": ("egg", "fork"),
    "egg": ("hen", "fork"),
    "alone": ("", None),
}


@pytest.fixture
def catalog(tmp_path):
    made = Catalog(tmp_path / "catalog.db", create=True)
    insert = """INSERT INTO sessions (agent, id, kind, head, title, parent, inherited, unsearched)
        VALUES (?, ?, 'session', ?, '', ?, 0, 0)"""
    with made.writer:
        for agent in ("codex", "pi"):
            for id, (parent, relation) in PARENTS.items():
                head = encode_head(Head(relation=relation))
                made.writer.execute(insert, (agent, id, head, parent))
    yield made
    made.close()


def names(ids):
    return {f"pi/{id}" for id in ids.split()}


@pytest.mark.parametrize(
    ("id", "founder", "family"),
    [
        ("deeper", "root", "root helper deeper fork forks-helper"),
        ("orphan", "unknown", "orphan"),
        ("hen", "hen", "hen egg"),
        ("alone", "alone", "alone"),
        ("unheard-of", "unheard-of", ""),
    ],
)
def test_a_family_is_all_that_came_from_one_founder(catalog, id, founder, family):
    kin = Kin(catalog)
    assert kin.founder(f"pi/{id}") == f"pi/{founder}"
    assert set(kin.family(f"pi/{founder}")) == names(family)


def test_a_fork_is_no_subagent(catalog):
    assert Kin(catalog).with_subagents(["pi/root"]) == names("root helper deeper")


def test_sessions_of_other_families_are_not_read(catalog, monkeypatch):
    read, rows = [], catalog.rows

    def noting(*arguments):
        read.extend(found := rows(*arguments))
        return found

    monkeypatch.setattr(catalog, "rows", noting)
    kin = Kin(catalog)
    kin.family(kin.founder("pi/fork"))
    assert sorted(row.id for row in read) == ["deeper", "fork", "forks-helper", "helper", "root"]
