// Shows how a file would be read, asks what it leaves open, and then imports it.
import { html, useEffect, useMemo, useRef, useState } from "../vendor/ui.js";
import { counted, number, sized } from "../lib/format.js";
import { Button, Select } from "../ui/controls.js";
import { Dialog } from "../ui/dialog.js";
import { Loading, Meter, Notice } from "../ui/states.js";
import { toast } from "../ui/toast.js";
import { upload } from "./calls.js";
import { Labelled } from "./dialogs.js";
import { TYPES, shown } from "./values.js";

const HERE = Intl.DateTimeFormat().resolvedOptions().timeZone;
const same = (...values) => [...new Set(values)].map((each) => [each, each]);
const OPTIONS = {
  separator: ["Separator", [[",", "Comma"], [";", "Semicolon"], ["tab", "Tab"], ["|", "Bar"], [" ", "Space"]]],
  encoding: ["Encoding", same("utf-8", "utf-16", "windows-1250", "windows-1251", "windows-1252", "macroman", "shift_jis", "gb18030", "big5", "euc-kr")],
  headerRow: ["Headings", [["0", "None"], ...Array.from({ length: 30 }, (_, at) => [`${at + 1}`, `Row ${at + 1}`])]],
  decimal: ["Numbers", [["point", "1,234.5"], ["comma", "1.234,5"]]],
  dateOrder: ["Dates", [["dmy", "Day first"], ["mdy", "Month first"]]],
  timezone: ["Time zone", same(HERE, "UTC", ...Intl.supportedValuesOf("timeZone"))],
};
const STAGES = { sending: "Sending", examining: "Examining", converting: "Converting", saving: "Saving" };

/** With `table` the file's records are added to it. `onDone` gets the table. */
export function ImportButton({ table, onDone, ...rest }) {
  const [file, setFile] = useState(null);
  const picker = useRef();
  function picked({ target }) {
    setFile(target.files[0]);
    target.value = "";
  }
  return html`<${Button} onClick=${() => picker.current.click()} ...${rest}>Import<//>
    <input type="file" hidden ref=${picker} accept=".csv,.tsv,.txt,.xlsx,.xlsm,.xlsb,.xls,.ods" onChange=${picked} />
    ${file && html`<${Import} file=${file} table=${table} onDone=${onDone} onClose=${() => setFile(null)} />`}`;
}

function Import({ file, table, onDone, onClose }) {
  const [name, setName] = useState(file.name.replace(/\.\w+$/, ""));
  const [options, setOptions] = useState({});
  const [kinds, setKinds] = useState(new Map());
  const [{ result, problem, isFresh }, setAnswer] = useState({});
  const [progress, setProgress] = useState(null);
  const leaving = useMemo(() => new AbortController(), [options, kinds]);

  async function send(more) {
    const pairs = [...Object.entries({ table: table?.id, ...options, ...more }), ...[...kinds].map((pair) => ["type", pair.join("=")])];
    setAnswer((old) => ({ result: old.result }));
    try {
      return await upload(file, pairs.filter(([, value]) => value), setProgress, leaving.signal);
    } catch (error) {
      if (!leaving.signal.aborted) setAnswer((old) => ({ result: old.result, problem: error.message, isFresh: !more.preview }));
    } finally {
      setProgress(null);
    }
  }
  useEffect(() => {
    send({ preview: true }).then((read) => read && setAnswer({ result: read, isFresh: true }));
    return () => leaving.abort();
  }, [leaving]);

  async function confirm() {
    const done = await send({ name });
    if (!done) return;
    toast(`Imported ${counted(done.recordCount, "record")}.`);
    onClose();
    onDone(done.table);
  }
  function choose(option, value) {
    setOptions({ ...options, [option]: value });
    if (["sheet", "separator", "encoding", "headerRow"].includes(option) && kinds.size) setKinds(new Map());
  }

  const { question, sheets = [], readAs = {} } = result ?? {};
  const offered = Object.entries({ ...(sheets.length > 1 && { sheet: ["Sheet", same(...sheets)] }), ...OPTIONS })
    .filter(([option]) => !(sheets.length && ["separator", "encoding"].includes(option)));
  const picker = ([option, [label, choices]]) => {
    const found = !options[option] && readAs[option];
    const automatic = found ? `Auto: ${choices.find(([each]) => each === found)?.[1] ?? found}` : "Auto";
    return html`<div key=${option} class=${question?.option === option ? "is-asked" : null}><${Labelled} name=${label}>
      <${Select} label=${label} value=${options[option] ?? ""} options=${[["", automatic], ...choices]} onChange=${(value) => choose(option, value)} />
    <//></div>`;
  };
  const isReady = isFresh && !question;
  const footer = html`<div class="grow" role="status">${progress && html`<${Progress} ...${progress} />`}</div>
    <${Button} onClick=${onClose}>Cancel<//>
    <${Button} kind="primary" disabled=${!isReady} onClick=${confirm}>${result && !question ? `Import ${counted(result.recordCount, "record")}` : "Import"}<//>`;
  const advice = question?.option === "type" ? "Skip those columns below." : `Choose under “${OPTIONS[question?.option]?.[0] ?? "Sheet"}”.`;
  return html`<${Dialog} kind="wide" title="Import ${file.name}" footer=${footer} onClose=${onClose}>
    <div class="stack table-import">
      ${!table && html`<${Labelled} name="Name of the new table">
        <input class="input" value=${name} onInput=${(event) => setName(event.target.value)} /><//>`}
      <div class="row wraps">${offered.map(picker)}</div>
      ${problem && html`<${Notice} tone="bad" icon="CircleAlert" role="alert">${problem}<//>`}
      ${isFresh && question && html`<${Notice} tone="warn" icon="CircleQuestionMark" role="alert">${question.message} ${advice}<//>`}
      ${result?.notes.length > 0 && html`<${Notice}>${result.notes.join(" ")}<//>`}
      ${result ? html`<${Preview} result=${result} table=${table} kinds=${kinds} setKinds=${setKinds} />`
        : !problem && html`<${Loading} text="Reading the file…" />`}
    </div>
  <//>`;
}

const Progress = ({ stage, done, total }) =>
  total ? html`<${Meter} label=${STAGES[stage]} format=${stage === "sending" ? sized : number} of=${{ done, total }} />`
    : html`<span class="dim">${STAGES[stage]}: ${counted(done, "row")}</span>`;

function Preview({ result: { columns, sample }, table, kinds, setKinds }) {
  if (!columns.length) return null;
  function choose(heading, kind) {
    const chosen = new Map(kinds).set(heading, kind);
    if (!kind) chosen.delete(heading);
    setKinds(chosen);
  }
  const head = ({ heading, field }) => {
    const choices = table ? [["", field ? `Into ${field.label}` : "No such field"]] : TYPES;
    return html`<th scope="col"><div class="cut" dir="auto">${heading}</div>
      <${Select} label="How to read ${heading}" value=${kinds.get(heading) ?? (table ? "" : field?.type)}
        options=${[...choices, ["skip", "Skip"]]} onChange=${(kind) => choose(heading, kind)} /></th>`;
  };
  return html`<div class="table-preview" tabindex="0" role="group" aria-label="The first records"><table>
    <thead><tr>${columns.map(head)}</tr></thead>
    <tbody>${sample.map((values) => html`<tr>
      ${columns.map(({ field }) => html`<td class="is-${field?.type}"><div class="cut" dir="auto">${field && shown(field, values[field.key]).slice(0, 200)}</div></td>`)}
    </tr>`)}</tbody>
  </table></div>`;
}
