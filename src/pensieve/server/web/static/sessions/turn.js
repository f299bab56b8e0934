// One turn: what was asked, what was answered, and the work in between, folded away.
import { createContext, html, useContext, useMemo, useState } from "../vendor/ui.js";
import { counted, homePath, moment, number, within } from "../lib/format.js";
import { sessionAddress } from "../lib/router.js";
import { scoreOf } from "../lib/words.js";
import { Code, Diff, diffOf, languageOf, Plain } from "../ui/code.js";
import { CopyButton, Tag } from "../ui/controls.js";
import { Icon } from "../ui/icon.js";
import { Markdown } from "../ui/markdown.js";
import { Marked, Sought } from "../ui/text.js";
import { argumentsOf, blocksOf, gistOf, hasFailed, textsOf } from "./blocks.js";

/** What is open is kept outside the rows, which are dropped when they scroll away. */
export const Folds = createContext(null);

const LOOSE_STEPS = 3;
const SUMMARY_CHARS = 50;
const MOST_OPENED_BY_WORDS = 3;
const ASKERS = { slash: "Slash command", shell: "You ran", brief: "From the parent agent" };
const TODO_ICONS = { completed: "SquareCheck", in_progress: "SquareDot", pending: "Square", cancelled: "X" };

function Fold({ id, icon, tone, isSought, summary, children }) {
  const folds = useContext(Folds);
  const [own, setOwn] = useState(null);
  const isOpen = (folds ? folds.chosen.get(id) : own) ?? Boolean(isSought || folds?.opensAll);
  function toggle() {
    folds?.chosen.set(id, !isOpen);
    setOwn(folds ? {} : !isOpen);
  }
  return html`<div class="fold">
    <button type="button" aria-expanded=${String(isOpen)} onClick=${toggle}>
      <${Icon} name="ChevronRight" /><${Icon} name=${icon} tone=${tone} />${summary}
    </button>
    ${isOpen && html`<div class="fold-body">${children()}</div>`}
  </div>`;
}

function useShortPath() {
  const folder = useContext(Folds)?.folder;
  return (path) => within(path, folder) || homePath(path);
}

function Edits({ id, step, isSought }) {
  const short = useShortPath();
  const diffs = useMemo(() => step.edits.map(diffOf), [step]);
  return step.edits.map((edit, index) => {
    const count = (pattern) => diffs[index].match(pattern)?.length ?? 0;
    const [added, removed] = [count(/^\+/gm), count(/^-/gm)];
    const summary = html`<strong>${{ write: "Wrote", delete: "Deleted" }[edit.kind] ?? "Edited"}</strong>
      <code class="cut">${short(edit.path)}${edit.moved_to && ` → ${short(edit.moved_to)}`}</code>
      ${added > 0 && html`<span class="count tone-good">+${number(added)}</span>`}
      ${removed > 0 && html`<span class="count tone-bad">−${number(removed)}</span>`}`;
    return html`<${Fold} id="${id}.${index}" icon="FilePen" isSought=${isSought} summary=${summary}>
      ${() => diffs[index] ? html`<${Diff} text=${diffs[index]} language=${languageOf(edit.path)} />` : html`<p
        class="dim">The transcript does not have the lines.</p>`}
    <//>`;
  });
}

function Step({ id, step, isSought }) {
  const short = useShortPath();
  const { call, result, thinking } = step;
  if (thinking) {
    return html`<${Fold} id=${id} icon="Brain" isSought=${isSought}
      summary=${html`<strong>Thinking</strong><span class="cut">${thinking.slice(0, 200)}</span>`}>
      ${() => html`<${Markdown} text=${thinking} />`}
    <//>`;
  }
  const edits = step.edits.length > 0 && html`<${Edits} id=${id} step=${step} isSought=${isSought} />`;
  if (edits && !call?.command) return edits;
  const summary = html`<strong>${call ? [call.server, call.tool].filter(Boolean).join(" · ") : "Result"}</strong>
    <code class="cut"><${Marked} text=${call ? short(gistOf(call).slice(0, 300)) : ""} /></code>
    ${hasFailed(step) && html`<${Tag} tone="bad">${step.exit ? `exit ${step.exit}` : result.outcome}<//>`}`;
  function body() {
    const given = call && !call.command && argumentsOf(call);
    const gist = call && (call.command || (given && Object.keys(given).length === 1)) ? short(gistOf(call)) : "";
    const isInSummary = gist && gist.length < SUMMARY_CHARS && !gist.includes("\n");
    const asked = !isInSummary && (call?.command || (given ? JSON.stringify(given, null, 2) : call?.input));
    return html`
      ${asked && html`<${Code} text=${asked} language=${call.command ? "bash" : given && "json"} copies />`}
      ${result?.text ? html`<${Code} text=${result.text} copies />` : html`<p
        class="dim">${result ? "No output." : "No result was recorded."}</p>`}`;
  }
  return html`<${Fold} id=${id} icon=${call?.command ? "Terminal" : "Wrench"} isSought=${isSought}
    summary=${summary}>${body}<//>${edits}`;
}

