// One session, of any length.
import { html, useEffect, useMemo, useRef, useState } from "../vendor/ui.js";
import { agentName, counted, homePath, moment, number } from "../lib/format.js";
import { useKeys } from "../lib/keys.js";
import { useResource } from "../lib/resource.js";
import { addressOf, go, parameter, place, sessionAddress } from "../lib/router.js";
import { patternOf } from "../lib/words.js";
import { rowOf, useBoard } from "../threads/board.js";
import { Button, CopyButton, Tag } from "../ui/controls.js";
import { Icon } from "../ui/icon.js";
import { VirtualList } from "../ui/list.js";
import { Page } from "../ui/page.js";
import { Empty, Failure, Loading } from "../ui/states.js";
import { Sought } from "../ui/text.js";
import { Find } from "./find.js";
import { Outcome } from "./outcome.js";
import { useTurns } from "./pages.js";
import { Folds, Turn } from "./turn.js";

export const READER_KEYS = [
  ["J K", "Next, previous turn"],
  ["Home End", "First, last turn"],
  ["G", "Go to a turn"],
  ["/", "Find"],
  ["N", "Next find"],
  ["E", "Open or shut tool calls"],
  ["Esc", "Go back"],
];

/** A session this short is in the page whole, where the browser's own Find can see it. */
const WHOLE_TURNS = 40;
const keyOf = (index) => index;

export function Reader({ id }) {
  const { data, error, reload } = useResource(
    `/sessions/${encodeURIComponent(id)}/outline`,
    { scope: "all", wait: 0 },
    ["sessions"],
  );
  const back = html`<${Button} kind="quiet" icon="ArrowLeft" label="All sessions" href=${addressOf("/sessions")} />`;
  useKeys({ Escape: !parameter("find") && (() => (history.state?.from ? history.back() : go("/sessions"))) });
  if (data) return html`<${Session} session=${data} back=${back} />`;
  return html`<${Page} title="Session" before=${back}>
    ${error ? html`<${Failure} error=${error} retry=${reload}><${Button}
      href="/sessions">All sessions<//><//>` : html`<${Loading} />`}
  <//>`;
}

/** Goes to a turn, and once more when it has loaded and its true height is known. */
function useShowing(list, turnAt, clamped) {
  const [target, setTarget] = useState(null);
  const isLoaded = Boolean(target && turnAt(target.turn).turn);
  useEffect(() => {
    if (!target) return;
    const onSettled = () => isLoaded && target.toMark && showMark(list.current, target.turn);
    list.current?.scrollToIndex(target.turn - 1, { align: "start", onSettled });
    if (isLoaded) setTarget(null);
  }, [target, isLoaded]);
  return (turn, options) => setTarget({ turn: clamped(turn), ...options });
}

function showMark({ scrollElement: frame }, turn) {
  const row = frame?.querySelector(`[data-index="${turn - 1}"]`);
  const mark = row?.querySelector(".fold-body mark") ?? row?.querySelector("mark");
  if (mark && mark.getBoundingClientRect().bottom > frame.getBoundingClientRect().bottom)
    mark.scrollIntoView({ block: "center" });
}

