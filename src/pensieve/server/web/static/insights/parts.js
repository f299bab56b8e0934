// What the sections of Insights share.
import { html, useEffect, useLayoutEffect, useMemo, useRef, useState } from "../vendor/ui.js";
import { baseName, counted, number } from "../lib/format.js";
import { about, marks } from "../lib/live.js";
import { useResource } from "../lib/resource.js";
import { PersonLink } from "../people/avatar.js";
import { Button } from "../ui/controls.js";
import { Icon } from "../ui/icon.js";
import { Failure, Loading, Meter, Notice } from "../ui/states.js";
import { Sentence } from "../ui/text.js";
import { areaAddress, areaName, percent } from "./words.js";

const [POLL_MS, CALM_MS, LONGEST_REST_MS] = [1500, 8000, 20_000];
const REST_FACTOR = 8;
const FEW_NOTES = 2;

export const COLOURS = [1, 2, 3, 4, 5].map((each) => `var(--series-${each})`);
export const [REST, FAINT] = ["var(--series-rest)", "var(--series-faint)"];

/** An agent has one colour in every chart. */
export const agentColour = (id) => COLOURS[Object.keys(about.value.agents).indexOf(id)] ?? REST;

export function useWidth() {
  const frame = useRef();
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([{ contentRect }]) => setWidth(Math.floor(contentRect.width)));
    observer.observe(frame.current);
    return () => observer.disconnect();
  }, []);
  return [frame, width];
}

/**
 * One section's facts. It asks again while the daemon says that more will be known, and when a mark
 * that it `follows` has changed, but calmly: an agent at work changes those every second.
 */
export function useInsight(name, parameters, follows) {
  const resource = useResource(`/insights/${name}`, { scope: "all", ...parameters });
  const mark = follows.map((each) => marks[each].value).join();
  const [askedFor, setAskedFor] = useState(mark);
  const answer = resource.data ?? resource.error;
  const [latest, askedAt] = [useRef(), useRef(0)];
  const restsUntil = useMemo(() => {
    // A slow answer earns a long rest, or the asking would hold up the blame that it waits for.
    const earned = askedAt.current && Math.min(REST_FACTOR * (Date.now() - askedAt.current), LONGEST_REST_MS);
    askedAt.current = 0;
    return Date.now() + Math.max(earned, answer?.pending ? POLL_MS : CALM_MS);
  }, [answer]);
  latest.current = mark;
  const isOutdated = askedFor !== mark;
  useEffect(() => {
    if (!(answer?.pending || (answer && isOutdated))) return;
    function ask() {
      askedAt.current = Date.now();
      setAskedFor(latest.current);
      resource.reload();
    }
    const timer = setTimeout(ask, restsUntil - Date.now());
    return () => clearTimeout(timer);
  }, [answer, isOutdated]);
  return resource;
}

function Caveats({ notes: all, complete, pending, waitsFor }) {
  // The meter says what is partial, and a complete answer's notes only explain why it is empty.
  const notes = complete ? [] : all.filter((text) => !(pending && text.endsWith("so this is partial.")));
  const shown = notes.map((text) => html`<${Notice} tone="warn" icon="TriangleAlert" text=${text} />`);
  const [done, total] = pending ?? [];
  return html`
    ${pending && (total
      ? html`<div role="status"><${Meter} label="${waitsFor}. These figures will change." of=${{ done, total }} /></div>`
      : html`<p class="row dim" role="status"><${Icon} name="LoaderCircle" spins />${waitsFor}…</p>`)}
    ${notes.length > FEW_NOTES
      ? html`<details class="caveats">
          <summary class="tone-warn"><${Icon} name="ChevronRight" />Incomplete, for ${counted(notes.length, "reason")}</summary>
          <div class="stack">${shown}</div>
        </details>`
      : shown}`;
}

/**
 * A section, with its wait, its failure and its caveats. `empty` gives a sentence for data with nothing
 * in it. The last answer stays, dimmed, until the next has come, so that the page does not jump.
 */
