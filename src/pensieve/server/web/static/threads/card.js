// The lines of the list: a thread in full or on one line, and the head of a cluster.
import { html } from "../vendor/ui.js";
import { agentName, counted } from "../lib/format.js";
import { addressWith, go, openOverlay, sessionAddress } from "../lib/router.js";
import { Button, copy, CopyButton, Tag } from "../ui/controls.js";
import { Icon } from "../ui/icon.js";
import { Marked, Time } from "../ui/text.js";
import { attempt, toast } from "../ui/toast.js";
import { forkPrompt, launch, startTodo } from "./actions.js";
import { board } from "./board.js";
import { Branch, Facts, Joined, Project, StateIcon, Uncommitted } from "./facts.js";
import { canEnd, STATES } from "./states.js";

const STEPS_SHOWN = 3;

const isTodo = (row) => !row.session && row.id.startsWith("t:") && !row.branches.length;
const gistOf = (words) => words?.split(/\n\s*\n/)[0].replace(/\*\*|`|^#+ /gm, "");
const copied = (text, what) => copy(text).then(() => toast(`Copied ${what}.`));

/** What can be done to a line, by the key that does it. Buttons and keys both come from here. */
export function actionsOf({ row, seat, state }) {
  const id = row?.id ?? seat.id;
  // A branch is shipped or discarded whole, so the keys of its threads lead to its own dialogs.
  const whole = row?.seat?.id ?? id;
  const [ships, discards] = row ? [row.can_ship, row.can_discard] : [canEnd(state), canEnd(state)];
  const starts = row && isTodo(row);
  return {
    Enter: () => openOverlay(row ? "thread" : "preview", id),
    r: starts ? () => startTodo(id) : row?.resume && (() => launch(id, "resume")),
    c: row?.resume && (() => copied(row.resume, "the resume command")),
    f: !starts && (() => launch(id, "fork")),
    h: !starts && (() => openOverlay("handoff", id)),
    s: ships && !starts && (() => openOverlay("ship", whole)),
    d: discards && (() => openOverlay("discard", whole)),
    t: () => openOverlay("set", id),
    p: () => openOverlay("preview", id),
    i: () => copied(id, "the id"),
    o: row?.session && (() => go(sessionAddress(row.session))),
  };
}

/** The same as keys. One that is held down acts once. */
export const keysOf = (actions, isAllowed = () => true) =>
  Object.fromEntries(
    Object.entries(actions).map(([key, action]) => [
      key,
      action && ((event) => !event.repeat && isAllowed() && attempt(action)),
    ]),
  );

const Fork = ({ id, action, label, children }) => html`<span class="joined">
  <${Button} icon="GitFork" label=${label} hint="F" onClick=${action}>${children}<//>
  <${CopyButton} text=${() => forkPrompt(id)} label="Copy the fork prompt" />
</span>`;

const Endings = ({ actions: { s, d } }) => html`
  ${s && html`<${Button} kind="quiet" icon="Rocket" hint="S" onClick=${s}>Ship<//>`}
  ${d && html`<${Button} kind="quiet" icon="Trash2" hint="D" onClick=${d}>Discard<//>`}`;

export function ThreadButtons({ row, hasDetails = true }) {
  const actions = actionsOf({ row });
  const kind = row.seat?.holder === row.id ? `tinted tone-${row.state}` : null;
  return html`<div class="buttons">
    ${isTodo(row) && html`<${Button} icon="Play" hint="R" onClick=${actions.r}>Start session in worktree<//>`}
    ${row.resume && html`<span class="joined">
      <${Button} icon="Play" kind=${kind} hint="R" label="Resume session" onClick=${actions.r}><span>Resume<span
        class="when-wide"> session</span></span><//>
      <${CopyButton} text=${row.resume} kind=${kind} label="Copy the resume command" hint="C" />
    </span>`}
    ${actions.f && html`<${Fork} id=${row.id} action=${actions.f} label="Fork session"><span>Fork<span
      class="when-wide"> session</span></span><//>`}
    ${hasDetails && html`<${Button} kind="quiet" hint="Enter" onClick=${actions.Enter}>Details<//>`}
    ${!row.seat && html`<${Endings} actions=${actions} />`}
    <span class="trailing">
      ${row.session && html`<${Button} kind="quiet" icon="MessageSquare" label="Read the session" hint="O"
        href=${sessionAddress(row.session)} />`}
      <${CopyButton} kind="quiet" icon="Hash" text=${row.id} label="Copy the thread's id" hint="I" />
      <${Button} kind="quiet" icon="Eye" label="Preview its page" hint="P" onClick=${actions.p} />
    </span>
  </div>`;
}

function Share({ row: { id, seat }, holder }) {
  const share = `${Math.round(seat.share * 100)}% of the branch's lines`;
  if (seat.holder === id) return html`<${Tag} tone="accent">holds the branch · ${share}<//>`;
  return html`<span class="fact">${share} ·
    <a class="cut" href=${addressWith({ thread: seat.holder })}>held by ${holder?.title ?? seat.holder}</a>
  </span>`;
}

