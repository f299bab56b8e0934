// The part of Developer mode's last step in which the user picks a search model, or none.
import { html } from "../vendor/ui.js";
import { about } from "../lib/live.js";
import { originOf, sizeOf } from "../models/offers.js";
import { Section } from "../ui/page.js";
import { change } from "./choices.js";
import { Tick } from "./step.js";

function textOf(offer) {
  const kind = offer.runtime === "gemma" ? "Much slower" : null;
  return [originOf(offer), offer.languages && `Languages: ${offer.languages}`, kind].filter(Boolean).join(" · ");
}

export function ChooseModel({ draft, offers }) {
  const models = about.value.sample ? [] : offers.models.filter((each) => each.chosen || !each.install);
  const text = about.value.sample
    ? "The demo downloads no model."
    : "With a model, search also finds what you describe in other words. It is downloaded from Hugging Face in the background.";
  const option = (isChecked, changes, more) =>
    html`<${Tick} group="model" checked=${isChecked} onChange=${() => change(() => changes)} ...${more} />`;
  return html`<${Section} title="Search by meaning" text=${text}>
    <div class="panel is-dense" role="radiogroup" aria-label="Search model">
      ${models.map((each) => option(
        draft.byMeaning && (draft.model ? draft.model === each.name : each.chosen),
        { byMeaning: true, model: each.chosen ? null : each.name },
        { name: each.title, text: textOf(each), facts: sizeOf(each) },
      ))}
      ${option(!draft.byMeaning, { byMeaning: false },
        { name: "Words only", text: "A model can be added later, in Settings.", facts: "No download" })}
    </div>
  <//>`;
}
