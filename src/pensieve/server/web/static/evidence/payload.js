// A record's payload. Whatever type it claims, it becomes text or pixels, and never a document.
import { html, useEffect, useMemo, useRef, useState } from "../vendor/ui.js";
import { request } from "../lib/api.js";
import { moment, sized } from "../lib/format.js";
import { Code, Diff } from "../ui/code.js";
import { Button, Segmented } from "../ui/controls.js";
import { Loading, Notice } from "../ui/states.js";
import { Facts, useLogged } from "./parts.js";
import { visible } from "./words.js";

const [MOST_UNASKED_BYTES, MOST_SHOWN_BYTES] = [2_000_000, 200_000];
const [MOST_FIELDS, MOST_PIXELS] = [40, 1600];
/** The pair before a file's first hunk, which is not a removed line and an added one. */
const FILE_HEADS = /(?<=^index .*\n)--- .*\n\+\+\+ .*/gm;
const COLOUR_CODE = /\x1b\[[\d;]*m/g;

const contentOf = async (digest, abort) => (await request("GET", `/evidence/payloads/${digest}/content`, undefined, abort)).blob();

async function download(digest) {
  const href = URL.createObjectURL(await contentOf(digest));
  Object.assign(document.createElement("a"), { href, download: `${digest.slice("sha256:".length)}.bin` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export const Lock = ({ until, isHeld }) =>
  !until ? html`<span class="tone-warn">Not locked</span>`
  : Date.parse(until) > Date.now() ? `Until ${moment(until)}${isHeld ? ", and on hold" : ""}`
  : html`<span class="tone-warn">Expired ${moment(until)}${isHeld && ", but on hold"}</span>`;

export function Payload({ of: payload }) {
  const { data, error } = useLogged(`/payloads/${payload.digest}`);
  const [isWanted, setWanted] = useState(payload.size <= MOST_UNASKED_BYTES);
  const isDisposed = error?.code === "disposed";
  return html`<section class="section" aria-label="Payload">
    <div class="row"><h3 class="grow">Payload</h3>
      ${data && html`<${Button} icon="Download" kind="quiet" onClick=${() => download(payload.digest)}>Download<//>`}
    </div>
    ${error ? html`<${Notice} role="alert" tone=${isDisposed ? "warn" : "bad"} icon=${isDisposed ? "Trash2" : "CircleAlert"}>
        <strong>${isDisposed ? "Disposed of." : "It should be here, and cannot be read."}</strong> ${error.message}<//>`
      : !data ? html`<${Loading} />`
      : isWanted ? html`<${Preview} ...${payload} />`
      : html`<div class="row"><${Button} onClick=${() => setWanted(true)}>Load ${sized(payload.size)} for a preview<//></div>`}
    <${Facts} of=${[
      ["Type", `${payload.media_type}, ${sized(payload.size)}`],
      ["Lock, now", data && html`<${Lock} until=${data.locked_until} isHeld=${data.is_held} />`],
      ["Digest", html`<code>${payload.digest}</code>`],
    ]} />
  </section>`;
}

async function opened(blob, type) {
  const image = /^image\/(png|jpeg|gif|webp|avif|bmp)\b/.test(type) && (await createImageBitmap(blob).catch(() => null));
  if (image) return { image };
  const bytes = new Uint8Array(await blob.slice(0, MOST_SHOWN_BYTES).arrayBuffer());
  const encoding = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.subarray(0, 2)] ?? "utf-8";
  const text = new TextDecoder(encoding).decode(bytes);
  return text.includes("\0") ? {} : { text, isCut: blob.size > bytes.length };
}

function Preview({ digest, media_type: type }) {
  const [shown, setShown] = useState(null);
  useEffect(() => {
    const leaving = new AbortController();
    contentOf(digest, leaving.signal)
      .then((blob) => opened(blob, type))
      .then(setShown, (error) => leaving.signal.aborted || setShown({ error }));
    return () => leaving.abort();
  }, [digest]);
  if (!shown) return html`<${Loading} />`;
  if (shown.error) return html`<${Notice} role="alert" tone="bad" icon="CircleAlert" text=${shown.error.message} />`;
  if (shown.image) return html`<${Picture} image=${shown.image} />`;
  if (!shown.text) return html`<${Notice} text=${shown.text === "" ? "It is empty." : "It is not text. Download it to open it."} />`;
  return html`${shown.isCut && html`<${Notice} tone="warn" text="Only its first ${sized(MOST_SHOWN_BYTES)} can be shown. Download it for the rest." />`}
    <${Text} text=${shown.text} type=${type} />`;
}

function Picture({ image }) {
  const canvas = useRef();
  const scale = Math.min(1, MOST_PIXELS / Math.max(image.width, image.height));
  const [width, height] = [image.width, image.height].map((side) => Math.ceil(side * scale));
  useEffect(() => canvas.current.getContext("2d").drawImage(image, 0, 0, width, height), [image]);
  return html`<canvas class="evidence-picture" ref=${canvas} width=${width} height=${height} role="img"
    aria-label="A picture of ${image.width} by ${image.height} pixels" />`;
}

const legible = (text) => visible(text.replace(COLOUR_CODE, "").replaceAll("\r\n", "\n"));
const isTable = (value) => value?.constructor === Object;

/** The fields of a JSON object and of those in it, so that a command's output is shown as its lines. */
function fieldsOf(text) {
  try {
    const value = JSON.parse(text);
    const fields = Object.entries(isTable(value) ? value : {})
      .flatMap(([name, each]) => (isTable(each) ? Object.entries(each).map(([inner, it]) => [`${name}.${inner}`, it]) : [[name, each]]))
      .filter(([, each]) => each !== null && each !== "")
      .map(([name, each]) => [name, typeof each === "string" ? each : JSON.stringify(each, null, 2)]);
    return fields.length <= MOST_FIELDS ? fields : [];
  } catch {
    return [];
  }
}

function Text({ text, type }) {
  const [way, setWay] = useState("fields");
  const isJson = /[/+]jsonl?\b/.test(type);
  const fields = useMemo(() => (isJson ? fieldsOf(text) : []), [text]);
  if (/^text\/x-(diff|patch)\b/.test(type)) return html`<${Diff} text=${legible(text).replace(/\n$/, "").replace(FILE_HEADS, (each) => each.replace(/^/gm, " "))} />`;
  const source = html`<${Code} text=${legible(text)} language=${isJson ? "json" : null} />`;
  return fields.length ? html`<div class="row"><${Segmented} label="Show as" value=${way} onChange=${setWay}
      options=${[["fields", "Fields"], ["source", "Source"]]} /></div>
    ${way === "source" ? source : html`<dl class="evidence-fields">${fields.map(([name, value]) =>
      html`<dt class="dim mono">${visible(name)}</dt><dd><${Code} text=${legible(value)} /></dd>`)}</dl>`}` : source;
}