function Outlook({ row }) {
  const steps = row.steps.filter(([, , action]) => action !== "answer");
  if (row.state === "complete" || !(steps.length || row.question)) {
    return html`<p class="card-words cut"><${Marked}
      text=${(row.state !== "complete" && gistOf(row.words)) || row.why} /></p>`;
  }
  return html`
    ${row.question && html`<p class="card-question">
      <${Icon} name="CircleQuestionMark" tone="warn" /><span class="cut" title=${row.question}><${Marked}
        text=${row.question} /></span>
    </p>`}
    ${steps.length > 0 && html`<ol class="card-steps" aria-label="Steps left">
      ${steps.slice(0, STEPS_SHOWN).map(([text, who]) => html`<li>
        <span class="cut" title=${text}><${Marked} text=${text} /></span><span class="who">${who}</span>
      </li>`)}
      ${steps.length > STEPS_SHOWN && html`<li class="dim">${steps.length - STEPS_SHOWN} more</li>`}
    </ol>`}`;
}

const StateButton = ({ row }) => html`<button type="button" class="button quiet square"
  aria-label="${STATES[row.state].name}: change the state" title="${STATES[row.state].name}. ${row.why} (T)"
  onClick=${() => openOverlay("set", row.id)}><${StateIcon} state=${row.state} /></button>`;

/** `onToggle` is given in the compact view, where a click opens the line in full and shuts it. */
export function ThreadCard({ row, isFull, onToggle, onFocus }) {
  const title = html`<${Marked} text=${row.title} />`;
  const holder = row.seat && board.value.data.byId.get(row.seat.holder);
  return html`<article class="card ${isFull ? "" : "is-line"}" aria-label=${row.title} tabindex="-1" data-stop
    onFocusIn=${onFocus}>
    <div class="card-top">
      <${StateButton} row=${row} />
      <h3 class="cut" dir="auto" title=${row.title}>${onToggle
        ? html`<button type="button" aria-expanded=${String(isFull)} onClick=${onToggle}>${title}</button>`
        : html`<a href=${addressWith({ thread: row.id })}>${title}</a>`}</h3>
      ${row.by_hand && html`<${Tag} title=${row.why}>set by hand<//>`}
      ${isFull ? row.agent && html`<span class="card-agent">${agentName(row.agent)}</span>` : html`<div
        class="facts"><${Facts} row=${row} holder=${holder} isLine /></div>`}
      <${Time} at=${(row.seat && row.session_time) || row.time} />
    </div>
    ${isFull && html`<div class="card-body">
      <div class="facts">${row.seat && html`<${Share} row=${row} holder=${holder} />`}<${Facts} row=${row}
        holder=${holder} /></div>
      <${Outlook} row=${row} />
      <${ThreadButtons} row=${row} />
    </div>`}
  </article>`;
}

export function ClusterHead({ line, onFocus }) {
  const { seat, project, shown } = line;
  const { byId, uncommitted } = board.value.data;
  const holder = byId.get(seat.holder);
  const branch = holder?.branches.find((each) => each.name === seat.branch);
  const actions = actionsOf(line);
  return html`<div class="cluster-head" role="group" aria-label="Branch ${seat.branch}" tabindex="-1" data-stop
    onFocusIn=${onFocus}>
    <div class="facts">
      <strong><${Branch} branch=${branch ?? { name: seat.branch }} /></strong>
      <${Project} name=${project} />
      <span class="fact">${shown < seat.size && `${shown} of `}${counted(seat.size, "thread")}</span>
      <${Uncommitted} count=${uncommitted[seat.id]} />
    </div>
    <div class="buttons">
      <${Endings} actions=${actions} />
      <${Fork} id=${seat.id} action=${actions.f} label="Fork from all ${seat.size}">
        <span>Fork <span class="when-wide">from </span>all ${seat.size}</span>
      <//>
      <${Button} kind="quiet" icon="Eye" label="Preview the branch's page" hint="P" onClick=${actions.p} />
    </div>
    ${holder && html`<div class="facts joins"><${Joined} pulls=${holder.pulls} tickets=${holder.tickets} /></div>`}
  </div>`;
}
