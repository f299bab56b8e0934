// The Memory tab: the wiki's pages, its journal, its links and its changes.
import { html } from "../vendor/ui.js";
import { isTeam, settings } from "../lib/live.js";
import { useKeys } from "../lib/keys.js";
import { closeOverlay, openOverlay, parameter, place } from "../lib/router.js";
import { Button } from "../ui/controls.js";
import { Page } from "../ui/page.js";
import { Notice } from "../ui/states.js";
import { NewPage } from "./dialogs.js";
import { LinkGraph } from "./graph.js";
import { Changes } from "./history.js";
import { Journal } from "./journal.js";
import { PageList } from "./list.js";
import { WikiPage } from "./page.js";

const VIEWS = [
  { id: null, name: "Pages", view: PageList },
  { id: "journal", name: "Journal", view: Journal },
  { id: "graph", name: "Graph", view: LinkGraph },
  { id: "changes", name: "Changes", view: Changes },
];

export function Memory() {
  const title = place.value.path[1];
  return title ? html`<${WikiPage} key=${title} title=${title} />` : html`<${Whole} />`;
}

function Whole() {
  const shown = VIEWS.find((each) => each.id === parameter("view")) ?? VIEWS[0];
  useKeys({ n: () => openOverlay("new") });
  const tools = html`<${Button} icon="Plus" hint="N" onClick=${() => openOverlay("new")}>New page<//>`;
  const bar = html`<nav class="chips" aria-label="Memory">
    ${VIEWS.map((each) => html`<a class="chip" href=${each.id ? `/memory?view=${each.id}` : "/memory"}
      aria-current=${each === shown ? "page" : null}>${each.name}</a>`)}
  </nav>`;
  return html`<${Page} title="Memory" name=${shown.id && shown.name} tools=${tools} bar=${bar}>
    ${!(isTeam || settings.value.memory) && html`<div class="banners"><${Notice}>
      Your agents do not use this wiki yet. <a href="/settings/agents">Switch memory on</a>.
    <//></div>`}
    <${shown.view} key=${shown.id} />
    ${parameter("new") !== null && html`<${NewPage} onClose=${() => closeOverlay("new")} />`}
  <//>`;
}
