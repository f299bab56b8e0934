// The dialogs of the Threads tab. Each but the last two has an address of its own.
import { html, useEffect, useMemo, useRef, useState } from "../vendor/ui.js";
import { agentName, baseName, homePath } from "../lib/format.js";
import { COMMAND, useKeys } from "../lib/keys.js";
import { about, settings } from "../lib/live.js";
import { useResource } from "../lib/resource.js";
import { closeOverlay, parameter } from "../lib/router.js";
import { Button, Command, CopyButton, Entry, Segmented } from "../ui/controls.js";
import { Dialog } from "../ui/dialog.js";
import { Icon } from "../ui/icon.js";
import { Loaded } from "../ui/states.js";
import { Keys } from "../ui/text.js";
import { attempt } from "../ui/toast.js";
import { launch, plan, repoQuestion, setState, startTodo, unopened } from "./actions.js";
import { rowOf, titleOf } from "./board.js";
import { Details } from "./details.js";
import { StateIcon } from "./facts.js";
import { Handoff } from "./handoff.js";
import { STATES } from "./states.js";
import { Steps } from "./steps.js";

const ENDINGS = {
  ship: { verb: "Ship", start: "Start shipping", icon: "Rocket", kind: "primary" },
  discard: { verb: "Discard", start: "Start discarding", icon: "Trash2", kind: "danger" },
};

function Ending({ id, name, onClose }) {
  const { verb, start, icon, kind } = ENDINGS[name];
  const [planned, setPlanned] = useState({});
  const reload = () =>
    plan(id, name).then(
      (data) => setPlanned({ data }),
      (error) => setPlanned({ error }),
    );
  useEffect(() => void reload(), []);
  async function begin() {
    await launch(id, name);
    onClose();
  }
  const footer =
    planned.data &&
    html`
    <${CopyButton} text=${planned.data.command} kind="quiet">Copy the command<//>
    <span class="grow" />
    <span class="when-wide"><${Button} onClick=${onClose}>Cancel<//></span>
    <${Button} kind=${kind} icon=${icon} hint="${COMMAND} Enter" onClick=${begin}>${start}<//>`;
  return html`<${Dialog} title="${verb}: ${titleOf(id)}" footer=${footer} onClose=${onClose}>
    <${Loaded} from=${{ ...planned, reload }} text="Asking git what is left…">${({ steps, agent }) => html`<div
      class="stack">
      <p class="dim">Pensieve changes nothing itself. ${agentName(agent)} starts in a terminal and goes through these
        steps with you. It asks before each one that leaves this machine.</p>
      <${Steps} steps=${steps} />
    </div>`}<//>
  <//>`;
}

function StateChoice({ id, onClose }) {
  const row = rowOf(id);
  const body = useRef();
  async function choose(state) {
    await setState(id, state);
    onClose();
  }
  const choices = [...Object.keys(STATES), "auto"];
  useKeys(Object.fromEntries(choices.map((state, index) => [index + 1, () => attempt(() => choose(state))])), body);
  return html`<${Dialog} title="Set the state: ${titleOf(id)}" onClose=${onClose}>
    <div class="choices" ref=${body}>
      ${choices.map((state, index) => html`
        <button type="button" aria-current=${row?.state === state ? "true" : null}
          onClick=${() => attempt(() => choose(state))}>
          ${STATES[state] ? html`<${StateIcon} state=${state} />` : html`<${Icon} name="RefreshCw" />`}
          <strong>${STATES[state]?.name ?? "Automatic"}</strong>
          <span class="dim cut grow">${STATES[state]?.means ?? "Go by git, pull requests and tickets."}</span>
          <${Keys} keys="${index + 1}" />
        </button>`)}
    </div>
    <p class="dim">A state that you set holds until the thread has new activity.</p>
  <//>`;
}

function Preview({ id, onClose }) {
  const [copy, setCopy] = useState("local");
  const page = useResource("/thread", { id, form: "html", shared: copy === "shared", scope: "all", wait: 0 });
  const text = page.data?.text;
  const address = useMemo(() => text && URL.createObjectURL(new Blob([text], { type: "text/html" })), [text]);
  useEffect(() => () => address && URL.revokeObjectURL(address), [address]);
  function adopt({ target: { contentDocument: inside } }) {
    inside?.addEventListener("keydown", ({ key }) => key === "Escape" && onClose());
    inside?.documentElement.style.setProperty("color-scheme", getComputedStyle(document.documentElement).colorScheme);
  }
  const name = `thread-${id.replace(/\W+/g, "-")}${copy === "shared" ? "-shared" : ""}.html`;
  const footer = html`
    <${Segmented} label="Which copy" value=${copy} onChange=${setCopy}
      options=${[["local", "Everything"], ["shared", "For sharing"]]} />
    <span class="grow" />
    ${address && html`<${Button} icon="Download" href=${address} download=${name}>Download<//>`}`;
  return html`<${Dialog} kind="wide" title="Preview" footer=${footer} onClose=${onClose}>
    <${Loaded} from=${page}>${() => html`<iframe key=${address} class="preview" title="The thread's page" src=${address}
      sandbox="allow-same-origin allow-popups allow-popups-to-escape-sandbox" onLoad=${adopt} />`}<//>
  <//>`;
}

function Unopened({ launch: { command, agent } }) {
  const onClose = () => (unopened.value = null);
  const reason = about.value.sample
    ? "The demo starts no agent."
    : settings.value.terminal === "none"
      ? "You chose to be given commands."
      : "No terminal window could be opened.";
  return html`<${Dialog} title="Run this in a terminal" onClose=${onClose} footer=${html`
    <${Button} kind="quiet" href="/settings/general" onClick=${onClose}>Choose a terminal<//><span class="grow" />
    <${CopyButton} kind="primary" text=${command}>Copy the command<//>`}>
    <div class="stack">
      <p class="dim">${reason} This command starts ${agentName(agent)} in the right folder.</p>
      <${Command} text=${command} label="Copy" />
    </div>
  <//>`;
}

function RepoChoice({ question: { id, project, choose_from: repos } }) {
  return html`<${Dialog} title="Which repo is ${project} for?" onClose=${() => (repoQuestion.value = null)}>
    <div class="stack">
      <p class="dim">Pensieve makes the worktree there, and remembers the answer for this project's tickets.</p>
      <div class="choices">
        ${repos.map((repo) => html`<button type="button" onClick=${() => attempt(() => startTodo(id, repo))}>
          <${Icon} name="FolderGit2" /><strong>${baseName(repo)}</strong><span class="dim cut">${homePath(repo)}</span>
        </button>`)}
      </div>
      <${Entry} label="Another repo's path" placeholder="Or another: ~/code/app" action="Start"
        onSubmit=${(path) => startTodo(id, path)} />
    </div>
  <//>`;
}

const ADDRESSED = { thread: Details, ship: Ending, discard: Ending, handoff: Handoff, set: StateChoice, preview: Preview };

export function ThreadDialogs({ onStep }) {
  useEffect(() => () => (unopened.value = repoQuestion.value = null), []);
  return html`
    ${Object.entries(ADDRESSED).map(([name, View]) => {
      const id = parameter(name);
      return id && html`<${View} key=${name === "thread" ? name : `${name} ${id}`} id=${id} name=${name} onStep=${onStep}
        onClose=${() => closeOverlay(name)} />`;
    })}
    ${repoQuestion.value && html`<${RepoChoice} question=${repoQuestion.value} />`}
    ${unopened.value && html`<${Unopened} launch=${unopened.value} />`}`;
}
