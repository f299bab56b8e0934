// What a view shows when it has nothing else to show.
import { html } from "../vendor/ui.js";
import { number } from "../lib/format.js";
import { Button } from "./controls.js";
import { Icon } from "./icon.js";
import { Sentence } from "./text.js";

export const Empty = ({ icon, title, text, children }) => html`<div class="empty">
  <${Icon} name=${icon} />
  <h2>${title}</h2>
  ${text && html`<p><${Sentence} text=${text} /></p>`}
  ${children && html`<div class="row">${children}</div>`}
</div>`;

export const Loading = ({ text = "Loading…" }) =>
  html`<div class="empty loading" role="status"><${Icon} name="LoaderCircle" spins /><p>${text}</p></div>`;

export const Failure = ({ error, retry, children }) => html`<div role="alert" class="fill">
  <${Empty} icon="CircleAlert" text=${error.message}
    title=${error.code === "not_found" ? "Not found" : "This could not be shown"}>
    ${children}${retry && html`<${Button} onClick=${retry}>Try again<//>`}
  <//>
</div>`;

/** Shows a resource's wait or its failure, and otherwise what its child makes of the data. */
export function Loaded({ from: { data, error, reload }, text, children }) {
  if (error) return html`<${Failure} error=${error} retry=${reload} />`;
  return data ? children(data) : html`<${Loading} text=${text} />`;
}

export const Notice = ({ tone = "dim", icon = "Info", text, children, ...rest }) =>
  html`<div class="notice is-${tone}" ...${rest}>
    <${Icon} name=${icon} tone=${tone} /><p>${text && html`<${Sentence} text=${text} />`}${children}</p>
  </div>`;

export const Meter = ({ label, isBrief, format = number, of: { done, total } }) => html`<div class="meter">
  <span class="cut">${label}</span>
  <span>${isBrief ? `${Math.floor((100 * done) / total)}%` : `${format(done)} / ${format(total)}`}</span>
  <progress aria-label=${label} value=${done} max=${total} />
</div>`;
