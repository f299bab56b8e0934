// The lists beside the map: the sources, grouped as in Settings, and the legend.
import { html, useState } from "../vendor/ui.js";
import { homePath, number } from "../lib/format.js";
import { addressWith } from "../lib/router.js";
import { Button } from "../ui/controls.js";
import { Icon } from "../ui/icon.js";

const GROUPS = { agents: "Agent sessions", repos: "Repositories", files: "Folders", connections: "Connections" };
const [FIRST_SHOWN, FIRST_ENTRIES] = [8, 32];

export const groupOf = (source) => source.id.split("/")[0];

/** Shows the start of a long list, and the rest when asked. */
export function Few({ items, first = FIRST_SHOWN, children }) {
  const [most, setMost] = useState(first);
  const shown = items.length > most + 2 ? items.slice(0, most) : items;
  return html`<ul>${shown.map(children)}</ul>
    ${shown.length < items.length && html`<button type="button" class="map-row map-more"
      onClick=${() => setMost(most + 200)}>${number(items.length - most)} more</button>`}`;
}

const Eye = ({ name, isOn, onClick }) => html`<${Button} kind="quiet" icon=${isOn ? "Eye" : "EyeOff"}
  label="${isOn ? "Hide" : "Show"} ${name}" onClick=${onClick} />`;

export function Sources({ sources, only, isOn, onSwitch }) {
  const onlyLink = (id) => addressWith({ only: id === only ? null : id });
  return Object.entries(GROUPS).map(([group, title]) => {
    const own = sources.filter((each) => groupOf(each) === group).sort((a, b) => a.name.localeCompare(b.name));
    const isAnyOn = own.some(isOn);
    return own.length > 0 && html`<section key=${group}>
      <div class="map-source ${isAnyOn ? "" : "is-off"}">
        <h2><a class="map-row" href=${onlyLink(group)} aria-current=${only === group} title="Show only these">${title}</a></h2>
        <${Eye} name=${title.toLowerCase()} isOn=${isAnyOn} onClick=${() => onSwitch(own, !isAnyOn)} />
      </div>
      <${Few} items=${own}>${(source) => html`<li key=${source.id + source.root} class="map-source ${isOn(source) ? "" : "is-off"}">
        <a class="map-row" href=${onlyLink(source.id)} aria-current=${only === source.id}
          title="Show only ${homePath(source.root) || source.name}">
          ${source.branch && html`<span class="dim" role="img" aria-label="on ${source.branch}" title="Another checkout, on ${source.branch}"><${Icon} name="GitBranch" /></span>`}
          <span class="cut grow" dir="auto">${source.name}</span><span class="count">${number(source.count)}</span>
        </a>
        <${Eye} name=${source.name} isOn=${isOn(source)} onClick=${() => onSwitch([source], !isOn(source))} />
      </li>`}<//>
    </section>`;
  });
}

export const Legend = ({ title, entries, litKey, onChoose, children }) => html`<section class="map-legend">
  <h2 class="map-row">${title}</h2>
  ${children}
  <${Few} items=${entries} first=${FIRST_ENTRIES}>${(entry) => html`<li key=${entry.key}>
    <button type="button" class="map-row" aria-pressed=${entry.key === litKey} onClick=${() => onChoose(entry)}
      title=${entry.hint ? `${entry.name}, in ${entry.hint}` : entry.name}>
      <i class="swatch" style=${{ color: entry.colour }} /><span class="cut grow" dir="auto">${entry.name}</span>
      ${entry.isWritten && html`<span class="dim" role="img" aria-label="named by a model" title="Named by a model"><${Icon} name="Sparkles" /></span>`}
      <span class="count">${number(entry.members.length)}</span>
    </button>
  </li>`}<//>
</section>`;
