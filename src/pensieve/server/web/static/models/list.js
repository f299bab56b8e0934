// Each model on offer, with what was measured of it.
import { html, useState } from "../vendor/ui.js";
import { post } from "../lib/api.js";
import { number, sized } from "../lib/format.js";
import { about, isMeaningOn } from "../lib/live.js";
import { Button, Command, Tag } from "../ui/controls.js";
import { Dialog } from "../ui/dialog.js";
import { Field, Section } from "../ui/page.js";
import { chooseAgain, chooseModel, originOf, sizeOf } from "./offers.js";

const percent = (share) => `${Math.round(100 * share)}%`;
const FIGURES = [
  ["Speed", "outlines_per_second", (rate) => `${number(rate)} outlines/s`],
  ["Memory", "memory_bytes", sized],
  ["NDCG@10", "ndcg", (score) => score.toFixed(3)],
  ["Found first", "descriptions_first", percent],
  ["In the top ten", "descriptions_in_top_ten", percent],
];

const Figures = ({ measured }) => html`<dl class="figures">
  ${FIGURES.map(([name, field, format]) => html`<div>
    <dt>${name}</dt>
    ${measured[field] === null ? html`<dd class="dim">not measured</dd>` : html`<dd>${format(measured[field])}</dd>`}
  </div>`)}
</dl>`;

export const Install = ({ text, command }) => html`<div class="install">
  <p class="dim">${text} In Pensieve's clone, run:</p>
  <${Command} text=${command} />
</div>`;

function Offer({ offer, readsMedia, onRemove }) {
  const { title, languages, measured, install } = offer;
  const isInUse = offer.chosen && isMeaningOn.value;
  const canBeRemoved = (offer.download_bytes > 0 ? offer.downloaded : offer.has_vectors) && !isInUse && !readsMedia;
  const name = html`${title}${isInUse && html`<${Tag} tone="accent">chosen<//>`}${readsMedia && html`<${Tag}>reads media<//>`}`;
  const facts = [
    (isInUse || offer.runtime !== "remote") && originOf(offer),
    sizeOf(offer),
    languages && `Languages: ${languages}`,
    !measured && "Speed and quality not measured",
  ];
  return html`<div class="offer" role="group" aria-label=${title}>
    <${Field} name=${name} text=${facts.filter(Boolean).join(" · ")}>
      ${canBeRemoved && html`<${Button} kind="quiet" label="Remove ${title}" onClick=${onRemove}>Remove<//>`}
      ${!isInUse && html`<${Button} label="Use ${title}" disabled=${about.value.sample}
        onClick=${() => (offer.chosen ? chooseAgain() : chooseModel(offer.name, offer.remote_name))}>Use<//>`}
    <//>
    ${measured && html`<${Figures} measured=${measured} />`}
    ${install && html`<${Install} text="It needs more packages." command=${install} />`}
  </div>`;
}

export function ModelList({ offers: { models, media, media_model: mediaModel }, reload }) {
  const [leaving, setLeaving] = useState(null);
  const close = () => setLeaving(null);
  const remove = () => post("/models/remove", { model: leaving.name, name: leaving.remote_name }).then(reload).then(close);
  return html`<${Section} title="Models"
    text=${html`A built-in model is downloaded once, from Hugging Face, and runs on this machine. <a href="/settings/privacy">Privacy</a> lists what is sent.`}>
    <div class="panel">
      ${models.map((each) => html`<${Offer} key=${each.name} offer=${each} onRemove=${() => setLeaving(each)}
        readsMedia=${isMeaningOn.value && media.length > 0 && each.name === mediaModel} />`)}
    </div>
    <p class="dim footnote">
      Speed is on two slow cores with no GPU; an outline is the summary of one definition. NDCG@10 scores the ranking
      of public queries, from 0 to 1. The last two say how often a description, in none of a function's own words,
      finds its file.
    </p>
    ${leaving && html`<${Dialog} title="Remove ${leaving.title}?" onClose=${close}
      footer=${html`<${Button} onClick=${close}>Cancel<//><${Button} kind="danger" onClick=${remove}>Remove<//>`}>
      <p>${leaving.download_bytes
        ? "Its files and its vectors are deleted. To be used again, it must be downloaded and read everything anew."
        : "Its vectors are deleted, and nothing of your own. To be used again, it must read everything anew."}</p>
    <//>`}
  <//>`;
}
