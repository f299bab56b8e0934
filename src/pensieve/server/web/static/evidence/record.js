// One record in a sheet: what it says, its payload, and the sink's statement that it is stored.
import { html, useRef } from "../vendor/ui.js";
import { moment, number } from "../lib/format.js";
import { useKeys } from "../lib/keys.js";
import { parameter, setParameters } from "../lib/router.js";
import { Code } from "../ui/code.js";
import { CopyButton } from "../ui/controls.js";
import { Dialog } from "../ui/dialog.js";
import { Icon } from "../ui/icon.js";
import { Loaded, Notice } from "../ui/states.js";
import { Lock, Payload } from "./payload.js";
import { Badge, commitAddress, Facts, recordAddress, runAddress, useLogged, Verify } from "./parts.js";
import { attributionOf, IMPORTED, LOST, short, summaryOf, visible, worded } from "./words.js";

const MOST_COMMITS = 500;

/** The neighbour of this record among the lines behind the sheet. */
function step(by) {
  const digests = [...document.querySelectorAll("main [data-stop]")].map((each) => new URL(each.href).searchParams.get("record"));
  const at = digests.indexOf(parameter("record"));
  if (at >= 0 && digests[at + by]) setParameters({ record: digests[at + by] });
}

export function RecordSheet({ digest, onClose }) {
  const event = useLogged(`/records/${encodeURIComponent(digest)}`);
  const body = useRef();
  useKeys({ j: () => step(1), k: () => step(-1) }, body);
  return html`<${Dialog} kind="sheet" title=${worded(event.data?.record?.kind ?? "record")} onClose=${onClose}>
    <div class="stack evidence-record" ref=${body}>
      <${Loaded} from=${event}>${(data) => html`
        ${data.record ? html`<${Said} key=${digest} event=${data} />` : html`<${Notice} tone="bad" icon=${LOST.icon} text="${LOST.title}." />`}
        <${Statement} event=${data} />`}<//>
    </div>
  <//>`;
}

const Folded = ({ title, text }) => html`<details class="part">
  <summary><${Icon} name="ChevronRight" /><h3>${title}</h3></summary>
  <${Code} text=${visible(text)} language="json" />
</details>`;

function Said({ event }) {
  const { record } = event;
  const { title, text, tags } = summaryOf(event);
  const { body, kind } = record;
  const gaps = ["session", "commit-evidence"].includes(kind) ? (body.gaps ?? []) : [];
  return html`<div class="section">
      ${title !== worded(kind) && html`<p class="evidence-said">${visible(title)}</p>`}
      <div class="facts">${[!record.observed && IMPORTED, ...tags].filter(Boolean).map((each) => html`<${Badge} of=${each} />`)}
        ${text && html`<span class="dim">${visible(text)}</span>`}</div>
      ${gaps.map((each) => html`<${Notice} tone="bad" icon="TriangleAlert"><strong>Gap.</strong> ${visible(`${each.missing}: ${each.reason}`)}<//>`)}
    </div>
    <${Commits} record=${record} />
    ${record.payload && html`<${Payload} of=${record.payload} />`}
    ${kind === "release-bundle" && html`<${Verify} subject="release/${body.tag}" needsClone />`}
    <section class="section"><h3>Record</h3>
      <${Facts} of=${[
        ["Run", html`<a href=${runAddress(record.run, record.attempt)}>${visible(record.run)}</a>`],
        ["Place", `Attempt ${record.attempt}, record ${record.sequence}`],
        ["Made", `${moment(record.created_at)}, by ${record.identity}`],
        ["Repository", record.repository],
        ["Redacted by", record.redactions.join(", ")],
        ["Corrects", record.supersedes && html`<a class="mono" href=${recordAddress(record.supersedes)}>${record.supersedes}</a>`],
        ["Payload", !record.payload && "It has none"],
        ["Digest", html`<code>${event.digest}</code>`],
      ]} />
      <${Folded} title="All its fields" text=${JSON.stringify(record, null, 2)} />
    </section>`;
}

function commitsOf({ kind, body }) {
  if (kind === "landing") return body.commits;
  if (["finding", "break-glass"].includes(kind)) return (body.commits ?? []).map((sha) => ({ sha }));
  return ["commit-evidence", "derivation"].includes(kind) && body.commit ? [{ sha: body.commit.sha }] : [];
}

function Commits({ record }) {
  const commits = commitsOf(record);
  return commits.length > 0 && html`<section class="section"><h3>Commits</h3><ul class="lines wraps">
    ${commits.slice(0, MOST_COMMITS).map((each) => html`<li>
      <a class="mono" href=${commitAddress(each.sha)}>${short(each.sha)}</a>
      ${each.attribution && html`<${Badge} of=${attributionOf(each)} />`}
      ${each.rule && html`<span class="dim">${visible(each.rule)}</span>`}
      ${each.relation && html`<span class="dim">${each.relation.replaceAll("-", " ")} ${each.sources?.slice(0, 5).map((sha) =>
        html`<a class="mono" href=${commitAddress(sha)}>${short(sha)}</a> `)}</span>`}
      ${each.tree_delta?.length > 0 && html`<span class="tone-warn">Differs in ${visible(each.tree_delta.join(", "))}</span>`}
    </li>`)}
    ${commits.length > MOST_COMMITS && html`<li class="dim">${number(commits.length - MOST_COMMITS)} more are among its fields.</li>`}
  </ul></section>`;
}

const Statement = ({ event: { storage, statement, position } }) => html`<section class="section">
  <div class="row"><h3 class="grow">Statement</h3><${CopyButton} text=${statement} kind="quiet">Copy the envelope<//></div>
  <${Facts} of=${[
    ["Store", html`<${Badge} of=${storage.conforming ? ["Conforming", "dim", "Lock"] : ["Non-conforming", "warn"]} />`],
    ["Lock, as stored", html`<${Lock} until=${storage.record.locked_until} />`],
    ["Signed by", storage.key_id ? html`<code>${storage.key_id}</code>` : "Nobody"],
    ["Received", `${moment(storage.received_at)}, from ${storage.principal}${storage.address && ` at ${storage.address}`}`],
    ["In the log", `Entry ${number(position)}`],
  ]} />
  <${Folded} title="All that it states" text=${JSON.stringify(storage, null, 2)} />
</section>`;
