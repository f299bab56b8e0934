// A panel of add-ons, each with its state and what can be done to it.
import { html } from "../vendor/ui.js";
import { homePath } from "../lib/format.js";
import { Button, Tag } from "../ui/controls.js";
import { Field } from "../ui/page.js";

const KINDS = { mcp: "MCP server", instructions: "Instructions", hooks: "Hooks", extension: "Extension" };
const TAGS = {
  installed: ["good", "installed"],
  plugin: ["good", "from the plugin"],
  outdated: ["warn", "outdated"],
  edited: ["warn", "your own"],
  unreadable: ["bad", "unreadable"],
};
const VERBS = { available: ["Install"], installed: ["Remove"], edited: ["Remove"], outdated: ["Remove", "Update"] };

function Addon({ addon: { name, kind, text, files, state, note }, owner, ask }) {
  const [title, [tone, word] = []] = [KINDS[kind] ?? name, TAGS[state]];
  const what = owner ? `${owner}'s ${kind === "mcp" ? title : kind}` : name;
  const places = kind === "extension" ? [files[0].replace(/[^/\\]+$/, "")] : files;
  const details = html`${text}
    ${state !== "unreadable" && places.map((file) => html`<code>${homePath(file)}</code>`)}
    ${note && html`<span class="tone-${state === "unreadable" ? "bad" : "warn"}">${note}</span>`}`;
  return html`<${Field} name=${html`${title}${word && html`<${Tag} tone=${tone}>${word}<//>`}`} text=${details}>
    ${VERBS[state]?.map((verb) => html`<${Button} key=${verb === "Update"} label="${verb} ${what}"
      kind=${verb === "Remove" ? "quiet" : null}
      onClick=${() => ask({ names: [name], remove: verb === "Remove", verb, what })}>${verb}<//>`)}
  <//>`;
}

export const Addons = ({ addons, owner, ask }) => html`<div class="panel addons">
  ${addons.map((each) => html`<${Addon} key=${each.name} addon=${each} owner=${owner} ask=${ask} />`)}
</div>`;
