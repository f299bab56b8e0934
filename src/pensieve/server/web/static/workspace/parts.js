// What the pages about agents, tools and calls share.
import { html, useId } from "../vendor/ui.js";
import { counted } from "../lib/format.js";
import { usePoll } from "../lib/poll.js";
import { useResource } from "../lib/resource.js";
import { Button } from "../ui/controls.js";
import { Icon } from "../ui/icon.js";

export const toolPath = (id) => `/workspace/tools/${encodeURIComponent(id)}`;
export const agentPath = (id) => `/workspace/agents/${encodeURIComponent(id)}`;
export const firstLine = (text) => text.split("\n", 1)[0];

export function useShared(route, parameters, seconds = 10) {
  const resource = useResource(route, parameters);
  usePoll(resource.reload, seconds);
  return resource;
}

export function granted({ methods }) {
  if (!methods) return "Every method, and any that it gains";
  return methods.length > 4 ? counted(methods.length, "method") : methods.join(", ");
}

/** Two people may each have an agent of one name. */
export const agentLabel = (agent, me) => (agent.owner === me?.owner || !me ? agent.name : `${agent.name} (${agent.owner_name})`);

export const Column = ({ children }) => html`<div class="scroller"><div class="column">${children}</div></div>`;

export const Heading = ({ back, label, name, children }) => html`<div class="row wraps subject">
  <${Button} icon="ArrowLeft" kind="quiet" label=${label} href=${back} />
  <h2 class="grow cut" dir="auto">${name}</h2>
  <div class="buttons">${children}</div>
</div>`;

export const LinkRow = ({ href, name, text, children }) => html`<a class="field leads" href=${href}>
  <div class="field-name"><strong dir="auto">${name}</strong><div class="dim cut">${text}</div></div>
  ${children}<${Icon} name="ChevronRight" />
</a>`;

export function TextArea({ label, hint, isCode, ...rest }) {
  const id = useId();
  return html`<div class="section">
    <label for=${id}><strong>${label}</strong></label>
    <textarea class="input ${isCode ? "mono" : ""}" id=${id} rows="3" spellcheck=${!isCode}
      aria-describedby=${hint && `${id}-hint`} ...${rest} />
    ${hint && html`<p class="dim" id="${id}-hint">${hint}</p>`}
  </div>`;
}
