"""The targets of `parsers.py` whose text is put to a real index or a real table."""

import json
import tempfile
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path

import msgspec
from parsers import JSON_WORDS, QUERIES, QUERY_WORDS, Target
from vocabulary import words_in

from pensieve.app.views import Caller
from pensieve.cli.tables import _filter
from pensieve.core.access import OWNER
from pensieve.core.database import open_database
from pensieve.core.errors import InvalidRequestError, NotFoundError
from pensieve.workspace.services import Call
from pensieve.workspace.tables.service import tables_service
from pensieve.workspace.tables.store import Tables

from support import App, make_repo


@contextmanager
def an_index():
    with tempfile.TemporaryDirectory() as folder, closing(App(Path(folder, "data"))) as app:
        files = {"src/cart.py": 'def total():\n    return "rate limit"\n', "a b/é.md": "# Cart\n"}
        app.search("cart", repo := make_repo(Path(folder, "shop").resolve(), files))
        app.inner.commons.memory.writer(OWNER, "ada").write("Cart", "The rate limit.", "New")
        assert app.search("cart", cwd=repo).hits
        yield app


def read_search(text, app):
    with suppress(InvalidRequestError):
        asking = Caller("all", principal=OWNER)
        return app.inner.finder.search(text, asking, is_typing=bool(len(text) % 2))


def check_search(text, app):
    found = read_search(text, app)
    msgspec.json.encode(found)
    ids = [hit.id for hit in found.hits] if found else []
    assert len(ids) == len(set(ids))


_FIELDS = [
    {"key": "task", "type": "text"},
    {"key": "cost", "type": "number"},
    {"key": "done", "type": "boolean"},
    {"key": "day", "type": "date"},
    {"key": "due", "type": "datetime"},
    {"key": "harm", "type": "select", "options": ["low", "high"]},
]
_RECORDS = [
    {},
    {"task": "Straße", "cost": -2.5, "done": True, "day": "0001-01-01", "harm": "low"},
    {"task": "a b", "cost": 2**53, "done": False, "due": "2026-08-26T00:00:00Z", "harm": "high"},
]


@contextmanager
def a_table():
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        stack.callback((database := open_database(f"{folder}/tables.db")).dispose)
        service = tables_service(stack.enter_context(closing(Tables(database))))

        def invoke(method, **params):
            return service.invoke(method, params, Call(OWNER, ""))

        invoke("createTable", name="t", fields=_FIELDS)
        invoke("insertRecords", tableId="t", records=_RECORDS)
        yield partial(invoke, tableId="t")


def read_filter(text, table):
    """As `pensieve tables query --where` takes it: in JSON, or as `cost gt 5`."""
    try:
        where = _filter(text, {each["key"]: each["type"] for each in _FIELDS})
        return where, table("queryRecords", where=where)["records"]
    except (InvalidRequestError, NotFoundError) as error:
        assert len(str(error).encode()) < 10_000 + len(text) * 12  # noqa: PT017
        return None, None


def check_filter(text, table):
    where, found = read_filter(text, table)
    if found is not None:
        ids = [each["id"] for each in found]
        assert table("countRecords", where=where)["count"] == len(ids)
        # One more level may be one too many.
        _, others = read_filter(json.dumps({"not": where}), table)
        assert others is None or sorted([*ids, *(each["id"] for each in others)]) == [1, 2, 3]


_FILTERS = [
    *("cost gt 5", 'task in ["a b", null]', "due lte 2026-08-26T02:00:00+02:00", "harm ne low"),
    '{"and": [{"field": "task", "op": "contains", "value": "ß"}, {"not": {"or": []}}]}',
    '{"or": [{"field": "day", "op": "lt", "value": "2026-08-26"}]}',
    '{"not": {"field": "cost", "op": "notIn", "value": [1, 2.5]}}',
]
_WORDS = [*JSON_WORDS, *words_in("workspace/tables/query/filters.py"), '{"not":', '{"and":[']
FILTERS = Target(check_filter, read_filter, _WORDS, _FILTERS, a_table)
SEARCH = Target(check_search, read_search, QUERY_WORDS, QUERIES, an_index)
