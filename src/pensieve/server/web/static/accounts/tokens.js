// Tokens, and the apps that have signed in. It needs no stylesheet of its own.
import { html, useRef, useState } from "../vendor/ui.js";
import { post, send } from "../lib/api.js";
import { ago, moment, now } from "../lib/format.js";
import { usePoll } from "../lib/poll.js";
import { useResource } from "../lib/resource.js";
import { Button, Command, Select } from "../ui/controls.js";
import { Dialog } from "../ui/dialog.js";
import { Field, Section } from "../ui/page.js";
import { Loaded } from "../ui/states.js";
import { Confirm, Form, Input, isEveryday, ScopeList, ShownOnce } from "./parts.js";

const LIFETIMES = [["never", "Never"], ["1d", "In a day"], ["30d", "In 30 days"], ["90d", "In 90 days"], ["1y", "In a year"]];

/** `children` gets who is asking, every token that they may see, and a way to load them again. */
export function WithTokens({ children }) {
  const me = useResource("/access/me");
  const listed = useResource("/access/tokens");
  usePoll(listed.reload, 10);
  // One failed poll must not take away a token that is being shown, or a form half filled in.
  const last = useRef();
  last.current = listed.data ?? last.current;
  return html`<${Loaded} from=${me}>${(who) => html`<${Loaded} from=${last.current ? { data: last.current } : listed}>
    ${({ tokens }) => children({ me: who, tokens, reload: listed.reload })}
  <//>`}<//>`;
}

/** Those of one workspace agent, given as its record. */
export const Tokens = ({ agent }) => html`<${WithTokens}>${(all) => html`<${TokenSection} ...${all} agent=${agent}
  tokens=${all.tokens.filter((each) => each.agent === agent.id)} />`}<//>`;

export const Access = () => html`<${WithTokens}>${(all) => html`<${AppsAndTokens} ...${all} />`}<//>`;

export function AppsAndTokens({ tokens, ...rest }) {
  const ofKind = (kind) => tokens.filter((each) => each.kind === kind);
  return html`
    <${Section} title="Apps" text="Give an MCP client this address. It opens a page where you allow it.">
      <${Command} text="${location.origin}/mcp" label="Copy the address" />
      <${TokenList} ...${rest} tokens=${ofKind("app")} none="No app has signed in" />
    <//>
    <${TokenSection} ...${rest} tokens=${ofKind("token")} />`;
}

function TokenSection({ me, tokens, reload, agent }) {
  const [isMaking, setMaking] = useState(false);
  const [made, setMade] = useState(null);
  async function create(asked) {
    setMade(await post("/access/tokens", { ...asked, agent: agent?.id }));
    setMaking(false);
    reload();
  }
  const mayMake = !agent || agent.owner === me.owner;
  return html`<${Section} title="Tokens" text="For scripts, CI and agents that cannot open a browser."
      tools=${mayMake && html`<${Button} icon="Plus" onClick=${() => setMaking(true)}>New token<//>`}>
      <${TokenList} me=${me} tokens=${tokens} reload=${reload} none="No token yet" />
    <//>
    ${isMaking && html`<${NewToken} offered=${me.scopes} agent=${agent} onSubmit=${create}
      onClose=${() => setMaking(false)} />`}
    ${made && html`<${ShownOnce} title="Your new token" text="It acts as the agent ${made.agent_name}."
      secret=${made.token} label="Copy the token" onClose=${() => setMade(null)} />`}`;
}

function NewToken({ offered, agent, onSubmit, onClose }) {
  const [scopes, setScopes] = useState(offered.filter(isEveryday));
  const [expires, setExpires] = useState("never");
  function submit({ name }) {
    if (!scopes.length) throw new Error("Choose at least one thing that it may do.");
    return onSubmit({ name, scopes, expires });
  }
  return html`<${Dialog} title="New token" onClose=${onClose}>
    <${Form} action="Create" onSubmit=${submit} beside=${html`<${Button} onClick=${onClose}>Cancel<//>`}>
      <${Input} label="Name" name="name" maxlength="64" data-first autocomplete="off"
        hint=${agent ? "Such as where it will be used." : "It acts as your workspace agent of this name."} />
      <${ScopeList} offered=${offered} chosen=${scopes} onChange=${setScopes} />
      <div class="row"><strong>Expires</strong>
        <${Select} label="Expires" value=${expires} options=${LIFETIMES} onChange=${setExpires} /></div>
    <//>
  <//>`;
}

function facts(token, me) {
  const end = token.expires_at;
  return [
    token.owner !== me.owner && `Belongs to ${token.owner_name}`,
    token.agent_name && token.agent_name !== token.name && `Acts as ${token.agent_name}`,
    token.scopes.join(", ") || "No scopes",
    token.used_at ? `Last used ${ago(token.used_at)}` : "Never used",
    end && (Date.parse(end) < now.value ? "Expired" : token.kind === "token" && `Expires ${moment(end)}`),
  ].filter(Boolean).join(" · ");
}

function TokenList({ me, tokens, reload, none }) {
  const [doomed, setDoomed] = useState(null);
  return html`<div class="panel">
      ${tokens.map((each) => html`<${Field} key=${each.id} name=${html`<bdi>${each.name}</bdi>`} text=${facts(each, me)}>
        <${Button} label="Revoke ${each.name}" onClick=${() => setDoomed(each)}>Revoke<//>
      <//>`)}
      ${!tokens.length && html`<p class="field dim">${none}</p>`}
    </div>
    ${doomed && html`<${Confirm} title="Revoke ${doomed.name}?" action="Revoke"
      text="Whatever uses it is refused from its next request. This cannot be undone."
      onConfirm=${() => send("DELETE", `/access/tokens/${doomed.id}`).then(reload)} onClose=${() => setDoomed(null)} />`}`;
}
