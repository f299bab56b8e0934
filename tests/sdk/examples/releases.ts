import { Connector, Files, InvalidParamsError, Tables } from "@pensieve/sdk";

const tables = Connector.create(Tables);
const { table } = await tables.createTable({
  name: "Release blockers",
  fields: [
    { key: "from", label: "Reported by", type: "text", required: true },
    { key: "seen", label: "First seen", type: "datetime" },
    { key: "harm", label: "Harm", type: "select", options: ["slight", "serious", "fatal"] },
  ],
});
const rows = [
  { from: "nightly build", seen: "2026-03-02T01:30:00+02:00", harm: "fatal" },
  { from: "load test", seen: "2026-03-01T09:00:00Z", harm: "serious" },
  { from: "linter", harm: "slight" },
];
await tables.insertRecords({ tableId: table.id, records: rows });
const { records } = await tables.queryRecords({
  tableId: table.id,
  where: { and: [
    { field: "seen", op: "lte", value: "2026-03-02T00:00:00Z" },
    { or: [{ field: "harm", op: "eq", value: "fatal" }, { field: "harm", op: "eq", value: "serious" }] },
  ] },
  orderBy: { field: "harm", direction: "desc" },
});
for (const { values } of records) console.log(values.from, values.seen);

try {
  await tables.insertRecords({ tableId: table.id, records: [{ from: "fuzzer", harm: "grave" }] });
} catch (error) {
  if (error instanceof InvalidParamsError) console.log(error.code);
}

const files = Connector.create(Files);
await files.write({ path: "notes/release.md", content: "Not yet…" });
const { entries } = await files.list({ path: "notes" });
const { content } = await files.read({ path: entries[0].path });
console.log(content);
