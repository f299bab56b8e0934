// Everything about one thread, in a sheet beside the list.
import { html, useEffect, useRef } from "../vendor/ui.js";
import { withQuery } from "../lib/api.js";
import { agentName, homePath, moment, number } from "../lib/format.js";
import { useKeys } from "../lib/keys.js";
import { useResource } from "../lib/resource.js";
import { addressWith, openOverlay, sessionAddress } from "../lib/router.js";
import { iconOf } from "../search/kinds.js";
import { Outcome } from "../sessions/outcome.js";
import { Button, Tag } from "../ui/controls.js";
import { Dialog } from "../ui/dialog.js";
import { Icon } from "../ui/icon.js";
import { Markdown } from "../ui/markdown.js";
import { Loaded, Notice } from "../ui/states.js";
import { Outside, Time } from "../ui/text.js";
import { rowOf } from "./board.js";
import { actionsOf, keysOf, ThreadButtons } from "./card.js";
import { Changes, Clashes } from "./changes.js";
import { Branch, Pull, StateIcon, Ticket, Uncommitted } from "./facts.js";
import { LostEdits } from "./lost.js";
import { STATES } from "./states.js";
import { Steps } from "./steps.js";

const MOST_FILES = 20;
const SEALS = {
  sealed: ["Sealed", "good"],
  incomplete: ["Records missing", "bad"],
  "failed-evidence": ["Failed evidence", "bad"],
  derived: ["Derived, not checked here", "dim"],
  imported: ["Only imported", "warn"],
  none: ["No evidence", "warn"],
  unknown: ["Unknown", "warn"],
};

const Part = ({ title, children }) => html`<section class="part"><h3>${title}</h3>${children}</section>`;

export function Details({ id, onClose, onStep }) {
  const known = rowOf(id);
  // Asked again only when this thread changes: each request makes the daemon look at git.
  const resource = useResource("/thread", { id, scope: "all", wait: 0, as_of: known?.mark });
  const thread = resource.data ?? (resource.error ? null : resource.earlier);
  const row = known ?? (thread && rowOf(thread.id));
  const actions = row ? actionsOf({ row }) : {};
  const body = useRef();
  useEffect(() => void (body.current.parentElement.scrollTop = 0), [id]);
  useKeys(
    { ...keysOf(actions), Enter: null, j: () => onStep("after"), k: () => onStep("before") },
    body,
  );
  return html`<${Dialog} kind="sheet" title=${row?.title ?? thread?.title ?? "Thread"} onClose=${onClose}>
    <div class="stack details" ref=${body}>
      <${Loaded} from=${{ ...resource, data: thread }}>${() => html`
        <div class="row wraps">
          <${Button} label="${STATES[thread.state.value].name}: change the state" hint="T"
            onClick=${() => openOverlay("set", thread.id)}>
            <${StateIcon} state=${thread.state.value} />${STATES[thread.state.value].name}
          <//>
          ${thread.outcome !== "in_progress" && html`<${Outcome} of=${thread} />`}
          <span class="dim">${thread.agent && `${agentName(thread.agent)} · `}<${Time}
            at=${thread.last_activity} /></span>
          ${actions.h && html`<${Button} kind="quiet" icon="ArrowRight" hint="H" onClick=${actions.h}>Hand off<//>`}
        </div>
        <p class="dim">${thread.state.why}</p>
        ${thread.outcome === "reverted" && html`<p class="tone-bad">${thread.outcome_reason}</p>`}
        ${row && html`<${ThreadButtons} row=${row} hasDetails=${false} />`}
        ${thread.contradictions?.map((each) => html`<${Notice} tone="bad" icon="TriangleAlert">${each.text}<//>`)}
        ${thread.core?.question && html`<${Notice} tone="warn" icon="CircleQuestionMark"
          text=${thread.core.question} />`}
        ${thread.clashes && html`<${Clashes} clashes=${thread.clashes} />`}
        <${Parts} thread=${thread} mark=${known?.mark} />`}
      <//>
    </div>
  <//>`;
}

