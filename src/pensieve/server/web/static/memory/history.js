// The revisions of one page or of all, each with its diff.
import { structuredPatch } from "../vendor/merge.js";
import { html, useMemo, useState } from "../vendor/ui.js";
import { post } from "../lib/api.js";
import { useResource } from "../lib/resource.js";
import { parameter, setParameters } from "../lib/router.js";
import { Diff, diffOf } from "../ui/code.js";
import { Button, Tag } from "../ui/controls.js";
import { Icon } from "../ui/icon.js";
import { Empty, Loaded } from "../ui/states.js";
import { Time } from "../ui/text.js";
import { toast } from "../ui/toast.js";
import { pageAddress, pageRoute, useLive } from "./data.js";

const AT_ONCE = 100;

function hunksOf(before, after) {
  const patch = structuredPatch("", "", before, after, "", "", { timeout: 1000, stripTrailingCr: true });
  if (!patch) return diffOf({ old: before, new: after });
  const lines = patch.hunks.flatMap((hunk) => [`@@ line ${hunk.newStart}`, ...hunk.lines]);
  return lines.filter((line) => !line.startsWith("\\")).join("\n");
}

export function Difference({ before, after }) {
  const text = useMemo(() => hunksOf(before, after), [before, after]);
  return text ? html`<${Diff} text=${text} />` : html`<p class="dim">The text is the same.</p>`;
}

export function Changes({ title, onChanged }) {
  const before = parameter("before");
  const resource = useLive("/memory/history", { title, before, limit: AT_ONCE });
  const reload = () => Promise.all([resource.reload(), onChanged?.()]);
  const nothing = html`<${Empty} icon="Clock" title="Nothing has been written yet" />`;
  if (resource.error?.code === "not_found") return nothing;
  return html`<${Loaded} from=${resource}>${({ revisions }) => revisions.length || before
    ? html`<div class="scroller" key=${before}>
        ${revisions.map((each, index) => html`<${Revision} key=${each.id} revision=${each} hasTitle=${!title}
          isLatest=${!(index || before)} onRestored=${reload} />`)}
        <div class="list-end"><div class="row">
          ${before && html`<${Button} onClick=${() => setParameters({ before: null })}>Latest<//>`}
          ${revisions.length === AT_ONCE && html`<${Button} onClick=${() => setParameters({ before: revisions.at(-1).id })}>Older<//>`}
        </div></div>
      </div>`
    : nothing}
  <//>`;
}

function Revision({ revision, hasTitle, isLatest, onRestored }) {
  const { title, rev, action, author, via, summary, at } = revision;
  const [isOpen, setOpen] = useState(isLatest && !hasTitle);
  const version = useResource(isOpen ? `${pageRoute(title)}/revisions/${rev}` : null);
  async function restore() {
    await post(`${pageRoute(title)}/restore`, { rev });
    await onRestored();
    toast(`The page has the text of revision ${rev} again.`);
  }
  return html`<details class="revision" open=${isOpen} onToggle=${(event) => setOpen(event.target.open)}>
    <summary>
      <${Icon} name="ChevronRight" />
      <span class="row">
        <strong class="cut" dir="auto">${hasTitle ? title : `Revision ${rev}`}</strong>
        ${action !== "write" && html`<${Tag}>${action}<//>`}
        <span class="cut dim grow" dir="auto">${summary}</span>
      </span>
      <span class="cut dim when-wide">${author}${via && via !== author && ` (${via})`}</span>
      <${Time} at=${at} />
    </summary>
    ${isOpen && html`<div class="stack"><${Loaded} from=${version}>${({ previous, content }) => html`
      <${Difference} before=${previous} after=${action === "delete" ? "" : content} />
      <div class="row">
        ${hasTitle ? html`<${Button} href=${pageAddress(title)}>Open the page<//>`
          : !isLatest && action !== "delete" && html`<${Button} icon="Undo2" onClick=${restore}>Restore this revision<//>`}
      </div>`}
    <//></div>`}
  </details>`;
}
