// First-run setup. Nothing is looked at before Allow, and nothing is kept before Start.
import { html, useEffect } from "../vendor/ui.js";
import { get } from "../lib/api.js";
import { counted, homePath } from "../lib/format.js";
import { about, settings } from "../lib/live.js";
import { go, place } from "../lib/router.js";
import { useOffers } from "../models/offers.js";
import { useInventory } from "../settings/sources.js";
import { Banners } from "../ui/activity.js";
import { Button } from "../ui/controls.js";
import { Icon } from "../ui/icon.js";
import { Field } from "../ui/page.js";
import { Loaded, Notice } from "../ui/states.js";
import { change, choices, forgetChoices, isTicked, start } from "./choices.js";
import { ChooseModel } from "./model.js";
import { MODES } from "./modes.js";
import { Progress } from "./progress.js";
import { Choose } from "./sources.js";
import { Step, Tick } from "./step.js";
import { Tracker } from "./tracker.js";

const PROMISES = [
  [
    "ListTree",
    "Finish what agents left",
    "See what is uncommitted, unpushed or unmerged, and resume the session that made it.",
  ],
  [
    "Search",
    "Find it again",
    "Search past sessions, code and documents, even after an agent has deleted its transcript.",
  ],
  ["Lock", "Keep it to yourself", "Pensieve only reads. It runs on this machine, and has no account."],
];

const Welcome = ({ next }) => html`<${Step} title="Welcome to Pensieve"
  text="The memory of your work, for you and your coding agents."
  back=${html`<span class="dim">Just looking? Run <code>pensieve demo</code>.</span>`} actions=${next("Get started")}>
  <ul class="promises">${PROMISES.map(([icon, name, text]) => html`<li>
    <${Icon} name=${icon} tone="accent" /><div><strong>${name}</strong><p class="dim">${text}</p></div>
  </li>`)}</ul>
<//>`;

const Mode = ({ draft, back, next }) => html`<${Step} title="Choose a mode" text="You can change it later, in Settings."
  back=${back} actions=${next("Continue")}>
  <div class="modes" role="radiogroup" aria-label="Mode">
    ${Object.entries(MODES).map(([mode, { name, icon, gives }]) => html`<label class="mode">
      <input type="radio" name="mode" checked=${draft.mode === mode} onChange=${() => change(() => ({ mode }))} />
      <span class="row"><${Icon} name=${icon} tone="accent" /><strong>${name}</strong></span>
      <span class="dim">${gives}${mode === "threads" && " Start here if unsure."}</span>
    </label>`)}
  </div>
<//>`;

function Allow({ back }) {
  async function look() {
    const { candidates } = await get("/setup");
    const isAdded = (each) => !candidates.some(({ id }) => id === each.id);
    change((now) => ({ candidates: [...candidates, ...(now.candidates ?? []).filter(isAdded)] }));
    go("/setup/sources");
  }
  return html`<${Step} title="May Pensieve look for sources?"
    text="It lists what it finds, with sizes, and keeps nothing. You choose what to index next."
    back=${back} actions=${html`<${Button} kind="primary" onClick=${look}>Allow and look<//>`}>
    <div class="panel">
      <${Field} name="Your agents' sessions" text="To learn which repos they worked in." />
      <${Field} name="Git repos"
        text="In ${(settings.value.sweep_roots.join(", ") || "your home folder")}, ${counted(settings.value.sweep_depth, "level")} down." />
      <${Field} name="Documents, Desktop and Downloads"
        text="Names and sizes only.${about.value.platform === "darwin" ? " macOS may ask you to allow this." : ""}" />
    </div>
  <//>`;
}

