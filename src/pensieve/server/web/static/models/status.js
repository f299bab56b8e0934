// How far search by meaning has got, and what stopped it.
import { html } from "../vendor/ui.js";
import { about, pulse } from "../lib/live.js";
import { meaningStages } from "../ui/activity.js";
import { Button } from "../ui/controls.js";
import { Icon } from "../ui/icon.js";
import { Meter } from "../ui/states.js";
import { Sentence } from "../ui/text.js";
import { chooseAgain } from "./offers.js";

function headlineOf({ state, model, serving }) {
  const meanwhile =
    serving && serving !== model ? `${serving} answers until it has caught up.` : "Search by words works meanwhile.";
  if (state === "downloading") return `A model is being downloaded. ${serving === model ? "" : meanwhile}`;
  if (state === "filling") return `${model ?? "The model"} is reading your work. ${meanwhile}`;
  return `${model} is up to date.`;
}

export function MeaningState() {
  const status = pulse.value?.meaning;
  if (!status || status.state === "off") return null;
  const isReady = status.state === "ready";
  return html`
    ${status.state !== "failed" && html`<div class="field meaning-state">
      <${Icon} name=${isReady ? "CircleCheck" : "LoaderCircle"} tone=${isReady ? "good" : "dim"} spins=${!isReady} />
      <div class="grow stack">
        <p role="status">${headlineOf(status)}</p>
        ${meaningStages(status).map((stage) => html`<${Meter} key=${stage.label} ...${stage} />`)}
      </div>
    </div>`}
    ${status.problem && html`<div class="field meaning-state">
      <${Icon} name="TriangleAlert" tone="bad" />
      <p class="grow" role="alert"><${Sentence} text=${status.problem} />
        ${status.serving && status.serving !== status.model && ` ${status.serving} answers meanwhile.`}</p>
      <${Button} disabled=${about.value.sample} onClick=${() => chooseAgain()}>Try again<//>
    </div>`}`;
}
