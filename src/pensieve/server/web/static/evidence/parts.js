// What the pages of Evidence share: loading, paging, rows, and the command that proves what they show.
import { createContext, html, useContext, useEffect, useRef } from "../vendor/ui.js";
import { withQuery } from "../lib/api.js";
import { useKeys } from "../lib/keys.js";
import { about, isTeam } from "../lib/live.js";
import { useResource } from "../lib/resource.js";
import { addressWith, parameter, setParameters } from "../lib/router.js";
import { Button, Command, Tag } from "../ui/controls.js";
import { Icon } from "../ui/icon.js";
import { Empty, Loaded } from "../ui/states.js";
import { Sentence } from "../ui/text.js";
import { LOST, summaryOf, visible } from "./words.js";

/** What `/evidence/sink` said. */
export const Sink = createContext(null);

export const runAddress = (run, attempt) => withQuery("/evidence/runs", { run, attempt });
export const commitAddress = (sha) => withQuery("/evidence/commits", { sha });
export const recordAddress = (digest) => addressWith({ record: digest });

/** The log only grows, so what was read from it is out of date only once it has. */
export function useLogged(route, parameters) {
  const resource = useResource(`/evidence${route}`, parameters);
  const { size } = useContext(Sink);
  const loadedAt = useRef(size);
  useEffect(() => {
    if (loadedAt.current !== size) resource.reload();
    loadedAt.current = size;
  }, [size]);
  return resource;
}

export function useStops() {
  function move(step) {
    const stops = [...document.querySelectorAll("main [data-stop]")];
    const at = stops.indexOf(document.activeElement);
    stops[at < 0 ? 0 : at + step]?.focus();
  }
  useKeys({ j: () => move(1), k: () => move(-1) });
}

const quoted = (word) =>
  /^[\w./:=+-]+$/.test(word) ? word
  : navigator.platform.startsWith("Win") ? `'${word.replace(/['\u2018-\u201b]/g, "$&$&")}'`
  : `'${word.replaceAll("'", `'\\''`)}'`;

export function Verify({ subject, needsClone }) {
  const key = useContext(Sink).keys.at(-1)?.key;
  const where = isTeam ? ["--sink", location.origin] : ["--data", about.value.data];
  const words = ["pensieve", "verify", subject, ...where, ...(key ? ["--key", key] : [])];
  const notes = [
    needsClone && "Run it in a clone of the repository.",
    isTeam && "Put a token with the scope `evidence` in `PENSIEVE_EVIDENCE_TOKEN`.",
    key ? "The key is this server's own word, so compare it with a copy that you trust."
      : "On a folder it can find the evidence intact, but never conforming.",
  ];
  return html`<section class="section">
    <h3>Check it yourself</h3>
    <${Command} text=${words.map(quoted).join(" ")} />
    <p class="dim"><${Sentence} text=${notes.filter(Boolean).join(" ")} /></p>
  </section>`;
}

/** `of` is a name, a tone and an icon. */
export const Badge = ({ of: [name, tone, icon], title }) => html`<${Tag} tone=${tone} icon=${icon} title=${title}>${name}<//>`;

/** Pairs of a name and a value. Those with no value are left out. */
export const Facts = ({ of: pairs }) => html`<dl class="evidence-facts">
  ${pairs.filter(([, value]) => value).map(([name, value]) =>
    html`<dt>${name}</dt><dd>${typeof value === "string" ? visible(value) : value}</dd>`)}
</dl>`;

export const Line = ({ href, icon, tone, title, text, tags, end }) => html`<a class="evidence-line" href=${href} data-stop>
  <${Icon} name=${icon} tone=${tone ?? "dim"} />
  <span class="evidence-what"><strong class="cut">${visible(title)}</strong>
    ${text && html`<span class="dim cut">${visible(text)}</span>`}</span>
  <span class="facts">${tags?.filter(Boolean).map((each) => html`<${Badge} of=${each} />`)}</span>
  ${end}
</a>`;

export function RecordLine({ event, end, withRepository }) {
  const { text, ...summary } = event.record ? summaryOf(event) : LOST;
  const where = withRepository && event.storage.repository;
  return html`<${Line} href=${recordAddress(event.digest)} ...${summary} end=${end}
    text=${[text, where].filter(Boolean).join(" · ")} />`;
}

/** A filter that the sink matches whole. `known` are offered as it is typed. */
export function Filter({ name, label, type = "text", known = [] }) {
  const change = (event) => setParameters({ [name]: event.target.value.trim() || null, cursor: null });
  const value = parameter(name) ?? "";
  const input = useRef();
  useEffect(() => void (input.current.value = value), [value]);
  return html`<label class="evidence-filter"><span class="dim">${label}</span>
    <input class="input" ref=${input} type=${type} list="known-${name}" spellcheck=${false} autocapitalize="off" onChange=${change} />
    <datalist id="known-${name}">${[...new Set(known)].filter(Boolean).map((each) => html`<option value=${each} />`)}</datalist>
  </label>`;
}

/** One page of a listing. `filters` are the parameters that may be why it is empty. */
export function Listing({ from, filters, row, none }) {
  const cleared = Object.fromEntries([...filters, "cursor"].map((name) => [name, null]));
  const noMatch = html`<${Empty} icon="Search" title="Nothing matches" text="A name must be given whole.">
    <${Button} href=${addressWith(cleared)}>Show all<//><//>`;
  return html`<${Loaded} from=${from}>${({ items, cursor }) => items.length
    ? html`<div class="scroller" key=${parameter("cursor")}>
        ${items.map(row)}
        <div class="list-end"><div class="buttons">
          ${parameter("cursor") && html`<${Button} icon="ArrowLeft" href=${addressWith({ cursor: null })}>Newest<//>`}
          ${cursor && html`<${Button} href=${addressWith({ cursor })}>Older<//>`}
        </div></div>
      </div>`
    : Object.keys(cleared).some(parameter) ? noMatch : none}<//>`;
}