function Start({ draft, back }) {
  const [inventory, offers] = [useInventory(), useOffers()];
  const isDeveloper = draft.mode === "developer";
  const agents = inventory.data?.agents.map((each) => ({ ...each, kind: "agent", chosen: each.state !== "off" })) ?? [];
  const offered = isDeveloper ? draft.candidates : agents;
  const chosen = offered.filter(isTicked);
  const later = chosen.some((each) => each.kind === "agent") ? " An agent that you install later is read too." : "";
  const dropsIndex = !isDeveloper && settings.value.mode === "developer";
  const hasModel = isDeveloper ? draft.byMeaning : settings.value.search_by_meaning === "on";
  const isShown = inventory.data && (offers.data || !isDeveloper);
  async function begin() {
    const isFirst = !settings.value.mode;
    await start(offered);
    go(isFirst ? "/setup/tracker" : "/setup/progress", { replace: true });
    forgetChoices();
  }
  const count = (kind, noun) => counted(chosen.filter((each) => each.kind === kind).length, noun);
  return html`<${Step} title="Ready to start"
    text="Pensieve will read these, and keep a copy of each session with its secrets masked.${later}"
    back=${back} actions=${html`<${Button} kind="primary" disabled=${!isShown} onClick=${begin}>Start<//>`}>
    ${isDeveloper
      ? html`<div class="panel"><${Field}
        name="${count("agent", "agent")}, ${count("repo", "repo")} and ${count("folder", "folder")}" /></div>
        <${Loaded} from=${offers}>${(data) => html`<${ChooseModel} draft=${draft} offers=${data} />`}<//>`
      : html`<${Loaded} from=${inventory}>${() => agents.length
          ? html`<div class="panel">${agents.map((agent) => html`<${Tick} name=${agent.name}
            text=${agent.folders.map(homePath).join(", ")}
              checked=${isTicked(agent)}
                onChange=${(on) => change(({ ticks }) => ({ ticks: { ...ticks, [agent.id]: on } }))} />`)}</div>`
          : html`<${Notice} text="No agent has left sessions on this machine yet. Pensieve picks them up when one does." />`}<//>`}
    ${dropsIndex && html`<${Notice} tone="warn" icon="TriangleAlert"
      text="Threads mode drops the index of the repos and folders chosen in setup. Changing back builds it again." />`}
    <div class="panel">
      <${Tick} name="Give your agents a shared memory" checked=${draft.memory}
        onChange=${(memory) => change(() => ({ memory }))}
        text="A wiki that they recall from and write to, with a journal of each session from now on." />
      <${Tick} name="Ask GitHub for pull requests" checked=${draft.asksGitHub}
        onChange=${(asksGitHub) => change(() => ({ asksGitHub }))}
        text="Through your own gh, if it is signed in. It is sent the names of your repos and branches.${hasModel ? "" : " Nothing else leaves this machine."}" />
    </div>
  <//>`;
}

const STEPS = {
  welcome: ["Welcome", Welcome],
  mode: ["Mode", Mode],
  allow: ["Allow", Allow],
  sources: ["Sources", Choose],
  start: ["Start", Start],
  tracker: ["Tracker", Tracker],
  progress: ["Progress", Progress],
};

export function Setup() {
  const [draft, { mode }] = [choices(), settings.value];
  const order = ["welcome", "mode", ...(draft.mode === "developer" ? ["allow", "sources"] : []), "start"];
  const asked = place.value.path[1] ?? "welcome";
  if (!mode || asked === "tracker") order.push("tracker");
  const isOpen = ["tracker", "progress"].includes(asked) ? mode : order.includes(asked);
  // An address may name a step for which an earlier one is missing.
  const lacksScan = draft.mode === "developer" && !draft.candidates && ["sources", "start"].includes(asked);
  const name = lacksScan ? "allow" : isOpen ? asked : "mode";
  useEffect(() => void (name !== asked && go(`/setup/${name}`, { replace: true })), [name, asked]);

  const at = name === "progress" ? order.length : order.indexOf(name);
  const View = STEPS[name][1];
  const back =
    mode && name === "mode"
      ? html`<${Button} kind="quiet" href="/settings" onClick=${forgetChoices}>Cancel<//>`
      : html`<${Button} kind="quiet" href="/setup/${order[at - 1]}">Back<//>`;
  return html`<main class="setup">
    <${Banners} />
    <div class="setup-card">
      <div class="row">
        <img src="/static/icons/icon.svg" alt="" />
        <ol class="stepper trailing" aria-label="Steps">
          ${order.map((each, index) => html`<li aria-current=${index === at ? "step" : null}
            class=${index < at ? "is-done" : ""}>${STEPS[each][0]}</li>`)}
        </ol>
      </div>
      <${View} key=${name} draft=${draft} back=${back}
        next=${(text) => html`<${Button} kind="primary" href="/setup/${order[at + 1]}">${text}<//>`} />
    </div>
  </main>`;
}