export function Card({ id, title, text, tools, from, empty, wayOut, waitsFor = "Reading who wrote what", children }) {
  const data = from.data ?? from.earlier;
  const nothing = data && empty(data);
  return html`<section class="insight" id=${id} aria-labelledby="${id}-title" aria-busy=${!from.data && !from.error}>
    <header>
      <div class="grow"><h2 id="${id}-title" tabindex="-1">${title}</h2><p class="dim">${text}</p></div>
      ${data && !nothing && !from.error && tools}
    </header>
    ${from.error
      ? html`<${Failure} error=${from.error} retry=${from.reload}>${wayOut}<//>`
      : data
        ? html`<${Caveats} ...${data} waitsFor=${waitsFor} />
            ${nothing ? !data.pending && html`<p class="insight-empty"><${Sentence} text=${nothing} /></p>` : children(data)}`
        : html`<${Loading} />`}
  </section>`;
}

export const TableSwitch = ({ of, isOn, set }) => html`<${Button} kind="quiet" icon="Table" label="Show ${of} as a table"
  aria-pressed=${String(isOn)} onClick=${() => set(!isOn)} />`;

/** The first cell of each row names it. Numbers are spelt out and set to the right. */
export const Table = ({ label, heads, rows }) => html`<div class="chart-table" tabindex="0" role="region" aria-label=${label}>
  <table>
    <thead><tr>${heads.map((head) => html`<th scope="col">${head}</th>`)}</tr></thead>
    <tbody>${rows.map(([name, ...cells]) => html`<tr>
      <th scope="row">${name}</th>${cells.map((cell) => html`<td>${typeof cell === "number" ? number(cell) : cell}</td>`)}
    </tr>`)}</tbody>
  </table>
</div>`;

export const Swatch = ({ colour }) => html`<span class="chart-swatch" style=${{ background: colour }} />`;

export const Legend = ({ series }) => html`<ul class="chart-legend">
  ${series.map(({ name, colour, total }) => html`<li>
    <${Swatch} colour=${colour} /><span class="cut">${name}</span>${total !== undefined && html`<span class="count">${number(total)}</span>`}
  </li>`)}
</ul>`;

/** It opens to whichever side of `x` has more room within `width`. */
export function Tip({ x, y, gap, width, children }) {
  const side = x < width / 2 ? { left: `${x + gap}px` } : { right: `${width - x + gap}px` };
  return html`<div class="chart-tip" style=${{ ...side, top: `${y}px` }}>${children}</div>`;
}

/** A horizontal bar. `parts` are pairs of a value and its colour, and the figures must be said beside it. */
export const Bar = ({ parts, most, title }) => html`<span class="chart-bar" title=${title} aria-hidden="true">
  ${parts.filter(([value]) => value > 0).map(([value, colour]) =>
    html`<span style=${{ width: `${(100 * value) / most}%`, background: colour }} />`)}
</span>`;

export const Written = ({ by: { text, author, is_outdated: isOutdated }, from }) => html`<figure class="written">
  <p dir="auto">${text}</p>
  <figcaption class="fact">
    <${Icon} name="Sparkles" />
    <span>Written by a model (${author}) from ${from}${isOutdated && ", before the latest changes"}</span>
  </figcaption>
</figure>`;

export const AreaLink = ({ area, withRepo }) => html`<div class="row">
  <a class="cut insight-area" dir="auto" title="List its files" href=${areaAddress(area)}>${areaName(area)}</a>
  ${withRepo && html`<span class="dim count">${baseName(area.repo)}</span>`}
</div>`;

/** The first few who hold an area, each with their share unless it `isPlain`. */
export const People = ({ label, people, isPlain }) => people.length > 0 && html`<div class="facts">
  <span class="dim count">${label}</span>
  ${people.slice(0, 3).map((person) => html`<span class="fact">
    <${PersonLink} person=${person} size=${16} />${person.is_you && "(you)"}
    ${!isPlain && ` ${percent(person.share)}${person.is_active ? "" : ", inactive"}`}
  </span>`)}
</div>`;

/** Shows the first few of a long list, and the rest on request. */
export function Few({ of, first, noun, children }) {
  const [isOpen, setOpen] = useState(false);
  if (of.length <= first + 2) return children(of);
  return html`${children(isOpen ? of : of.slice(0, first))}
    <div class="insight-more"><${Button} kind="quiet" onClick=${() => setOpen(!isOpen)}>
      ${isOpen ? "Show fewer" : `Show ${number(of.length - first)} more ${noun}s`}
    <//></div>`;
}
