import { html, useState } from "../vendor/ui.js";
import { send } from "../lib/api.js";
import { homePath } from "../lib/format.js";
import { loadBasics, settings } from "../lib/live.js";
import { closeOverlay, openOverlay, parameter } from "../lib/router.js";
import { Button, Command, Select } from "../ui/controls.js";
import { Dialog } from "../ui/dialog.js";
import { Field, Section } from "../ui/page.js";
import { Loaded } from "../ui/states.js";
import { bound } from "./general.js";
import { useInventory } from "./sources.js";

const route = (name) => `/scopes/${encodeURIComponent(name)}`;
const shortName = (id) => homePath(id.replace(/^(repos|files)\/(?=[/~]|\w:)/, ""));

export function Scopes() {
  const { scopes } = settings.value;
  const names = Object.keys(scopes);
  const edited = parameter("scope");
  return html`
    <${Section} title="Scopes" text="A scope is a named set of sources. An agent that is given one sees nothing else."
      tools=${html`<${Button} icon="Plus" onClick=${() => openOverlay("scope")}>New scope<//>`}>
      <div class="panel">
        ${names.map((name) => html`<${Field} key=${name} name=${name} text=${scopes[name].map(shortName).join(", ")}>
          <${Button} label="Edit ${name}" onClick=${() => openOverlay("scope", name)}>Edit<//>
        <//>`)}
        ${!names.length && html`<${Field} name="No scope yet"
          text="Without one, an agent sees the repo that it was started in." />`}
      </div>
    <//>
    <${Section} title="In this app"><div class="panel">
      <${Field} name="Search in" text="Also the scope of API requests that name none.">
        <${Select} label="The default scope"
          options=${[["", "Everything"], ...names.map((each) => [each, each])]} ...${bound("default_scope")} />
      <//>
    </div><//>
    <${Section} title="For an agent" text="Name the scope in the command that the agent starts.">
      <${Command} text="pensieve mcp --scope ${/^[\w.-]+$/.test(names[0] ?? "") ? names[0] : "NAME"}" />
    <//>
    ${edited !== null && html`<${Editor} key=${edited} saved=${Object.hasOwn(scopes, edited) ? edited : null} />`}`;
}

function Editor({ saved }) {
  const { scopes } = settings.value;
  const [before] = useState(saved ? scopes[saved] : []);
  const [name, setName] = useState(saved ?? "");
  const [chosen, setChosen] = useState(before);
  const [problem, setProblem] = useState(null);
  const onClose = () => closeOverlay("scope");
  const finish = (change) => change.then(loadBasics).then(onClose, (error) => setProblem(error.message));
  function save(event) {
    event.preventDefault();
    if (!name.trim()) return setProblem("Give the scope a name.");
    if (!saved && Object.hasOwn(scopes, name.trim())) return setProblem("There is already a scope of that name.");
    return finish(send("PUT", route(saved ?? name.trim()), { sources: chosen }));
  }
  const footer = html`
    ${saved && html`<${Button} kind="quiet" icon="Trash2"
      onClick=${() => finish(send("DELETE", route(saved)))}>Delete<//>`}
    <p class="grow tone-bad" role="alert">${problem}</p>
    <${Button} onClick=${onClose}>Cancel<//><${Button} kind="primary" onClick=${save}>Save<//>`;
  function options({ sources, agents }) {
    const known = [
      ...sources.filter((each) => !each.base).map((each) => [each.id, shortName(each.id)]),
      ...agents.map((each) => [each.id, `All sessions of ${each.name}`]),
    ];
    // settings.json may spell a source with ~, and the daemon with its whole path.
    const spelt = (id) => before.find((each) => shortName(each) === shortName(id)) ?? id;
    return [...new Map([...before.map((id) => [id, shortName(id)]), ...known.map(([id, text]) => [spelt(id), text])])];
  }
  return html`<${Dialog} title=${saved ? `Scope: ${saved}` : "New scope"} footer=${footer} onClose=${onClose}>
    <form class="stack" onSubmit=${save}>
      ${!saved && html`<input class="input" data-first aria-label="Name" placeholder="Name, such as payments"
        value=${name} onInput=${(event) => setName(event.target.value)} />`}
      <p class="dim">A repo brings its worktrees and the sessions that ran in it.</p>
      <${Loaded} from=${useInventory()}>${(inventory) => html`<div class="panel is-dense">
        ${options(inventory).map(([id, text]) => html`<label class="field" key=${id}>
          <input type="checkbox" checked=${chosen.includes(id)}
            onChange=${() => setChosen(chosen.includes(id) ? chosen.filter((each) => each !== id) : [...chosen, id])} />
          <span class="cut grow">${text}</span>
        </label>`)}
        ${!options(inventory).length && html`<${Field} name="There is no source to choose"
          text="Add one under Sources first." />`}
      </div>`}<//>
    </form>
  <//>`;
}
