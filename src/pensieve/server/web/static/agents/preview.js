// What a change would do to the agents' files, shown before it is made.
import { html } from "../vendor/ui.js";
import { post } from "../lib/api.js";
import { homePath } from "../lib/format.js";
import { about } from "../lib/live.js";
import { Diff } from "../ui/code.js";
import { Button } from "../ui/controls.js";
import { Dialog } from "../ui/dialog.js";
import { Notice } from "../ui/states.js";
import { toast } from "../ui/toast.js";

const HEADS = /^--- .*\n\+\+\+ .*\n(?=@@|--- |$)/m;

const each = ({ results }, field) => [...new Set(results.flatMap((result) => result[field]))];

/** A result's diff has one pair of heads for each of its files. */
const editsOf = ({ results }) =>
  results.flatMap(({ diff, files }) => {
    const hunks = diff.split(HEADS).slice(1);
    return files.map((file, index) => ({ file, hunks: (hunks[index] ?? "").replace(/\n$/, "") }));
  });

export async function previewOf({ names, remove, ...words }) {
  return { names, remove, ...words, report: await post("/addons", { names, remove, dry_run: true }) };
}

export function Preview({ of: { names, remove, verb, what, report }, onChanged, onClose }) {
  const edits = editsOf(report);
  async function apply() {
    const done = await post("/addons", { names, remove });
    await onChanged();
    onClose();
    const problems = each(done, "problems");
    if (problems.length) toast(problems.join(" "), { tone: "bad" });
    else toast("Done. Agents that are open see this once restarted.");
  }
  const footer = html`<${Button} onClick=${onClose}>Cancel<//><${Button} kind=${remove ? "danger" : "primary"}
    disabled=${about.value.sample || !edits.length} onClick=${apply}>${verb}<//>`;
  return html`<${Dialog} kind="box preview-of-files" title="${verb} ${what}?" onClose=${onClose} footer=${footer}>
    <div class="stack">
      ${each(report, "problems").map((text) => html`<${Notice} tone="bad" icon="CircleAlert" text=${text} />`)}
      ${each(report, "notes").map((text) => html`<${Notice} text=${text} />`)}
      <p class="dim">${edits.length ? "Only these lines change. Your own values are shown as …" : "Nothing would change."}</p>
      ${edits.map(({ file, hunks }) => html`<div class="edit"><code>${homePath(file)}</code><${Diff} text=${hunks} /></div>`)}
    </div>
  <//>`;
}
