// Saves an edit, unless someone else has changed the same cells since they were shown.
import { html } from "../vendor/ui.js";
import { Button } from "../ui/controls.js";
import { Dialog } from "../ui/dialog.js";
import { call } from "./calls.js";
import { shown } from "./values.js";

/** Gives `{ saved }`, or `{ theirs, clashing }` if it saved nothing. */
export async function save(tableId, seen, values) {
  try {
    const records = [{ id: seen.id, version: seen.version, values }];
    return { saved: (await call("updateRecords", { tableId, records })).records[0] };
  } catch (error) {
    if (error.code !== "conflict") throw error;
  }
  const [theirs] = (await call("getRecords", { tableId, ids: [seen.id] })).records;
  if (!theirs) throw new Error("Someone else has deleted this record.");
  const clashing = Object.keys(values).filter((key) => ![seen.values[key], values[key]].includes(theirs.values[key]));
  return clashing.length ? { theirs, clashing } : save(tableId, theirs, values);
}

export function Clash({ table, clash: { theirs, clashing, values }, onSave, onClose }) {
  const rest = Object.fromEntries(Object.entries(values).filter(([key]) => !clashing.includes(key)));
  const choose = (chosen) => async () => {
    if (!Object.keys(chosen).length || (await onSave(theirs, chosen))) onClose();
  };
  const footer = html`<span class="grow" />
    <${Button} onClick=${choose(rest)} data-first>Keep theirs<//>
    <${Button} kind="primary" onClick=${choose(values)}>Use mine<//>`;
  return html`<${Dialog} title="Someone else changed this" footer=${footer} onClose=${onClose}>
    ${table.fields.filter((each) => clashing.includes(each.key)).map((field) => html`<dl class="table-clash">
      <dt>${field.label}, theirs</dt><dd dir="auto">${shown(field, theirs.values[field.key]) || "(empty)"}</dd>
      <dt>${field.label}, yours</dt><dd dir="auto">${shown(field, values[field.key]) || "(empty)"}</dd>
    </dl>`)}
  <//>`;
}
