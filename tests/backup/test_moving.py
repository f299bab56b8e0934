"""From SQLite and a folder to PostgreSQL and S3, and back."""

import random
import sqlite3
from contextlib import closing
from itertools import count

import psycopg
import pytest
from keepsakes import FROZEN, REVISIONS, call, fill_shared, shared_answers, thaw

from pensieve.core.database_copy import filling, snapshot
from pensieve.core.errors import PensieveError

from drive_support import S3Place
from minio_server import running_minio
from support import Cli
from team_server import TeamServer

pytestmark = pytest.mark.slow


@pytest.fixture
def url(postgres):
    with postgres.database() as made:
        yield made


def rows(file):
    with closing(sqlite3.connect(file)) as connection:
        names = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        found = {name: set(connection.execute(f"SELECT * FROM {name}")) for (name,) in names}
    # PostgreSQL counts for more tables than SQLite does.
    found["sqlite_sequence"] = {e for e in found["sqlite_sequence"] if e[0].startswith("wiki")}
    return found


@pytest.mark.parametrize("revision", REVISIONS)
def test_every_row_and_counter_comes_back(tmp_path, url, revision, monkeypatch):
    monkeypatch.setenv("PGTZ", "Asia/Kolkata")
    thaw(revision, tmp_path)
    with closing(sqlite3.connect(file := tmp_path / "pensieve.db")) as connection, connection:
        connection.execute("UPDATE sqlite_sequence SET seq = 70 WHERE name = 'wiki_pages'")
        chosen = ("/shop", "on", "2026-03-01 23:30:00.000001")
        connection.execute("INSERT INTO source_choices VALUES (?, ?, ?)", chosen)
    with filling(url, str(file)):
        pass
    snapshot(url, str(back := tmp_path / "back.db"))
    assert rows(back) == rows(file)
    with psycopg.connect(url) as connection:
        assert connection.execute("SELECT nextval('wiki_pages_id_seq')").fetchone() == (71,)


def test_a_row_that_postgresql_refuses_is_named_and_leaves_it_empty(tmp_path, url):
    thaw(REVISIONS[-1], tmp_path)
    with closing(sqlite3.connect(file := tmp_path / "pensieve.db")) as connection, connection:
        connection.execute("UPDATE thread_history SET reason = ?", ["a\0b"])
    with pytest.raises(PensieveError, match="thread_history"), filling(url, str(file)):
        pass
    with pytest.raises(PensieveError, match="no data"):
        snapshot(url, str(tmp_path / "back.db"))


def test_a_database_in_use_is_left_alone(cli, url):
    with psycopg.connect(url) as connection:
        connection.execute("CREATE TABLE orders (id integer)")
    done = cli.run("restore", FROZEN / f"{REVISIONS[-1]}.tar.zst", "--database", url)
    assert (done.returncode, "has tables already" in done.stderr) == (1, True)
    assert [each.name for each in cli.data.iterdir()] == ["daemon.lock"]


def test_a_team_moves_to_postgresql_and_s3_and_back(tmp_path, url):
    large, numbers = random.Random(1).randbytes(17 * 2**20), count()

    def moved(backup, *options, **variables):
        (home := tmp_path / f"home-{next(numbers)}").mkdir()
        (cli := Cli(home)).environment |= variables
        cli.json("restore", backup["file"], *options)
        return cli

    def connect(team):
        (team.cli.home / "project").mkdir()
        joining = ("setup", "--server", team.url, "--token", token)
        assert team.cli.run(*joining, cwd=team.cli.home / "project").returncode == 0
        return team.cli.home / "project"

    with TeamServer(tmp_path / "first") as team:
        token = fill_shared(team.cli)
        ((project := connect(team)) / "large").write_bytes(large)
        team.cli.json("files", "upload", "large", "large", cwd=project)
        before = shared_answers(team.cli, token)
        backup = team.cli.json("backup", tmp_path / "1")
    assert backup["left_out"] == ["The secret key, which is in PENSIEVE_SECRET_KEY."]

    with running_minio() as minio:
        place = S3Place(minio)
        options = ("--database", url, "--store", place.address)
        cli = moved(backup, *options, **place.environment)
        assert "team's server" in cli.run("status").stderr
        assert not list(cli.data.glob("pensieve.db*"))
        with TeamServer(cli.home, url, *options[2:], **place.environment) as team:
            assert shared_answers(team.cli, token) == before
            team.cli.client().write_page("Moved", "To PostgreSQL.", "First")
            call(team.cli, "files", "write", path="moved", content="To S3.")
            before = shared_answers(team.cli, token)
            (cli.data / "pensieve.db").write_text("left over")
            assert "--database" in cli.run("backup", tmp_path).stderr
            backup = cli.json("backup", tmp_path / "2", *options)

    with TeamServer(moved(backup).home) as team:
        assert shared_answers(team.cli, token) == before
        assert call(team.cli, "files", "read", path="moved")["content"] == "To S3."
        team.cli.json("files", "download", "large", "large", cwd=(project := connect(team)))
        assert (project / "large").read_bytes() == large
