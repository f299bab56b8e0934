// Inside a repo: who owns it, who knows about something, who shares your files, and its gaps.
import { html, useEffect, useState } from "../vendor/ui.js";
import { counted } from "../lib/format.js";
import { addressWith } from "../lib/router.js";
import { useResource } from "../lib/resource.js";
import { Avatar, personAddress } from "../people/avatar.js";
import { Button } from "../ui/controls.js";
import { Icon } from "../ui/icon.js";
import { Meter } from "../ui/states.js";
import { Sentence } from "../ui/text.js";
import { Few } from "./sidebar.js";

const [AGAIN_MS, FIRST_SHOWN] = [2000, 5];

export const percent = (share) => (share > 0 && share < 0.01 ? "<1%" : `${Math.round(share * 100)}%`);
const atPaths = (paths) => (points) => [...new Set(paths)].map((path) => points.numberOf(path));

/** Asks again for as long as blame is still under way. */
function useBlamed(route, parameters, pendingOf) {
  const resource = useResource(route, parameters, ["sources"]);
  useEffect(() => {
    const timer = resource.data && pendingOf(resource.data) && setTimeout(resource.reload, AGAIN_MS);
    return () => clearTimeout(timer);
  }, [resource.data]);
  return resource;
}

const Note = ({ text }) => html`<p class="map-note"><${Sentence} text=${text} /></p>`;

const Part = ({ title, none, items, before, children }) => html`<section>
  <h2 class="map-row">${title}</h2>
  ${before}
  ${items?.length === 0 && none ? html`<${Note} text=${none} />` : html`<${Few} items=${items ?? []} first=${FIRST_SHOWN}>${children}<//>`}
</section>`;

export function Repo({ repo, litKey, light }) {
  const { data, error } = useBlamed("/map/people", { repo: repo.root }, (each) => each.owners.pending);
  const [subject, setSubject] = useState("");
  const experts = useBlamed(subject && "/who", { q: subject, repo: repo.root }, (each) => each.pending);
  const [done, total] = data?.owners.pending ?? [];
  const areas = new Set(data?.gaps.gaps.map((each) => each.area));
  const isKnown = data && !data.owners.pending;

  const row = (spot, content) => html`<li key=${spot.key}>
    <button type="button" class="map-row" aria-pressed=${spot.key === litKey} title=${spot.title} onClick=${() => light(spot)}>${content}</button>
  </li>`;
  const personRow = (person, figure, spot) => row({ ...spot, link: { href: personAddress(person.id), name: person.name } }, html`
    <${Avatar} person=${person} size=${18} />
    <span class="cut grow" dir="auto">${person.name}${person.is_you && html`<span class="dim"> (you)</span>`}</span>
    ${!person.is_active && html`<span class="dim" role="img" aria-label="inactive" title="Inactive here"><${Icon} name="Clock" /></span>`}
    <span class="count">${figure}</span>`);
  function ask(event) {
    event.preventDefault();
    setSubject(event.target.elements.subject.value.trim());
  }
  const question = html`<form class="map-ask" onSubmit=${ask}>
    <input class="input" name="subject" type="search" aria-label="Who knows about" placeholder="A subject, then Enter"
      spellcheck=${false} onInput=${(event) => event.target.value || setSubject("")} />
  </form>${experts.error && html`<${Note} text=${experts.error.message} />`}`;

  return html`<div class="map-inside">
      <${Button} kind="quiet" icon="ArrowLeft" label="All sources" href=${addressWith({ only: null })} />
      <h2 class="cut" dir="auto">${repo.name}</h2>
    </div>
    ${error && html`<${Note} text=${error.message} />`}
    ${total > 0 && html`<div class="map-note"><${Meter} label="Reading blame" isBrief of=${{ done, total }} /></div>`}
    ${isKnown && data.owners.notes.map((text) => html`<${Note} text=${text} />`)}
    <${Part} title="Owners" items=${data?.owners.people.filter((each) => each.lines)} none=${isKnown && "Nobody has lines here yet."}>
      ${(person) => personRow(person, percent(person.share), {
        key: `owner ${person.id}`,
        title: `Files mostly by ${person.name}`,
        select: (points, shown) => shown.filter((at) => points.authors?.[points.author[at]]?.id === person.id),
      })}
    <//>
    <${Part} title="Who knows about" before=${question} items=${experts.data?.people} none="Nobody has written code on that.">
      ${(person) => personRow(person, percent(person.share), {
        key: `expert ${subject} ${person.id}`,
        title: `${person.name} on “${subject}”`,
        select: atPaths(person.files.map((each) => each.path)),
      })}
    <//>
    <${Part} title="Overlaps with you" items=${data?.overlaps.people} none=${isKnown && "Nobody else has lines in your files."}>
      ${(person) => personRow(person, counted(person.files, "file"), {
        key: `overlap ${person.id}`,
        title: `${person.paths.length < person.files ? "Main files" : "Files"} shared with ${person.name}`,
        select: atPaths(person.paths),
      })}
    <//>
    <${Part} title="Knowledge gaps" items=${data?.gaps.gaps.filter((each) => each.is_gap)} none=${isKnown && "No area is mostly by inactive people."}>
      ${(gap) => row({
        key: `gap ${gap.area}`,
        title: `A gap in ${gap.area === "." ? repo.name : gap.area}`,
        text: `${percent(gap.inactive_share)} of its lines are by inactive people.${whoToAsk(gap.ask)}`,
        select: (points, shown) => shown.filter((at) => points.sourceOf(at).id === repo.id && areaOf(points.paths[at], areas) === gap.area),
      }, html`<span class="cut grow">${gap.area === "." ? repo.name : gap.area}</span><span class="count">${percent(gap.inactive_share)} inactive</span>`)}
    <//>`;
}

function whoToAsk(people) {
  if (!people.length) return "";
  return people[0].is_you ? " You know it best." : ` Ask ${people.map((each) => each.name).join(" or ")}.`;
}

function areaOf(path, areas) {
  const folders = path.split("/").slice(0, -1);
  while (folders.length && !areas.has(folders.join("/"))) folders.pop();
  return folders.join("/") || ".";
}
