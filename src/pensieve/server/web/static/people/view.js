// The People tab: the network around you with a list of everyone, or one person.
import { html, useMemo, useRef, useState } from "../vendor/ui.js";
import { number } from "../lib/format.js";
import { pulse } from "../lib/live.js";
import { place, useRemembered, useTypedParameter } from "../lib/router.js";
import { parseWords, patternOf } from "../lib/words.js";
import { Button, FilterBox } from "../ui/controls.js";
import { useCursor } from "../ui/cursor.js";
import { useTopOn, VirtualList } from "../ui/list.js";
import { Page } from "../ui/page.js";
import { Empty, Failure, Loaded, Notice } from "../ui/states.js";
import { Marked, Sought } from "../ui/text.js";
import { Avatar, personAddress } from "./avatar.js";
import { Closeness, lineOf, usePeople } from "./facts.js";
import { Network } from "./network.js";
import { PersonPage } from "./person.js";

const [FIRST, MOST, MOST_NOTES] = [200, 5000, 2];

export function People() {
  const id = place.value.path[1];
  return id ? html`<${PersonPage} key=${id} id=${id} />` : html`<${Everyone} />`;
}

function Everyone() {
  const [query, setQuery] = useTypedParameter("q");
  const [limit, setLimit] = useState(FIRST);
  const [pointed, setPointed] = useState(null);
  const closest = usePeople("/people", { limit: FIRST });
  const isAnother = query.trim() || limit > FIRST;
  const another = usePeople(isAnother ? "/people" : null, { q: query, limit });
  // The last answer stays until the next has come, so that the list does not blink.
  const listed = (isAnother && (another.data ?? another.earlier)) || closest.data;
  const ids = useMemo(() => listed?.people.map((each) => each.id) ?? [], [listed]);
  const keyOf = useMemo(() => (index) => ids[index], [ids]);
  const pattern = useMemo(() => patternOf(parseWords(query).wanted), [query]);
  const list = useRef();
  const cursor = useCursor("people", list, ids);
  useTopOn(list, [query]);
  useRemembered("q");

  const tools = html`
    ${listed?.total > 0 && html`<span class="dim count" role="status">${number(listed.total)} ${listed.total === 1 ? "person" : "people"}</span>`}
    <${FilterBox} label="Filter people" hint="By name, address, role or repo" value=${query} onInput=${setQuery}
      onLeave=${cursor.first} />
    <${Button} href="/people/you" icon="User" label="Your own page" />`;
  const end =
    listed?.total > ids.length &&
    html`<div class="list-end dim">The closest ${number(ids.length)}. Filter to find anyone.
      ${limit < MOST && html`<${Button} onClick=${() => setLimit(limit * 5)}>Show more<//>`}
    </div>`;
  const row = (index) => html`<${Line} person=${listed.people[index]} isPointed=${ids[index] === pointed}
    onPoint=${setPointed} onFocus=${() => cursor.setId(ids[index])} />`;
  return html`<${Page} title="People" tools=${tools}>
    <${Loaded} from=${closest} text="Reading who wrote what…">${(data) => html`
      <${Notes} notes=${data.notes} />
      ${!data.total ? html`<${Nobody} isReading=${data.pending || pulse.value?.indexing} />` : html`<div class="people">
        <${Network} data=${data} matches=${query.trim() && new Set(ids)} pointed=${pointed} onPoint=${setPointed} />
        <section class="people-list" aria-label="People, the closest first">
          ${isAnother && another.error ? html`<${Failure} error=${another.error} retry=${another.reload} />`
            : !ids.length ? html`<${Empty} icon="Search" title="Nobody matches" text="Try part of a name, an address or a repo.">
                <${Button} onClick=${() => setQuery("", { atOnce: true })}>Clear the filter<//>
              <//>`
            : html`<${Sought.Provider} value=${pattern}>
                <${VirtualList} count=${ids.length} keyOf=${keyOf} sizeOf=${() => 56} kept=${cursor.index} control=${list}
                  row=${row} end=${end} />
              <//>`}
        </section>
      </div>`}`}
    <//>
  <//>`;
}

const Notes = ({ notes }) => html`<div class="banners">
  ${notes.slice(0, MOST_NOTES).map((text) => html`<${Notice} text=${text} />`)}
  ${notes.length > MOST_NOTES && html`<${Notice} text="${number(notes.length - MOST_NOTES)} more histories are incomplete." />`}
</div>`;

function Line({ person, isPointed, onPoint, onFocus }) {
  const [point, leave] = [() => onPoint(person.id), () => onPoint(null)];
  function focused(event) {
    onFocus();
    if (event.target.matches(":focus-visible")) point();
  }
  return html`<a class="person-line ${isPointed ? "is-pointed" : ""}" href=${personAddress(person.id)} data-stop
    onPointerEnter=${point} onPointerLeave=${leave} onFocus=${focused} onBlur=${leave}>
    <${Avatar} person=${person} size=${32} />
    <span class="person-words">
      <strong class="cut" dir="auto"><${Marked} text=${person.name} /></strong>
      <span class="cut dim"><${Marked} text=${lineOf(person)} /></span>
    </span>
    <${Closeness} of=${person.closeness} />
    ${person.reasons[0] && html`<span class="unseen">${person.reasons[0].text}</span>`}
  </a>`;
}

const Nobody = ({ isReading }) =>
  isReading
    ? html`<${Empty} icon="Clock" title="Reading your repos" text="People appear as their commits are found." />`
    : html`<${Empty} icon="Users" title="Nobody else yet"
        text="People come from the commits in your repos, and from Slack, GitHub and trackers once those are connected.">
        <${Button} href="/settings/sources">Add a repo<//>
        <${Button} href="/settings/connections">Connect a service<//>
      <//>`;
