import { html } from "../vendor/ui.js";
import { place } from "../lib/router.js";
import { Button } from "../ui/controls.js";
import { lazy } from "../ui/lazy.js";
import { Page } from "../ui/page.js";
import { Empty } from "../ui/states.js";
import { Agents } from "./agents.js";
import { Feedback } from "./feedback.js";
import { FileTypes } from "./file-types.js";
import { General } from "./general.js";
import { Memory } from "./memory.js";
import { Models } from "./models.js";
import { Privacy } from "./privacy.js";
import { Scopes } from "./scopes.js";
import { Sources } from "./sources.js";

const Access = lazy("accounts", async () => (await import("../accounts/tokens.js")).Access);

export const PAGES = [
  { id: "general", name: "General", view: General },
  { id: "sources", name: "Sources", view: Sources },
  { id: "file-types", name: "File types", view: FileTypes },
  { id: "models", name: "Models", view: Models },
  { id: "agents", name: "Agents", view: Agents },
  { id: "access", name: "Access", view: Access },
  { id: "memory", name: "Memory", view: Memory },
  { id: "scopes", name: "Scopes", view: Scopes },
  { id: "privacy", name: "Privacy", view: Privacy },
  { id: "feedback", name: "Feedback", view: Feedback },
];

export function Settings() {
  const page = PAGES.find((each) => each.id === (place.value.path[1] ?? "general"));
  const bar = html`<nav class="chips" aria-label="Settings">
    ${PAGES.map((each) => html`<a class="chip" href="/settings/${each.id}"
      aria-current=${each === page ? "page" : null}>${each.name}</a>`)}
  </nav>`;
  return html`<${Page} title="Settings" name=${page?.name} bar=${bar}>
    ${page ? html`<div class="scroller" key=${page.id}><div class="column"><${page.view} /></div></div>`
      : html`<${Empty} icon="CircleQuestionMark" title="There is no such page"><${Button}
        href="/settings">Go to Settings<//><//>`}
  <//>`;
}
