// The Threads tab: its filters, its list and its keys.
import { html, signal, useMemo, useRef, useState } from "../vendor/ui.js";
import { counted, DAY_MS, now, number } from "../lib/format.js";
import { useKeys } from "../lib/keys.js";
import { about, pulse, settings } from "../lib/live.js";
import { parameter, setParameters, useRemembered, useTypedParameter } from "../lib/router.js";
import { parseWords, patternOf } from "../lib/words.js";
import { Work } from "../ui/activity.js";
import { Button, FilterBox, Segmented, Select } from "../ui/controls.js";
import { useTopOn, VirtualList } from "../ui/list.js";
import { Page } from "../ui/page.js";
import { Empty, Loaded, Notice } from "../ui/states.js";
import { Sought } from "../ui/text.js";
import { refresh } from "./actions.js";
import { filtered, linesOf } from "./arrange.js";
import { useBoard } from "./board.js";
import { actionsOf, ClusterHead, keysOf, ThreadCard } from "./card.js";
import { ThreadDialogs } from "./dialogs.js";
import { StateIcon } from "./facts.js";
import { useThreadCursor } from "./focus.js";
import { STATES, USUAL_STATES } from "./states.js";

export const THREAD_KEYS = [
  ["Enter", "Details"],
  ["R", "Resume, or start a to-do"],
  ["C", "Copy the resume command"],
  ["F", "Fork"],
  ["H", "Hand off to an agent"],
  ["S", "Ship"],
  ["D", "Discard"],
  ["T", "Set the state"],
  ["Z", "Undo that"],
  ["P", "Preview"],
  ["O", "Read the session"],
  ["I", "Copy the id"],
  ["V", "Cards or compact"],
];

const PERIODS = [
  ["7", "7d"],
  ["30", "30d"],
  ["90", "90d"],
  ["all", "All"],
];
const HINT = 'Finds the words on this page. Use "exact words", and -word to leave threads out.';

const usualView = signal(localStorage.getItem("threads.view"));

function useFilters() {
  const [query, setQuery] = useTypedParameter("q");
  const named = parameter("state");
  const states = useMemo(
    () =>
      named === "all"
        ? Object.keys(STATES)
        : (named?.split(",").filter((each) => Object.hasOwn(STATES, each)) ?? USUAL_STATES),
    [named],
  );
  const period = PERIODS.find(([each]) => each === parameter("days"))?.[0] ?? "30";
  return {
    query,
    setQuery,
    states,
    period,
    words: useMemo(() => parseWords(query), [query]),
    since: period === "all" ? -Infinity : now.value - period * DAY_MS,
    project: parameter("project") ?? "",
    byTime: parameter("sort") === "time",
    isCompact: (parameter("view") ?? usualView.value) === "compact",
  };
}

function chooseView(view) {
  localStorage.setItem("threads.view", (usualView.value = view));
  setParameters({ view });
}

export function Threads() {
  const resource = useBoard();
  const rows = resource.data?.rows;
  const filters = useFilters();
  const { states, since, project, words, byTime, isCompact } = filters;
  const found = useMemo(() => filtered(rows ?? [], filters), [rows, states, since, project, words]);
  const lines = useMemo(() => linesOf(found.shown, { byTime }), [found, byTime]);
  const pattern = useMemo(() => patternOf(words.wanted), [words]);

  const list = useRef();
  const cursor = useThreadCursor(list, lines);
  function toggleView() {
    cursor.hold();
    chooseView(isCompact ? "cards" : "compact");
  }
  useKeys({ ...keysOf(cursor.index < 0 ? {} : actionsOf(lines[cursor.index]), cursor.isInHand), v: toggleView });
  useTopOn(list, [states, filters.period, project, words, byTime]);
  useRemembered("q", "state", "days", "project", "sort");

  const tools = html`
    <${FilterBox} label="Search threads" hint=${HINT} value=${filters.query} onInput=${filters.setQuery}
      onLeave=${cursor.first} />
    <${Button} kind="quiet" icon="Clock" label="Latest first, in place of closest to done"
      aria-pressed=${String(byTime)}
      onClick=${() => setParameters({ sort: byTime ? null : "time" })} />
    <${Button} kind="quiet" icon="Rows3" label="Compact view" hint="V" aria-pressed=${String(isCompact)}
      onClick=${toggleView} />
    <${Button} kind="quiet" icon="RefreshCw" label="Refresh" onClick=${refresh} />`;
  const bar = rows?.length > 0 && html`<${FilterBar} filters=${filters} counts=${found.counts} rows=${rows} />`;
  return html`<${Page} title="Threads" tools=${tools} bar=${bar}>
    <${Unsettled} hasThreads=${rows?.length > 0} />
    <${Loaded} from=${resource}>${(board) => lines.length
      ? html`<${Sought.Provider} value=${pattern}>
          <${List} key=${isCompact} lines=${lines} control=${list} cursor=${cursor} isCompact=${isCompact}
            end=${html`<${Remainder} older=${found.older} leftOut=${board.left_out} />`} />
        <//>`
      : html`<${Nothing} hasThreads=${rows.length > 0} found=${found} filters=${filters} />`}
    <//>
    <${ThreadDialogs} onStep=${cursor.step} />
  <//>`;
}

