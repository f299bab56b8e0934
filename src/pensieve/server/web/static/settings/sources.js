// What is read: each source with its switch, its size, its progress and what was skipped.
import { html, useState } from "../vendor/ui.js";
import { Connections } from "../connections/list.js";
import { post } from "../lib/api.js";
import { counted, homePath, number, sized, spaced } from "../lib/format.js";
import { isDeveloper, settings } from "../lib/live.js";
import { useResource } from "../lib/resource.js";
import { MapSwitch, useOffMap } from "../map/switch.js";
import { Work } from "../ui/activity.js";
import { Entry, Switch, Tag } from "../ui/controls.js";
import { Icon } from "../ui/icon.js";
import { Field, Section } from "../ui/page.js";
import { Loaded, Meter, Notice } from "../ui/states.js";
import { Lengths } from "./lengths.js";

const REASONS = {
  secret: "Look like secrets",
  excluded: "Excluded by your settings",
  link: "Symbolic links",
  special: "Not ordinary files",
  odd_name: "Unprintable names",
  unreadable: "Cannot be read",
  vanished: "Vanished while being read",
  binary: "Not text: found by name",
  huge: "Too large: found by name",
  minified: "Minified: found by name",
  name_only: "Found by name only",
  failed: "Reading crashed or passed a limit: found by name",
  encrypted: "Encrypted: found by name",
  damaged: "Damaged: found by name",
  no_text: "Scanned or empty: found by name",
  waiting: "Waiting to be read",
};
const EXAMPLES = 8;
const STATE_TAGS = {
  skipped: ["warn", "not syncing"],
  too_large: ["warn", "too large to index unasked"],
  missing: ["bad", "missing"],
  failed: ["bad", "failed"],
};

export const useInventory = () => useResource("/inventory", {}, ["sources", "sessions", "settings"]);

const sum = (counts) => Object.values(counts).reduce((total, count) => total + count, 0);

export function Sources() {
  const inventory = useInventory();
  const offMap = useOffMap();
  const roots = settings.value.sweep_roots.join(", ");
  const change = (source, on) => post("/source/switch", { source, on }).then(inventory.reload);
  return html`<${Loaded}
    from=${inventory}>${({ agents, sources, source_bytes: sizes, discovers, stored_bytes: stored }) => {
    const rows = (kind) => sources.filter((each) => each.kind === kind).sort((a, b) => a.path.localeCompare(b.path))
      .map((each) => html`<${Source} key=${each.id} source=${each} bytes=${sizes[each.id]} offMap=${offMap}
        onChange=${(on) => change(each.id, on)} />`);
    const [repos, folders] = [rows("repo"), rows("folder")];
    return html`
      <div class="work"><${Work} /></div>
      <${Section} title="Agent sessions"
        text="Switching one off takes it out of search and threads. Its archive stays.">
        ${!settings.value.mode && html`<${Notice}>No session is read until <a href="/setup">setup</a> is done.<//>`}
        <div class="panel">
          ${agents.map((each) => html`<${Agent} key=${each.id} agent=${each} offMap=${offMap}
            onChange=${(on) => change(each.id, on)} />`)}
          ${!agents.length && html`<${Field} name="No agent has left sessions here"
            text="If yours are in an unusual place, add that folder below." />`}
        </div>
      <//>
      <${Section} title="Repositories" text="Switching one off takes it out of the index. Nothing on disk changes.">
        <div class="panel">
          ${(isDeveloper.value || roots) && html`<${Field} name="Index new repos by themselves"
            text=${roots ? `Those found under ${roots}.` : "Those that your agents work in, and those found under your home folder."}>
            <${Switch} label="Index new repos by themselves" on=${discovers}
              onChange=${(on) => change("repos/discover", on)} />
          <//>`}
          ${repos}
          ${!repos.length && html`<${Field} name="No repo is indexed"
            text="Threads need no index. Add a repo below to search its code." />`}
        </div>
      <//>
      ${folders.length > 0 && html`<${Section} title="Folders"><div class="panel">${folders}</div><//>`}
      <${Section} title="Add a source" text="A repo, a folder of documents or of repos, or a folder of agent sessions.">
        <${Entry} label="The path to add" placeholder="~/code/app" action="Add"
          onSubmit=${(path) => change(path, true)} />
      <//>
      <${Connections} />
      ${sources.length > 0 && html`<${Lengths} lengths=${inventory.data.document_lengths} />`}
      <p class="dim">Pensieve's index and archive take up ${sized(stored)}.</p>`;
  }}<//>`;
}

