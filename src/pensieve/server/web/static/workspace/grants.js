// The grants of one tool, or those to one agent.
import { html, useState } from "../vendor/ui.js";
import { Form } from "../accounts/parts.js";
import { post, send, withQuery } from "../lib/api.js";
import { number } from "../lib/format.js";
import { useResource } from "../lib/resource.js";
import { Button, Segmented, Select } from "../ui/controls.js";
import { Dialog } from "../ui/dialog.js";
import { Field, Section } from "../ui/page.js";
import { Loaded } from "../ui/states.js";
import { toast } from "../ui/toast.js";
import { agentPath, granted, toolPath } from "./parts.js";

const MOST_SHOWN = 200;
const EXTENTS = [["all", "Every method"], ["some", "Only some"]];

/** Given `tool`, `choices` are agents; given `agent`, they are tools. Each is an id and a name. */
export function Grants({ tool, agent, choices, grants, reload }) {
  const [edited, setEdited] = useState(null);
  const other = (grant) => (tool ? grant.agent : grant.tool);
  const free = choices.filter(([id]) => !grants.some((each) => other(each) === id));
  const isManaged = (grant) => choices.some(([id]) => id === other(grant));
  async function revoke(grant) {
    await send("DELETE", withQuery(`${toolPath(grant.tool)}/grants`, { agent: grant.agent }));
    await reload();
    const undo = () => post(`${toolPath(grant.tool)}/grants`, { agent: grant.agent, methods: grant.methods }).then(reload);
    toast(`${grant.agent_name} can no longer call ${grant.tool_name}.`, { undo: isManaged(grant) && undo });
  }
  const none = tool ? "No agent can call it yet." : "It can use Tables and Files, and no tool yet.";
  return html`<${Section} title=${tool ? "Granted to" : "Tools"}
      tools=${free.length > 0 && html`<${Button} icon="Plus" onClick=${() => setEdited({})}>Grant<//>`}>
      <div class="panel">
        ${grants.map((each) => {
          const name = tool ? each.agent_name : each.tool_name;
          const link = html`<a href=${tool ? agentPath(each.agent) : toolPath(each.tool)} dir="auto">${name}</a>`;
          return html`<${Field} key=${other(each)} name=${isManaged(each) ? link : name} text=${granted(each)}>
            ${isManaged(each) && html`<${Button} label="Change the grant of ${name}" onClick=${() => setEdited(each)}>Change<//>`}
            <${Button} label="Revoke ${name}" onClick=${() => revoke(each)}>Revoke<//>
          <//>`;
        })}
        ${!grants.length && html`<div class="field"><p class="dim grow">${none}</p>
          ${!choices.length && html`<${Button} href="/workspace/${tool ? "agents" : "tools"}">
            ${tool ? "Make an agent" : "Register a tool"}<//>`}</div>`}
      </div>
    <//>
    ${edited && html`<${GrantDialog} tool=${tool ?? edited.tool} agent=${agent ?? edited.agent} choices=${free}
      grant=${edited} onSaved=${reload} onClose=${() => setEdited(null)} />`}`;
}

function GrantDialog({ tool, agent, choices, grant, onSaved, onClose }) {
  const [chosen, setChosen] = useState(choices[0]?.[0]);
  const [methods, setMethods] = useState(grant.methods ?? null);
  const details = useResource(toolPath(tool ?? chosen));
  async function submit() {
    if (methods?.length === 0) throw new Error("Choose at least one method.");
    await post(`${toolPath(tool ?? chosen)}/grants`, { agent: agent ?? chosen, methods, only: true });
    await onSaved();
    onClose();
  }
  function choose(id) {
    setChosen(id);
    if (!tool) setMethods(methods && []);
  }
  const what = tool ? "Agent" : "Tool";
  return html`<${Dialog} title=${grant.tool ? `${grant.agent_name} and ${grant.tool_name}` : "Grant a tool"} onClose=${onClose}>
    <${Form} action=${grant.tool ? "Save" : "Grant"} onSubmit=${submit} beside=${html`<${Button} onClick=${onClose}>Cancel<//>`}>
      ${!grant.tool && html`<div class="row"><strong>${what}</strong>
        <${Select} label=${what} value=${chosen} options=${choices} onChange=${choose} /></div>`}
      <div><${Segmented} label="What it may call" value=${methods ? "some" : "all"} options=${EXTENTS}
        onChange=${(extent) => setMethods(extent === "all" ? null : (grant.methods ?? []))} /></div>
      ${methods ? html`<${Loaded} from=${details}>${(found) => html`<${MethodChoice} all=${found.methods}
          chosen=${methods} onChange=${setMethods} />`}<//>`
        : html`<p class="dim">That includes methods that change things, and any that the tool gains when it is refreshed.</p>`}
    <//>
  <//>`;
}

export const matching = (methods, typed) => {
  const words = typed.toLowerCase().split(/\s+/);
  return methods.filter((each) => words.every((word) => `${each.name} ${each.operation}`.toLowerCase().includes(word)));
};

function MethodChoice({ all, chosen, onChange }) {
  const [typed, setTyped] = useState("");
  const found = matching(all, typed);
  const toggle = (name) => onChange(chosen.includes(name) ? chosen.filter((each) => each !== name) : [...chosen, name]);
  return html`<div class="row">
      <input class="input" type="search" aria-label="Filter the methods" placeholder="Filter, such as GET" value=${typed}
        onInput=${(event) => setTyped(event.target.value)} onKeyDown=${(event) => event.key === "Enter" && event.preventDefault()} />
      <${Button} onClick=${() => onChange([...new Set([...chosen, ...found.map((each) => each.name)])])}>Tick ${number(found.length)}<//>
      <${Button} onClick=${() => onChange([])}>Clear<//>
    </div>
    <div class="panel is-dense method-choice" role="group" aria-label="Methods">
      ${found.slice(0, MOST_SHOWN).map(({ name, operation }) => html`<label class="field" key=${name}>
        <input type="checkbox" checked=${chosen.includes(name)} onChange=${() => toggle(name)} />
        <span class="grow cut">${name}</span><span class="mono dim cut">${operation}</span>
      </label>`)}
      ${found.length > MOST_SHOWN && html`<p class="field dim">Filter to see the other ${number(found.length - MOST_SHOWN)}.</p>`}
    </div>
    <p class="dim" role="status">${number(chosen.length)} of ${number(all.length)} chosen. A method that appears later is not added.</p>`;
}