function Parts({ thread, mark }) {
  const notes = [...(thread.since_last_session ?? []), ...(thread.outdated ?? [])];
  const [session] = thread.sessions;
  return html`
    ${thread.steps.length > 0 && thread.state.value !== "complete" && html`<${Part} title="Steps left"><${Steps}
      steps=${thread.steps} /><//>`}
    ${session && thread.files && html`<${LostEdits} key=${session} session=${session} mark=${mark} />`}
    ${thread.last_words && html`<${Part} title=${session ? "Conversation snippet" : "The ticket"}>
      <blockquote class="snippet"><${Markdown} text=${thread.last_words} /></blockquote>
      ${session && html`<a href="${sessionAddress(session)}#end">Read the whole session</a>`}
    <//>`}
    ${thread.related && html`<${Part} title="Related sessions"><ul class="lines">
      ${thread.related.map((each) => html`<li>
        <a class="cut grow" href=${addressWith({ thread: each.thread })}>${each.title}</a>
        <${Tag}>${each.why}<//><${Time} at=${each.last_session} />
      </li>`)}
    </ul><//>`}
    <${Sources} thread=${thread} />
    <${Changes} thread=${thread} mark=${mark} />
    ${thread.coverage && html`<${Coverage} ...${thread.coverage} />`}
    <${Mentions} thread=${thread} />
    ${notes.length > 0 && html`<${Part} title="Worth knowing"><ul
      class="lines">${notes.map((each) => html`<li>${each}</li>`)}</ul><//>`}
    <${Files} thread=${thread} />
    <${Activity} thread=${thread} />`;
}

function Sources({ thread }) {
  const lines = [
    ...thread.pull_requests.map(
      (pull) => html`<${Pull} pull=${pull} hasTitle />
      ${pull.failing && html`<span class="dim">Failing: ${pull.failing.join(", ")}</span>`}`,
    ),
    ...(thread.ticket_details ?? []).map((ticket) => html`<${Ticket} ticket=${ticket} hasTitle />`),
    ...thread.branches.map((branch) => html`<${Branch} branch=${branch} />`),
    ...thread.folders.map(
      (folder) => html`
      <span class="fact"><${Icon} name="Folder" /><span class="cut">${homePath(folder.path)}</span></span>
      ${folder.is_worktree && html`<${Tag}>worktree<//>`}${!folder.exists && html`<${Tag} tone="bad">gone<//>`}
      <${Uncommitted} count=${folder.uncommitted_count} />
      ${folder.uncommitted.length > 0 && html`<span class="dim whole-line">${folder.uncommitted.join(", ")}</span>`}`,
    ),
  ];
  return (
    lines.length > 0 &&
    html`<${Part} title=${thread.sessions.length ? "Data sources in session" : "Data sources"}>
    <ul class="lines wraps">${lines.map((line) => html`<li>${line}</li>`)}</ul>
  <//>`
  );
}

const Coverage = ({ commits, conforming, problem }) => html`<${Part} title="Evidence">
  <ul class="lines">${commits.map(({ sha, subject, status, run, authoritative }) => html`<li>
    <${Icon} name="GitCommitHorizontal" /><code>${sha.slice(0, 7)}</code>
    ${run ? html`<a class="cut grow" href=${withQuery("/evidence/runs", { run })}>${subject ?? "Its run"}</a>`
      : html`<span class="cut grow">${subject}</span>`}
    ${status === "sealed" && !authoritative && html`<${Tag}>advisory<//>`}
    <${Tag} tone=${SEALS[status][1]}>${SEALS[status][0]}<//>
  </li>`)}</ul>
  ${!conforming && html`<p class=${problem ? "tone-bad" : "dim"}>${problem ?? "The store is a folder, and so non-conforming."}</p>`}
<//>`;

const Private = ({ item }) =>
  item.reach === "private" && html`<span title="A shared page leaves this out"><${Tag} icon="Lock">private<//></span>`;

function Mentions({ thread }) {
  const items = (thread.resources ?? []).filter((each) => each.relevance === "related");
  return (
    items.length > 0 &&
    html`<${Part} title="Where its ticket is mentioned"><ul class="lines">
    ${items.map((item) => html`<li>
      <${Icon} name=${iconOf(item)} />
      <${Outside} class="cut grow" href=${item.ref.url} title=${item.title}>${item.title}<//>
      <${Private} item=${item} /><span class="dim">${item.ref.source}</span>
    </li>`)}
  </ul><//>`
  );
}

function Files({ thread }) {
  const rank = (each) => 2 * (each.relevance !== "made") + !each.ref?.url;
  const files = (thread.resources ?? [])
    .filter((each) => ["made", "used"].includes(each.relevance))
    .sort((a, b) => rank(a) - rank(b));
  const madeAt = (file) =>
    file.relevance === "made" && thread.timeline?.findLast((each) => each.title === file.title)?.at;
  return (
    files.length > 0 &&
    html`<details class="part">
    <summary><${Icon} name="ChevronRight" /><h3>Files</h3><span class="count">${number(files.length)}</span></summary>
    <ul class="lines">
      ${files.slice(0, MOST_FILES).map((file) => html`<li>
        <${Icon} name=${file.ref?.url ? "Link" : "FileText"} />
        <${Outside} class="cut grow" href=${file.ref?.url} title=${file.ref?.url ?? file.ref?.path}>${file.title}<//>
        ${madeAt(file) && html`<span class="dim">${moment(madeAt(file))}</span>`}
        <${Private} item=${file} /><${Tag}>${file.relevance}<//>
      </li>`)}
      ${files.length > MOST_FILES && html`<li
        class="dim">${number(files.length - MOST_FILES)} more are on its page.</li>`}
    </ul>
  </details>`
  );
}

function Activity({ thread }) {
  const changes = (thread.history ?? []).map((each) => ({
    at: each.at,
    state: each.state,
    title: `${STATES[each.state].name}${each.by === "auto" ? "" : ", set by hand"}`,
  }));
  const moments = [...(thread.timeline ?? []), ...changes].sort((a, b) => (b.at ?? "").localeCompare(a.at ?? ""));
  const icon = (each) =>
    ({ git: "GitCommitHorizontal", github: "GitPullRequest", [thread.agent]: "MessageSquare" })[each.source] ?? "Link";
  return (
    moments.length > 0 &&
    html`<${Part} title="Activity"><ul class="lines">
    ${moments.map((each) => html`<li>
      ${each.state ? html`<${StateIcon} state=${each.state} />` : html`<${Icon} name=${icon(each)} />`}
      <span class="cut grow" title=${each.title}>${each.title}</span><${Time} at=${each.at} />
    </li>`)}
  </ul><//>`
  );
}
