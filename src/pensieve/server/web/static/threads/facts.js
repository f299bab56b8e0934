// Where a thread's work is, as small tags.
import { html } from "../vendor/ui.js";
import { homePath, number, spaced } from "../lib/format.js";
import { Tag } from "../ui/controls.js";
import { Icon } from "../ui/icon.js";
import { Marked, Outside } from "../ui/text.js";
import { STATES } from "./states.js";

const PULLS = {
  open: ["GitPullRequest", "good"],
  draft: ["GitPullRequestDraft", "dim"],
  merged: ["GitMerge", "complete"],
  closed: ["GitPullRequestClosed", "bad"],
  unknown: ["GitPullRequest", "dim"],
};
const TONES = { passing: "good", approved: "good", failing: "bad", changes_requested: "bad", pending: "warn" };
const BRANCH_ENDS = { landed: "landed", given_up: "given up", deleted: "deleted" };
const CONTRADICTIONS = {
  done_but_unpushed: "done, but not pushed",
  merged_but_left_behind: "commits left behind",
  edited_after_tests: "edited after tests",
};

export const StateIcon = ({ state }) => html`<${Icon} name=${STATES[state].icon} tone=${state} />`;

export function Branch({ branch: { name, status, ahead, behind, unpushed } }) {
  const isApart = status === "unmerged";
  return html`<span class="fact" title=${isApart ? `${ahead} ahead of the default branch, ${behind} behind` : null}>
    <${Icon} name="GitBranch" /><span class="cut"><${Marked} text=${name} /></span>
    ${isApart && ahead > 0 && html`<span class="count">↑${number(ahead)}</span>`}
    ${isApart && behind > 0 && html`<span class="count">↓${number(behind)}</span>`}
    ${BRANCH_ENDS[status] && html`<span>· ${BRANCH_ENDS[status]}</span>`}
    ${isApart && unpushed > 0 && html`<span>· ${number(unpushed)} not pushed</span>`}
  </span>`;
}

export function Pull({ pull, hasTitle }) {
  const state = pull.draft && pull.state === "open" ? "draft" : pull.state;
  const [icon, tone] = PULLS[state];
  const said = (word) => pull.state === "open" && !["none", "unknown"].includes(word);
  return html`<${Outside} href=${pull.url} class="tag" title=${pull.title}>
    <${Icon} name=${icon} tone=${tone} /><span class="cut">#${pull.number}${hasTitle && ` ${pull.title}`}</span>
    ${state !== "open" && html`<span>${state === "unknown" ? "state unknown" : state}</span>`}
    ${said(pull.checks) && html`·<span class="tone-${TONES[pull.checks]}">checks ${pull.checks}</span>`}
    ${said(pull.review) && html`·<span class="tone-${TONES[pull.review] ?? "dim"}">${spaced(pull.review)}</span>`}
  <//>`;
}

export const Ticket = ({ ticket, hasTitle }) => html`<${Outside} href=${ticket.url} class="tag" title=${ticket.title}>
  <${Icon} name="Ticket" /><span class="cut"><${Marked}
    text=${ticket.key} />${hasTitle && ` ${ticket.title ?? ""}`}</span>
  ${ticket.status !== "unknown" && html`<span>${[ticket.status, ticket.assignee].filter(Boolean).join(" · ")}</span>`}
<//>`;

export const Uncommitted = ({ count }) =>
  count > 0 && html`<${Tag} icon="FilePen" tone="warn">${number(count)} uncommitted<//>`;

const Contradictions = ({ found = [] }) =>
  found.map(([kind, text]) => html`<${Tag} icon="TriangleAlert" tone="bad" title=${text}>${CONTRADICTIONS[kind]}<//>`);

export const Project = ({ name, path }) =>
  name &&
  html`<span class="fact" title=${path && homePath(path)}>
  <${Icon} name="Folder" /><span class="cut"><${Marked} text=${name} /></span>
</span>`;

/**
 * Inside a cluster, the head has already named the repo, the branch, and what `holder` is joined to.
 * A single line lays them out from the right, the most pressing first.
 */
export function Facts({ row, holder, isLine }) {
  const branches = row.branches.length || !row.branch ? row.branches : [{ name: row.branch }];
  const folders = row.folders.filter((each) => !row.seat || each.branch !== row.seat.branch);
  const pulls = row.pulls.filter((pull) => !holder?.pulls.some((each) => each.url === pull.url));
  const tickets = row.tickets.filter((ticket) => !holder?.tickets.some((each) => each.key === ticket.key));
  const project = !row.seat && html`<${Project} name=${row.project} path=${row.folders[0]?.path} />`;
  const named = branches
    .filter((each) => each.name !== row.seat?.branch)
    .map(
      (branch) => html`<${Branch}
    branch=${branch} />`,
    );
  const places = row.folders
    .filter((each) => (each.is_worktree && !isLine) || !each.exists)
    .map(
      (each) => html`
    <${Tag} title=${homePath(each.path)}
      tone=${each.exists ? null : "bad"}>${each.exists ? "worktree" : "folder gone"}<//>`,
    );
  const open = html`<${Uncommitted} count=${folders.reduce((sum, each) => sum + each.uncommitted_count, 0)} />
    <${Contradictions} found=${row.contradictions} />
    <${Joined} pulls=${pulls} tickets=${tickets} />`;
  return isLine ? [project, open, places, named] : [project, named, places, open];
}

export const Joined = ({ pulls, tickets }) => html`
  ${pulls.map((pull) => html`<${Pull} pull=${pull} />`)}${tickets.map((ticket) => html`<${Ticket}
    ticket=${ticket} />`)}`;
