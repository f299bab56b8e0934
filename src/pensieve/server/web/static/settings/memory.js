import { html } from "../vendor/ui.js";
import { homePath } from "../lib/format.js";
import { changeSettings, settings } from "../lib/live.js";
import { Button, Entry, Switch } from "../ui/controls.js";
import { Field, Section } from "../ui/page.js";
import { bound } from "./general.js";

function Excluded() {
  const { journal_exclude: folders } = settings.value;
  const keep = (kept) => changeSettings({ journal_exclude: [...new Set(kept)] });
  return html`<${Section} title="Private folders"
    text="A session that runs in one of these, or in a source that is off, is never journaled.">
    <div class="panel">
      ${folders.map((folder) => html`<${Field} key=${folder} name=${html`<code>${homePath(folder)}</code>`}>
        <${Button} kind="quiet" label="Remove ${folder}"
          onClick=${() => keep(folders.filter((each) => each !== folder))}>Remove<//>
      <//>`)}
      <div class="field"><${Entry} label="A private folder" placeholder="A folder, such as ~/personal" action="Add"
        onSubmit=${(folder) => keep([...folders, folder])} /></div>
    </div>
  <//>`;
}

export function Memory() {
  const { memory, text_engine: engine } = settings.value;
  const writer = engine === "agent"
    ? "Each entry has the goal, the files, the commits and what is left. With an engine, chosen in Models, it is a summary."
    : "The engine that is chosen in Models writes each entry.";
  return html`
    <${Section} title="Shared memory"><div class="panel">
      <${Field} name="Memory"
        text="Your agents can recall from the wiki and write to it. Each session starts with its map, the Scratchpad and the latest journal entries.">
        <${Switch} label="Memory" ...${bound("memory")} />
      <//>
    </div><//>
    <${Section} title="Claude Code and Codex"
      text=${html`Recall needs their hooks, from <a href="/settings/agents">Agents</a>. Pi has the same switches in <code>/pensieve:settings</code>.`}>
      <div class="panel">
        <${Field} name="Recall on the first prompt"
          text="Adds the passages that match a session's first prompt, and the first after each compaction.">
          <${Switch} label="Recall on the first prompt" disabled=${!memory} ...${bound("recall_on_first_prompt")} />
        <//>
        <${Field} name="Journal" text="Sessions from now on go into the day's journal page. ${writer}">
          <${Switch} label="Journal" disabled=${!memory} ...${bound("journal")} />
        <//>
      </div>
    <//>
    <${Excluded} />`;
}