function FilterBar({ filters: { states, period, project }, counts, rows }) {
  const projects = useMemo(() => [...new Set(rows.map((row) => row.project).filter(Boolean))].sort(), [rows]);
  function toggle(state) {
    const next = Object.keys(STATES).filter((each) => (each === state) !== states.includes(each));
    setParameters({ state: next.join() === USUAL_STATES.join() ? null : next.join() });
  }
  return html`
    <div class="chips" role="group" aria-label="States">
      ${Object.entries(STATES).map(([state, { name, means }]) => html`
        <button type="button" class="chip" title=${means} aria-pressed=${String(states.includes(state))}
          onClick=${() => toggle(state)}>
          <${StateIcon} state=${state} />${name} <span class="count">${number(counts[state])}</span>
        </button>`)}
    </div>
    <div class="row trailing">
      <${Select} label="Project" value=${project}
        options=${[["", "All projects"], ...projects.map((each) => [each, each])]}
        onChange=${(value) => setParameters({ project: value || null })} />
      <${Segmented} label="Period" value=${period} options=${PERIODS}
        onChange=${(value) => setParameters({ days: value === "30" ? null : value })} />
    </div>`;
}

function List({ lines, control, cursor, isCompact, end }) {
  const [opened, setOpened] = useState(null);
  const keyOf = useMemo(() => (index) => lines[index].key, [lines]);
  function draw(index) {
    const line = lines[index];
    const onFocus = () => cursor.setId(line.key);
    if (line.kind === "section") {
      return html`<h2 class="list-section"><${StateIcon} state=${line.state} />${STATES[line.state].name}
        <span class="count">${number(line.count)}</span></h2>`;
    }
    if (line.kind === "cluster") return html`<${ClusterHead} line=${line} onFocus=${onFocus} />`;
    const onToggle = isCompact && (() => setOpened(opened === line.key ? null : line.key));
    return html`<div class="slot ${line.row.seat ? "in-cluster" : ""} ${line.isLast ? "is-last" : ""}">
      <${ThreadCard} row=${line.row} isFull=${!isCompact || opened === line.key} onToggle=${onToggle}
        onFocus=${onFocus} />
    </div>`;
  }
  return html`<${VirtualList} class="scroller threads ${isCompact ? "is-compact" : ""}" count=${lines.length}
    keyOf=${keyOf}
    sizeOf=${(index) => (isCompact || lines[index].kind !== "thread" ? 38 : 142)} row=${draw}
    kept=${cursor.index} control=${control} end=${end} overscan=${2} />`;
}

function Unsettled({ hasThreads }) {
  const repos = pulse.value?.building;
  return (
    hasThreads &&
    repos?.total > 1 &&
    html`<div class="banners"><${Notice} icon="Clock"
    text="Git has been asked about ${repos.done} of ${counted(repos.total, "repo")}. States may still change." />
      </div>`
  );
}

const ShowOlder = ({ older }) =>
  older > 0 &&
  html`<${Button}
    onClick=${() => setParameters({ days: "all" })}>Show ${counted(older, "older thread")}<//>`;

const Remainder = ({ older, leftOut }) => html`<div class="list-end">
  <${ShowOlder} older=${older} />
  ${leftOut > 0 && html`<p class="dim">No thread is kept for ${counted(leftOut, "session")}, such as those run in
    temporary folders. <a href="/sessions">Sessions</a> has them all.</p>`}
</div>`;

function Nothing({ hasThreads, found, filters: { query, setQuery, project } }) {
  if (!settings.value.mode) {
    return html`<${Empty} icon="ListTree" title="Pensieve has not read anything yet"
      text="Setup takes a minute, and asks before it reads.">
      <${Button} kind="primary" href="/setup">Start setup<//>
    <//>`;
  }
  if (!hasThreads && pulse.value?.busy) {
    return html`<${Empty} icon="Clock" title="Reading your sessions" text="Threads appear here when that is done.">
      <div class="work"><${Work} /></div>
    <//>`;
  }
  if (!hasThreads && settings.value.disabled.some((each) => each.startsWith("agents"))) {
    return html`<${Empty} icon="ListTree" title="No threads yet" text="The sessions of agents that are switched off are not read.">
      <${Button} href="/settings/sources">Switch them on<//>
    <//>`;
  }
  if (!hasThreads) {
    const agents = new Intl.ListFormat("en", { type: "disjunction" }).format(Object.values(about.value.agents));
    return html`<${Empty} icon="ListTree" title="No threads yet"
      text="Work with ${agents}, and the session shows up here by itself. To look around first, run \`pensieve demo\`.">
      <${Button} href="/settings/sources">Check the sources<//>
    <//>`;
  }
  const inOtherStates = Object.values(found.counts).reduce((sum, count) => sum + count);
  const isNarrowed = query || project || parameter("state") !== null;
  function clear() {
    setQuery("", { atOnce: true });
    setParameters({ project: null, state: null });
  }
  return html`<${Empty} icon=${isNarrowed ? "Search" : "CircleCheck"}
    title=${isNarrowed ? "No thread matches" : "Nothing is unfinished in this period"}>
    <${ShowOlder} older=${found.older} />
    ${inOtherStates > 0 && html`<${Button}
      onClick=${() => setParameters({ state: "all" })}>Show ${number(inOtherStates)} in other states<//>`}
    ${isNarrowed && html`<${Button} onClick=${clear}>Clear the filters<//>`}
  <//>`;
}
