// The Scratchpad's open items, beside what agents did each day.
import { html } from "../vendor/ui.js";
import { parameter, setParameters } from "../lib/router.js";
import { Button, Entry } from "../ui/controls.js";
import { Section } from "../ui/page.js";
import { Loaded } from "../ui/states.js";
import { pageAddress, savePage, useLive, usePage } from "./data.js";
import { ticker } from "./page.js";
import { Prose } from "./prose.js";

const [SCRATCHPAD, DAYS_AT_ONCE] = ["Scratchpad", 3];
const EMPTY_SCRATCHPAD = `---\ntype: journal\n---\n# ${SCRATCHPAD}\n\n`;
const days = new Intl.DateTimeFormat(undefined, { dateStyle: "full", timeZone: "UTC" });

function dayOf(title) {
  const time = Date.parse(title.slice(-10));
  return Number.isNaN(time) ? title : days.format(time);
}

export function Journal() {
  const before = parameter("before");
  const resource = useLive("/memory/journal", { before, limit: DAYS_AT_ONCE + 1 });
  return html`<${Loaded} from=${resource}>${({ pages }) => html`<div class="scroller" tabindex="0" key=${before}><div class="journal">
    <${Scratchpad} />
    <div class="journal-days">
      ${pages.slice(0, DAYS_AT_ONCE).map(({ title }) => html`<${Day} key=${title} title=${title} />`)}
      ${!pages.length && html`<${Section} title="No entries yet"
        text="While memory is on, each agent session leaves a short entry on that day's page." />`}
      <div class="row">
        ${before && html`<${Button} onClick=${() => setParameters({ before: null })}>Latest<//>`}
        ${pages.length > DAYS_AT_ONCE && html`<${Button}
          onClick=${() => setParameters({ before: pages[DAYS_AT_ONCE - 1].title.slice(-10) })}>Earlier days<//>`}
      </div>
    </div>
  </div></div>`}<//>`;
}

const editing = (title) => html`<${Button} kind="quiet" icon="FilePen" label="Edit ${title}" href=${pageAddress(title, { view: "edit" })} />`;

function Day({ title }) {
  const resource = usePage(title);
  return html`<${Section} title=${dayOf(title)} tools=${editing(title)}>
    <${Loaded} from=${resource}>${(page) => html`<${Prose} page=${page} onTick=${ticker(page, resource.reload)} />`}<//>
  <//>`;
}

function Scratchpad() {
  const listing = useLive("/memory/pages", { prefix: SCRATCHPAD, order: "title", limit: 1 });
  const exists = listing.data?.pages[0]?.title.length === SCRATCHPAD.length;
  const { data: page, reload } = usePage(exists ? SCRATCHPAD : null);
  async function add(item) {
    const before = page ? page.content.replace(/\n*$/, "\n") : EMPTY_SCRATCHPAD;
    await savePage(SCRATCHPAD, `${before}- [ ] ${item}\n`, "Add an item", page?.rev).finally(page ? reload : listing.reload);
  }
  return html`<div class="scratchpad panel"><${Section} title=${SCRATCHPAD} tools=${page && editing(SCRATCHPAD)}
    text="Agents start each session with the open items.">
    ${page && html`<${Prose} page=${page} onTick=${ticker(page, reload)} />`}
    <${Entry} label="A new item" placeholder="Something to come back to" action="Add" onSubmit=${add} />
  <//></div>`;
}
