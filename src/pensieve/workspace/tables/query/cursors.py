"""A cursor holds the last record's own sort values, so the next page starts after them."""

import json
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Sequence
from hashlib import blake2b

from pensieve.core.errors import InvalidRequestError
from pensieve.workspace.tables.query.columns import SORTED_CHARACTERS
from pensieve.workspace.tables.query.ordering import Key, Place
from pensieve.workspace.tables.shapes import TableRecord
from pensieve.workspace.tables.stored import Stored
from pensieve.workspace.tables.values import LARGEST_EXACT, checked

_MOST_CHARACTERS = 20_000


def cursor_after(table: Stored, keys: Sequence[Key], record: TableRecord) -> str:
    values = [record.values[key.field.key] for key in keys]
    short = [each[:SORTED_CHARACTERS] if isinstance(each, str) else each for each in values]
    content = json.dumps([_order(table, keys), record.id, *short], ensure_ascii=False)
    return urlsafe_b64encode(content.encode()).decode().rstrip("=")


def place_of(table: Stored, keys: Sequence[Key], cursor: str) -> Place:
    try:
        order, id, *values = json.loads(urlsafe_b64decode(f"{cursor[:_MOST_CHARACTERS]}=="))
        if order == _order(table, keys) and isinstance(id, int) and 0 < id <= LARGEST_EXACT:
            pairs = zip(keys, values, strict=True)
            return (*(key.of_value(checked(key.field, value)) for key, value in pairs), id)
    except (ValueError, TypeError, RecursionError, InvalidRequestError):
        pass
    raise InvalidRequestError(
        "This cursor is not from this table under this orderBy. Pass a page's nextCursor as it "
        "came, or leave it out to start again."
    )


def _order(table: Stored, keys: Sequence[Key]) -> str:
    order = [table.id, *((key.field.slot, key.field.type, key.descending) for key in keys)]
    return blake2b(json.dumps(order).encode(), digest_size=4).hexdigest()
