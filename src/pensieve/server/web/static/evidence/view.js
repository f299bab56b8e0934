// The Evidence tab's frame. It only reads, and says on every page what the store can promise.
import { html } from "../vendor/ui.js";
import { usePoll } from "../lib/poll.js";
import { useResource } from "../lib/resource.js";
import { closeOverlay, parameter, place } from "../lib/router.js";
import { Button } from "../ui/controls.js";
import { Page } from "../ui/page.js";
import { Empty, Loaded, Notice } from "../ui/states.js";
import { Commits } from "./commits.js";
import { Custody, Findings, Landings, Releases } from "./ledgers.js";
import { Sink, useStops } from "./parts.js";
import { RecordSheet } from "./record.js";
import { Run } from "./run.js";
import { Runs } from "./runs.js";

const PAGES = [
  { id: "runs", name: "Runs", view: Runs },
  { id: "commits", name: "Commits", view: Commits },
  { id: "landings", name: "Landings", view: Landings },
  { id: "findings", name: "Findings", view: Findings },
  { id: "releases", name: "Releases", view: Releases },
  { id: "custody", name: "Custody", view: Custody },
];
const VIEW_ONLY = "This page is a view of the record, and `pensieve verify` is the proof.";

const Guarantee = ({ sink }) => html`<div class="banners">${sink.conforming
  ? html`<${Notice} icon="Lock" text="The store is conforming: signed, and under Object Lock. ${VIEW_ONLY}" />`
  : html`<${Notice} tone="warn" icon="TriangleAlert"
      text="Non-conforming: this store is a folder, so nothing in it is locked or signed. ${VIEW_ONLY}" />`}
</div>`;

export function Evidence() {
  const page = PAGES.find((each) => each.id === (place.value.path[1] ?? PAGES[0].id));
  const [run, record] = [page === PAGES[0] && parameter("run"), parameter("record")];
  const sink = useResource("/evidence/sink");
  usePoll(sink.reload);
  useStops();
  const bar = html`<nav class="chips" aria-label="Evidence">
    ${PAGES.map((each) => html`<a class="chip" href="/evidence/${each.id}"
      aria-current=${each === page ? "page" : null}>${each.name}</a>`)}
  </nav>`;
  const nowhere = html`<${Empty} icon="CircleQuestionMark" title="There is no such page"><${Button}
    href="/evidence">Go to the runs<//><//>`;
  return html`<${Page} title="Evidence" name=${run || page?.name} bar=${bar}>
    <${Loaded} from=${sink}>${(data) => html`<${Sink.Provider} value=${data}>
      <${Guarantee} sink=${data} />
      ${run ? html`<${Run} key=${run} name=${run} />` : page ? html`<${page.view} key=${page.id} />` : nowhere}
      ${record && html`<${RecordSheet} digest=${record} onClose=${() => closeOverlay("record")} />`}
    <//>`}<//>
  <//>`;
}
