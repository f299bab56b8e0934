// The names under which programs act, each with its grants and tokens.
import { html, useState } from "../vendor/ui.js";
import { Confirm, Form, Input, ShownOnce } from "../accounts/parts.js";
import { Tokens } from "../accounts/tokens.js";
import { post, send } from "../lib/api.js";
import { useResource } from "../lib/resource.js";
import { go, place } from "../lib/router.js";
import { Button, Command } from "../ui/controls.js";
import { Dialog } from "../ui/dialog.js";
import { Section } from "../ui/page.js";
import { Empty, Loaded } from "../ui/states.js";
import { Grants } from "./grants.js";
import { agentLabel, agentPath, Column, Heading, LinkRow, useShared } from "./parts.js";

const SCOPES = ["tools", "tables", "files"];

export function Agents() {
  const agents = useShared("/access/agents");
  const grants = useShared("/workspace/grants");
  const me = useResource("/access/me").data;
  const [isMaking, setMaking] = useState(false);
  const [made, setMade] = useState(null);
  const id = place.value.path[2];
  async function create({ name }) {
    const agent = await post("/access/agents", { name });
    setMade(await post("/access/tokens", { name: agent.name, agent: agent.id, scopes: SCOPES }));
    await agents.reload();
    setMaking(false);
    go(agentPath(agent.id));
  }
  const grantsOf = (agent) => grants.data?.grants.filter((each) => each.agent === agent.id) ?? [];
  const make = html`<${Button} icon="Plus" kind="primary" onClick=${() => setMaking(true)}>New agent<//>`;
  function shown({ agents: all }) {
    const agent = all.find((each) => each.id === id);
    if (agent) return html`<${Agent} key=${id} agent=${agent} me=${me} grants=${grantsOf(agent)}
      reload=${() => Promise.all([agents.reload(), grants.reload()])} />`;
    if (id) return html`<${Empty} icon="Bot" title="There is no such agent"><${Button} href="/workspace/agents">See all<//><//>`;
    if (!all.length) return html`<${Empty} icon="Bot" title="No agent yet"
      text=${`An agent is a name that a script or a coding agent acts under. Make one here, or run \`pensieve setup --server ${location.origin}\` in a project.`}>${make}<//>`;
    return html`<${Column}><${Section} title="Agents" tools=${make} text="Each can use Tables and Files, and the tools that it is granted.">
      <div class="panel">${all.map((each) => html`<${LinkRow} key=${each.id} href=${agentPath(each.id)} name=${agentLabel(each, me)}
        text=${grantsOf(each).map((grant) => grant.tool_name).join(", ") || "No tools"} />`)}</div>
    <//><//>`;
  }
  return html`<${Loaded} from=${agents}>${shown}<//>
    ${isMaking && html`<${Naming} title="New agent" action="Create" onSubmit=${create} onClose=${() => setMaking(false)} />`}
    ${made && !isMaking && html`<${ShownOnce} title="The token of ${made.agent_name}" secret=${made.token} label="Copy the token"
      text="Give it to pensieve setup with --token, where no browser can be opened." onClose=${() => setMade(null)} />`}`;
}

const Naming = ({ title, action, name, onSubmit, onClose }) => html`<${Dialog} title=${title} onClose=${onClose}>
  <${Form} action=${action} onSubmit=${onSubmit} beside=${html`<${Button} onClick=${onClose}>Cancel<//>`}>
    <${Input} label="Name" name="name" maxlength="64" defaultValue=${name} data-first autocomplete="off" />
  <//>
<//>`;

function Agent({ agent, me, grants, reload }) {
  const tools = useShared("/workspace/tools").data?.tools;
  const [dialog, setDialog] = useState(null);
  const route = `/access/agents/${agent.id}`;
  const close = () => setDialog(null);
  async function remove() {
    await send("DELETE", route);
    go("/workspace/agents", { replace: true });
    await reload();
  }
  return html`<${Column}>
    <${Heading} back="/workspace/agents" label="All agents" name=${agentLabel(agent, me)}>
      <${Button} href="/workspace/calls?agent=${agent.id}">Calls<//>
      <${Button} onClick=${() => setDialog("rename")}>Rename<//>
      <${Button} icon="Trash2" label="Delete the agent" onClick=${() => setDialog("delete")} />
    <//>
    ${tools && html`<${Grants} agent=${agent.id} choices=${tools.map((each) => [each.id, each.name])} grants=${grants} reload=${reload} />`}
    <${Tokens} agent=${agent} />
    <${Section} title="Connect a project" text="Run this in its folder, and pick this agent on the page that opens.">
      <${Command} text="pensieve setup --server ${location.origin}" />
    <//>
    ${dialog === "rename" && html`<${Naming} title="Rename the agent" action="Save" name=${agent.name} onClose=${close}
      onSubmit=${(asked) => send("PATCH", route, asked).then(reload).then(close)} />`}
    ${dialog === "delete" && html`<${Confirm} title="Delete ${agent.name}?" action="Delete" onConfirm=${remove} onClose=${close}
      text="Its tokens and grants go with it. Its tables, files and calls stay." />`}
  <//>`;
}
