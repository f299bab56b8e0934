// The Sessions tab: every session, or one of them.
import { html, useMemo, useRef } from "../vendor/ui.js";
import { agentName, counted, number } from "../lib/format.js";
import { settings } from "../lib/live.js";
import { useResource } from "../lib/resource.js";
import {
  openOverlay,
  parameter,
  place,
  sessionAddress,
  setParameters,
  useRemembered,
  useTypedParameter,
} from "../lib/router.js";
import { folded, hasWords, parseWords, patternOf } from "../lib/words.js";
import { Work } from "../ui/activity.js";
import { Button, FilterBox, Select, Tag } from "../ui/controls.js";
import { useCursor } from "../ui/cursor.js";
import { useTopOn, VirtualList } from "../ui/list.js";
import { Page } from "../ui/page.js";
import { Empty, Loaded } from "../ui/states.js";
import { Marked, Sought, Time } from "../ui/text.js";
import { Outcome } from "./outcome.js";
import { Reader } from "./reader.js";

export function Sessions() {
  const id = place.value.path[1];
  return id ? html`<${Reader} key=${id} id=${id} />` : html`<${SessionList} />`;
}

const textOf = (each) => folded([each.title, each.project, each.branch, each.id, agentName(each.agent)].join("\n"));

function Narrowing({ name, label, all, sessions, show = (value) => value }) {
  const values = useMemo(() => [...new Set(sessions.map((each) => each[name]).filter(Boolean))].sort(), [sessions]);
  return html`<${Select} label=${label} value=${parameter(name) ?? ""}
    options=${[["", all], ...values.map((each) => [each, show(each)])]}
    onChange=${(value) => setParameters({ [name]: value || null })} />`;
}

function SessionList() {
  const resource = useResource("/sessions", { scope: "all", wait: 0 }, ["sessions"]);
  const all = useMemo(
    () => resource.data?.sessions.map((each) => ({ ...each, text: textOf(each) })) ?? [],
    [resource.data],
  );
  const [query, setQuery] = useTypedParameter("q");
  const [project, agent, parent] = ["project", "agent", "parent"].map(parameter);
  const hasSubagents = parameter("subagents") !== null;
  const subagents = useMemo(() => all.filter((each) => each.relation === "subagent").length, [all]);
  const isOfKind = (each) => (parent ? each.parent === parent : hasSubagents || each.relation !== "subagent");
  const words = useMemo(() => parseWords(query), [query]);
  const shown = useMemo(
    () =>
      all.filter(
        (each) =>
          isOfKind(each) &&
          (!project || each.project === project) &&
          (!agent || each.agent === agent) &&
          hasWords(each.text, words),
      ),
    [all, words, project, agent, parent, hasSubagents],
  );
  const ids = useMemo(() => shown.map((each) => `${each.agent} ${each.id}`), [shown]);
  const keyOf = useMemo(() => (index) => ids[index], [ids]);
  const pattern = useMemo(() => patternOf(words.wanted), [words]);
  const list = useRef();
  const cursor = useCursor("sessions", list, ids);
  useTopOn(list, [words, project, agent, parent, hasSubagents]);
  useRemembered("q", "project", "agent", "subagents");

  const tools = html`<${FilterBox} label="Filter sessions" hint="By title, project, branch or id" value=${query}
    onInput=${setQuery} onLeave=${cursor.first} />`;
  const bar =
    all.length > 0 &&
    html`
    <${Narrowing} name="project" label="Project" all="All projects" sessions=${all} />
    <${Narrowing} name="agent" label="Agent" all="All agents" sessions=${all} show=${agentName} />
    ${parent ? html`<${Button} icon="X"
      onClick=${() => setParameters({ parent: null })}>One session's subagents and forks<//>`
      : subagents > 0 && html`<button type="button" class="chip" aria-pressed=${String(hasSubagents)}
          onClick=${() => setParameters({ subagents: hasSubagents ? null : "" })}>Subagents <span
            class="count">${number(subagents)}</span></button>`}
    <span class="dim trailing" role="status">
      ${shown.length < all.length && `${number(shown.length)} of `}${counted(all.length, "session")}</span>`;
  return html`<${Page} title="Sessions" tools=${tools} bar=${bar}>
    <${Loaded} from=${resource}>${({ indexing }) => shown.length
      ? html`<${Sought.Provider} value=${pattern}>
          <${VirtualList} count=${shown.length} keyOf=${keyOf} sizeOf=${() => 40} kept=${cursor.index} control=${list}
            row=${(index) => html`<${Line} session=${shown[index]} onFocus=${() => cursor.setId(ids[index])} />`} />
        <//>`
      : html`<${Nothing} hasSessions=${all.length > 0} isReading=${indexing} query=${query} />`}
    <//>
  <//>`;
}

const Line = ({ session, onFocus }) => html`<a class="session-line" href=${sessionAddress(session.id)} data-stop
  onFocus=${onFocus}>
  <span class="row session-title">
    <strong class="cut" dir="auto"><${Marked} text=${session.title || session.id} /></strong>
    <${Outcome} of=${session} />
    ${session.relation && html`<${Tag}>${session.relation}<//>`}
    ${session.archived && html`<${Tag} title="Its agent has deleted the transcript">archived<//>`}
  </span>
  <span class="cut dim"><${Marked} text=${[session.project, session.branch].filter(Boolean).join(" · ")} /></span>
  <span class="cut dim when-wide">${agentName(session.agent)}</span>
  <span class="dim count when-wide">${counted(session.turns, "turn")}</span>
  <${Time} at=${session.updated} />
</a>`;

function Nothing({ hasSessions, isReading, query }) {
  if (hasSessions) {
    return html`<${Empty} icon="Search" title="No session matches"
      text="This list goes by titles. Search also looks at what was said.">
      <${Button} onClick=${() => openOverlay("search", `kind:session ${query}`)}>Search inside sessions<//>
      <${Button} href="/sessions">Clear the filters<//>
    <//>`;
  }
  if (isReading)
    return html`<${Empty} icon="Clock" title="Reading your sessions"><div
    class="work"><${Work} /></div><//>`;
  return settings.value.mode
    ? html`<${Empty} icon="MessagesSquare" title="No sessions yet"
      text="Your agents' sessions appear here as they are written.">
        <${Button} href="/settings/sources">Check the sources<//>
      <//>`
    : html`<${Empty} icon="MessagesSquare" title="Pensieve has not read anything yet"><${Button} kind="primary"
      href="/setup">Start setup<//><//>`;
}
