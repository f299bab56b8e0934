// A person among the hits, in brief.
import { html } from "../vendor/ui.js";
import { useResource } from "../lib/resource.js";
import { Avatar, personAddress } from "../people/avatar.js";
import { Button } from "../ui/controls.js";
import { Loaded } from "../ui/states.js";

export const addressOfHit = (hit) => personAddress(hit.id.replace(/^person:/, ""));

function Brief({ profile: { person, repos }, hit }) {
  const role = person.role_is_inferred ? `${person.role} (inferred)` : person.role;
  return html`<div class="empty">
    <${Avatar} person=${person} size=${56} />
    <h2 dir="auto">${person.name}</h2>
    <p>${[!person.is_active && "Inactive", role, repos.map((each) => each.name).slice(0, 4).join(", ")].filter(Boolean).join(" · ")}</p>
    ${hit.line > 0 && html`<p dir="auto">On this subject: ${hit.snippet}</p>`}
    <ul class="dim">${person.reasons.slice(0, 4).map(({ text }) => html`<li>${text}</li>`)}</ul>
  </div>`;
}

export function PersonPreview({ hit, onOpen, onBack }) {
  const profile = useResource(addressOfHit(hit));
  return html`<section class="hit-preview" aria-label="Preview">
    <div class="row">
      <span class="when-narrow"><${Button} kind="quiet" icon="ArrowLeft" label="Back to the results" onClick=${onBack} /></span>
      <span class="grow dim">Person</span>
      <${Button} onClick=${onOpen}>Open their page<//>
    </div>
    <${Loaded} from=${profile}>${(data) => html`<${Brief} profile=${data} hit=${hit} />`}<//>
  </section>`;
}
