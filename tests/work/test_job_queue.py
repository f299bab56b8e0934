"""The queue itself, with no sessions and no engine."""

import sqlite3
from contextlib import closing

import pytest

from pensieve.core import database as databases
from pensieve.core.jobs import MOST_FAILURES, Jobs, Wanted
from pensieve.core.schema import metadata


@pytest.fixture
def jobs(tmp_path):
    engine = databases.open_database(str(tmp_path / "db"))
    yield Jobs(engine)
    engine.dispose()


def test_the_first_answer_wins_and_stays_until_the_next(jobs):
    jobs.follow("k", [Wanted("old", "1", 1, 0), Wanted("new", "1", 2, 0)], 10)
    job = jobs.next(10)
    assert job.subject == "new"
    assert (jobs.answer(job, "first", "a"), jobs.answer(job, "second", "b")) == (True, False)
    jobs.follow("k", [Wanted("new", "2", 2, 50)], 10)
    assert jobs.in_state("waiting") == []
    jobs.follow("k", [Wanted("new", "2", 2, 50)], 50)
    assert jobs.next(50).id != job.id
    assert not jobs.answer(job, "late", "b")
    jobs.follow("k", [], 60)
    assert (jobs.next(60), jobs.answers("k")["new"].text) == (None, "first")


def test_a_job_waits_while_its_subject_changes(jobs):
    jobs.follow("k", [Wanted("s", "1", 1, 20)], 10)
    jobs.follow("k", [Wanted("s", "2", 1, 40)], 20)
    assert jobs.next(30) is None
    jobs.follow("k", [Wanted("s", "2", 1, 40)], 40)
    assert jobs.next(40).version == "2"


def test_failures_back_off_and_are_given_up(jobs):
    wanted, now, gaps = [Wanted("s", "1", 1, 0)], 0, []
    for _ in range(MOST_FAILURES):
        jobs.follow("k", wanted, now)
        jobs.fail(jobs.next(now), "no", now)
        (job,) = jobs.with_problems(5)
        assert jobs.next(job.due - 1) is None
        gaps, now = [*gaps, job.due - now], job.due
    assert gaps == sorted(set(gaps))
    jobs.follow("k", wanted, now)
    assert (jobs.next(10**9), jobs.counts()["failed"]) == (None, 1)
    jobs.revive(only_failures=True)
    assert jobs.next(0).failures == 0


def test_an_older_database_opens_whole(tmp_path, monkeypatch):
    path = str(tmp_path / "db")
    with monkeypatch.context() as older:
        older.setattr(databases, "REVISION", "0004")
        databases.open_database(path).dispose()
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("INSERT INTO session_folders VALUES ('a', 'b', 'c')")
    databases.open_database(path).dispose()
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("SELECT * FROM session_folders").fetchall() == [("a", "b", "c")]
        for name, table in metadata.tables.items():
            columns = [row[1] for row in db.execute(f"PRAGMA table_info({name})")]
            assert sorted(columns) == sorted(table.columns.keys())
