import { html, useEffect, useState } from "../vendor/ui.js";
import { send } from "../lib/api.js";
import { counted } from "../lib/format.js";
import { isDeveloper, isMeaningOn, marks, pulse } from "../lib/live.js";
import { useInventory } from "../settings/sources.js";
import { useBoard } from "../threads/board.js";
import { USUAL_STATES } from "../threads/states.js";
import { currentStage } from "../ui/activity.js";
import { Button } from "../ui/controls.js";
import { Icon } from "../ui/icon.js";
import { Meter, Notice } from "../ui/states.js";
import { Sentence } from "../ui/text.js";
import { Step } from "./step.js";

const total = (list, name) => list?.reduce((sum, each) => sum + each[name], 0) ?? 0;

const Stage = ({ name, progress, format, isDone, outcome }) => html`<div class="field">
  <${Icon} name=${isDone ? "CircleCheck" : "LoaderCircle"} tone=${isDone ? "good" : "dim"} spins=${!isDone} />
  <div class="grow">${progress && !isDone
    ? html`<${Meter} label=${name} of=${progress} format=${format} />`
    : html`<div class="row"><strong class="grow">${name}</strong><span class="dim">${outcome}</span></div>`}</div>
</div>`;

/** Setup does not wait for this one, which can take hours. */
function MeaningStage() {
  const status = pulse.value?.meaning;
  if (status?.state === "failed")
    return html`<div class="field"><${Icon} name="TriangleAlert" tone="warn" />
      <div class="field-name"><strong>Search by meaning</strong><div class="dim">
        <${Sentence} text=${status.problem} /> Search by words works. See <a href="/settings/models">Models</a>.
      </div></div>
    </div>`;
  const stage = currentStage(status) || {};
  const isDone = status?.state === "ready";
  return html`<${Stage} name=${stage.label ?? "Search by meaning"} progress=${stage.of} format=${stage.format}
    isDone=${isDone} outcome=${isDone ? status.model : ""} />`;
}

export function Progress() {
  const [inventory, board] = [useInventory(), useBoard()];
  const [isDone, setDone] = useState(false);
  const [problem, setProblem] = useState(null);
  useEffect(() => {
    const leaving = new AbortController();
    setProblem(null);
    send("POST", "/sync", {}, leaving.signal)
      .then(() => Promise.all([inventory.reload(), board.reload()]))
      .then(
        () => setDone(true),
        (error) => leaving.signal.aborted || error.code === "offline" || setProblem(error.message),
      );
    return () => leaving.abort();
  }, [marks.connection.value]);
  const { reading, building, indexing } = pulse.value ?? {};
  const rows = board.data?.rows ?? [];
  const unfinished = rows.filter((row) => USUAL_STATES.includes(row.state)).length;
  const sessions = total(inventory.data?.agents, "sessions");
  const isEmbedding = ["downloading", "filling"].includes(pulse.value?.meaning.state);
  const ready = isEmbedding
    ? "Search works now. Search by meaning fills in behind it, so you need not wait."
    : "From here on it keeps itself current.";
  return html`<${Step} title=${isDone ? "Pensieve is ready" : "Reading your work"}
    text=${isDone ? ready : "This goes on in the background, so you need not wait."}
    actions=${html`<${Button} kind="primary" href="/threads">Open Threads<//>`}>
    ${problem && html`<${Notice} tone="bad" icon="TriangleAlert" role="alert" text=${problem} />`}
    <div class="panel" aria-busy=${String(!isDone)}>
      <${Stage} name="Sessions" progress=${reading} isDone=${isDone || (sessions > 0 && !reading)}
        outcome=${counted(sessions, "session")} />
      ${isDeveloper.value && html`<${Stage} name="Files" progress=${indexing} isDone=${isDone}
        outcome=${counted(total(inventory.data?.sources, "files"), "file")} />`}
      <${Stage} name="Threads" progress=${building} isDone=${isDone}
        outcome=${isDone ? `${counted(rows.length, "thread")}, ${unfinished} unfinished` : ""} />
      ${isMeaningOn.value && html`<${MeaningStage} />`}
    </div>
  <//>`;
}
