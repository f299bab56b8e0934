from pensieve.sdk import Connector, Files, InvalidParamsError, Tables

tables = Connector.create(Tables)
table = tables.create_table(
    name="Release blockers",
    fields=[
        {"key": "from", "label": "Reported by", "type": "text", "required": True},
        {"key": "seen", "label": "First seen", "type": "datetime"},
        {
            "key": "harm",
            "label": "Harm",
            "type": "select",
            "options": ["slight", "serious", "fatal"],
        },
    ],
)["table"]
rows = [
    {"from": "nightly build", "seen": "2026-03-02T01:30:00+02:00", "harm": "fatal"},
    {"from": "load test", "seen": "2026-03-01T09:00:00Z", "harm": "serious"},
    {"from": "linter", "harm": "slight"},
]
tables.insert_records(table_id=table["id"], records=rows)
page = tables.query_records(
    table_id=table["id"],
    where={
        "and": [
            {"field": "seen", "op": "lte", "value": "2026-03-02T00:00:00Z"},
            {
                "or": [
                    {"field": "harm", "op": "eq", "value": "fatal"},
                    {"field": "harm", "op": "eq", "value": "serious"},
                ]
            },
        ]
    },
    order_by={"field": "harm", "direction": "desc"},
)
for record in page["records"]:
    print(record["values"]["from"], record["values"]["seen"])

try:
    tables.insert_records(table_id=table["id"], records=[{"from": "fuzzer", "harm": "grave"}])
except InvalidParamsError as error:
    print(error.number)

files = Connector.create(Files)
files.write(path="notes/release.md", content="Not yet…")
entries = files.list(path="notes")["entries"]
print(files.read(path=entries[0]["path"])["content"])
