// The Map tab: everything that is read, as points in space, with the lists that steer it.
import { html, signal, useEffect, useMemo, useRef, useState } from "../vendor/ui.js";
import { post } from "../lib/api.js";
import { useKeys } from "../lib/keys.js";
import { parameter, setParameters, useRemembered } from "../lib/router.js";
import { Button, FilterBox, Segmented } from "../ui/controls.js";
import { Page } from "../ui/page.js";
import { Failure, Meter } from "../ui/states.js";
import { attempt, toast } from "../ui/toast.js";
import { byTopic, COLOURINGS, isDark } from "./colours.js";
import { useLighting } from "./lighting.js";
import { Item, Listing, open } from "./panel.js";
import { usePoints } from "./points.js";
import { Foot, NoPoints } from "./progress.js";
import { Repo } from "./repo.js";
import { groupOf, Legend, Sources } from "./sidebar.js";
import { Stage } from "./stage.js";

const hidden = signal(new Set());
const CHOICES = Object.entries(COLOURINGS).map(([id, { name }]) => [id, name]);

async function layOut() {
  await post("/map/layout");
  toast("Laying the Map out again.");
}

/** A repo comes with its worktrees and the sessions that ran in it. An `only` that names nothing is ignored. */
function useShown(points) {
  const matches = (source) => [source.id, groupOf(source)].includes(parameter("only"));
  const only = points?.sources.some(matches) ? parameter("only") : null;
  const repo = points?.sources.find((each) => each.id === only && groupOf(each) === "repos");
  const isOn = (source) => (only ? matches(source) : !hidden.value.has(source.id));
  const shown = useMemo(() => {
    const on = points?.sources.map(isOn);
    const belongs = (at) => repo && points.topicOf(at).project === repo.root;
    return Array.from({ length: points?.count ?? 0 }, (_, at) => at).filter((at) => on[points.source[at]] || belongs(at));
  }, [points, only, hidden.value]);
  function onSwitch(sources, on) {
    const off = points.sources.filter((each) => (sources.includes(each) ? !on : !isOn(each)));
    hidden.value = new Set(off.map((each) => each.id));
    setParameters({ only: null });
  }
  return { shown, only, repo, isOn, onSwitch };
}

export function MapView() {
  useRemembered("colour", "only");
  const colour = Object.hasOwn(COLOURINGS, parameter("colour")) ? parameter("colour") : "topic";
  const colouring = COLOURINGS[colour];
  const { points, error, isCurrent, reload } = usePoints(Boolean(colouring.needsHistory || parameter("only")?.startsWith("repos/")));
  const { shown, only, repo, isOn, onSwitch } = useShown(points);
  const { lit, query, onQuery, light, lightTopic } = useLighting(points, shown, repo);
  const topics = useMemo(() => (points ? byTopic(points, shown) : []), [shown, isDark.value]);
  const entries = useMemo(() => (!points || colour === "topic" ? topics : colouring.entries(points, shown)), [topics, colour]);

  const [chosenId, setChosenId] = useState(null);
  const [showsBlame, setShowsBlame] = useState(false);
  const chosen = chosenId ? points?.numberOf(chosenId) : undefined;
  const last = useRef();
  last.current = chosen ?? last.current;
  const choose = (at) => setChosenId(at === undefined ? null : points.idOf(at));
  useEffect(() => setChosenId(null), [lit?.key, only]);
  const openAt = (at) => attempt(() => open(lit?.hits?.get(at) ?? points.hitOf(at)));
  const step = (by) => (lit ?? { members: shown }).members.length > 0 && (() => {
    const members = lit?.members ?? shown;
    const now = members.indexOf(chosen);
    choose(members.at(now < 0 ? Math.min(by, 0) : (now + by) % members.length));
  });
  useKeys({
    j: step(1),
    k: step(-1),
    o: chosen !== undefined && (() => openAt(chosen)),
    Escape: chosen !== undefined ? () => choose() : lit && (() => light(null)),
  });

  function onEntry({ key, name }) {
    if (colour === "topic") return lightTopic(key);
    light({ key, title: name, select: (all, some) => colouring.entries(all, some).find((each) => each.key === key)?.members ?? [] });
  }
  function onTopic(id) {
    choose();
    if (id !== lit?.key) lightTopic(id);
  }
  const tools = points?.count > 0 && html`
    <${Segmented} label="Colour by" value=${colour} options=${CHOICES} onChange=${(id) => setParameters({ colour: id === "topic" ? null : id })} />
    <${FilterBox} label="Search the map" value=${query} onInput=${onQuery} onLeave=${(key) => key !== "Escape" && document.querySelector(".map-item")?.focus()} />
    <${Button} kind="quiet" icon="RefreshCw" label="Lay out again" onClick=${layOut} />`;
  const panel = chosen !== undefined
    ? html`<${Item} points=${points} at=${chosen} lit=${lit} query=${query} showsBlame=${showsBlame} onBlame=${setShowsBlame}
      onTopic=${onTopic} onSimilar=${light} onClose=${() => choose()} />`
    : lit && html`<${Listing} points=${points} lit=${lit} last=${last.current} onChoose=${choose} onClose=${() => light(null)} />`;

  return html`<${Page} title="Map" tools=${tools}>
    ${error ? html`<${Failure} error=${error} retry=${reload} />`
    : !points?.count ? html`<${NoPoints} points=${points} isCurrent=${isCurrent} retry=${layOut} />`
    : html`<div class="map">
      <aside class="map-side" aria-label="Sources and legend">
        ${repo ? html`<${Repo} key=${repo.id} repo=${repo} litKey=${lit?.key} light=${light} />`
          : html`<${Sources} sources=${points.sources} only=${only} isOn=${isOn} onSwitch=${onSwitch} />`}
        <${Legend} key=${colour} title=${colouring.title} entries=${entries} litKey=${lit?.key} onChoose=${onEntry}>
          ${!repo && points.blaming?.total > 0 && html`<div class="map-note"><${Meter} label="Reading blame" isBrief of=${points.blaming} /></div>`}
        <//>
      </aside>
      <div class="map-main">
        <${Stage} points=${points} shown=${shown} entries=${entries} topics=${topics} isByTopic=${colour === "topic"}
          lit=${lit} chosen=${chosen} covered=${chosen !== undefined ? "item" : Boolean(lit)}
          framing=${[only, lit?.key, lit?.isLoading, lit?.members.length > 0].join()}
          onChoose=${choose} onOpen=${openAt} onTopic=${onTopic}><${Foot} points=${points} shown=${shown} /><//>
        ${panel}
      </div>
    </div>`}
  <//>`;
}
