"""Calls the Tables service as an agent's SDK would."""

from pathlib import Path
from tempfile import TemporaryDirectory

from pensieve.core.access import OWNER
from pensieve.workspace.services import Call
from pensieve.workspace.tables.service import tables_service
from pensieve.workspace.tables.transfer.options import ExportParams, ImportOptions

PRIORITIES = ["low", "normal", "urgent"]
FIELDS = [
    {"key": "task", "label": "What to do", "type": "text"},
    {"key": "cost", "type": "number"},
    {"key": "done", "type": "boolean"},
    {"key": "day", "type": "date"},
    {"key": "due", "type": "datetime"},
    {"key": "priority", "type": "select", "options": PRIORITIES},
]


class Agent:
    def __init__(self, tables):
        self.tables, self._service = tables, tables_service(tables)

    def __call__(self, method, table=None, /, **params):
        params |= {"tableId": table} if table else {}
        return self._service.invoke(method, params, Call(OWNER, "http://localhost"))

    def make(self, records=(), fields=FIELDS, name="Todo"):
        table = self("createTable", name=name, fields=fields)["table"]["id"]
        self("insertRecords", table, records=list(records))
        return table

    def every(self, table, limit=1000, **query):
        records, cursor = [], None
        while True:
            page = self("queryRecords", table, limit=limit, cursor=cursor, **query)
            records += page["records"]
            if not (cursor := page["nextCursor"]):
                return records

    def values(self, table, **query):
        return [each["values"] for each in self.every(table, **query)]

    def column(self, table, key, **query):
        return [each[key] for each in self.values(table, **query)]

    def import_file(self, content, report=lambda _: None, **options):
        with TemporaryDirectory() as folder:
            data = content.encode() if isinstance(content, str) else content
            Path(folder, "upload").write_bytes(data)
            return self.tables.imports.run(OWNER, ImportOptions(**options), Path(folder), report)

    def imported(self, content, **options):
        return self.values(self.import_file(content, **options).table.id)

    def export(self, table, **params):
        return b"".join(self.tables.export(OWNER, ExportParams(tableId=table, **params)).content)
