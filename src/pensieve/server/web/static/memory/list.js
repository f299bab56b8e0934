// The wiki's pages: the latest, or those that a search finds.
import { html, useMemo, useRef } from "../vendor/ui.js";
import { counted, number } from "../lib/format.js";
import { openOverlay, parameter, setParameters, useRemembered, useTypedParameter } from "../lib/router.js";
import { Button, FilterBox, Select, Tag } from "../ui/controls.js";
import { useCursor } from "../ui/cursor.js";
import { useTopOn, VirtualList } from "../ui/list.js";
import { Empty, Loaded } from "../ui/states.js";
import { Time } from "../ui/text.js";
import { pageAddress, TYPES, useLive } from "./data.js";

const [AT_ONCE, MOST_HITS] = [200, 50];
const KINDS = [["", "All types"], ...[...TYPES, "untyped"].map((each) => [each, each]), ["deleted", "Deleted pages"]];
const ORDERS = [
  ["", "Latest first"],
  ["title", "By title"],
  ["linked", "Most linked"],
  ["visited", "Last used"],
];

export function PageList() {
  const [typed, setTyped] = useTypedParameter("q");
  const [q, kind, order] = ["q", "type", "order"].map((name) => parameter(name)?.trim() || null);
  const [offset, deleted] = [Number(parameter("from")) || 0, kind === "deleted"];
  const [type, isSearch] = [deleted ? null : kind, q && !deleted];
  const asked = isSearch ? { q, type, limit: MOST_HITS } : { type, order, offset, deleted, prefix: q, limit: AT_ONCE };
  const resource = useLive(isSearch ? "/memory/search" : "/memory/pages", asked);
  const data = resource.data ?? resource.earlier;
  const pages = data?.hits ?? data?.pages;
  const titles = useMemo(() => pages?.map((each) => each.title) ?? [], [pages]);
  const keyOf = useMemo(() => (index) => titles[index], [titles]);
  const list = useRef();
  const cursor = useCursor("memory", list, titles);
  useTopOn(list, [q, kind, order, offset]);
  useRemembered("q", "type", "order");
  const narrow = (name) => (value) => setParameters({ [name]: value || null, from: null });
  return html`<div class="page-bar memory-bar">
      <${FilterBox} label="Search pages" value=${typed} onInput=${setTyped} onLeave=${cursor.first} />
      <${Select} label="Type" value=${kind ?? ""} options=${KINDS} onChange=${narrow("type")} />
      ${!isSearch && html`<${Select} label="Order" value=${order ?? ""} options=${ORDERS} onChange=${narrow("order")} />`}
      <span class="dim trailing" role="status">${pages && counted(data.total ?? pages.length, "page")}</span>
    </div>
    <${Loaded} from=${{ ...resource, data }}>${() => pages.length
      ? html`<${VirtualList} count=${pages.length} keyOf=${keyOf} sizeOf=${() => 40} kept=${cursor.index} control=${list}
          row=${(index) => html`<${Line} page=${pages[index]} onFocus=${() => cursor.setId(titles[index])} />`}
          end=${data.total > pages.length && html`<${Paging} offset=${offset} shown=${pages.length} total=${data.total} />`} />`
      : html`<${Nothing} isNarrowed=${q || kind || offset} />`}
    <//>`;
}

const Snippet = ({ text }) => text.split(/«([^»]*)»/).map((part, index) => (index % 2 ? html`<mark>${part}</mark>` : part));

const Line = ({ page, onFocus }) => html`<a class="page-line" href=${pageAddress(page.title)} data-stop onFocus=${onFocus}>
  <span class="row"><strong class="cut" dir="auto">${page.title}</strong>${page.kind && html`<${Tag}>${page.kind}<//>`}</span>
  <span class="dim count when-wide">${page.inbound > 0 && counted(page.inbound, "backlink")}</span>
  <span class="cut dim when-wide">${page.updated_by}</span>
  <${Time} at=${page.updated_at} />
  ${page.snippet && html`<span class="cut dim page-snippet" dir="auto"><${Snippet} text=${page.snippet} /></span>`}
</a>`;

const Paging = ({ offset, shown, total }) => html`<div class="list-end"><div class="row">
  <${Button} disabled=${!offset} onClick=${() => setParameters({ from: Math.max(offset - AT_ONCE, 0) || null })}>Previous<//>
  <span class="dim">${number(offset + 1)} to ${number(offset + shown)}</span>
  <${Button} disabled=${offset + shown >= total} onClick=${() => setParameters({ from: offset + shown })}>Next<//>
</div></div>`;

const Nothing = ({ isNarrowed }) =>
  isNarrowed
    ? html`<${Empty} icon="Search" title="No page matches" text="A search leaves journals out, unless that is the type.">
        <${Button} href="/memory">Clear the filters<//>
      <//>`
    : html`<${Empty} icon="Brain" title="The wiki is empty"
        text=${"Agents write down what they learn here. `pensieve memory import DIR` brings in a folder of Markdown."}>
        <${Button} kind="primary" onClick=${() => openOverlay("new")}>Write the first page<//>
      <//>`;
