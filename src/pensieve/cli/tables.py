"""`tables list`, `query`, `import` and `export`."""

import json
import sys
import time
from argparse import Namespace
from contextlib import nullcontext, suppress
from pathlib import Path

from pensieve.cli.terminal import print_json, print_table, tell
from pensieve.client.table_link import Json, Report, TableLink
from pensieve.client.workspace import session
from pensieve.client.workspace.project import find_project
from pensieve.core.errors import InvalidRequestError
from pensieve.core.text import counted

_IMPORT_OPTIONS = (
    "table preview sheet separator encoding header_row decimal date_order timezone type"
)
_SIGNS = {"=": "eq", "==": "eq", "!=": "ne", "<": "lt", "<=": "lte", ">": "gt", ">=": "gte"}
_REPORT_SECONDS = 2


def listing(arguments: Namespace) -> None:
    found = _link(arguments).call("listTables", {})
    if arguments.json:
        print_json(found)
    elif not found["tables"]:
        tell("There are no tables yet. Make one with `pensieve tables import FILE`.")
    else:
        rows = [
            (t["name"], t["id"], t["recordCount"], ", ".join(each["key"] for each in t["fields"]))
            for t in found["tables"]
        ]
        print_table(("NAME", "ID", "RECORDS", "FIELDS"), [*rows], shrinking=(0, 3))


def query(arguments: Namespace) -> None:
    link = _link(arguments)
    paging = {"limit": arguments.limit, "cursor": arguments.cursor}
    page = link.call("queryRecords", _selection(link, arguments) | paging)
    if arguments.json:
        print_json(page)
        return
    _print_records([each["values"] for each in page["records"]])
    if cursor := page["nextCursor"]:
        tell(f"There are more. Add --cursor {cursor}")
    elif not page["records"]:
        tell("No records.")


def importing(arguments: Namespace) -> int:
    path = None if arguments.file == "-" else Path(arguments.file)
    options = {name: getattr(arguments, name) for name in _IMPORT_OPTIONS.split()}
    options["name"] = arguments.name or (path and path.stem)
    with path.open("rb") if path else nullcontext(sys.stdin.buffer) as file:
        result = _link(arguments).import_file(file, options, _reporter())
    if arguments.json:
        print_json(result)
    elif question := result["question"]:
        raise InvalidRequestError(question["advice"])
    else:
        _print_import(result)
    return int(bool(result["question"]))


def export(arguments: Namespace) -> None:
    link = _link(arguments)
    params = _selection(link, arguments) | {"format": arguments.format}
    if arguments.file == "-":
        if arguments.json or (arguments.format == "xlsx" and sys.stdout.isatty()):
            raise InvalidRequestError("Name the file to write.")
        link.export(params | {"format": arguments.format or "csv"}, sys.stdout.buffer)
        return
    count = link.export_to(params, Path(arguments.file))
    if arguments.json:
        print_json({"recordCount": count})
    else:
        tell(f"Wrote {counted(count, 'record')} to {arguments.file}.")


def _link(arguments: Namespace) -> TableLink:
    """A project's server is reached as its agent, and the data folder's daemon as its owner."""
    project = find_project(".", arguments.data, arguments.port)
    if project.server or arguments.agent:
        token = session.credential_for(project, arguments.agent).token
        return TableLink(session.reach(project), token)
    return TableLink(session.reach(project), session.personal_daemon(project).token)


def _selection(link: TableLink, arguments: Namespace) -> Json:
    table = link.call("getTable", {"tableId": arguments.table})["table"]
    types = {each["key"]: each["type"] for each in table["fields"]}
    orders = []
    for each in arguments.order:
        key, _, direction = each.rpartition(":")
        is_bare = each in types or direction not in ("asc", "desc")
        orders.append({"field": each} if is_bare else {"field": key, "direction": direction})
    where = {"and": [_filter(each, types) for each in arguments.where]}
    return {"tableId": table["id"], "where": where, "orderBy": orders}


def _filter(text: str, types: dict[str, str]) -> object:
    with suppress(ValueError, RecursionError):
        if text.lstrip().startswith("{"):
            return json.loads(text)
        key, op, *rest = text.split(None, 2)
        value: object = rest[0] if rest else None
        if op in ("in", "notIn") or types.get(key) in ("number", "boolean"):
            with suppress(ValueError):
                value = json.loads(str(value))
        return {"field": key, "op": _SIGNS.get(op, op), "value": value}
    raise InvalidRequestError(f"{text!r} is neither JSON nor KEY OP VALUE, as in 'cost gt 5'.")


def _reporter() -> Report:
    last = time.monotonic()

    def report(progress: Json) -> None:
        nonlocal last
        if time.monotonic() - last >= _REPORT_SECONDS:
            last, total = time.monotonic(), progress["total"]
            of = f" of {total:,}" if total else ""
            tell(f"{progress['stage'].capitalize()}: {progress['done']:,}{of} records")

    return report


def _print_records(records: list[Json]) -> None:
    def text(value: object) -> str:
        return value if isinstance(value, str) else "" if value is None else json.dumps(value)

    if records:
        rows: list[tuple[object, ...]] = [tuple(map(text, each.values())) for each in records]
        print_table(tuple(records[0]), rows, shrinking=tuple(range(len(records[0]))))


def _print_import(result: Json) -> None:
    records = counted(result["recordCount"], "record")
    if table := result["table"]:
        print(f"Imported {records} into {table['name']!r} ({table['id']}).")
    else:
        print(f"It has {records}. Nothing was stored.")
    print(
        f"Read with {', '.join(f'{name} {value!r}' for name, value in result['readAs'].items())}."
    )
    columns = [(each["heading"], each["field"] or {}) for each in result["columns"]]
    rows = [(name, field.get("key", "(skipped)"), field.get("type", "")) for name, field in columns]
    print_table(("HEADING", "KEY", "TYPE"), [*rows], shrinking=(0,))
    if not table and result["sample"]:
        print()
        _print_records(result["sample"])
    for note in result["notes"]:
        tell(note)
