import { html, useState } from "../vendor/ui.js";
import { Addons } from "../agents/addons.js";
import { Preview, previewOf } from "../agents/preview.js";
import { about } from "../lib/live.js";
import { useResource } from "../lib/resource.js";
import { Button, Command } from "../ui/controls.js";
import { Section } from "../ui/page.js";
import { Loaded, Notice } from "../ui/states.js";

const RECOMMENDED = { names: ["recommended"], remove: false, verb: "Install", what: "what is recommended" };

function Recommended({ listing: { agents, addons, command }, ask }) {
  const missing = agents.filter((each) => !each.found).map((each) => each.label);
  const isLacking = addons.some((each) => each.recommended && ["available", "outdated"].includes(each.state));
  const button = html`<${Button} kind="primary" disabled=${!isLacking}
    onClick=${() => ask(RECOMMENDED)}>Install recommended<//>`;
  return html`<${Section} title="Connect your agents" tools=${button}
    text="Gives each agent the server, the instructions, the hooks and the search skill. You see every change first, and removing one takes out exactly what was added.">
    <${Command} text="${command} recommended" />
    ${about.value.sample && html`<${Notice} text="The demo changes no agent's files. It only shows the diffs." />`}
    ${missing.length > 0 && html`<p class="dim footnote">Not found: ${missing.join(", ")}.</p>`}
  <//>`;
}

const ByHand = ({ listing }) => html`<${Section} title="Any other agent">
  <p class="dim">The MCP server's command, and the same as JSON:</p>
  <${Command} text=${listing.server_command} label="Copy the server's command" />
  <${Command} text=${listing.server_json} label="Copy the JSON" />
  <p class="dim">The instructions, for its rules. Cursor, Windsurf and VS Code take them this way too:</p>
  <${Command} text=${listing.instructions} label="Copy the instructions" />
<//>`;

export function Agents() {
  const resource = useResource("/addons");
  const [preview, setPreview] = useState(null);
  const ask = (wish) => previewOf(wish).then(setPreview);
  return html`<${Loaded} from=${resource}>${(listing) => {
    const of = (agent) => listing.addons.filter((each) => each.agent === agent);
    return html`<${Recommended} listing=${listing} ask=${ask} />
      ${listing.agents.filter((each) => each.found).map(({ name, label }) => html`<${Section} key=${name} title=${label}>
        <${Addons} addons=${of(name)} owner=${label} ask=${ask} />
      <//>`)}
      <${Section} title="Skills" text="One copy serves every agent that reads skills.">
        <${Addons} addons=${of(null)} ask=${ask} />
      <//>
      <${ByHand} listing=${listing} />
      ${preview && html`<${Preview} of=${preview} onChanged=${resource.reload} onClose=${() => setPreview(null)} />`}`;
  }}<//>`;
}
