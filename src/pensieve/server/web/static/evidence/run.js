// One run: its attempts, what each lacks, and its records in order.
import { html, useState } from "../vendor/ui.js";
import { counted, moment } from "../lib/format.js";
import { useKeys } from "../lib/keys.js";
import { isTeam } from "../lib/live.js";
import { addressOf, go, parameter, sessionAddress } from "../lib/router.js";
import { Button } from "../ui/controls.js";
import { Loaded, Notice } from "../ui/states.js";
import { Badge, commitAddress, Facts, Line, RecordLine, runAddress, useLogged, Verify } from "./parts.js";
import { authorityOf, commitStatusOf, harnessName, short, statusOf, visible } from "./words.js";

const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });

export function Run({ name }) {
  const run = useLogged("/runs/summary", { run: name });
  const back = addressOf("/evidence/runs");
  useKeys({ Escape: () => go(back) });
  return html`<div class="scroller"><div class="column evidence-run">
    <div class="row">
      <${Button} icon="ArrowLeft" kind="quiet" label="All runs" href=${back} />
      <h2 class="grow">${visible(name)}</h2>
    </div>
    <${Loaded} from=${run}>${({ attempts, is_held }) => {
      const attempt = attempts.find((each) => String(each.attempt) === parameter("attempt")) ?? attempts.at(-1);
      return html`${attempts.length > 1 && html`<nav class="facts" aria-label="Attempts">${attempts.map((each) => {
          const [status, tone] = statusOf(each.status, each.provenance === "observed");
          return html`<a class="chip" href=${runAddress(name, each.attempt)} aria-current=${each === attempt ? "page" : null}>
            Attempt ${each.attempt} <span class="tone-${tone}">${status}</span></a>`;
        })}</nav>`}
        <${Attempt} key=${attempt.attempt} run=${name} attempt=${attempt} isHeld=${is_held} />`;
    }}<//>
  </div></div>`;
}

function gapsOf({ status, gaps, holes, classes }) {
  const said = gaps.map((each) => `${each.missing}: ${each.reason}`);
  const isDeclared = (kind) => gaps.some((each) => each.missing === kind);
  if (holes) said.push(`${counted(holes, "record")} never arrived, and nothing says why.`);
  for (const [kind, state] of Object.entries(classes))
    if (state === "absent" && status !== "open" && !isDeclared(kind)) said.push(`${kind}: It was required, and there is no record of it.`);
  return said.length || status !== "failed-evidence" ? said : ["The collector did not seal this attempt."];
}

function authority({ provenance, install_scope: scope }) {
  if (provenance !== "observed") return "Copied from a transcript afterwards. Nobody saw it happen, so it covers no commit.";
  if (scope === "managed") return "Installed for the whole machine, by whoever manages it";
  return scope && `Installed at ${scope} scope, where the session could have avoided it`;
}

function Attempt({ run, attempt, isHeld }) {
  const { status, environment, commits, session } = attempt;
  const gaps = gapsOf(attempt);
  const classes = Object.entries(attempt.classes).map(([kind, state]) =>
    html`<${Badge} of=${state === "present" ? [kind, "dim"] : [`${kind}: absent`, status === "open" ? "warn" : "bad"]} />`);
  return html`<div class="stack">
      <div class="facts">
        <${Badge} of=${statusOf(status, attempt.provenance === "observed")} />
        ${attempt.kind === "session" && html`<${Badge} of=${authorityOf(attempt)} />`}
        ${isHeld && html`<${Badge} of=${["On hold", "dim", "Lock"]} />`}
      </div>
      ${status === "open" && html`<${Notice} tone="warn" icon="CircleDashed"
        text="It has no closing record. It may still be running, or the rest may never have arrived." />`}
      ${gaps.length > 0 && html`<section class="section" aria-label="Gaps">
        ${gaps.map((each) => html`<${Notice} tone="bad" icon="TriangleAlert"><strong>Gap.</strong> ${visible(each)}<//>`)}
      </section>`}
      <${Facts} of=${[
        ["Agent", [harnessName(attempt.harness), attempt.version].filter(Boolean).join(" ")],
        ["Collector", authority(attempt)],
        ["Identity", attempt.identity],
        ["Repository", attempt.repository],
        ["Ran on", `${environment.name} (${environment.kind})`],
        ["Time", `${moment(attempt.started)} to ${moment(attempt.last)}`],
        ["Outcome", attempt.outcome],
        ["Session", session && (isTeam ? session : html`<a href=${sessionAddress(session)}>${visible(session)}</a>`)],
        ["Captured", html`<span class="facts">${classes}</span>`],
      ]} />
    </div>
    ${commits.length > 0 && html`<section class="section"><h3>Commits</h3><div class="panel">
      ${commits.map((each) => html`<${Line} href=${commitAddress(each.sha)} icon="GitCommitHorizontal" title=${short(each.sha)}
        text=${each.relation} tags=${[commitStatusOf(each, attempt)]} />`)}
    </div></section>`}
    <${Verify} subject="run/${run}" />
    <section class="section"><h3>Timeline <span class="count dim">${counted(attempt.records, "record")}</span></h3>
      <div class="panel"><${Timeline} run=${run} attempt=${attempt.attempt} /></div>
    </section>`;
}

/** A page of records, and then the next when asked. `from` is the number that its first should have. */
function Timeline({ run, attempt, cursor, from = 0 }) {
  const page = useLogged("/runs/timeline", { run, attempt, cursor });
  const [hasNext, setNext] = useState(false);
  return html`<${Loaded} from=${page}>${({ items, cursor: next }) => {
    let due = from;
    const lines = items.map((event) => {
      const sequence = event.record?.sequence ?? due;
      const missing = sequence - due;
      due = sequence + 1;
      const at = event.record?.created_at;
      const end = html`<time datetime=${at} title=${at}>#${sequence}${at && ` · ${clock.format(new Date(at))}`}</time>`;
      return html`${missing > 0 && html`<${Notice} tone="bad" icon="TriangleAlert" text="${counted(missing, "record")} missing here." />`}
        <${RecordLine} key=${event.digest} event=${event} end=${end} />`;
    });
    return html`${lines}${next && (hasNext ? html`<${Timeline} run=${run} attempt=${attempt} cursor=${next} from=${due} />`
      : html`<div class="list-end"><${Button} onClick=${() => setNext(true)}>Show later records<//></div>`)}`;
  }}<//>`;
}
