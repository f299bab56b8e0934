// What the daemon is doing, and what is wrong with it.
import { html } from "../vendor/ui.js";
import { sized } from "../lib/format.js";
import { about, isOffline, pulse } from "../lib/live.js";
import { Meter, Notice } from "./states.js";

const STAGES = { reading: "Reading sessions", building: "Checking repos", indexing: "Indexing files" };
const MEANING_STAGES = { outlines: "Embedding outlines", items: "Embedding text", media: "Embedding media" };
// Each saved file and each turn of an agent is embedded too, which is not worth a meter.
const FEW_LEFT = 10;

/** The properties of a `Meter` for each part of search by meaning that has work. */
export function meaningStages(status) {
  if (status.download?.total > 0) return [{ label: "Downloading a model", of: status.download, format: sized }];
  return Object.entries(MEANING_STAGES)
    .filter(([stage]) => status[stage]?.total > 0)
    .map(([stage, label]) => ({ label, of: status[stage] }));
}

/** The stage that is under way, if more than `few` of it is left. */
export const currentStage = (status, few = 0) =>
  ["downloading", "filling"].includes(status?.state) && meaningStages(status).find(({ of }) => of.total - of.done > few);

export function Work({ isBrief }) {
  const now = isOffline.value ? null : pulse.value;
  const stages = Object.entries(STAGES).map(([stage, label]) => now?.[stage]?.total > 1 && { label, of: now[stage] });
  return [...stages, currentStage(now?.meaning, FEW_LEFT)]
    .filter(Boolean)
    .map((stage) => html`<${Meter} key=${stage.label} isBrief=${isBrief} ...${stage} />`);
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
