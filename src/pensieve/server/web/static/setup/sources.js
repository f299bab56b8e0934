// The step of Developer mode in which the user picks from what was found.
import { html } from "../vendor/ui.js";
import { get } from "../lib/api.js";
import { counted, homePath, sized } from "../lib/format.js";
import { Button, Entry } from "../ui/controls.js";
import { Section } from "../ui/page.js";
import { Notice } from "../ui/states.js";
import { change, isTicked } from "./choices.js";
import { Step, Tick } from "./step.js";

const KINDS = { agent: "Agent sessions", repo: "Repositories", folder: "Folders" };

const factsOf = ({ kind, files, bytes, sessions, repos }) =>
  [
    sessions && counted(sessions, "session"),
    repos && counted(repos, "repo"),
    counted(files, kind === "agent" ? "session" : "file"),
    sized(bytes),
  ]
    .filter(Boolean)
    .join(" · ");

export function Choose({ draft: { candidates, discovers }, back, next }) {
  const set = (ids, on) =>
    change(({ ticks }) => ({ ticks: { ...ticks, ...Object.fromEntries(ids.map((id) => [id, on])) } }));
  async function add(path) {
    const found = await get("/setup/candidate", { path });
    change((now) => ({
      candidates: now.candidates.some((each) => each.id === found.id) ? now.candidates : [...now.candidates, found],
    }));
    set([found.id], true);
  }
  return html`<${Step} title="Choose what to index" text="Files that look like secrets are never read." back=${back}
    actions=${next("Continue")}>
    ${!candidates.length && html`<${Notice}
      text="No session, repo or folder was found in the usual places. Add yours below." />`}
    ${Object.entries(KINDS).map(([kind, title]) => {
      const found = candidates.filter((each) => each.kind === kind);
      const ids = found.map((each) => each.id);
      const hasAll = found.every(isTicked);
      const all = found.length > 2 && html`<${Button} kind="quiet"
        onClick=${() => set(ids, !hasAll)}>${hasAll ? "Select none" : "Select all"}<//>`;
      return found.length > 0 && html`<${Section} title=${title} tools=${all}><div class="panel is-dense">
        ${found.map((each) => html`<${Tick} key=${each.id} name=${each.name}
          text=${[each.paths.map(homePath).join(", "), each.reason].filter(Boolean).join(" · ")}
          facts=${factsOf(each)}
          checked=${isTicked(each)} onChange=${(on) => set([each.id], on)} />`)}
      </div><//>`;
    })}
    <${Entry} label="Another repo or folder" placeholder="Another repo or folder: ~/notes" action="Add" submitsOnLeaving
      onSubmit=${add} />
    <div class="panel is-dense">
      <${Tick} name="Index new repos by themselves"
        text="Those that your agents work in later, and those that appear under your home folder."
        checked=${discovers} onChange=${(on) => change(() => ({ discovers: on }))} />
    </div>
  <//>`;
}
