// One table: its tools, its conditions and its grid.
import { html, useEffect, useRef, useState } from "../vendor/ui.js";
import { counted, number } from "../lib/format.js";
import { parameter, setParameters, useTypedParameter } from "../lib/router.js";
import { Button, FilterBox } from "../ui/controls.js";
import { useTitle } from "../ui/page.js";
import { Notice } from "../ui/states.js";
import { toast } from "../ui/toast.js";
import { call, download } from "./calls.js";
import { FieldForm, Form, RecordForm, TableForm } from "./dialogs.js";
import { Filters, addCondition, selectionOf } from "./filters.js";
import { Grid } from "./grid.js";
import { ImportButton } from "./importing.js";
import { useRows } from "./rows.js";
import { Clash, save } from "./saving.js";

export function Table({ table, reload }) {
  const tableId = table.id;
  const selection = selectionOf(table);
  const rows = useRows(table, selection);
  const [words, setWords] = useTypedParameter("q");
  const [dialog, setDialog] = useState(null);
  const [clash, setClash] = useState(null);
  const [jump, setJump] = useState(null);
  const [chosen, select] = useChosen(rows);
  const added = useRef(false);
  useTitle(table.name);
  useEffect(() => {
    if (added.current && !selection.where && !selection.orderBy) setJump({ row: rows.count - 1 });
    added.current = false;
  }, [rows.count]);

  /** Says whether it was saved. If it was not, the person is asked. */
  async function saveValues(record, values, { isUndo } = {}) {
    if (!Object.keys(values).length) return true;
    const { saved, ...found } = await save(tableId, record, values);
    rows.put(saved ?? found.theirs);
    reload();
    if (!saved) setClash({ ...found, values });
    const before = Object.fromEntries(Object.keys(values).map((key) => [key, record.values[key]]));
    if (saved && !isUndo) toast("Saved.", { undo: () => saveValues(saved, before, { isUndo: true }) });
    return Boolean(saved);
  }
  async function add(values) {
    await call("insertRecords", { tableId, records: [values] });
    added.current = true;
    toast("Added the record.");
  }
  async function remove() {
    const { records } = await call("getRecords", { tableId, ids: [...chosen] });
    await call("deleteRecords", { tableId, ids: records.map((each) => each.id) });
    select(null);
  }
  function sort(field) {
    const step = parameter("sort") !== field.key ? 0 : parameter("desc") ? 2 : 1;
    setParameters({ sort: step < 2 ? field.key : null, desc: step === 1 ? "1" : null });
  }
  function close() {
    setDialog(null);
    setClash(null);
    reload();
  }
  const open = (view, props) => setDialog({ view, props });
  const shut = () => {
    setDialog(null);
    reload();
  };
  const on = {
    sort,
    select,
    save: saveValues,
    field: (field) => open(FieldForm, { field }),
    open: (record) => open(RecordForm, { record, onSave: (values) => saveValues(record, values) }),
    remove: () => open(Form, { title: `Delete ${counted(chosen.size, "record")}?`, action: "Delete", kind: "danger", onSubmit: remove,
      children: html`<p>This cannot be undone.</p>` }),
  };
  const total = counted(table.recordCount, "record");
  const isCounted = rows.count !== undefined;
  return html`<div class="page-bar table-tools">
      <${Button} icon="ArrowLeft" kind="quiet" label="All tables" href="/workspace/tables" />
      <h2 class="cut" dir="auto" title=${table.description || null}>${table.name}</h2>
      <${Button} icon="Settings" kind="quiet" label="Rename or delete the table" onClick=${() => open(TableForm)} />
      <span class="grow" />
      <${FilterBox} label="Find in the table" value=${words} onInput=${setWords} onLeave=${() => document.querySelector(".grid").focus()} />
      <${Button} onClick=${() => addCondition(table)}>Filter<//>
      <${ImportButton} table=${table} onDone=${reload} />
      <span class="joined" role="group" aria-label="Export">
        <${Button} icon="Download" label="Export as CSV" onClick=${() => download(table, selection, "csv")}>CSV<//>
        <${Button} label="Export as Excel" onClick=${() => download(table, selection, "xlsx")}>Excel<//>
      </span>
      <${Button} icon="Plus" label="Add a field" onClick=${() => open(FieldForm)}>Field<//>
      <${Button} icon="Plus" kind="primary" label="Add a record" onClick=${() => open(RecordForm, { onSave: add })}>Record<//>
    </div>
    <${Filters} table=${table} />
    ${rows.error && html`<div class="table-problem"><${Notice} tone="bad" icon="CircleAlert" role="alert">${rows.error.message}<//></div>`}
    <div class="fill table-grid">
      <${Grid} table=${table} rows=${rows} order=${selection.orderBy} chosen=${chosen} jump=${jump} on=${on} />
      ${rows.count === 0 && html`<p class="dim">${selection.where ? "No record matches." : "No records yet. Add one, or import a file."}</p>`}
    </div>
    <div class="table-foot row wraps dim">
      <span role="status">${!isCounted ? (rows.error ? total : "Loading…") : selection.where ? `${number(rows.count)} of ${total}` : total}</span>
      ${chosen.size > 0 && html`<${Button} icon="Trash2" onClick=${on.remove}>Delete ${number(chosen.size)} selected<//>`}
      ${table.unsearchedCount > 0 && html`<span class="trailing">Pensieve's search leaves out the last ${number(table.unsearchedCount)}.</span>`}
    </div>
    ${dialog && html`<${dialog.view} table=${table} ...${dialog.props} onClose=${shut} />`}
    ${clash && html`<${Clash} table=${table} clash=${clash} onSave=${saveValues} onClose=${close} />`}`;
}

/** The selected ids, and a function that toggles a row, extends to it, or with null clears all. */
function useChosen(rows) {
  const [chosen, setChosen] = useState(new Set());
  const anchor = useRef(null);
  useEffect(() => select(null), [rows]);
  function select(index, isRange) {
    const from = isRange ? (anchor.current ?? index) : index;
    anchor.current = index;
    if (index === null) return setChosen(new Set());
    const next = new Set(chosen);
    const action = next.has(rows.at(index).id) ? "delete" : "add";
    for (let at = Math.min(from, index); at <= Math.max(from, index); at++) if (rows.at(at)) next[action](rows.at(at).id);
    setChosen(next);
  }
  return [chosen, select];
}
