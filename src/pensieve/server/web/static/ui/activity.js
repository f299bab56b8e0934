// What the daemon is doing, and what is wrong with it.
import { html } from "../vendor/ui.js";
import { about, isOffline, pulse } from "../lib/live.js";
import { Meter, Notice } from "./states.js";

const STAGES = { reading: "Reading sessions", building: "Checking repos", indexing: "Indexing files" };

export function Work({ isBrief }) {
  const now = isOffline.value ? null : pulse.value;
  return Object.entries(STAGES).map(
    ([stage, label]) =>
      now?.[stage]?.total > 1 && html`<${Meter} key=${stage} label=${label} isBrief=${isBrief} of=${now[stage]} />`,
  );
}

export const Banners = () => html`<div class="banners">
  ${about.value.sample && html`<${Notice} tone="accent">
    <strong>Sample data.</strong> Everything here is made up. Run <code>pensieve</code> to see your own work.
  <//>`}
  ${isOffline.value
    ? html`<${Notice} tone="warn" icon="Unplug" role="alert">
        <strong>Pensieve is not running.</strong>${" "}
        ${about.value.sample ? html`<code>pensieve demo</code> opens a new demo.` : html`Start it with <code>pensieve</code>, and this page carries on by itself.`}
      <//>`
    : pulse.value?.problems.map((text) => html`<${Notice} tone="bad" icon="TriangleAlert" role="alert"
      text=${text} />`)}
</div>`;
