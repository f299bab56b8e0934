import { html, useState } from "../vendor/ui.js";
import { post, send } from "../lib/api.js";
import { draftSignal } from "../lib/draft.js";
import { counted, moment } from "../lib/format.js";
import { isConfirming } from "../lib/keys.js";
import { useResource } from "../lib/resource.js";
import { Plain } from "../ui/code.js";
import { Button, CopyButton, Segmented, Tag } from "../ui/controls.js";
import { Field, Section } from "../ui/page.js";
import { Loaded, Notice } from "../ui/states.js";
import { attempt } from "../ui/toast.js";

const draft = draftSignal("feedback", "");

export function Feedback() {
  const kept = useResource("/feedback");
  const [kind, setKind] = useState("bug");
  const text = draft.value;
  async function save() {
    await post("/feedback", { kind, text });
    draft.value = "";
    await kept.reload();
  }
  return html`
    <${Section} title="Report a bug or an idea"
      text="A report stays on this machine. You read it over before anything is posted.">
      <textarea class="input" rows="4" aria-label="Your report" value=${text}
        onInput=${(event) => (draft.value = event.target.value)}
        onKeyDown=${(event) => isConfirming(event) && attempt(save)}
        placeholder="What did you do, what happened, and what did you expect?" />
      <div class="row">
        <${Segmented} label="Kind" value=${kind} onChange=${setKind} options=${[["bug", "Bug"], ["idea", "Idea"]]} />
        <span class="grow" /><${Button} kind="primary" disabled=${!text.trim()} onClick=${save}>Save the report<//>
      </div>
    <//>
    <${Section} title="Reports"><${Loaded} from=${kept}>${({ reports, links, unreadable }) => html`
      ${unreadable > 0 && html`<${Notice} tone="warn"
        text="${counted(unreadable, "line")} of feedback.jsonl could not be read." />`}
      <div class="panel">
        ${reports.map((report) => html`<div class="field report" key=${report.id}>
          <div class="row wraps">
            <${Tag}>${report.kind}<//><span
              class="dim grow">${moment(report.time)} · by ${report.by === "user" ? "you" : `an ${report.by}`}</span>
            ${links[report.id] && html`<${Button} icon="ExternalLink" href=${links[report.id]} target="_blank"
              rel="noreferrer">Send to GitHub<//>`}
            <${CopyButton} kind="quiet" label="Copy the report" text=${report.text} />
            <${Button} kind="quiet" icon="Trash2" label="Delete the report"
              onClick=${() => send("DELETE", `/feedback/${encodeURIComponent(report.id)}`).then(kept.reload)} />
          </div>
          <div><${Plain} text=${report.text} /></div>
        </div>`)}
        ${!reports.length && html`<${Field} name="No reports" text="Those that you or your agents save are listed here." />`}
      </div>`}<//><//>`;
}
