// The registered tools, and the page of each.
import { html, useEffect, useState } from "../vendor/ui.js";
import { Confirm } from "../accounts/parts.js";
import { post, send } from "../lib/api.js";
import { counted, number } from "../lib/format.js";
import { useResource } from "../lib/resource.js";
import { closeOverlay, go, openOverlay, parameter, place } from "../lib/router.js";
import { Button, FilterBox, Tag } from "../ui/controls.js";
import { Icon } from "../ui/icon.js";
import { Field, Section } from "../ui/page.js";
import { Empty, Failure, Loaded, Loading, Notice } from "../ui/states.js";
import { Time } from "../ui/text.js";
import { toast } from "../ui/toast.js";
import { Grants, matching } from "./grants.js";
import { MethodDialog } from "./method.js";
import { agentLabel, Column, firstLine, Heading, LinkRow, toolPath, useShared } from "./parts.js";
import { CREDENTIALS, ToolForm } from "./tool-form.js";

const PAGE = 100;
const kindOf = (tool) => (tool.kind === "mcp" ? "MCP" : "OpenAPI");

export function Tools() {
  const [, , id, step] = place.value.path;
  if (step === "signed-in") return html`<${SignedIn} id=${id} />`;
  return id ? html`<${Tool} key=${id} id=${id} />` : html`<${ToolList} />`;
}

function ToolList() {
  const listed = useShared("/workspace/tools");
  const [isAdding, setAdding] = useState(false);
  const add = html`<${Button} icon="Plus" kind="primary" onClick=${() => setAdding(true)}>Register a tool<//>`;
  const facts = (tool) =>
    [tool.target, counted(tool.method_count, "method"), `granted to ${counted(tool.grants.length, "agent")}`].join(" · ");
  return html`<${Loaded} from=${listed}>${({ tools }) => tools.length
      ? html`<${Column}><${Section} title="Tools" tools=${add} text="Pensieve holds their credentials, and makes the calls for your agents.">
          <div class="panel">${tools.map((each) => html`<${LinkRow} key=${each.id} href=${toolPath(each.id)} name=${each.name}
            text=${facts(each)}><${Tag}>${kindOf(each)}<//><//>`)}</div>
        <//><//>`
      : html`<${Empty} icon="Wrench" title="No tool yet"
          text="Register an API from its OpenAPI document, or an MCP server. Agents call it from typed code, and never see its credential.">${add}<//>`}
    <//>
    ${isAdding && html`<${ToolForm} onSaved=${(tool) => go(toolPath(tool.id))} onClose=${() => setAdding(false)} />`}`;
}

/** Where an MCP server's sign-in comes back to. */
function SignedIn({ id }) {
  const [error, setError] = useState(null);
  useEffect(() => {
    const back = () => go(toolPath(id), { replace: true });
    post(`${toolPath(id)}/signed-in`, { url: location.href }).then(back, setError);
  }, [id]);
  if (!error) return html`<${Loading} text="Signing in…" />`;
  return html`<${Failure} error=${error}><${Button} href=${toolPath(id)}>Back to the tool<//><//>`;
}

function Tool({ id }) {
  const found = useShared(toolPath(id), {}, 30);
  return html`<${Loaded} from=${found}>${(tool) => html`<${ToolPage} tool=${tool} reload=${found.reload} />`}<//>`;
}

