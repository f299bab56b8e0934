// The Workspace tab's frame. Each page draws what lies under the bar, and reads the rest of the address itself.
import { html } from "../vendor/ui.js";
import { place } from "../lib/router.js";
import { Button } from "../ui/controls.js";
import { lazy } from "../ui/lazy.js";
import { Page } from "../ui/page.js";
import { Empty } from "../ui/states.js";
import { Agents } from "./agents.js";
import { Calls } from "./calls.js";
import { Tools } from "./tools.js";

const PAGES = [
  { id: "tables", name: "Tables", view: lazy("tables", async () => (await import("../tables/view.js")).Tables) },
  { id: "files", name: "Files", view: lazy("drive", async () => (await import("../drive/view.js")).Drive) },
  { id: "agents", name: "Agents", view: Agents },
  { id: "tools", name: "Tools", view: Tools },
  { id: "calls", name: "Calls", view: Calls },
];

export function Workspace() {
  const page = PAGES.find((each) => each.id === (place.value.path[1] ?? PAGES[0].id));
  const bar = html`<nav class="chips" aria-label="Workspace">
    ${PAGES.map((each) => html`<a class="chip" href="/workspace/${each.id}"
      aria-current=${each === page ? "page" : null}>${each.name}</a>`)}
  </nav>`;
  return html`<${Page} title="Workspace" name=${page?.name} bar=${bar}>
    ${page ? html`<${page.view} key=${page.id} />`
      : html`<${Empty} icon="CircleQuestionMark" title="There is no such page"><${Button}
        href="/workspace">Go to the workspace<//><//>`}
  <//>`;
}