function Work({ id, steps, sought }) {
  const each = () =>
    steps.map(
      (step, index) => html`<${Step} id="${id}.${index}" step=${step}
    isSought=${sought.has(step)} />`,
    );
  if (steps.length <= LOOSE_STEPS) return html`<div>${each()}</div>`;
  const files = new Set(steps.flatMap((step) => step.edits.map((edit) => edit.path))).size;
  const [commands, failures] = [steps.filter((step) => step.call?.command), steps.filter(hasFailed)];
  const tools = new Set(
    steps.filter((step) => step.call && !step.call.command && !step.edits.length).map((step) => step.call.tool),
  );
  const told = [
    files && `${counted(files, "file")} changed`,
    commands.length && counted(commands.length, "command"),
    failures.length && `${failures.length} failed`,
    [...tools].join(", "),
  ];
  return html`<${Fold} id=${id} icon="Wrench" isSought=${steps.some((step) => sought.has(step))}
    summary=${html`<strong>${counted(steps.length, "step")}</strong><span
      class="cut">${told.filter(Boolean).join(" · ")}</span>`}>${each}<//>`;
}

function Block({ id, block, sought }) {
  switch (block.type) {
    case "work":
      return html`<${Work} id=${id} steps=${block.steps} sought=${sought} />`;
    case "prompt":
      return html`<div class="prompt">${ASKERS[block.kind] && html`<p class="dim">${ASKERS[block.kind]}</p>`}<${Plain}
        text=${block.text} /></div>`;
    case "reply":
      return html`<${Markdown} text=${block.text} />`;
    case "commit":
      return html`<p class="aside"><${Icon} name="GitCommitHorizontal" tone="good" /><strong>Committed</strong>
        ${block.sha && html`<code>${block.sha.slice(0, 7)}</code>`}<span class="cut"><${Marked}
          text=${block.subject} /></span></p>`;
    case "todos":
      return html`<ul class="todos" aria-label="To-dos">${block.items.map(({ text, status }) => html`<li
        class="aside is-${status}">
        <${Icon} name=${TODO_ICONS[status]} /><span><${Marked} text=${text} /><span
          class="unseen"> (${status.replace("_", " ")})</span></span>
      </li>`)}</ul>`;
    case "compaction":
      return html`<${Fold} id=${id} icon="Info" summary=${html`<strong>The context was compacted</strong>`}>
        ${() => html`<${Markdown} text=${block.summary || "No summary was recorded."} />`}
      <//>`;
    default:
      return html`<div class="aside"><${Icon} name="Info" /><div><${Plain} text=${block.text} /></div></div>`;
  }
}

/** Folded steps open when they have more of the words being looked for than anything said. */
function soughtSteps(blocks, pattern) {
  if (!pattern) return new Set();
  const said = blocks.reduce((best, block) => Math.max(best, scoreOf(block.text ?? "", pattern)), 0);
  const scored = blocks
    .flatMap((block) => block.steps ?? [])
    .map((step) => [step, scoreOf(textsOf(step).join("\n"), pattern)]);
  const best = scored.reduce((most, [, score]) => Math.max(most, score), said + 1);
  return new Set(
    scored
      .filter(([, score]) => score === best)
      .slice(0, MOST_OPENED_BY_WORDS)
      .map(([step]) => step),
  );
}

/** With `session`, the turn has a head that links to it. */
export function Turn({ turn, session, isLinked }) {
  const pattern = useContext(Sought);
  // The list draws its rows again at each step of a scroll, and this keeps that cheap.
  return useMemo(() => {
    const blocks = blocksOf(turn.events);
    const sought = soughtSteps(blocks, pattern);
    const address = session && sessionAddress(session, turn.turn);
    return html`<article class="turn ${isLinked ? "is-linked" : ""}" aria-label="Turn ${turn.turn}">
      ${session && html`<div class="turn-head">
        <a href=${address}>Turn ${number(turn.turn)}</a>
        ${Date.parse(turn.time) > 0 && html`<time datetime=${turn.time}>${moment(turn.time)}</time>`}
        ${turn.inherited && html`<${Tag} title="Copied from the session that this one was forked from">inherited<//>`}
        <${CopyButton} kind="quiet" icon="Link" label="Copy a link to turn ${turn.turn}"
          text=${location.origin + address} />
      </div>`}
      ${blocks.map((block, index) => html`<${Block} id="${turn.turn}.${index}" block=${block} sought=${sought} />`)}
    </article>`;
  }, [turn, pattern, isLinked]);
}