function ToolPage({ tool, reload }) {
  const agents = useShared("/access/agents").data?.agents;
  const me = useResource("/access/me").data;
  const [dialog, setDialog] = useState(null);
  const route = toolPath(tool.id);
  const method = tool.methods.find((each) => each.name === parameter("method"));
  async function changed({ added, removed }, otherwise = "Saved") {
    await reload();
    const news = [added.length && `${counted(added.length, "method")} added`, removed.length && `${number(removed.length)} removed`];
    toast(`${news.filter(Boolean).join(", ") || otherwise}.`);
  }
  async function signIn() {
    const { link } = await post(`${route}/sign-in`);
    if (/^https?:\/\//.test(link)) location.assign(link);
  }
  const remove = () => send("DELETE", route).then(() => go("/workspace/tools", { replace: true }));
  const canRefresh = tool.refreshed_at && (tool.kind === "mcp" || tool.document_url);
  return html`<${Column}>
    <div class="section">
      <${Heading} back="/workspace/tools" label="All tools" name=${tool.name}>
        <${Button} href="/workspace/calls?tool=${tool.id}">Calls<//>
        ${canRefresh && html`<${Button} icon="RefreshCw" onClick=${() => post(`${route}/refresh`).then((now) => changed(now, "The methods are the same"))}>Refresh<//>`}
        <${Button} onClick=${() => setDialog("edit")}>Edit<//>
        <${Button} icon="Trash2" label="Delete the tool" onClick=${() => setDialog("delete")} />
      <//>
      <p class="dim about-tool" dir="auto">${tool.description}</p>
      ${!tool.refreshed_at && html`<${Notice} tone="accent" text="Sign in, and its methods will be listed." />`}
      <div class="panel is-dense">
        <${Field} name=${tool.is_command ? "Command" : tool.kind === "mcp" ? "MCP server" : "Base URL"} text=${tool.target}>
          ${tool.allow_private && html`<${Tag} tone="warn">Private addresses allowed<//>`}<//>
        ${tool.kind === "openapi" && html`<${Field} name="Document" text=${tool.document_url || "Given as a file. Edit the tool to give a newer one."}>
          <span class="dim">Read <${Time} at=${tool.refreshed_at} /></span><//>`}
        ${!tool.is_command && html`<${Field} name="Credential" text="${CREDENTIALS[tool.credential]} ${tool.credential_name}">
          ${tool.credential === "oauth" && html`<${Button} icon="LogIn" kind=${tool.refreshed_at ? null : "primary"}
            onClick=${signIn}>${tool.refreshed_at ? "Sign in again" : "Sign in"}<//>`}<//>`}
        ${me && me.owner !== tool.owner && html`<${Field} name="Belongs to" text=${tool.owner_name} />`}
      </div>
    </div>
    ${agents && html`<${Grants} tool=${tool.id} choices=${agents.map((each) => [each.id, agentLabel(each, me)])}
      grants=${tool.grants} reload=${reload} />`}
    ${tool.skipped_count > 0 && html`<details class="left-out">
      <summary class="tone-warn"><${Icon} name="ChevronRight" />${counted(tool.skipped_count, "operation")} cannot be offered</summary>
      <div class="panel is-dense">${tool.skipped.map((each) => html`<${Field} name=${each.operation} text=${each.reason} />`)}</div>
    </details>`}
    ${tool.method_count > 0 && html`<${Methods} all=${tool.methods} />`}
    ${method && html`<${MethodDialog} key=${method.name} tool=${tool} method=${method} reload=${reload} onClose=${() => closeOverlay("method")} />`}
    ${dialog === "edit" && html`<${ToolForm} tool=${tool} onSaved=${changed} onClose=${() => setDialog(null)} />`}
    ${dialog === "delete" && html`<${Confirm} title="Delete ${tool.name}?" action="Delete" onConfirm=${remove}
      onClose=${() => setDialog(null)} text="Its credential and grants go with it. Its calls stay in the log." />`}
  <//>`;
}

function Methods({ all }) {
  const [typed, setTyped] = useState("");
  const [most, setMost] = useState(PAGE);
  const found = matching(all, typed);
  return html`<${Section} title=${counted(all.length, "method")}
    tools=${html`<${FilterBox} label="Filter the methods" value=${typed} onInput=${setTyped} />`}>
    <div class="panel is-dense">
      ${found.slice(0, most).map(({ name, operation, description }) => html`
        <button type="button" class="field leads" key=${name} onClick=${() => openOverlay("method", name)}>
          <span class="field-name"><strong class="cut">${name}</strong><span class="dim cut" dir="auto">${firstLine(description)}</span></span>
          <span class="mono dim cut operation">${operation}</span>
        </button>`)}
      ${!found.length && html`<p class="field dim">No method matches.</p>`}
    </div>
    ${found.length > most && html`<div><${Button} onClick=${() => setMost(most + 5 * PAGE)}>Show more<//></div>`}
  <//>`;
}
