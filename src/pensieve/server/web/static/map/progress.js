// What the map rests on, what it leaves out, and how far the work on it has got.
import { html } from "../vendor/ui.js";
import { counted, number } from "../lib/format.js";
import { isMeaningOn, pulse } from "../lib/live.js";
import { Work } from "../ui/activity.js";
import { Button } from "../ui/controls.js";
import { Icon } from "../ui/icon.js";
import { Empty, Failure, Meter } from "../ui/states.js";

const STEPS = { reading: "Reading", grouping: "Finding topics", placing: "Laying out the map" };

function stepOf({ step }) {
  return STEPS[step] ?? (pulse.value.busy ? "Waiting for the index" : "Getting ready");
}

export function Foot({ points, shown }) {
  const status = pulse.value.map;
  const left = [
    points.unplaced && `${number(points.unplaced)} to come`,
    points.without_text && `${number(points.without_text)} with no text`,
    points.switched_off && `${number(points.switched_off)} switched off`,
  ].filter(Boolean);
  const why = isMeaningOn.value ? "until the search model has read everything" : "as no search model is on";
  return html`
    ${status.problem && html`<p class="tone-bad" role="alert">${status.problem}</p>`}
    ${(status.step === "placing" || status.progress?.total > 50) && html`<p class="row" role="status">
      <${Icon} name="LoaderCircle" spins />${stepOf(status)}…</p>`}
    ${!shown.length && html`<p>Every source is hidden. The eye beside one shows it.</p>`}
    <p>${counted(shown.length, "item")}, laid out ${points.basis === "meaning" ? "by meaning" : html`by their words, <a
      href="/settings/models">${why}</a>`}${left.length > 0 && `. Not shown: ${left.join(", ")}`}</p>`;
}

/** Stands in for a map that has no points. */
export function NoPoints({ points, isCurrent, retry }) {
  const status = pulse.value?.map;
  if (status?.problem && !status.busy) return html`<${Failure} error=${new Error(status.problem)} retry=${retry} />`;
  if (!(status && points && isCurrent) || status.busy || pulse.value.busy)
    return html`<div class="empty loading map-wait" role="status">
      <${Icon} name="LoaderCircle" spins /><p>${status?.busy ? stepOf(status) : "Loading"}…</p>
      ${status?.progress && html`<${Meter} label=${STEPS[status.step]} of=${status.progress} />`}
      <${Work} />
    </div>`;
  return html`<${Empty} icon="Orbit" title="Nothing is on the Map yet"
    text=${points.switched_off ? "Everything that is indexed has its map switch off." : "It shows the files and sessions whose text Pensieve reads."}>
    <${Button} href="/settings/sources">Choose sources<//>
  <//>`;
}
