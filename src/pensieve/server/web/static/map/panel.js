// The card over the map: the list of what is lit, or one item of it.
import { html, useLayoutEffect, useMemo, useRef } from "../vendor/ui.js";
import { post } from "../lib/api.js";
import { baseName, counted } from "../lib/format.js";
import { about } from "../lib/live.js";
import { go, sessionAddress } from "../lib/router.js";
import { iconOf } from "../search/kinds.js";
import { Preview } from "../search/preview.js";
import { Button, Segmented, Tag } from "../ui/controls.js";
import { Icon } from "../ui/icon.js";
import { Loading } from "../ui/states.js";
import { Sentence } from "../ui/text.js";
import { toast } from "../ui/toast.js";
import { Blame } from "./blame.js";
import { Few, groupOf } from "./sidebar.js";

const FIRST_LISTED = 100;

export async function open(hit) {
  if (hit.kind === "session") return go(sessionAddress(hit.session, hit.snippet ? hit.line : null));
  if (hit.kind === "memory") return;
  if (about.value.sample) return toast("The demo starts no editor. With your own files, this opens one.");
  await post("/open", { id: hit.id });
  toast(`Opening ${baseName(hit.path)}.`);
}

export const hasBlame = (points, at) => groupOf(points.sourceOf(at)) === "repos";

export function Listing({ points, lit, last, onChoose, onClose }) {
  const list = useRef();
  // Coming back from an item, the keyboard goes on from that one.
  useLayoutEffect(() => void (document.activeElement === document.body && list.current.querySelector("[data-last]")?.focus()), []);
  return html`<section class="map-panel" aria-label="What is lit" ref=${list}>
    <header class="row">
      <h2 class="cut" dir="auto">${lit.title}</h2>
      <span class="dim count" role="status">${!lit.isLoading && counted(lit.members.length, "item")}</span>
      <${Button} kind="quiet" icon="X" label="Clear" hint="Esc" onClick=${onClose} />
    </header>
    <div class="scroller">
      ${lit.words && html`<div class="map-words">${lit.words.map((word) => html`<${Tag}>${word}<//>`)}</div>`}
      ${lit.text && html`<p class="map-note">${lit.text}</p>`}
      ${lit.link && html`<p class="map-note"><a href=${lit.link.href}>About ${lit.link.name}</a></p>`}
      ${lit.error && html`<p class="map-note tone-bad" role="alert"><${Sentence} text=${lit.error.message} /></p>`}
      <${Few} key=${lit.key} items=${lit.members} first=${FIRST_LISTED}>${(at) => html`<li key=${at}>
        <button type="button" class="map-row map-item" data-last=${at === last ? "" : null} onClick=${() => onChoose(at)}>
          <${Icon} name=${iconOf(points.hitOf(at))} />
          <span class="grow"><span class="cut" dir="auto">${points.nameOf(at)}</span><span class="cut dim">${points.whereOf(at)}</span></span>
        </button>
      </li>`}<//>
      ${!(lit.members.length || lit.error) && (lit.isLoading ? html`<${Loading} />` : html`<p class="map-note">Nothing that is shown matches.</p>`)}
      ${lit.elsewhere > 0 && html`<p class="map-note">${counted(lit.elsewhere, "other hit")} ${lit.elsewhere === 1 ? "is" : "are"} hidden, or not on the Map.</p>`}
    </div>
  </section>`;
}

export function Item({ points, at, lit, query, showsBlame, onBlame, onTopic, onSimilar, onClose }) {
  const hit = useMemo(() => lit?.hits?.get(at) ?? points.hitOf(at), [points.idOf(at), lit?.hits?.get(at)]);
  const [topic, name, head] = [points.topicOf(at), points.nameOf(at), useRef()];
  useLayoutEffect(() => void (document.activeElement === document.body && head.current.querySelector("button").focus({ preventScroll: true })), []);
  return html`<section class="map-panel is-item is-reading" aria-label=${name}>
    <header class="row" ref=${head}>
      ${lit && html`<${Button} kind="quiet" icon="ArrowLeft" label="Back to the list" hint="Esc" onClick=${onClose} />`}
      <h2 class="cut grow" dir="auto" aria-live="polite">${name}</h2>
      ${hasBlame(points, at) && html`<${Segmented} label="What to show" value=${showsBlame} onChange=${onBlame}
        options=${[[false, "Text"], [true, "Blame"]]} />`}
      ${!lit && html`<${Button} kind="quiet" icon="X" label="Close" hint="Esc" onClick=${onClose} />`}
    </header>
    ${showsBlame && hasBlame(points, at)
      ? html`<${Blame} key=${hit.id} path=${hit.path} line=${hit.snippet ? hit.line : 0} />`
      : html`<${Preview} hit=${hit} query=${query} onOpen=${() => open(hit)}
        onSimilar=${() => onSimilar({ key: `like ${hit.id}`, title: `Like ${name}`, id: hit.id })} />`}
    <footer class="row">
      <span class="dim">Topic</span>
      <button type="button" class="chip" onClick=${() => onTopic(topic.id)}><span class="cut" dir="auto">${topic.label}</span></button>
    </footer>
  </section>`;
}
