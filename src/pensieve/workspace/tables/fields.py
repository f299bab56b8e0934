"""Adds, changes and removes a table's fields, and brings its records into line."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import UTC

from sqlalchemy import Engine

from pensieve.core.errors import InvalidRequestError
from pensieve.workspace.tables import rows, shapes
from pensieve.workspace.tables.editing import Edit, editing
from pensieve.workspace.tables.shapes import MOST_FIELDS, MOST_OPTIONS, Value
from pensieve.workspace.tables.stored import Stored, packed, unpacked
from pensieve.workspace.tables.values import (
    BadValueError,
    Field,
    as_text,
    checked,
    checked_name,
    listed,
    shown,
)


def with_field(table: Stored, new: shapes.NewField) -> Stored:
    if len(table.fields) >= MOST_FIELDS:
        raise InvalidRequestError(f"A table may have {MOST_FIELDS} fields.")
    number = table.last_field + 1
    options = tuple(new.options or ())
    field = Field(str(number), new.key, new.label or new.key, new.type, new.required, options)
    _check(field, table.fields)
    return replace(table, fields=(*table.fields, field), last_field=number)


def _check(field: Field, others: tuple[Field, ...]) -> None:
    name = f"The field {shown(checked_name('A field key', field.key))}"
    checked_name("A label", field.label)
    if any(each.key == field.key for each in others):
        raise InvalidRequestError(f"{name} is there twice. Each needs a key of its own.")
    if field.type == "select" and not field.options:
        raise InvalidRequestError(f"{name} is a select, and needs options.")
    if field.type != "select" and field.options:
        raise InvalidRequestError(f"{name} has options, which only a select takes.")
    for option, count in Counter(field.options).items():
        checked_name("An option", option)
        if count > 1:
            raise InvalidRequestError(f"{name} has the option {shown(option)} twice.")


def _changed(old: Field, params: shapes.UpdateFieldParams) -> Field:
    renamed, kind = params.rename_options or {}, params.type or old.type
    if unknown := [each for each in renamed if each not in old.options]:
        raise InvalidRequestError(
            f"{shown(unknown[0])} is not one of the options: {listed(old.options) or 'none'}."
        )
    kept = dict.fromkeys(renamed.get(each, each) for each in old.options if kind == "select")
    key = old.key if params.new_key is None else params.new_key
    return Field(
        slot=old.slot,
        key=key,
        label=params.label or (key if old.label == old.key else old.label),
        type=kind,
        required=old.required if params.required is None else params.required,
        options=tuple(kept if params.options is None else params.options),
    )


def _converter(old: Field, new: Field, renamed: Mapping[str, str]) -> Callable[[Value], Value]:
    from pensieve.workspace.tables.transfer.spelling import POINT, Spelling, cell_reader

    read = cell_reader(new, Spelling(POINT, zone=UTC if old.type == "date" else None))

    def convert(value: Value) -> Value:
        if value is None:
            if new.required:
                raise BadValueError("It is empty, so the field cannot be required.")
            return None
        if isinstance(value, str):
            value = renamed.get(value, value)
        return checked(new, value) if new.type == old.type else read(as_text(value).strip())

    return convert


def _held_values(edit: Edit, field: Field) -> tuple[str, ...]:
    held: dict[str, None] = {}
    for batch in rows.batches(edit.connection, edit.table.id):
        values = (as_text(unpacked(row.cells).get(field.slot)).strip() for row in batch)
        held |= dict.fromkeys(filter(None, values))
        if len(held) > MOST_OPTIONS:
            raise InvalidRequestError(
                f"A select has up to {MOST_OPTIONS} options: this needs more."
            )
    return tuple(held)


def _rewrite(edit: Edit, field: Field, convert: Callable[[Value], Value]) -> None:
    for batch in rows.batches(edit.connection, edit.table.id):
        changed = {}
        for row in batch:
            cells, where = unpacked(row.cells), f"Record {row.id}"
            old = cells.pop(field.slot, None)
            try:
                new = convert(old)
            except BadValueError as error:
                raise InvalidRequestError(f"{where}, field {shown(field.key)}: {error}") from None
            if new != old or type(new) is not type(old):
                changed[row.id] = packed(cells if new is None else cells | {field.slot: new}, where)
        edit.overwrite(changed)


class Fields:
    def __init__(self, database: Engine) -> None:
        self._database = database

    def add(self, params: shapes.AddFieldParams) -> shapes.Table:
        with editing(self._database, params.table_id) as edit:
            if params.field.required and edit.table.record_count:
                raise InvalidRequestError(
                    "The existing records would lack this field. Add it, fill it in, and then "
                    "make it required."
                )
            edit.table = with_field(edit.table, params.field)
        return edit.table.public()

    def update(self, params: shapes.UpdateFieldParams) -> shapes.Table:
        with editing(self._database, params.table_id) as edit:
            old, fields = edit.table.field(params.key), list(edit.table.fields)
            position = fields.index(old) if params.position is None else params.position
            fields.remove(old)
            new = _changed(old, params)
            if new.type == "select" != old.type and params.options is None:
                new = replace(new, options=_held_values(edit, old))
            _check(new, tuple(fields))
            is_stricter = new.required > old.required or set(old.options) - set(new.options)
            if new.type != old.type or is_stricter or params.rename_options:
                _rewrite(edit, old, _converter(old, new, params.rename_options or {}))
            fields.insert(min(position, len(fields)), new)
            edit.table = replace(edit.table, fields=tuple(fields))
        return edit.table.public()

    def remove(self, params: shapes.RemoveFieldParams) -> shapes.Table:
        with editing(self._database, params.table_id) as edit:
            gone = edit.table.field(params.key)
            if not (rest := tuple(each for each in edit.table.fields if each != gone)):
                raise InvalidRequestError("This is the table's only field. Delete the table.")
            _rewrite(edit, gone, lambda _: None)
            edit.table = replace(edit.table, fields=rest)
        return edit.table.public()
