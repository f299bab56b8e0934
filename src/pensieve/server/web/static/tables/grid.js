// The grid. It has one tab stop, and a cursor that the arrows move over headings and cells.
import { html, useEffect, useId, useLayoutEffect, useState } from "../vendor/ui.js";
import { number } from "../lib/format.js";
import { copy } from "../ui/controls.js";
import { Icon } from "../ui/icon.js";
import { attempt } from "../ui/toast.js";
import { Editor } from "./editor.js";
import { Value, parsed } from "./values.js";
import { ROW, useViewport } from "./viewport.js";

const HEADINGS = -1;
const WIDTHS = { text: 240, number: 130, boolean: 100, date: 140, datetime: 180, select: 150 };
const clamp = (value, least, most) => Math.max(least, Math.min(value, most));

/** `on` has sort, field, open, save, select and remove. `chosen` holds the selected ids. */
export function Grid({ table, rows, order, chosen, jump, on }) {
  const { fields } = table;
  const count = rows.count ?? rows.known ?? 0;
  const view = useViewport(count);
  const id = useId();
  const [cursor, setCursor] = useState([0, 0]);
  const [editing, setEditing] = useState(null);
  const [widths, setWidths] = useState({});
  const [row, column] = [clamp(cursor[0], HEADINGS, count - 1), clamp(cursor[1], 0, fields.length - 1)];
  const [field, record] = [fields[column], rows.at(row)];
  const widthOf = (each) => widths[each.key] ?? WIDTHS[each.type];
  const gutter = 56 + 8 * number(count).length;

  useEffect(() => rows.show(view.first, Math.max(view.first, view.last)), [rows, view.first, view.last]);
  useLayoutEffect(() => {
    view.element.current.scrollTop = 0;
    setCursor(([at, across]) => [Math.min(at, 0), across]);
  }, [rows]);
  useEffect(() => void (jump && move(jump.row, column)), [jump]);

  function move(down, across) {
    const to = [clamp(down, HEADINGS, count - 1), clamp(across, 0, fields.length - 1)];
    const box = view.element.current;
    const left = fields.slice(0, to[1]).reduce((sum, each) => sum + widthOf(each), 0);
    box.scrollLeft = Math.min(left, Math.max(box.scrollLeft, gutter + left + widthOf(fields[to[1]]) - box.clientWidth));
    if (to[0] !== HEADINGS) view.reveal(to[0]);
    setCursor(to);
  }

  const put = (value) => attempt(() => on.save(record, { [field.key]: value }));

  function edit(start) {
    if (!record) return;
    move(row, column);
    if (field.type === "boolean") put(!record.values[field.key]);
    else setEditing({ row, field, record, start });
  }

  function edited(step) {
    setEditing((now) => (now === editing ? null : now));
    if (!step) return;
    view.element.current.focus({ preventScroll: true });
    move(row + step[0], column + step[1]);
  }

  function pressed(event) {
    const isFar = event.ctrlKey || event.metaKey;
    const stride = isFar ? Number.POSITIVE_INFINITY : 1;
    const to = {
      ArrowDown: [row + stride, column],
      ArrowUp: [isFar ? 0 : row - 1, column],
      ArrowRight: [row, column + stride],
      ArrowLeft: [row, column - stride],
      PageDown: [row + view.perPage, column],
      PageUp: [Math.max(0, row - view.perPage), column],
      Home: [isFar ? 0 : row, 0],
      End: [isFar ? count : row, fields.length],
    }[event.key];
    const clear = () => (chosen.size ? on.remove() : record && put(null));
    const isTyped = [...event.key].length === 1 && !isFar && ["text", "number"].includes(field.type);
    const ofHeadings = { Enter: () => on.sort(field), F2: () => on.field(field) };
    const ofCells = {
      Enter: () => (event.shiftKey ? record && on.open(record) : edit()),
      F2: () => edit(),
      " ": () => record && on.select(row, event.shiftKey),
      Escape: chosen.size && (() => on.select(null)),
      Delete: clear,
      Backspace: clear,
      c: isFar && record && (() => attempt(() => copy(String(record.values[field.key] ?? "")))),
    };
    const action = to ? () => move(...to) : row === HEADINGS ? ofHeadings[event.key] : ofCells[event.key] || (isTyped && (() => edit(event.key)));
    if (!action || event.altKey) return;
    event.preventDefault();
    action();
  }

  function pasted(event) {
    if (editing || !record) return;
    const text = event.clipboardData.getData("text/plain").replace(/\r?\n$/, "");
    if (["text", "number"].includes(field.type)) edit(text);
    else if (text) put(field.type === "boolean" && /^(true|false)$/.test(text) ? parsed(field, text) : text);
  }

  function resize(event, each) {
    const [from, width] = [event.clientX, widthOf(each)];
    event.target.setPointerCapture(event.pointerId);
    event.target.onpointermove = ({ clientX }) => setWidths({ ...widths, [each.key]: Math.max(70, width + clientX - from) });
    event.target.onlostpointercapture = () => (event.target.onpointermove = null);
  }

  const cell = (down, across) => ({
    id: `${id}-${down}-${across}`,
    class: `cell is-${fields[across].type} ${down === row && across === column ? "is-current" : ""}`,
    onMouseDown: () => setCursor([down, across]),
  });
  const heading = (each, at) => {
    const direction = order?.field === each.key ? order.direction : null;
    return html`<div role="columnheader" key=${each.key} ...${cell(HEADINGS, at)}
      aria-sort=${{ asc: "ascending", desc: "descending" }[direction]}>
      <button type="button" class="sorter ${direction ?? ""}" tabindex="-1" title=${each.key} onClick=${() => on.sort(each)}>
        <span class="cut" dir="auto">${each.label}</span>${direction && html`<${Icon} name="ArrowDown" />`}
      </button>
      <button type="button" class="on-hover" tabindex="-1" aria-label="Change ${each.label}" title="Change the field (F2)"
        onClick=${() => on.field(each)}><${Icon} name="Settings" /></button>
      <span class="resizer" onPointerDown=${(event) => resize(event, each)} />
    </div>`;
  };
  const line = (index) => {
    // The record that is being edited stays in its place, whatever others insert above it.
    const shown = editing?.row === index ? editing.record : rows.at(index);
    const isChosen = Boolean(shown && chosen.has(shown.id));
    return html`<div role="row" key=${index} class="grid-row" aria-rowindex=${index + 2} aria-selected=${isChosen}
      style=${{ top: `${view.topOf(index)}px` }}>
      <div role="rowheader" class="cell gutter">
        ${shown && html`<input type="checkbox" tabindex="-1" checked=${isChosen} aria-label="Select row ${index + 1}"
          onClick=${(event) => on.select(index, event.shiftKey)} />`}
        <span class="grow">${number(index + 1)}</span>
        ${shown && html`<button type="button" class="on-hover" tabindex="-1" aria-label="Open row ${index + 1}"
          title="Open the record (Shift+Enter)" onClick=${() => on.open(shown)}><${Icon} name="Maximize" /></button>`}
      </div>
      ${fields.map((each, at) => html`<div role="gridcell" key=${each.key} ...${cell(index, at)} onDblClick=${() => editing || edit()}>
        <${Value} field=${each} value=${shown?.values[each.key]} />
        ${editing?.row === index && editing.field.key === each.key && html`<${Editor} ...${editing} onSave=${on.save} onDone=${edited} />`}
      </div>`)}
    </div>`;
  };
  const indexes = Array.from({ length: view.last - view.first + 1 }, (_, at) => view.first + at);
  if (editing && !indexes.includes(editing.row)) indexes[editing.row < view.first ? "unshift" : "push"](editing.row);
  const columns = `${gutter}px ${fields.map((each) => `${widthOf(each)}px`).join(" ")}`;
  return html`<div class="grid" role="grid" ref=${view.element} tabindex="0" aria-label=${table.name} aria-multiselectable="true"
    aria-rowcount=${count + 1} aria-activedescendant=${row === HEADINGS || indexes.includes(row) ? `${id}-${row}-${column}` : null}
    style=${{ "--columns": columns, "--row": `${ROW}px` }} onScroll=${view.measure} onKeyDown=${pressed} onPaste=${pasted}
    onClick=${(event) => event.target.closest(".sorter, .gutter input") && view.element.current.focus({ preventScroll: true })}>
    <div role="row" class="grid-row grid-head" aria-rowindex="1">
      <div role="columnheader" class="cell gutter"><span class="unseen">Row</span></div>
      ${fields.map(heading)}
    </div>
    <div role="rowgroup" class="grid-body ${editing ? "is-editing" : ""}" style=${{ height: `${view.height}px` }}>${indexes.map(line)}</div>
  </div>`;
}
