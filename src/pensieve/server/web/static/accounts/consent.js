// Asks a person whether an app may have a token.
import { html, useState } from "../vendor/ui.js";
import { post } from "../lib/api.js";
import { useResource } from "../lib/resource.js";
import { parameter } from "../lib/router.js";
import { Button } from "../ui/controls.js";
import { Notice } from "../ui/states.js";
import { Sentence } from "../ui/text.js";
import { Form, Input, isEveryday, Porch, POWERFUL, ScopeList } from "./parts.js";

const AS_AN_AGENT = ["tools", "tables", "files"];
const UNKNOWN =
  "The app is not registered here, or its request is malformed. Remove this server from the app, and add it again.";

export function Consent() {
  const id = parameter("request");
  const route = id && `/access/consents/${encodeURIComponent(id)}`;
  const { data, error } = useResource(route);
  const [outcome, setOutcome] = useState(null);
  async function answer(given) {
    const { redirect } = await post(route, given);
    // An app's own scheme opens the app, and leaves this page where it is.
    setOutcome(given.allow ? "Allowed" : "Refused");
    location.assign(redirect);
  }
  if (outcome) return html`<${Porch} title=${outcome}><p class="dim">You can go back to the app.</p><//>`;
  if (error || !id)
    return html`<${Porch} title="There is nothing to answer">
      <p role="alert"><${Sentence} text=${error?.message ?? UNKNOWN} /></p>
    <//>`;
  return data && html`<${Question} ...${data} onAnswer=${answer} />`;
}

function Question({ app, redirect_uri, is_local, scopes, agents, person, onAnswer }) {
  const [chosen, setChosen] = useState(scopes.filter(isEveryday));
  const [agent, setAgent] = useState(agents.length ? null : "");
  const needsAgent = chosen.some((each) => AS_AN_AGENT.includes(each));
  const allow = ({ agent_name }) => onAnswer({ allow: true, scopes: chosen, agent: agent || null, agent_name });
  const { protocol, host } = new URL(redirect_uri);
  return html`<${Porch} title="Allow this app?">
    <div class="panel asker">
      <p><strong><bdi>${app}</bdi></strong> <span class="dim">is what it calls itself.</span></p>
      <p class="dim">Your answer goes to ${is_local ? "a program on this computer" : "this address"}:</p>
      <p class="mono">${redirect_uri}</p>
    </div>
    ${!is_local && html`<${Notice} tone="warn" icon="TriangleAlert">${protocol === "https:"
      ? html`The website <strong>${host}</strong> gets this access.`
      : html`The program that opens <strong>${protocol}</strong> links gets this access.`}<//>`}
    <${Form} action="Allow" onSubmit=${allow}
      beside=${html`<${Button} onClick=${() => onAnswer({ allow: false })}>Refuse<//>`}>
      <${ScopeList} offered=${scopes} chosen=${chosen} onChange=${setChosen} />
      ${scopes.some((each) => POWERFUL.includes(each)) && html`<${Notice} tone="bad" icon="TriangleAlert"
        text="It asks for more than an agent needs. What is in red is given only if you tick it." />`}
      ${needsAgent && agents.length > 0 && html`<strong>It acts as</strong>
        <div class="panel is-dense" role="radiogroup" aria-label="It acts as">
          ${[...agents, { id: "", name: "A new agent" }].map((each) => html`<label class="field" key=${each.id}>
            <input type="radio" name="agent" required checked=${agent === each.id} onChange=${() => setAgent(each.id)} />
            <bdi class="cut">${each.name}</bdi>
          </label>`)}
        </div>`}
      ${needsAgent && agent === "" && html`<${Input} label="New agent's name" name="agent_name" maxlength="64"
        autocomplete="off" hint="Tools are granted to an agent, and its calls are logged under this name." />`}
      <p class="dim">${person && html`You are signed in as <bdi>${person}</bdi>. `}Allow it only if you have just
        begun this sign-in yourself. You can revoke it in ${person ? "Account" : "Settings"}.</p>
    <//>
  <//>`;
}
