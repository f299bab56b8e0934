// What surrounds every tab: the sidebar, the banners, and the keys that work everywhere.
import { html, useEffect, useErrorBoundary } from "./vendor/ui.js";
import { COMMAND, useKeys } from "./lib/keys.js";
import { isTeam, pulse } from "./lib/live.js";
import { addressOf, closeOverlay, go, openOverlay, parameter, place } from "./lib/router.js";
import { openSearch, Palette } from "./search/palette.js";
import { shownTabs, TABS } from "./tabs.js";
import { Banners, Work } from "./ui/activity.js";
import { Button, Command } from "./ui/controls.js";
import { Dialog } from "./ui/dialog.js";
import { Icon } from "./ui/icon.js";
import { Page, useTitle } from "./ui/page.js";
import { Empty, Failure } from "./ui/states.js";
import { Keys } from "./ui/text.js";

function toggleSearch(event) {
  if (!(event.metaKey || event.ctrlKey) || event.altKey || event.shiftKey) return;
  if (event.key.toLowerCase() !== "k") return;
  event.preventDefault();
  if (parameter("search") === null) openSearch();
  else closeOverlay("search");
}

export function Shell() {
  const tab = TABS.find((each) => each.id === place.value.path[0]);
  const tabs = shownTabs.value;
  const isOnItsWay = ["search", undefined].includes(place.value.path[0]);
  const isOpen = tabs.includes(tab) || (tab?.hasPagesForAll && place.value.path.length > 1);
  useKeys({
    ...Object.fromEntries(tabs.map((each, index) => [index + 1, () => go(addressOf(`/${each.id}`))])),
    "?": () => openOverlay("keys"),
  });
  useEffect(() => {
    addEventListener("keydown", toggleSearch);
    return () => removeEventListener("keydown", toggleSearch);
  }, []);
  return html`<div class="shell">
    <button type="button" class="button skip" onClick=${skipAhead}>Skip to the content</button>
    <${Sidebar} current=${tab} />
    <main>
      <${Banners} />
      <${Guarded} key=${tab?.id}>
        ${isOpen ? html`<${tab.view} />`
          : tab ? html`<${ForDevelopers} tab=${tab} />`
          : !isOnItsWay && html`<${Nowhere} />`}
      <//>
    </main>
    ${parameter("search") !== null && html`<${Palette} tabs=${tabs} />`}
    ${parameter("keys") !== null && html`<${Shortcuts} />`}
  </div>`;
}

function skipAhead() {
  const inside = document.querySelector("main .scroller") ?? document.querySelector("main");
  (inside.querySelector("[data-stop]") ?? inside.querySelector("a, button, input, select, textarea"))?.focus();
}

function Guarded({ children }) {
  const [error, reset] = useErrorBoundary((thrown) => console.error(thrown));
  return error ? html`<${Failure} error=${error} retry=${reset} />` : children;
}

const Sidebar = ({ current }) => html`<nav class="sidebar" aria-label="Pensieve">
  <div class="brand"><img src="/static/icons/icon.svg" alt="" />Pensieve</div>
  <button type="button" class="tab" onClick=${openSearch}>
    <${Icon} name="Search" /><span>Search</span><${Keys} keys="${COMMAND} K" />
  </button>
  ${shownTabs.value.map((tab, index) => html`
    <a class="tab" href=${tab === current && place.value.path.length === 1 ? `/${tab.id}` : addressOf(`/${tab.id}`)}
      aria-current=${tab === current ? "page" : null} title="${tab.name} (${index + 1})">
      <${Icon} name=${tab.icon} /><span>${tab.name}</span>
    </a>`)}
  <div class="sidebar-foot">
    <${Work} isBrief />
    <${ModelProblem} />
    <${NewRelease} />
    <button type="button" class="tab" onClick=${() => openOverlay("keys")}>
      <${Icon} name="Keyboard" /><span>Shortcuts</span><${Keys} keys="?" />
    </button>
  </div>
</nav>`;

const ModelProblem = () =>
  pulse.value?.meaning.problem &&
  html`<a class="tab" href="/settings/models"><${Icon} name="TriangleAlert" tone="warn" /><span>Model problem</span></a>`;

function NewRelease() {
  const version = pulse.value?.newer_release;
  return (
    version &&
    html`<a class="tab" href="/settings/general">
    <${Icon} name="Download" tone="accent" /><span>Version ${version} is out</span>
  </a>`
  );
}

function Shortcuts() {
  const everywhere = [
    [`${COMMAND} K`, "Search everything"],
    ...shownTabs.value.map((tab, index) => [`${index + 1}`, `Go to ${tab.name}`]),
    ["/", "Filter this list"],
    ["J K", "Next, previous"],
    [`${COMMAND} Enter`, "Confirm a dialog"],
    ["Esc", "Close"],
  ];
  const groups = [{ name: "Everywhere", keys: everywhere }, ...shownTabs.value.filter((tab) => tab.keys)];
  return html`<${Dialog} title="Keyboard shortcuts" onClose=${() => closeOverlay("keys")}>
    <div class="shortcuts">
      ${groups.map(({ name, keys }) => html`<section>
        <h3>${name}</h3>
        ${keys.map(([each, text]) => html`<div class="row"><span>${text}</span><${Keys} keys=${each} /></div>`)}
      </section>`)}
    </div>
  <//>`;
}

const Nowhere = () => html`<${Page} title="Not found">
  <${Empty} icon="CircleQuestionMark" title="There is no such page" text="The address may be mistyped.">
    <${Button} href="/${TABS[0].id}">Go to ${TABS[0].name}<//>
  <//>
<//>`;

const ForDevelopers = ({ tab }) => html`<${Page} title=${tab.name}>
  <${Empty} icon=${tab.icon} title="This tab is part of Developer mode"
    text="It is made from your repos and files, which Threads mode does not index.">
    <${Button} href="/setup">Change the mode<//>
  <//>
<//>`;

function Doorstep({ title, children }) {
  useTitle(title);
  return html`<main class="doorstep">
    <img src="/static/icons/icon.svg" alt="" />
    <h1>${title}</h1>
    ${children}
    ${!isTeam && html`<${Command} text="pensieve" />`}
  </main>`;
}

export const SignedOut = ({ problem }) => html`<${Doorstep} title="Sign in from your terminal">
  ${problem && html`<p class="tone-bad" role="alert">${problem}</p>`}
  <p class="dim">This command opens a link that signs in one browser. Add <code>--no-open</code> to have it printed.</p>
<//>`;

export const Away = () => html`<${Doorstep} title=${isTeam ? "The server does not answer" : "Pensieve is not running"}>
  <p class="dim">${isTeam ? "Once it is back," : "Start it, and"} this page carries on by itself.</p>
<//>`;
