// One page: to read, to edit, its history, or the pages around it.
import { html, useEffect } from "../vendor/ui.js";
import { post } from "../lib/api.js";
import { counted, number } from "../lib/format.js";
import { useKeys } from "../lib/keys.js";
import { useResource } from "../lib/resource.js";
import { addressOf, closeOverlay, go, openOverlay, parameter, place } from "../lib/router.js";
import { Button, Tag } from "../ui/controls.js";
import { Page } from "../ui/page.js";
import { Empty, Loaded } from "../ui/states.js";
import { Outside, Time } from "../ui/text.js";
import { attempt } from "../ui/toast.js";
import { anchorOf, pageAddress, pageRoute, savePage, usePage } from "./data.js";
import { Purge, Remove, Rename } from "./dialogs.js";
import { Editor } from "./editor.js";
import { LinkGraph } from "./graph.js";
import { Changes } from "./history.js";
import { PageLink, Prose, ticked } from "./prose.js";

const VIEWS = [
  [null, "Read"],
  ["edit", "Edit"],
  ["history", "History"],
  ["graph", "Graph"],
];
const DIALOGS = { rename: Rename, delete: Remove, purge: Purge };

export function WikiPage({ title: asked }) {
  const resource = usePage(asked);
  const [page, view] = [resource.data, parameter("view")];
  const [title, isMissing] = [page?.title ?? asked, resource.error?.code === "not_found"];
  useKeys({ e: () => go(pageAddress(title, { view: "edit" })) });
  const before = html`<${Button} icon="ArrowLeft" label="All pages" kind="quiet" href=${addressOf("/memory")} />`;
  const tools = page && html`<${Button} kind="quiet" onClick=${() => openOverlay("do", "rename")}>Rename<//>
    <${Button} icon="Trash2" label="Delete" kind="quiet" onClick=${() => openOverlay("do", "delete")} />`;
  const bar = html`<nav class="chips" aria-label="This page">
    ${VIEWS.map(([id, name]) => html`<a class="chip" href=${pageAddress(title, id && { view: id })}
      aria-current=${id === view ? "page" : null}>${name}</a>`)}
  </nav>`;
  const Dialog = Object.hasOwn(DIALOGS, parameter("do")) && (page || isMissing) && DIALOGS[parameter("do")];
  function content() {
    if (view === "history") return html`<${Changes} title=${title} onChanged=${resource.reload} />`;
    if (view === "graph") return html`<${LinkGraph} around=${title} />`;
    if (view === "edit" && (page || resource.earlier || isMissing))
      return html`<${Editor} title=${title} page=${isMissing ? null : (page ?? resource.earlier)} onSaved=${resource.reload} />`;
    if (isMissing) return html`<${Missing} title=${title} onRestored=${resource.reload} />`;
    return html`<${Loaded} from=${resource}>${() => html`<${Reading} page=${page} reload=${resource.reload} />`}<//>`;
  }
  return html`<${Page} title=${title} before=${before} tools=${tools} bar=${bar}>
    ${content()}
    ${Dialog && html`<${Dialog} title=${title} page=${page} onChanged=${resource.reload} onClose=${() => closeOverlay("do")} />`}
  <//>`;
}

export const ticker = (page, reload) => ({ line, text, isDone }) => {
  const summary = `${isDone ? "Tick" : "Reopen"} ${[...text].slice(0, 80).join("")}`;
  return attempt(() => savePage(page.title, ticked(page.content, line, isDone), summary, page.rev).finally(reload));
};

function Reading({ page, reload }) {
  const { hash } = place.value;
  useEffect(() => void (hash && document.getElementById(hash)?.scrollIntoView()), [hash]);
  const sections = page.sections.filter((each) => each && !each.includes(" › "));
  return html`<div class="scroller" tabindex="0"><div class="wiki-page">
    <article>
      <div class="facts">
        ${page.kind && html`<${Tag} tone="accent">${page.kind}<//>`}
        ${page.confidence && html`<${Tag} title="Confidence">${page.confidence} confidence<//>`}
        ${page.tags.map((tag) => html`<${Tag} icon="Hash">${tag}<//>`)}
        <a class="fact" href=${pageAddress(page.title, { view: "history" })}>
          <span class="cut">Revision ${number(page.rev)}, by ${page.updated_by},</span> <${Time} at=${page.updated_at} /></a>
      </div>
      <${Prose} page=${page} onTick=${ticker(page, reload)} />
    </article>
    <aside aria-label="About this page">
      <${Margin} name="On this page" items=${sections.length > 1 ? sections : []}
        show=${(each) => html`<a href="${pageAddress(page.title)}#${anchorOf(each)}">${each}</a>`} />
      <${Margin} name="Linked from" items=${page.backlinks} total=${page.inbound}
        show=${(each) => html`<${PageLink} title=${each} />`} />
      <${Margin} name="Links to" items=${page.links}
        show=${(each) => html`<${PageLink} title=${each.title} isMissing=${!each.exists} />`} />
      <${Margin} name="Sources" items=${page.sources} show=${(each) => html`<${Outside} href=${each}>${each}<//>`} />
    </aside>
  </div></div>`;
}

const Margin = ({ name, items, total = items.length, show }) =>
  items.length > 0 &&
  html`<section><h2>${name}</h2><ul>
    ${items.map((each) => html`<li>${show(each)}</li>`)}
    ${total > items.length && html`<li class="dim">${counted(total - items.length, "other")}</li>`}
  </ul></section>`;

function Missing({ title, onRestored }) {
  const { data, error } = useResource("/memory/history", { title, limit: 1 });
  const last = data?.revisions[0];
  if (!(data || error)) return null;
  if (!last?.deleted)
    return html`<${Empty} icon="FilePen" title="This page has not been written" text="Links to it will work once it is.">
      <${Button} kind="primary" href=${pageAddress(title, { view: "edit" })}>Write it<//>
    <//>`;
  return html`<${Empty} icon="Trash2" title="This page was deleted" text="By ${last.author}. Its history is kept.">
    <${Button} kind="primary" onClick=${() => post(`${pageRoute(title)}/restore`).then(onRestored)}>Restore it<//>
    <${Button} onClick=${() => openOverlay("do", "purge")}>Erase for good<//>
  <//>`;
}
