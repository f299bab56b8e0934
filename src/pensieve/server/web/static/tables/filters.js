// The conditions above the grid. They live in the address, as they were typed.
import { html } from "../vendor/ui.js";
import { parameter, setParameters } from "../lib/router.js";
import { Button, Select } from "../ui/controls.js";
import { Control, parsed } from "./values.js";

const MOST_SEARCHED_FIELDS = 60;
const BLANK = [["isEmpty", "is empty"], ["isNotEmpty", "is not empty"]];
const SAME = [["eq", "is"], ["ne", "is not"]];
const AMOUNTS = [...SAME, ["gt", "is above"], ["gte", "is at least"], ["lt", "is below"], ["lte", "is at most"], ...BLANK];
const TIMES = [["gte", "is from"], ["lte", "is up to"], ["gt", "is after"], ["lt", "is before"], ...SAME, ...BLANK];
const OPS = {
  text: [["contains", "contains"], ["notContains", "does not contain"], ["startsWith", "starts with"], ["endsWith", "ends with"], ...SAME, ...BLANK],
  number: AMOUNTS,
  select: AMOUNTS,
  date: TIMES,
  datetime: TIMES,
  boolean: [...SAME, ...BLANK],
};

const fieldOf = (table, key) => table.fields.find((each) => each.key === key);
const takesValue = (op) => !op.endsWith("Empty");
const write = (conditions) => setParameters({ where: conditions.length ? JSON.stringify(conditions) : null });
const fresh = (field) => [field.key, OPS[field.type][0][0], ""];

/** Each is a key, an op and the typed value. One that no longer suits the table is dropped. */
function conditionsOf(table) {
  try {
    const suits = ([key, op, text]) => OPS[fieldOf(table, key)?.type]?.some(([each]) => each === op) && typeof text === "string";
    return JSON.parse(parameter("where") ?? "[]").filter(suits);
  } catch {
    return [];
  }
}

export const addCondition = (table) => write([...conditionsOf(table), fresh(table.fields[0])]);

/** The `where` and `orderBy` that the address asks for. */
export function selectionOf(table) {
  const tests = conditionsOf(table)
    .filter(([, op, text]) => text || !takesValue(op))
    .map(([key, op, text]) => ({ field: key, op, value: takesValue(op) ? parsed(fieldOf(table, key), text) : null }));
  const words = parameter("q")?.trim();
  const parts = [tests.length && { [parameter("any") ? "or" : "and"]: tests }, words && anywhere(table, words)].filter(Boolean);
  const sorted = fieldOf(table, parameter("sort"));
  return {
    where: parts.length ? { and: parts } : null,
    orderBy: sorted ? { field: sorted.key, direction: parameter("desc") ? "desc" : "asc" } : null,
  };
}

function anywhere(table, words) {
  const tests = table.fields.flatMap((field) => {
    const options = field.options?.filter((each) => each.toLowerCase().includes(words.toLowerCase()));
    if (options?.length) return { field: field.key, op: "in", value: options };
    const value = field.type === "number" && parsed(field, words);
    if (typeof value === "number") return { field: field.key, op: "eq", value };
    return field.type === "text" ? { field: field.key, op: "contains", value: words } : [];
  });
  return { or: tests.slice(0, MOST_SEARCHED_FIELDS) };
}

export function Filters({ table }) {
  const conditions = conditionsOf(table);
  if (!conditions.length) return null;
  const line = ([key, op, text], at) => {
    const field = fieldOf(table, key);
    const change = (...parts) => write(conditions.with(at, parts));
    return html`<div class="row wraps" key=${at} role="group" aria-label="Condition ${at + 1}">
      <span class="joiner dim">${at === 1 ? html`<${Select} label="Match" value=${parameter("any") ?? ""}
        options=${[["", "and"], ["1", "or"]]} onChange=${(any) => setParameters({ any: any || null })} />`
        : at ? (parameter("any") ? "or" : "and") : "Where"}</span>
      <${Select} label="Field" value=${key} options=${table.fields.map((each) => [each.key, each.label])}
        onChange=${(chosen) => change(...fresh(fieldOf(table, chosen)))} />
      <${Select} label="Test" value=${op} options=${OPS[field.type]} onChange=${(chosen) => change(key, chosen, text)} />
      ${takesValue(op) && html`<${Control} key=${key} field=${field} label="Value" text=${text} onInput=${(typed) => change(key, op, typed)} />`}
      <${Button} icon="X" kind="quiet" label="Remove the condition" onClick=${() => write(conditions.toSpliced(at, 1))} />
    </div>`;
  };
  return html`<div class="table-filters">${conditions.map(line)}</div>`;
}
