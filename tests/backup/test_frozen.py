"""Data that an earlier release stored opens, whole. The fixtures are never made again."""

import json
import sqlite3
from contextlib import closing

import pytest
from keepsakes import FROZEN, REVISIONS, answers, thaw

from pensieve.core.database import open_database
from pensieve.core.paths import DataFolder
from pensieve.core.schema import REVISION
from pensieve.core.vault import Vault


def as_far_as(now, then):
    """Replies may gain fields."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: as_far_as(now[key], then[key]) for key in then if key in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(as_far_as, now, then))
    return now


def test_this_revision_is_frozen():
    assert REVISION in REVISIONS, "Run: PYTHONPATH=tests .venv/bin/python -m keepsakes"


@pytest.mark.parametrize("way", ["as a folder", pytest.param("restored", marks=pytest.mark.slow)])
@pytest.mark.parametrize("revision", REVISIONS)
def test_it_gives_the_answers_that_it_gave(cli, revision, way):
    if way == "restored":
        cli.json("restore", FROZEN / f"{revision}.tar.zst")
    else:
        thaw(revision, cli.data)
    then = json.loads((FROZEN / f"{revision}.json").read_text())
    assert as_far_as(answers(cli, then["token"]), then["answers"]) == then["answers"]


@pytest.mark.parametrize("revision", REVISIONS)
def test_its_key_opens_its_credentials(tmp_path, revision):
    thaw(revision, tmp_path)
    database = open_database((data := DataFolder(tmp_path)).database)
    with closing(sqlite3.connect(data.database)) as connection:
        (sealed,) = connection.execute("SELECT access FROM workspace_tools").fetchone()
    assert b"made-up" in Vault(data, database).unseal(sealed)
    database.dispose()
