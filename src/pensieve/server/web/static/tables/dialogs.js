// Forms for a record, a field and a table.
import { html, useRef, useState } from "../vendor/ui.js";
import { counted, moment } from "../lib/format.js";
import { go } from "../lib/router.js";
import { Button, Select } from "../ui/controls.js";
import { Dialog } from "../ui/dialog.js";
import { Notice } from "../ui/states.js";
import { call } from "./calls.js";
import { Control, TYPES, parsed, requireWhole, typed } from "./values.js";

/** Closes once `onSubmit` has worked. `removal` is a button's name, a warning and what it does. */
export function Form({ title, action, kind = "primary", onSubmit, removal, onClose, children }) {
  const [problem, setProblem] = useState(null);
  const [isRemoving, setRemoving] = useState(false);
  const body = useRef();
  async function submit() {
    try {
      requireWhole(body.current);
      await onSubmit();
      onClose();
    } catch (error) {
      setProblem(error.message.replace(/^records\[0\].*?, field/, "Field"));
    }
  }
  if (isRemoving) return html`<${Form} title="${removal[0]}?" action=${removal[0]} kind="danger" onSubmit=${removal[2]}
    onClose=${onClose}><p>${removal[1]} This cannot be undone.</p><//>`;
  const footer = html`${removal && html`<${Button} icon="Trash2" kind="quiet" onClick=${() => setRemoving(true)}>${removal[0]}<//>`}
    <span class="grow" /><${Button} onClick=${onClose}>Cancel<//><${Button} kind=${kind} onClick=${submit}>${action}<//>`;
  function pressed(event) {
    if (event.key !== "Enter" || event.isComposing || event.ctrlKey || event.metaKey || !event.target.matches("input")) return;
    event.preventDefault();
    event.target.closest("dialog").querySelector(".dialog-foot > :last-child").click();
  }
  return html`<${Dialog} title=${title} footer=${footer} onClose=${onClose}>
    <div class="stack table-form" ref=${body} onKeyDown=${pressed}>
      ${children}${problem && html`<${Notice} tone="bad" icon="CircleAlert" role="alert">${problem}<//>`}
    </div>
  <//>`;
}

export const Labelled = ({ name, children }) => html`<label class="labelled"><span class="dim" dir="auto">${name}</span>${children}</label>`;

const Text = ({ name, value, onInput, as = "input", ...rest }) =>
  html`<${Labelled} name=${name}><${as} class="input" value=${value} onInput=${(event) => onInput(event.target.value)} ...${rest} /><//>`;

/** Without `record` it adds one. `onSave` gets only the values that were changed. */
export function RecordForm({ table, record, onSave, onClose }) {
  const [texts, setTexts] = useState(new Map());
  const before = (field) => typed(field, record?.values[field.key]);
  const text = (field) => texts.get(field.key) ?? before(field);
  const changed = table.fields.filter((each) => text(each) !== before(each));
  const submit = () => onSave(Object.fromEntries(changed.map((each) => [each.key, parsed(each, text(each))])));
  return html`<${Form} title=${record ? `Record ${record.id}` : "New record"} action=${record ? "Save" : "Add"}
    onSubmit=${submit} onClose=${onClose}>
    ${table.fields.map((field, at) => html`<${Labelled} key=${field.key} name="${field.label}${field.required ? " (required)" : ""}">
      <${Control} field=${field} text=${text(field)} isLong data-first=${at ? null : true}
        onInput=${(value) => setTexts((old) => new Map(old).set(field.key, value))} />
    <//>`)}
    ${record && html`<p class="dim">Added ${moment(record.createdAt)}. Changed ${moment(record.updatedAt)}.</p>`}
  <//>`;
}

const keyFrom = (label) => label.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu)?.join("_") ?? label;

/** Without `field` it adds one. */
export function FieldForm({ table, field, onClose }) {
  const start = { label: "", type: "text", required: false, ...field, lines: field?.options?.join("\n") ?? "" };
  const [draft, setDraft] = useState({ ...start, position: table.fields.findIndex((each) => each.key === field?.key) });
  const [first] = useState(draft);
  const set = (name) => (value) => setDraft((old) => ({ ...old, [name]: value }));
  const [tableId, key] = [table.id, draft.key ?? keyFrom(draft.label)];
  function submit() {
    const { label, type, required, position, lines } = draft;
    const options = type === "select" && lines !== first.lines ? lines.split("\n").map((each) => each.trim()).filter(Boolean) : null;
    if (!field) return call("addField", { tableId, field: { key, label, type, required, options } });
    // Only what was changed here is sent, so that another's change of the rest stands.
    const changes = Object.entries({ label, type, required, position }).filter(([name, value]) => value !== first[name]);
    return call("updateField", { tableId, key: field.key, newKey: key, options, ...Object.fromEntries(changes) });
  }
  const removal = field && ["Delete field", `“${field.label}” goes from ${counted(table.recordCount, "record")}.`,
    () => call("removeField", { tableId, key: field.key })];
  return html`<${Form} title=${field ? "Field" : "New field"} action=${field ? "Save" : "Add"} onSubmit=${submit}
    removal=${removal} onClose=${onClose}>
    <${Text} name="Label" value=${draft.label} onInput=${set("label")} data-first />
    <${Text} name="Key, which agents use" value=${key} onInput=${set("key")} spellcheck=${false} />
    <div class="row wraps">
      <${Select} label="Type" value=${draft.type} options=${TYPES} onChange=${set("type")} />
      ${field && html`<${Select} label="Position" value=${draft.position} options=${table.fields.map((_, at) => [at, `Column ${at + 1}`])}
        onChange=${(at) => set("position")(Number(at))} />`}
      <label class="row"><input type="checkbox" checked=${draft.required} onChange=${(event) => set("required")(event.target.checked)} />Required</label>
    </div>
    ${draft.type === "select" && html`<${Text} as="textarea" name="Options, one a line, the lowest first" value=${draft.lines} onInput=${set("lines")} />`}
  <//>`;
}

/** Without `table` it makes one. */
export function TableForm({ table, onClose }) {
  const [name, setName] = useState(table?.name ?? "");
  const [description, setDescription] = useState(table?.description ?? "");
  async function submit() {
    if (table) return call("updateTable", { tableId: table.id, name, description });
    const made = await call("createTable", { name, description, fields: [{ key: "name", label: "Name", type: "text" }] });
    go(`/workspace/tables/${made.table.id}`);
  }
  const remove = () => call("deleteTable", { tableId: table.id }).then(() => go("/workspace/tables"));
  return html`<${Form} title=${table ? "Table" : "New table"} action=${table ? "Save" : "Create"} onSubmit=${submit} onClose=${onClose}
    removal=${table && ["Delete table", `“${table.name}” goes, with ${counted(table.recordCount, "record")}.`, remove]}>
    <${Text} name="Name" value=${name} onInput=${setName} data-first />
    <${Text} as="textarea" name="Description" value=${description} onInput=${setDescription} />
    ${table && html`<p class="dim">Made by ${table.createdBy}, ${moment(table.createdAt)}. Its id is <code>${table.id}</code>.</p>`}
  <//>`;
}