function Session({ session, back }) {
  const [list, jump] = [useRef(), useRef()];
  const turnAt = useTurns(session);
  const [opensAll, setOpensAll] = useState(false);
  const folds = useMemo(() => ({ opensAll, chosen: new Map(), folder: session.cwd }), [opensAll]);
  const sought = parameter("find")?.trim() ? [parameter("find").trim()] : place.value.query.getAll("mark");
  const pattern = useMemo(() => patternOf(sought, { areWhole: !parameter("find") }), [sought.join("\n")]);
  const { hash } = place.value;
  const linked = hash === "end" ? session.turns : Number(hash.match(/^turn-(\d+)$/)?.[1] ?? 0);

  const clamped = (turn) => Math.min(Math.max(turn, 1), session.turns);
  const top = () => (list.current?.getVirtualItemForOffset(list.current.scrollElement.scrollTop + 8)?.index ?? 0) + 1;
  const takeFocus = () => list.current?.scrollElement.focus({ preventScroll: true });
  const show = useShowing(list, turnAt, clamped);
  useEffect(() => void (linked && show(linked, { toMark: true })), [hash]);
  useEffect(takeFocus, []);
  useKeys({
    j: () => show(top() + 1),
    k: () => show(top() - 1),
    Home: () => show(1),
    End: () => list.current?.scrollToEnd(),
    g: () => jump.current.select(),
    e: () => setOpensAll(!opensAll),
  });
  function jumped(event) {
    event.preventDefault();
    const turn = clamped(Number(jump.current.value) || 1);
    go(`${location.pathname}${location.search}#turn-${turn}`, { replace: true });
    show(turn);
    jump.current.value = "";
    takeFocus();
  }

  function draw(index) {
    const { turn, error } = turnAt(index + 1);
    if (turn)
      return html`${index === 0 && html`<${Summary} session=${session} />`}<${Turn} turn=${turn} session=${session.id}
      isLinked=${hash !== "end" && index + 1 === linked} />`;
    return html`<div class="turn is-awaited"><p
      class="dim">Turn ${number(index + 1)}${error && `: ${error.message}`}</p></div>`;
  }
  const tools = html`
    <${Find} id=${session.id} inView=${() => [top(), (list.current?.range?.endIndex ?? 0) + 1]} show=${(turn) => show(turn, { toMark: true })} onLeave=${takeFocus} />
    <form class="jump" onSubmit=${jumped}>
      <input class="input" ref=${jump} inputmode="numeric" aria-label="Go to turn" placeholder="Go to turn"
        title="Go to turn (G)" />
    </form>
    <${Button} kind="quiet" icon="Wrench" label="Open every tool call" hint="E" aria-pressed=${String(opensAll)}
      onClick=${() => setOpensAll(!opensAll)} />
    <${Button} kind="quiet" icon="ArrowDownToLine" label="Go to the end" hint="End"
      onClick=${() => list.current?.scrollToEnd()} />`;
  return html`<${Page} title=${session.title || session.id} before=${back} tools=${tools} bar=${html`<${About}
    session=${session} />`}>
    ${session.turns === 0 ? html`<${Empty} icon="MessageSquare" title="Nothing was said in this session" />` : html`
      <${Folds.Provider} value=${folds}><${Sought.Provider} value=${pattern}>
        <${VirtualList} class="scroller reader" tabindex="0" role="region" aria-label="Turns" count=${session.turns}
          keyOf=${keyOf}
          sizeOf=${() => 240} overscan=${session.turns <= WHOLE_TURNS ? WHOLE_TURNS : 2} control=${list}
            row=${draw} follows />
      <//><//>`}
  <//>`;
}

const Summary = ({ session: { summary, summary_by: author, summary_outdated: isOutdated } }) =>
  summary &&
  html`<div class="session-summary" role="note" aria-label="Summary">
    <p class="dim">Summary by ${author}${isOutdated && ", before the last turns"}</p>
    <p dir="auto">${summary}</p>
  </div>`;

function About({ session }) {
  useBoard();
  const thread = rowOf(session.id);
  const fact = (icon, text, title) =>
    text &&
    html`<span class="fact" title=${title}><${Icon} name=${icon} /><span
    class="cut">${text}</span></span>`;
  return html`<div class="facts grow">
      ${fact("Bot", agentName(session.agent))}
      ${fact("Folder", session.project, session.cwd && homePath(session.cwd))}
      ${fact("GitBranch", session.branch)}
      ${fact("Clock", `${moment(session.started)} · ${counted(session.turns, "turn")}`)}
      <${Outcome} of=${session} />
      ${session.archived && html`<${Tag}
        title="Its agent has deleted the transcript, and this is Pensieve's copy">archived<//>`}
      ${session.malformed_lines > 0 && html`<${Tag}
        tone="warn">${counted(session.malformed_lines, "unreadable line")} skipped<//>`}
      ${session.parent && html`<a class="tag"
        href=${sessionAddress(session.parent)}>${session.relation} of another session</a>`}
      ${session.children.length > 0 && html`<a class="tag"
        href="/sessions?${new URLSearchParams({ parent: session.id })}">
        ${session.children.length === 1 ? "1 subagent or fork" : `${number(session.children.length)} subagents and forks`}
      </a>`}
    </div>
    ${thread && html`<div class="row">
      ${thread.resume && html`<span class="when-wide"><${CopyButton} kind="quiet"
        text=${thread.resume}>Copy the resume command<//></span>`}
      <${Button} icon="ListTree" href="/threads?${new URLSearchParams({ thread: thread.id })}">Thread<//>
    </div>`}`;
}