function Disclosure({ summary, children }) {
  const [isOpen, setOpen] = useState(false);
  return html`<details onToggle=${(event) => setOpen(event.target.open)}>
    <summary><${Icon} name="ChevronRight" />${summary}</summary>${isOpen && children}
  </details>`;
}

function Agent({ agent, offMap, onChange }) {
  const unknown = sum(agent.unknown_records);
  const skips = [
    agent.malformed_lines && counted(agent.malformed_lines, "damaged line"),
    unknown && `${counted(unknown, "record")} of unknown types (${Object.keys(agent.unknown_records).join(", ")})`,
    agent.own_runs && `${counted(agent.own_runs, "run")} of Pensieve's own`,
    agent.forgotten && `${counted(agent.forgotten, "session")} that you had forgotten`,
    ...Object.entries(agent.unreadable_files).map(([path, reason]) => `${homePath(path)}: ${reason}`),
  ].filter(Boolean);
  const total = agent.malformed_lines + unknown + agent.own_runs + agent.forgotten + agent.unreadable;
  const kept = [
    agent.archived && `${number(agent.archived)} kept after deletion`,
    agent.masked && `secrets masked in ${counted(agent.masked, "text")}`,
  ];
  const text = html`${[agent.folders.map(homePath).join(", "), ...kept].filter(Boolean).join(" · ")}
    ${total > 0 && html`<${Disclosure} summary="${number(total)} skipped"><ul
      class="skips">${skips.map((each) => html`<li>${each}</li>`)}</ul><//>`}`;
  return html`<${Field} name=${agent.name} text=${text}>
    ${agent.state === "on" && html`<span
      class="dim count">${counted(agent.sessions, "session")} · ${sized(agent.archived_bytes)}</span>`}
    <${MapSwitch} source=${agent.id} name=${agent.name} on=${!offMap.includes(agent.id)} disabled=${agent.state !== "on"} />
    <${Switch} label=${agent.name} on=${agent.state === "on"} disabled=${!settings.value.mode} onChange=${onChange} />
  <//>`;
}

function Source({ source, bytes, offMap, onChange }) {
  const [tone, state] = STATE_TAGS[source.state] ?? [];
  const isOn = ["on", "failed", "missing"].includes(source.state);
  const skipped = sum(source.skipped);
  const name = html`${source.name} ${source.base && html`<${Tag}
    title="Only what differs from the main checkout is indexed">${source.origin === "worktree" ? "worktree" : "clone"}
    <//>`}
    ${state && html`<${Tag} tone=${tone}>${state}<//>`}`;
  const text = html`${homePath(source.path)}
    ${source.truncated > 0 && ` · ${counted(source.truncated, "document")} cut short`}
    ${source.problem && html`<p class="tone-bad">${source.problem}</p>`}
    ${source.indexing?.total > 0 && html`<${Meter} label="Syncing" of=${source.indexing} />`}
    ${skipped > 0 && html`<${Disclosure} summary="${number(skipped)} skipped"><${Skipped} source=${source} /><//>`}`;
  return html`<${Field} name=${name} text=${text}>
    ${source.files > 0 && html`<span class="dim count">${counted(source.files, "file")} · ${sized(bytes ?? 0)}</span>`}
    <${MapSwitch} source=${source.id} name=${source.name} on=${!offMap.includes(source.id)} disabled=${!isOn} />
    <${Switch} label=${homePath(source.path)} on=${isOn} onChange=${onChange} />
  <//>`;
}

function Skipped({ source }) {
  const examples = useResource("/source", { path: source.path }, ["sources"]).data?.skipped_paths ?? {};
  return html`<ul class="skips">${Object.entries(source.skipped).map(([reason, count]) => html`<li>
    <strong>${REASONS[reason] ?? spaced(reason)} (${number(count)})</strong>
    ${examples[reason]?.slice(0, EXAMPLES).map((path) => html`<div class="mono cut" title=${path}>${path}</div>`)}
    ${count > EXAMPLES && html`<div>and ${number(count - EXAMPLES)} more</div>`}
  </li>`)}</ul>`;
}
