// The log of calls, newest first.
import { html } from "../vendor/ui.js";
import { moment, number } from "../lib/format.js";
import { useResource } from "../lib/resource.js";
import { addressWith, parameter, setParameters } from "../lib/router.js";
import { Button, Select, Tag } from "../ui/controls.js";
import { Empty, Loaded } from "../ui/states.js";
import { Time } from "../ui/text.js";
import { agentLabel, useShared } from "./parts.js";

const OUTCOMES = {
  ok: ["Succeeded", "good"],
  refused: ["Refused", "warn"],
  invalid: ["Invalid", "warn"],
  failed: ["Failed", "bad"],
  unfinished: ["Unfinished", "dim"],
};
const FILTERS = ["agent", "tool", "method", "outcome"];

function Filter({ name, label, all, options }) {
  const choose = (value) => setParameters({ [name]: value || null, before: null });
  return html`<${Select} label=${label} value=${parameter(name) ?? ""} options=${[["", all], ...options]} onChange=${choose} />`;
}

export function Calls() {
  const page = useShared("/workspace/calls", Object.fromEntries([...FILTERS, "before"].map((name) => [name, parameter(name)])), 5);
  const me = useResource("/access/me").data;
  const agents = useResource("/access/agents").data?.agents ?? [];
  const tools = useResource("/workspace/tools").data?.tools ?? [];
  const isFiltered = FILTERS.some(parameter) || Boolean(parameter("before"));
  const none = (days) => isFiltered
    ? html`<${Empty} icon="Search" title="No call matches"><${Button} href="/workspace/calls">Show all<//><//>`
    : html`<${Empty} icon="Clock" title="No call yet"
        text="Each call that an agent makes appears here for ${days} days, whether it succeeded or was refused." />`;
  return html`<div class="row wraps call-filters">
      <${Filter} name="agent" label="Agent" all="Every agent" options=${agents.map((each) => [each.id, agentLabel(each, me)])} />
      <${Filter} name="tool" label="Tool" all="Every tool"
        options=${[...tools.map((each) => [each.id, each.name]), ["tables", "Tables"], ["files", "Files"]]} />
      ${parameter("method") && html`<${Filter} name="method" label="Method" all="Every method" options=${[]} />`}
      <${Filter} name="outcome" label="Outcome" all="Any outcome" options=${Object.entries(OUTCOMES).map(([id, [name]]) => [id, name])} />
    </div>
    <${Loaded} from=${page}>${({ calls, next, kept_days }) => calls.length ? html`<div class="scroller" key=${parameter("before")}>
      ${calls.map((each) => html`<${Call} key=${each.id} call=${each} />`)}
      <div class="list-end"><div class="buttons">
        ${parameter("before") && html`<${Button} icon="ArrowLeft" href=${addressWith({ before: null })}>Newest<//>`}
        ${next && html`<${Button} href=${addressWith({ before: next })}>Older<//>`}
      </div><p class="dim">Calls are kept for ${kept_days} days, with secrets masked and long arguments cut.</p></div>
    </div>` : none(kept_days)}<//>`;
}

function Call({ call }) {
  const [outcome, tone] = OUTCOMES[call.outcome];
  return html`<details class="logged">
    <summary>
      <span><${Tag} tone=${tone}>${outcome}<//></span>
      <span class="cut"><strong>${call.tool_name}.${call.method}</strong></span>
      <span class="cut" dir="auto">${call.caller}</span>
      <span class="cut dim mono when-wide">${call.error || call.arguments}</span>
      <span class="dim when-wide amount-of">${call.seconds === null ? "" : `${number(Math.round(1000 * call.seconds))} ms`}</span>
      <span class="dim amount-of"><${Time} at=${call.at} /></span>
    </summary>
    <div class="stack">
      ${call.error && html`<p class="tone-${tone}">${call.error}</p>`}
      <p class="mono">${call.arguments}</p>
      <p class="dim">${moment(call.at)} · <a href=${addressWith({ tool: call.tool, method: call.method, before: null })}>Only this method</a></p>
    </div>
  </details>`;
}
